"""A passing client of the broker, for the commands that watch it or feed it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

import click
import msgspec
from paho.mqtt.client import Client

from drivers.errors import InputError
from drivers.mqtt import connect_failure, make_client
from drivers.settings import Mqtt

Command = TypeVar("Command", bound=Callable[..., Any])
PATIENCE_SECONDS = 15


def broker_options(command: Command) -> Command:
    file = click.Path(exists=True, dir_okay=False)
    command = click.option("--prefix", help="Of the topics. Default: motemap.")(command)
    command = click.option("--mqtt", "url", metavar="URL", help="The broker, such as mqtt://127.0.0.1:1883.")(command)
    return click.option("--config", type=file, help="Use this configuration's broker, login and prefix.")(command)


def chosen_broker(config: str | None, url: str | None, prefix: str | None) -> Mqtt:
    if config and url:
        raise click.UsageError("give --config or --mqtt, not both: a configuration's login is for its own broker")
    settings: dict[str, Any] = {"url": url or "mqtt://127.0.0.1:1883"}
    if config:
        from gateway.config import load

        mqtt = load(config).mqtt
        settings = {name: getattr(mqtt, name) for name in Mqtt.__struct_fields__}
        settings["url"] = mqtt.url or f"mqtt://{mqtt.listen}"
    try:  # with no client id, it gets one of its own and evicts nobody
        return msgspec.convert(settings | {"client_id": None} | ({"prefix": prefix} if prefix else {}), Mqtt)
    except msgspec.ValidationError as error:
        raise InputError(str(error)) from error


@contextmanager
def visit(
    mqtt: Mqtt, topics: Sequence[str] = (), heard: Callable[[str, bytes], None] = lambda *_: None
) -> Iterator[Client]:
    """Fails if the first connection does, and reconnects after that. A lost one is `heard` as an empty topic."""
    outcomes: SimpleQueue[str | None] = SimpleQueue()
    client = make_client(mqtt, "visitor")

    def on_connect(_client: Client, _data: Any, _flags: Any, reason: Any, _properties: Any) -> None:
        for topic in () if reason.is_failure else topics:
            client.subscribe(topic, 1)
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
        failure = outcomes.get(timeout=PATIENCE_SECONDS)
    except Empty:
        failure = "the broker at {}:{} does not answer".format(*mqtt.address)
    if failure:
        raise InputError(failure)
