"""A short-lived MQTT client, for the commands that watch, feed or check a broker."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from queue import Empty, SimpleQueue
from typing import Any

from paho.mqtt.client import Client

from motemap.drivers.errors import InputError
from motemap.drivers.mqtt import connect_failure, make_client
from motemap.drivers.settings import Mqtt

TIMEOUT_SECONDS = 15


@contextmanager
def guest_client(
    mqtt: Mqtt, topics: Sequence[str] = (), heard: Callable[[str, bytes], None] = lambda *_: None
) -> Iterator[Client]:
    """Fails if the first connection does, and reconnects after that. A lost one calls `heard` with an empty topic."""
    outcomes: SimpleQueue[str | None] = SimpleQueue()
    client = make_client(mqtt, "visitor")

    def on_connect(_client: Client, _data: Any, _flags: Any, reason: Any, _properties: Any) -> None:
        for topic in () if reason.is_failure else topics:
            client.subscribe(topic)  # at QoS 1, a round of many positions would overflow the broker's queue
        outcomes.put(f"the broker refused the connection: {reason}" if reason.is_failure else None)

    client.on_connect = on_connect
    client.on_connect_fail = lambda *_: outcomes.put(connect_failure(mqtt))
    client.on_message = lambda _client, _data, message: heard(message.topic, bytes(message.payload))
    client.on_disconnect = lambda _client, _data, _flags, reason, _: heard("", b"") if reason.is_failure else None
    client.loop_start()
    try:
        _await_connection(outcomes, mqtt)
        yield client
    finally:
        client.disconnect()
        client.loop_stop()


def _await_connection(outcomes: SimpleQueue[str | None], mqtt: Mqtt) -> None:
    try:
        failure = outcomes.get(timeout=TIMEOUT_SECONDS)
    except Empty:
        failure = "the broker at {}:{} does not answer".format(*mqtt.address)
    if failure:
        raise InputError(failure)
