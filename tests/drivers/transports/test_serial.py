import socket
import threading

from motemap.drivers.decoder import CUT_SHORT
from motemap.drivers.formats.lines import Lines
from motemap.drivers.transports import base, serial
from tests.drivers.listener import Listener
from tests.drivers.wire import RSSI_DEMO
from tests.support.waiting import until


def test_a_mote_that_is_absent_at_boot_then_plugged_unplugged_and_plugged_again(pty, tmp_path, caplog):
    pty.unplug()
    (tmp_path / "trace").write_text("tx,rx,rssi\nf,g,-50\n")
    with Listener({"port": str(pty.path)}, {"file": str(tmp_path / "trace")}) as listener:
        assert "plugged in" in listener.state("down").error
        assert listener.heard(1) == [("f", "g", -50)]
        pty.plug()
        listener.state("connected")
        pty.write("a,b,-60\na,b,-6")
        listener.until(lambda: listener.health.received_bytes == 14)
        pty.unplug()
        listener.state("down")
        pty.plug()
        listener.state("connected")
        pty.write("1\nc,d,-70\n")
        assert listener.heard(3)[1:] == [("a", "b", -60), ("c", "d", -70)]
        assert listener.health.rejected == 2
        assert listener.intake.alive()
        assert not listener.intake.finished()
    assert CUT_SHORT in caplog.text


def test_a_port_that_is_busy_when_opened_loses_its_first_line(monkeypatch):
    monkeypatch.setattr(serial, "IDLE_S", 30)
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"socket://127.0.0.1:{server.getsockname()[1]}"
        with Listener({"port": url}) as listener, server.accept()[0] as mote:
            listener.until(lambda: mote.sendall(b"3,14,-60\n") or listener.health.readings)
            assert (listener.health.rejected, listener.health.last_rejection) == (1, CUT_SHORT)


def test_a_second_reader_is_told_that_the_port_is_in_use(pty):
    with Listener({"port": str(pty.path), "dtr": False, "rts": False}) as first:
        first.state("connected")
        with Listener({"port": str(pty.path)}) as second:
            assert "in use" in second.state("down").error


def test_stopping_keeps_what_was_received(pty):
    with Listener({"port": str(pty.path)}) as listener:
        listener.state("connected")
        pty.write("a,b,-60\n" * 200)
        until(lambda: listener.health.received_bytes)
        listener.intake.stop()
        listener.take(0)
        assert len(listener.readings) == 200


def test_a_taker_that_stalls_holds_the_port_back(pty, monkeypatch):
    monkeypatch.setattr(base, "QUEUE_BYTES", 10_000)
    monkeypatch.setattr(serial, "OVERRUN_S", 600)
    with Listener({"port": str(pty.path)}) as listener:
        listener.state("connected")
        writer = threading.Thread(target=pty.write, args=["a,b,-60\n" * 30_000])
        writer.start()
        writer.join(0.3)
        assert listener.health.received_bytes < 10_000 + 2 * serial.CHUNK
        assert len(listener.heard(30_000)) == 30_000
        writer.join()


def test_after_a_long_stall_no_line_is_joined_across_the_gap(pty, monkeypatch, caplog):
    monkeypatch.setattr(serial, "OVERRUN_S", 0)
    with Listener({"port": str(pty.path)}) as listener:
        listener.state("connected")
        listener.take()
        monkeypatch.setattr(base, "QUEUE_BYTES", 0)
        pty.write("1,2,-60\n")
        until(lambda: listener.health.received_bytes)
        pty.write("1,2,-6")
        until(lambda: listener.intake._changed._waiters)  # the reader is held back
        pty.write("0\n1,2,-7")
        monkeypatch.setattr(base, "QUEUE_BYTES", 1 << 20)
        until(lambda: "input was lost" in caplog.text)
        pty.write("5\n3,4,-70\n")
        assert listener.heard(2) == [("1", "2", -60), ("3", "4", -70)]


def test_garbage_is_logged_once_and_a_failing_decoder_does_not_stop_its_source(pty, caplog, monkeypatch):
    with Listener({"port": str(pty.path)}) as listener:
        listener.state("connected")
        for count in range(1, 4):
            pty.write("garbage\n")
            listener.until(lambda count=count: listener.health.rejected == count)
        with monkeypatch.context() as patch:
            patch.setattr(Lines, "decode_lines", lambda *_: 1 / 0)
            pty.write("a,b,-60\n")
            listener.until(lambda: listener.health.rejected == 4)
        pty.write("\nc,d,-70\n")
        assert listener.heard(1) == [("c", "d", -70)]
    assert caplog.text.count("rejected") == 1


def test_a_serial_forwarder_is_greeted_and_reconnected():
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"127.0.0.1:{server.getsockname()[1]}"
        with Listener({"forwarder": address, "options": RSSI_DEMO}) as listener:
            for count in (1, 2):
                with server.accept()[0] as forwarder:
                    assert forwarder.recv(2) == b"U "
                    forwarder.sendall(bytes.fromhex("55 20 0a 00 ff ff 00 02 02 22 0a ff ec 0a 00 ff"))
                assert listener.heard(count) == [("2", "base", -65)] * count
