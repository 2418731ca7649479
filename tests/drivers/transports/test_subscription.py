import subprocess

import pytest

from motemap.drivers.limits import MAX_MESSAGE
from motemap.drivers.settings import Mqtt
from motemap.drivers.transports.subscription import RETAINED
from tests.drivers.listener import Listener
from tests.support.deployment import program

TOPIC = "motemap/rssi/a"


def listen(broker, probe=False, **settings):
    mqtt = Mqtt(**{"url": broker.url, "client_id": "gateway"} | settings)
    return Listener({"topic": "motemap/rssi/#"}, mqtt=mqtt, probe=probe)


def reports(*senders):
    return [{"tx": str(tx), "rx": "b", "rssi": -60} for tx in senders]


def senders(listener, count):
    return [int(tx) for tx, _, _ in listener.heard(count)]


def test_what_was_not_acknowledged_comes_again_with_what_was_missed(mosquitto):
    with listen(mosquitto) as first:
        first.state("connected")
        mosquitto.publish(TOPIC, ["rejected, and acknowledged too"] * 25 + reports(0))
        first.heard(1)
        first.acking = False
        mosquitto.publish(TOPIC, reports(1))
        first.heard(2)
    mosquitto.publish(TOPIC, reports(2))
    with listen(mosquitto, probe=True) as probe:
        probe.state("connected")
    with listen(mosquitto) as second:
        assert senders(second, 2) == [1, 2]
        assert second.deliveries[0].redelivered
        assert second.health.rejected == 0


def test_taking_does_not_wait_while_the_broker_does(mosquitto):
    with listen(mosquitto) as listener:
        listener.state("connected")
        mosquitto.publish(TOPIC, reports(*range(100)))
        while len(listener.readings) <= 90:
            listener.take(3600)


def test_after_a_wipe_it_subscribes_again_and_old_acks_are_dropped(mosquitto):
    with listen(mosquitto) as listener:
        listener.acking = False
        listener.state("connected")
        mosquitto.publish(TOPIC, reports(0))
        listener.heard(1)
        mosquitto.stop()
        listener.state("down")
        mosquitto.wipe()
        listener.state("connected")
        mosquitto.publish(TOPIC, reports(1))  # the new broker gives this the old message's id
        listener.heard(2)
        listener.deliveries[0].ack()
    with listen(mosquitto) as listener:
        listener.state("connected")
        mosquitto.publish(TOPIC, reports(2))
        assert senders(listener, 1)[0] == 1


def test_a_broker_that_is_down_at_boot_and_holds_a_retained_reading(mosquitto):
    mosquitto.publish(TOPIC, reports(0), retain=True)
    mosquitto.stop()
    with listen(mosquitto) as listener:
        assert "refused" in listener.state("down").error
        mosquitto.start()
        listener.until(lambda: listener.health.last_rejection == RETAINED)
        mosquitto.publish(TOPIC, [b" " * (MAX_MESSAGE + 1)])
        listener.until(lambda: mosquitto.publish(TOPIC, reports(1), qos=0) or listener.readings)  # QoS 0 may be lost
        assert set(senders(listener, 1)) == {1}
        assert "larger than the limit" in listener.health.last_rejection
        assert listener.intake.alive()


def test_a_password(mosquitto, monkeypatch, caplog):
    subprocess.run([program("mosquitto_passwd"), "-c", "-b", mosquitto.folder / "users", "me", "hunter2"], check=True)
    mosquitto.settings = [f"password_file {mosquitto.folder}/users"]
    mosquitto.restart()
    for password, state in ("hunter1", "down"), ("hunter2", "connected"):
        monkeypatch.setenv("SECRET", password)
        with listen(mosquitto, username="me", password_env="SECRET") as listener:
            listener.state(state)
    assert "refused the connection: Not authorized" in caplog.text
    assert "hunter" not in caplog.text


def certificate(folder, name, address):
    """Self-signed, so it is its own authority."""
    key, cert = folder / f"{name}.key", folder / f"{name}.pem"
    request = [program("openssl"), "req", "-x509", "-nodes", "-days", "1"]
    request += ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"]
    names = ["-subj", f"/CN={name}", "-addext", f"subjectAltName=IP:{address}"]
    subprocess.run([*request, *names, "-keyout", key, "-out", cert], check=True, capture_output=True)
    return str(cert), str(key)


@pytest.mark.parametrize(
    ("address", "left_out", "error"),
    [
        ("127.0.0.1", [], None),
        ("127.0.0.1", ["ca_file"], "certificate verify failed"),
        ("127.0.0.2", [], "mismatch"),
        ("127.0.0.1", ["cert_file", "key_file"], "certificate"),
    ],
)
def test_tls_verifies_both_ends(mosquitto, tmp_path, address, left_out, error):
    (broker, broker_key), (cert, key) = certificate(tmp_path, "broker", address), certificate(tmp_path, "me", address)
    mosquitto.settings += [f"cafile {cert}", f"certfile {broker}", f"keyfile {broker_key}", "require_certificate true"]
    mosquitto.restart()
    files = {"ca_file": broker, "cert_file": cert, "key_file": key} | dict.fromkeys(left_out)
    with listen(mosquitto, url=f"mqtts://127.0.0.1:{mosquitto.port}", **files) as listener:
        health = listener.state("down" if error else "connected")
    assert error in health.error if error else health.error is None
