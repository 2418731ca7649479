"""A real Mosquitto on a free loopback port, and clients of it."""

import getpass
import json
import os
import shutil
import subprocess
import threading

import paho.mqtt.client as paho

from tests.support.waiting import DEADLINE, free_port, listening, until

PROGRAM = shutil.which("mosquitto", path=f"{os.environ['PATH']}:/usr/sbin")


class Clients:
    """Publishes to and subscribes at the broker on a loopback port. `prepare` may set a client's login or TLS."""

    def __init__(self, port):
        self.port = port
        self.url = f"mqtt://127.0.0.1:{port}"
        self.prepare = lambda client: None
        self._subscribers = []

    def client(self):
        client = paho.Client(paho.CallbackAPIVersion.VERSION2)
        client.reconnect_delay_set(0.1, 0.5)
        self.prepare(client)
        return client

    def publish(self, topic, payloads, qos=1, retain=False):
        """Sends each payload (bytes, text, or data for JSON), and returns when the broker has them all."""
        client = self.client()
        client.connect("127.0.0.1", self.port)
        client.loop_start()
        texts = [payload if isinstance(payload, str | bytes) else json.dumps(payload) for payload in payloads]
        for receipt in [client.publish(topic, text, qos, retain) for text in texts]:
            receipt.wait_for_publish(DEADLINE)
            assert receipt.is_published()
        client.disconnect()
        client.loop_stop()

    def subscribe(self, topic="motemap/#"):
        self._subscribers.append(Subscriber(self.client(), self.port, topic))
        return self._subscribers[-1]

    def close(self):
        for subscriber in self._subscribers:
            subscriber.close()


class Subscriber:
    def __init__(self, client, port, topic):
        self.messages = []
        self._client = client
        subscribed = threading.Event()
        client.on_connect = lambda *_: client.subscribe(topic, 1)
        client.on_subscribe = lambda *_: subscribed.set()
        client.on_message = lambda _client, _data, message: self.messages.append(message)
        client.connect_async("127.0.0.1", port)
        client.loop_start()
        assert subscribed.wait(DEADLINE)

    def all(self, topic):
        """Every payload so far on one topic, parsed where it is a JSON object."""
        return [_parsed(message.payload) for message in list(self.messages) if message.topic == topic]

    def latest(self, topic):
        payloads = [message.payload for message in list(self.messages) if message.topic == topic]
        return _parsed(payloads[-1]) if payloads else None

    def wait(self, topic, condition=bool):
        """The latest payload on the topic, once it meets the condition."""

        def met():
            payload = self.latest(topic)
            return payload is not None and condition(payload) and [payload]

        return until(met, lambda: f"{topic}: {str(self.latest(topic))[:2000]}")[0]

    def close(self):
        self._client.disconnect()
        threading.Thread(target=self._client.loop_stop, daemon=True).start()  # it can take a second to notice


def _parsed(payload):
    return json.loads(payload) if payload.startswith(b"{") else payload.decode(errors="replace")


class Mosquitto(Clients):
    """Its limits are Mosquitto's defaults. Add lines to `settings` and restart it to change them."""

    def __init__(self, folder):
        super().__init__(free_port())
        self.folder = folder
        self.settings = ["allow_anonymous true"]
        self._process = None

    def start(self):
        lines = [f"user {getpass.getuser()}", "persistence true", f"persistence_location {self.folder}/"]
        lines += [f"listener {self.port} 127.0.0.1", *self.settings]
        (self.folder / "mosquitto.conf").write_text("\n".join(lines) + "\n")
        with (self.folder / "mosquitto.log").open("a") as log:
            self._process = subprocess.Popen([PROGRAM, "-c", self.folder / "mosquitto.conf"], stderr=log)
        until(lambda: listening(self.port), self.log)

    def stop(self):
        if self._process:
            # Mosquitto can lose a SIGTERM that comes just as it starts, so the signal is repeated.
            until(lambda: self._process.terminate() or self._process.poll() is not None, self.log)

    def restart(self):
        self.stop()
        self.start()

    def wipe(self):
        """Restarts it with no sessions and no retained messages."""
        self.stop()
        (self.folder / "mosquitto.db").unlink(missing_ok=True)
        self.start()

    def log(self):
        return (self.folder / "mosquitto.log").read_text()

    def close(self):
        super().close()
        self.stop()
