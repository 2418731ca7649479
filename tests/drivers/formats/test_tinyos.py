import random
import struct

import pytest
from tinyos3 import tos

from motemap.drivers.formats import make_decoder
from tests.drivers.wire import RSSI_DEMO, active_message, decode, tinyos_frame


class Port:
    """What tinyos3 needs of a serial port."""

    debug, _ts = False, 0

    def __init__(self, data=b""):
        self.getByte = iter(data).__next__
        self.written = bytearray()
        self.putBytes = self.written.extend
        self.getTimeout = self.setTimeout = lambda *_: None


@pytest.mark.parametrize(
    ("frame", "radio", "expected"),
    [
        ("7e 45 00 ff ff 00 02 02 22 0a ff ec d0 38 7e", "cc2420", [("2", "base", -65)]),
        ("7e 45 00 ff ff 00 7d 5e 02 00 0a 00 05 71 c3 7e", "cc2420", [("126", "base", -40)]),
        ("7e 45 00 ff ff 00 7d 5e 02 00 0a 00 05 71 c3 7e", "rf230", [("126", "base", -79)]),
        ("7e 45 00 ff ff 00 7d 5e 02 00 0a 00 05 71 c3 7e", "rf230-energy", [("126", "base", -86)]),
        ("7e 45 00 ff ff 00 02 02 22 0a ff db 64 7d 5e 7e", "cc2420", [("2", "base", -82)]),
        ("7e 43 01 be 48 7e", "cc2420", []),
    ],
)
def test_known_frames(frame, radio, expected):
    assert decode("tinyos", bytes.fromhex(frame), RSSI_DEMO | {"radio": radio}) == (expected, [])


@pytest.mark.parametrize(
    ("radio", "raw", "levels"),
    [("cc2420", 0xFFFF, [-46]), ("cc2420", 0x00EC, [-65]), ("rf230", 0xFFFF, []), ("rf230", 0, [])],
)
def test_raw_values_with_a_meaning_of_their_own(radio, raw, levels):
    found, _ = decode("tinyos", tinyos_frame(active_message(2, raw.to_bytes(2))), RSSI_DEMO | {"radio": radio})
    assert [value for _, _, value in found] == levels


@pytest.mark.parametrize(
    ("frame", "cause"),
    [
        (bytes.fromhex("7e 45 00 ff ff 00 02 02 22 0a ff ed d0 38 7e"), "bad CRC"),
        (tinyos_frame(active_message(2, bytes(28), 100)), "type 100"),
        (tinyos_frame(active_message(2, bytes(6))), "payload of 6 bytes"),
        (tinyos_frame(b"\x02" + bytes(12)), "not an Active Message"),
    ],
)
def test_other_frames_are_counted(frame, cause):
    found, (rejection,) = decode("tinyos", frame, RSSI_DEMO)
    assert not found
    assert cause in rejection


def test_agrees_with_tinyos3_in_both_directions(capsys):
    rng = random.Random(1)
    sent = [(source, rng.randint(-50, 20)) for source in [0x7D, 0x7E, 0x7E7D, *rng.sample(range(65535), 100)]]
    expected = [(str(source), "base", raw - 45) for source, raw in sent]
    port = Port()
    for number, (source, raw) in enumerate(sent):
        message = tos.ActiveMessage(tos.RawPacket(0, list(struct.pack(">h", raw))), amId=10)
        message.source, message.data, message.length = source, list(struct.pack(">h", raw)), 2
        tos.HDLC(port).write(message, number)
    assert decode("tinyos", bytes(port.written), RSSI_DEMO) == (expected, [])

    ours = b"".join(tinyos_frame(active_message(source, struct.pack(">h", raw))) for source, raw in sent)
    reader = tos.SimpleAM(Port(ours))
    read = [reader.read() for _ in sent]
    assert [(message.source, int.from_bytes(bytes(message.data), signed=True)) for message in read] == sent
    assert decode("tinyos", ours, RSSI_DEMO) == (expected, [])
    assert capsys.readouterr().out == ""  # where tinyos3 reports a bad CRC


def test_the_forwarder_stream():
    data = bytes.fromhex("55 20 0a 00 ff ff 00 02 02 22 0a ff ec")
    assert decode("tinyos-sf", data, RSSI_DEMO) == ([("2", "base", -65)], [])


def table(payload, **options):
    decoder = make_decoder("tinyos", {"radio": "cc2420", "am_type": 77} | options)
    batch = decoder.feed(tinyos_frame(active_message(2, payload, 77)))
    return [(r.tx, r.rx, r.value, r.seq) for r in batch], len(batch.rejected)


def test_a_counted_table_of_neighbours():
    layout = {"fields": "rx:u16 seq:u16 entries:u8", "entry": "tx:u16 rssi:i8"}
    payload = struct.pack(">HHBHbHbHb", 9, 300, 2, 4, -20, 5, 0, 6, -30)
    assert table(payload, **layout) == ([("4", "9", -65, 300), ("5", "9", -45, 300)], 0)
    assert table(payload[:9], **layout) == ([], 1)


def test_the_padding_of_a_table_is_no_neighbour():
    payload = struct.pack(">HbHbHb", 4, -20, 0, 0, 0xFFFF, -1)
    assert table(payload, entry="tx:u16 rssi:i8") == ([("4", "2", -65, -1)], 0)


def test_an_array_with_a_slot_for_each_node():
    payload = struct.pack(">B4b", 0, -20, 0, -99, -30)
    assert table(payload, fields="_:u8", entry="rssi:i8", missing=-99) == (
        [("1", "2", -65, -1), ("4", "2", -75, -1)],
        1,
    )


def test_a_report_of_one_neighbour():
    assert table(struct.pack(">Hb", 7, -20), fields="tx:u16 rssi:i8") == ([("7", "2", -65, -1)], 0)
