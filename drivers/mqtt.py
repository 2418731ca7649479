"""The one way in which motemap connects to a broker."""

import secrets
import socket
import ssl
import sys

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from motemap.drivers.errors import InputError
from motemap.drivers.settings import Mqtt

KEEPALIVE_S = 30
LONGEST_RETRY_S = 10


def make_client(settings: Mqtt, role: str, *, persistent: bool = False, manual_ack: bool = False) -> Client:
    """A client that connects, and keeps reconnecting, once its `loop_start` is called.

    `role` tells apart the clients of one gateway. A `persistent` session keeps its messages while it is away.
    """
    owner = settings.client_id or (f"{settings.prefix}-{socket.gethostname()}" if persistent else secrets.token_hex(6))
    client = Client(CallbackAPIVersion.VERSION2, f"{owner}-{role}", clean_session=not persistent, manual_ack=manual_ack)
    if settings.username:
        client.username_pw_set(settings.username, settings.password())
    if settings.tls:
        client.tls_set_context(_tls_context(settings))
    # Otherwise each small acknowledgement waits for the last one's TCP ack, while the broker waits for it.
    client.on_socket_open = lambda _client, _data, sock: sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # type: ignore[attr-defined]
    client.reconnect_delay_set(1, LONGEST_RETRY_S)
    client.connect_async(*settings.address, keepalive=KEEPALIVE_S)
    return client


def connect_failure(settings: Mqtt) -> str:
    """Why a connection failed. Call it in `on_connect_fail`, where paho is handling the error but does not pass it."""
    host, port = settings.address
    return f"cannot connect to the broker at {host}:{port}: {sys.exception() or 'no answer'}"


def _tls_context(settings: Mqtt) -> ssl.SSLContext:
    try:
        context = ssl.create_default_context(cafile=settings.ca_file)
    except OSError as error:
        raise InputError(f"ca_file {settings.ca_file} cannot be loaded: {error.strerror}") from None
    if settings.ca_file:
        # From Python 3.13 a CA needs extensions that `openssl req -x509`, and so Mosquitto's recipe, leaves out.
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    if settings.cert_file:
        try:
            context.load_cert_chain(settings.cert_file, settings.key_file, password="")  # never prompt
        except OSError as error:
            raise InputError(
                f"cert_file {settings.cert_file} and its key, which must not be encrypted, "
                f"cannot be loaded: {error.strerror}"
            ) from None
    return context
