"""What the server tells the embedded broker's process at its start."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Setup:
    socket: int  # an inherited descriptor, already listening
    servers_socket: int  # another, on loopback and without TLS, where the server need not queue behind anyone
    server_password: str
    data: Path
    largest_frame: int
    tls_cert: Path | None
    tls_key: Path | None
