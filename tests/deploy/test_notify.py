import signal
from contextlib import closing
from tempfile import TemporaryDirectory

import pytest

from motemap.gateway.service.systemd import Notifier
from tests.support.deployment import NotifySocket
from tests.support.service import motemap
from tests.support.waiting import free_port, until


@pytest.fixture
def notifier(monkeypatch):
    def make(**environment):
        for name in "NOTIFY_SOCKET", "WATCHDOG_USEC":
            monkeypatch.delenv(name, raising=False)
        for name, value in environment.items():
            monkeypatch.setenv(name, value)
        return Notifier()

    return make


def live_a_life(notifier):
    notifier.ready()
    notifier.alive()
    notifier.status("fine")
    notifier.stopping()


def test_each_message_reaches_a_socket_file(notifier):
    with TemporaryDirectory() as short, closing(NotifySocket(f"{short}/notify")) as systemd:
        live_a_life(notifier(NOTIFY_SOCKET=systemd.name, WATCHDOG_USEC="1000000"))
        assert systemd.messages() == ["READY=1", "WATCHDOG=1", "STATUS=fine", "STOPPING=1"]


def test_without_a_watchdog_there_are_no_beats(notifier, systemd):
    live_a_life(notifier(NOTIFY_SOCKET=systemd.name))
    assert systemd.messages() == ["READY=1", "STATUS=fine", "STOPPING=1"]


def test_outside_systemd_no_socket_is_opened(notifier, monkeypatch):
    monkeypatch.setattr("socket.socket", lambda *_: pytest.fail("opened a socket"))
    live_a_life(notifier())


def test_a_socket_that_was_away_gets_the_later_messages(notifier, systemd):
    sender = notifier(NOTIFY_SOCKET=systemd.name)
    systemd.close()
    sender.ready()
    with closing(NotifySocket(systemd.name)) as again:
        sender.stopping()
        assert again.messages() == ["STOPPING=1"]


def test_a_busy_loop_does_not_flood_systemd(notifier, systemd):
    sender = notifier(NOTIFY_SOCKET=systemd.name, WATCHDOG_USEC=str(10**12))
    for _ in range(100):
        sender.alive()
        sender.status("fine")
    assert systemd.messages() == ["WATCHDOG=1", "STATUS=fine"]


@pytest.mark.parametrize("text", ["a\nSTOPPING=1", "a\0b", "\N{SATELLITE ANTENNA}" * 5000, "port \udcff"], ids=range(4))
def test_a_status_is_one_short_line_of_text(notifier, systemd, text):
    notifier(NOTIFY_SOCKET=systemd.name).status(text)
    [message] = systemd.messages()
    assert message.startswith(f"STATUS={text[0]}")
    assert message.isprintable() and len(message.encode()) < 4096


def test_the_service_is_ready_and_alive_with_no_broker_and_no_mote(service, systemd, tmp_path):
    toml = f'[mqtt]\nurl = "mqtt://127.0.0.1:{free_port()}"\n[[source]]\nport = "{tmp_path}/unplugged"\n'
    running = service(toml, env={"NOTIFY_SOCKET": systemd.name, "WATCHDOG_USEC": "1000000"})
    systemd.wait("WATCHDOG=1", times=2)
    assert systemd.messages()[0] == "READY=1"
    until(lambda: any(f"STATUS={problem}" in systemd.messages() for problem in running.health()["problems"]))

    running.process.send_signal(signal.SIGHUP)
    systemd.wait("WATCHDOG=1", times=systemd.messages().count("WATCHDOG=1") + 2)
    assert running.stop() == 0
    assert systemd.messages()[-1] == "STOPPING=1"


def test_a_service_that_cannot_open_its_store_is_never_ready(systemd, tmp_path, monkeypatch):
    monkeypatch.setenv("NOTIFY_SOCKET", systemd.name)
    (tmp_path / "motemap.db").write_text("not a database " * 100)
    (tmp_path / "motemap.toml").write_text('[mqtt]\nlisten = "127.0.0.1:0"\n[web]\nlisten = "127.0.0.1:0"\n')
    result = motemap("run", "--config", tmp_path / "motemap.toml", check=False)
    assert result.returncode and "damaged" in result.stderr
    assert "READY=1" not in systemd.messages()
