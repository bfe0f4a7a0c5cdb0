"""How a server is run, as distinct from what the venue is. Each setting can also be a CROWDWARD_* variable."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.parse import unquote, urlsplit

import platformdirs
from pydantic import Field, SecretStr, ValidationError, model_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from config.errors import InputError

Port = Annotated[int, Field(ge=0, le=65535)]  # 0 takes any free one
Days = Annotated[float, Field(gt=0, allow_inf_nan=False)]
LogFormat = Literal["text", "json"]
MQTT_PORTS = {"mqtt": 1883, "mqtts": 8883}


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="CROWDWARD_", env_ignore_empty=True, frozen=True)

    data: Path = Field(default_factory=lambda: platformdirs.user_data_path("crowdward"))
    host: str = "127.0.0.1"
    port: Port = 8000
    names: str = ""  # that browsers may call the server by, apart by spaces
    tls_cert: Path | None = None
    tls_key: Path | None = None
    mqtt_port: Port = Field(default_factory=lambda given: MQTT_PORTS["mqtts" if given.get("tls_cert") else "mqtt"])
    broker: SecretStr | None = None
    ca: Path | None = None  # that signed the outside broker's certificate
    rehearsal: bool = False
    scheduler: str | None = None  # of a Dask cluster
    notify: SecretStr = SecretStr("")  # apprise addresses, apart by spaces
    escalate: SecretStr = SecretStr("")
    keep_positions: Annotated[float, Field(ge=0, allow_inf_nan=False)] = 72.0  # hours; 0 stores none
    keep_replay: Days = 30.0
    keep_journal: Days = 3650.0
    log_format: LogFormat = "text"

    @model_validator(mode="after")
    def _key_has_its_certificate(self) -> Self:
        if self.tls_key and not self.tls_cert:
            raise InputError("--tls-key needs --tls-cert")
        return self


def load_settings(**options: Any) -> Settings:
    """The options that are not None, then the environment, then the defaults."""
    try:
        return Settings(**{name: value for name, value in options.items() if value is not None})
    except ValidationError as error:
        name, message = str(error.errors()[0]["loc"][0]), error.errors()[0]["msg"].removeprefix("Input ")
        raise InputError(f"--{name.replace('_', '-')} (or CROWDWARD_{name.upper()}) {message}") from None


@dataclass(frozen=True)
class BrokerAddress:
    host: str
    port: int
    user: str | None = None
    password: str | None = field(default=None, repr=False)
    tls: bool = False
    ca: Path | None = None
    private: "BrokerAddress | None" = None  # the server's own way in to its embedded broker

    @classmethod
    def parse(cls, url: str, ca: Path | None = None) -> "BrokerAddress":
        """The error never quotes the address, which may hold a password."""
        try:
            parts = urlsplit(url)
            if parts.hostname and parts.path in ("", "/") and not (parts.query or parts.fragment):
                user, password = (part and unquote(part) for part in (parts.username, parts.password))
                port = MQTT_PORTS[parts.scheme]
                parts.hostname.encode("idna")  # as a socket does, whose UnicodeError would end paho's thread
                return cls(parts.hostname, parts.port or port, user, password, parts.scheme == "mqtts", ca)
        except (ValueError, KeyError):
            pass
        raise InputError(
            "the broker's address should read mqtt://user:password@host:port, or mqtts://...; "
            "in a password, write / ? # as %2F %3F %23"
        )

    def __str__(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{'mqtts' if self.tls else 'mqtt'}://{host}:{self.port}"
