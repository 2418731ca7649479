import time

import paho.mqtt.client as paho
import pytest

from tests.support.deployment import DEPLOY, program, run
from tests.support.waiting import DEADLINE

TOPIC = "motemap/rssi/a"
SETTINGS = (DEPLOY / "mosquitto.conf").read_text()


def come_and_go(broker, enough, acknowledge=True):
    """Connects with a persistent session, as the service does, and leaves when it has `enough` messages."""
    received, subscribed = [], []
    client = paho.Client(paho.CallbackAPIVersion.VERSION2, "gateway", clean_session=False, manual_ack=not acknowledge)
    client.on_message = lambda _client, _data, message: received.append(int(message.payload))
    client.on_subscribe = lambda *_: subscribed.append(True)
    client.connect("127.0.0.1", broker.port)
    client.subscribe(TOPIC, 1)
    deadline = time.monotonic() + DEADLINE
    while not subscribed or len(received) < enough:
        assert time.monotonic() < deadline, f"{len(received)} of {enough} came"
        client.loop(0.1)
    client.disconnect()
    return received


@pytest.fixture
def tuned(mosquitto):
    mosquitto.settings.append(SETTINGS)
    mosquitto.restart()
    come_and_go(mosquitto, 0)
    return mosquitto


def test_a_backlog_past_the_default_limit_waits_even_through_a_restart(tuned):
    tuned.publish(TOPIC, range(1500))
    tuned.restart()
    assert come_and_go(tuned, 1500) == list(range(1500))


def test_qos_0_waits_too(tuned):
    tuned.publish(TOPIC, range(50), qos=0)
    assert come_and_go(tuned, 50) == list(range(50))


def test_hundreds_of_messages_can_wait_for_one_commit(tuned):
    tuned.publish(TOPIC, range(500))
    assert come_and_go(tuned, 500, acknowledge=False) == list(range(500))


def test_the_settings_change_nothing_about_who_gets_in():
    keys = {line.split()[0] for line in SETTINGS.splitlines() if line[:1].isalpha()}
    assert keys and not keys & {"listener", "port", "bind_address", "allow_anonymous", "password_file"}


def test_the_network_settings_admit_only_a_login(mosquitto):
    passwords = mosquitto.folder / "passwords"
    run(program("mosquitto_passwd"), "-c", "-b", passwords, "motes", "secret", check=True)
    name = "mosquitto-network.conf" if "version 2.0" in mosquitto.log() else "mosquitto-network-2.1.conf"
    text = (DEPLOY / name).read_text().replace("/etc/mosquitto/motemap.passwords", str(passwords))
    mosquitto.settings = [SETTINGS, *(line for line in text.splitlines() if not line.startswith("listener "))]
    mosquitto.restart()
    publish = [program("mosquitto_pub"), "-h", "127.0.0.1", "-p", str(mosquitto.port), "-t", TOPIC, "-m", "1"]
    assert run(*publish, "-u", "motes", "-P", "secret").returncode == 0
    assert "not authorised" in run(*publish, "-u", "motes", "-P", "mistyped").stderr
    assert "not authorised" in run(*publish).stderr
