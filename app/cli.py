"""The `crowdward` command."""

import atexit
import gc
import io
import os
import sys

import typer

from app.commands import (
    backtest,
    broker_config,
    check,
    convert,
    demo,
    detect,
    device,
    drill,
    edge,
    forecast,
    importing,
    replay,
    report,
    schema,
    serve,
    simulate,
    teach,
    token,
)
from config.errors import InputError

cli = typer.Typer(
    help="Forecasts crowd density at live venues, and commands gates and signs before it turns critical.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,  # plain help comes in half the time
    context_settings={"max_content_width": 120},
)
for command in (
    demo.demo,
    check.check,
    forecast.forecast,
    backtest.backtest,
    simulate.simulate,
    convert.convert,
    schema.schema,
    detect.detect,
    teach.teach,
    edge.edge,
    device.device,
    drill.drill,
    replay.replay,
    serve.serve,
    report.report,
    token.token,
    broker_config.broker_config,
):
    cli.command(short_help=command.__doc__)(command)
cli.command("import")(importing.import_plan)


def main() -> None:
    atexit.register(gc.freeze)  # a last search for garbage only delays the exit
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads spin, on the cores that members walk on
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # for a name that the terminal's encoding lacks
    try:
        cli()
    except InputError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
