"""`--scheduler`: checking the address, and joining the cluster there. Dask is loaded only if one is given."""

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from importlib.util import find_spec
from typing import TYPE_CHECKING

from app.progress import Progress
from config.errors import InputError
from config.venue import Venue

if TYPE_CHECKING:
    from app.cluster.link import Cluster

ADDRESS = re.compile(r"((tcp|tls)://)?([\w.-]+|\[[\da-f:.]+\]):(?P<port>\d{1,5})/?", re.IGNORECASE)


def check_scheduler(address: str | None) -> None:
    if address is None:
        return
    if not (found := ADDRESS.fullmatch(address)) or not 0 < int(found["port"]) < 65536:
        raise InputError(f'--scheduler should read tcp://host:port or tls://host:port, not "{address}"')
    if not find_spec("distributed"):
        raise InputError('--scheduler needs Dask: install "crowdward[cluster]"')


def join(address: str | None, venue: Venue, report: Callable[[str | None], None]) -> "Cluster | None":
    """It connects in the background."""
    if address is None:
        return None
    from app.cluster.link import Cluster

    return Cluster(address.rstrip("/"), venue, report)


@contextmanager
def joined(address: str | None, venue: Venue) -> Iterator["Cluster | None"]:
    """For a command: it waits for the workers, and reports on standard error."""

    def report(trouble: str | None) -> None:
        if trouble:
            print(f"{trouble}.", file=sys.stderr)

    if cluster := join(address, venue, report):
        with closing(cluster):
            with Progress("Preparing the cluster"):
                cluster.wait()
            yield cluster
    else:
        yield None
