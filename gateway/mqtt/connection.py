"""The gateway's own connection to the broker, which says `offline` when it ends, in whatever way."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Self

from paho.mqtt.client import Client, MQTTMessage
from paho.mqtt.enums import MQTTErrorCode
from paho.mqtt.reasoncodes import ReasonCode

from motemap.drivers.mqtt import connect_failure, make_client
from motemap.drivers.settings import Mqtt
from motemap.gateway.problems import Problems

FLUSH_SECONDS = 5


class Connection:
    def __init__(self, settings: Mqtt, problems: Problems, status_topic: str | None) -> None:
        self.connected = threading.Event()
        self.connections = 0  # a count; after each one the retained topics are published again
        self.connected_at = 0.0
        self._settings, self._problems, self._status_topic = settings, problems, status_topic
        self._topics: list[str] = []
        self._closing = False
        self._client = client = make_client(settings, "out")
        if status_topic:
            client.will_set(status_topic, "offline", qos=1, retain=True)
        client.on_connect = self._on_connect
        client.on_connect_fail = lambda *_: self._lost(connect_failure(settings))
        client.on_disconnect = self._on_disconnect

    def listen(self, topic: str, callback: Callable[[bytes], None]) -> None:
        """Call it before connecting. The callback runs on the network thread."""

        def on_message(_client: Client, _data: object, message: MQTTMessage) -> None:
            callback(bytes(message.payload))

        self._topics.append(topic)
        self._client.message_callback_add(topic, on_message)

    def publish(self, topic: str, payload: bytes | str, *, retain: bool = True, qos: int = 1) -> None:
        self._last = self._client.publish(topic, payload, qos, retain)
        if self._last.rc == MQTTErrorCode.MQTT_ERR_QUEUE_SIZE:  # paho holds at most 65,535 messages
            self.connections += 1  # so that everything is sent again

    def flush(self) -> bool:
        """Waits a little for the broker to have all that was published."""
        with suppress(RuntimeError, ValueError):
            self._last.wait_for_publish(FLUSH_SECONDS)
            return self._last.is_published()
        return False

    def __enter__(self) -> Self:
        self._client.loop_start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing = True
        if self._status_topic and self.connected.is_set():
            self.publish(self._status_topic, "offline")
            if not self.flush():
                return  # without a DISCONNECT, the broker publishes the last will
        self._client.disconnect()

    def _on_connect(self, client: Client, _data: object, _flags: object, reason: ReasonCode, _more: object) -> None:
        if reason.is_failure:
            self._lost(f"the broker refused the connection: {reason}")
            return
        for topic in self._topics:
            client.subscribe(topic)
        self.connections += 1
        self.connected_at = time.monotonic()
        self.connected.set()
        self._problems.clear("broker")

    def _on_disconnect(self, *_: object) -> None:
        self.connected.clear()
        if "broker" not in self._problems.current():  # a disconnect also follows a refusal, whose reason says more
            self._lost("the connection to the broker was lost")

    def _lost(self, cause: str) -> None:
        self.connected.clear()
        if not self._closing:
            self._problems.set("broker", f"Cannot publish: {cause}")
