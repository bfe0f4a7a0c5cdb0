"""`crowdward token`."""

import sys
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from app.access import BROKER_PASSWORD, Access, Role
from config.errors import InputError

DataFolder = Annotated[
    Path | None, typer.Option(help="The folder for tokens and the journal.", show_default="your user data folder")
]


def token(
    name: Annotated[str, typer.Argument(metavar="NAME", help="Whose it is. A camera's or a device's name is its id.")],
    role: Annotated[Role | None, typer.Option(help="What it may do.", case_sensitive=False)] = None,
    data: DataFolder = None,
    link: Annotated[bool, typer.Option("--link", help="Print the path of a one-time sign-in link instead.")] = False,
    revoke: Annotated[bool, typer.Option("--revoke", help="Withdraw this name's tokens and sessions instead.")] = False,
) -> None:
    """Print a new token. It works at once, also on a server that is running."""
    from config.settings import load_settings

    folder = load_settings(data=data).data
    with closing(Access(folder)) as access:
        if revoke:
            count = access.revoke(name, role)
            if not count:
                raise InputError(f'there is no token of "{name}" to withdraw')
            print(f"Tokens, links and sessions withdrawn: {count}", file=sys.stderr)
        elif role is None:
            raise InputError(f"a new token needs --role: one of {', '.join(Role)}")
        else:
            print(access.link(name, role) if link else access.issue(name, role))
    if not link and (folder / BROKER_PASSWORD).exists():
        print("Mosquitto learns of this only once you run `crowdward broker-config` and reload it.", file=sys.stderr)
