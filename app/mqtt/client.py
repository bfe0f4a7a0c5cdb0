"""A paho client, as the server, the reference device and an edge camera all need it."""

import sys

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from app import tls
from config.settings import BrokerAddress

KEEPALIVE = 5  # s: a broker that hangs is noticed within twice this


def client_for(address: BrokerAddress, name: str = "") -> Client:
    client = Client(CallbackAPIVersion.VERSION2, name, clean_session=True)
    if address.user:
        client.username_pw_set(address.user, address.password)
    if address.tls:
        client.tls_set_context(tls.trusting(address.ca))
    client.suppress_exceptions = True  # or one would end paho's thread, while it still claimed to be connected
    client.reconnect_delay_set(1, 2)
    return client


def why_not_connected() -> str:
    """For `on_connect_fail`, which paho calls while it handles the error, and hands nothing."""
    return tls.distrust(sys.exception()) or "cannot be reached"
