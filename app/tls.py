"""TLS, for the side that shows a certificate and the side that checks it. Both ask for version 1.2 or later."""

import ssl
from pathlib import Path
from typing import TYPE_CHECKING

from config.errors import InputError

if TYPE_CHECKING:  # the broker's process starts sooner without pydantic
    from config.settings import Settings


def check(settings: "Settings") -> None:
    """Refuse a bad file before anything has started."""
    if settings.tls_cert:
        serving(settings.tls_cert, settings.tls_key)
    if settings.ca:
        trusting(settings.ca)


def serving(certificate: Path, key: Path | None) -> ssl.SSLContext:
    """Without `key`, the certificate's file holds it too."""

    def locked() -> str:
        raise InputError(f"{key or certificate}: the key has a passphrase, which nobody is there to type: remove it")

    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        context.load_cert_chain(certificate, key, locked)
    except ssl.SSLError:
        where = f"--tls-key {key}" if key else "the same file, or else --tls-key"
        raise InputError(f"--tls-cert {certificate} should be a PEM certificate whose key is in {where}") from None
    except OSError as error:
        raise InputError(f"{certificate}{f' or {key}' if key else ''}: {error.strerror}") from None
    return context


def trusting(ca: Path | None) -> ssl.SSLContext:
    """Only that authority, or else the system's."""
    try:
        return ssl.create_default_context(cafile=ca)
    except ssl.SSLError:
        raise InputError(f"--ca {ca}: holds no PEM certificate") from None
    except OSError as error:
        raise InputError(f"--ca {ca}: {error.strerror}") from None


def distrust(error: BaseException | None) -> str | None:
    """What to tell the user, if a certificate is behind a failure to connect."""
    while error is not None and not isinstance(error, ssl.SSLCertVerificationError):
        error = error.__cause__ or error.__context__
    if error is None:
        return None
    return f"is not trusted ({error.verify_message.rstrip('.')}): check its certificate's names, and --ca"
