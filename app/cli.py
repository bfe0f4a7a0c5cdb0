"""The `crowdward` command."""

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
    cli.command()(command)
cli.command("import")(importing.import_plan)


def main() -> None:
    try:
        cli()
    except InputError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
