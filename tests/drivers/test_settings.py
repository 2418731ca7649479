from pathlib import Path

import msgspec
import pytest

from motemap.drivers.errors import InputError
from motemap.drivers.mqtt import make_client
from motemap.drivers.settings import Mqtt, Source, parse_options


@pytest.mark.parametrize(
    ("kind", "table", "message"),
    [
        (Source, {}, "exactly one of"),
        (Source, {"port": "a", "topic": "b"}, "exactly one of"),
        (Source, {"port": "a", "buad": 9600}, "unknown field `buad`"),
        (Source, {"port": "a", "format": "spin"}, "needs the option `nodes`"),
        (Source, {"topic": "a/#/b"}, "not an MQTT filter"),
        (Source, {"forwarder": "host:port"}, "HOST:PORT"),
        (Mqtt, {"url": "localhost:1883"}, "mqtt://host:1883"),
        (Mqtt, {"url": "mqtt://a..b"}, "mqtt://host:1883"),
        (Mqtt, {"url": "mqtt://me:hunter2@host"}, "must not hold a login"),
        (Mqtt, {"url": "mqtt://host", "ca_file": "ca.pem"}, "mqtts://"),
        (Mqtt, {"prefix": "lab/#"}, "prefix must be"),
        (Mqtt, {"password_env": "X"}, "needs a username"),
    ],
)
def test_a_mistake_is_named(kind, table, message):
    with pytest.raises(msgspec.ValidationError, match=message) as error:
        msgspec.convert(table, kind)
    assert "hunter2" not in str(error.value)


def test_defaults():
    forwarder = Source(forwarder="sf@localhost", format="tinyos", options={"radio": "cc2420", "rx": 0})
    assert (forwarder.forwarder_address, forwarder.wire_format) == (("localhost", 9002), "tinyos-sf")
    assert [Source(**{key: "a"}).wire_format for key in ("port", "topic", "file")] == ["lines", "json", None]
    assert Mqtt(url="mqtts://[::1]").address == ("::1", 8883)
    moved = Source(file="a.k7").relative_to(Path("/site"))
    assert (moved.file, moved.label) == ("/site/a.k7", "a.k7")


def test_the_password_is_fetched_and_never_held(tmp_path, monkeypatch):
    (tmp_path / "secret").write_text("hunter 2\r\n")
    monkeypatch.setenv("SECRET", "hunter 2")
    for where in ({"password_file": "secret"}, {"password_env": "SECRET"}):
        settings = Mqtt(username="me", **where).relative_to(tmp_path)
        assert settings.password() == "hunter 2"
        assert "hunter" not in repr(settings)


@pytest.mark.parametrize("key", ["password_file", "password_env", "ca_file", "cert_file"])
def test_a_missing_secret_or_certificate_is_named(key, tmp_path):
    with pytest.raises(InputError, match=key):
        make_client(Mqtt(url="mqtts://127.0.0.1", username="me", **{key: str(tmp_path / "absent")}), "test")


def test_options_from_a_command_line():
    assert parse_options(["nodes=10", "pattern=a=(b)"]) == {"nodes": "10", "pattern": "a=(b)"}
    with pytest.raises(InputError, match="KEY=VALUE"):
        parse_options(["nodes"])
