import random

import pytest
from digi.xbee.models.address import XBee16BitAddress, XBee64BitAddress
from digi.xbee.models.status import ModemStatus
from digi.xbee.packets.common import ModemStatusPacket
from digi.xbee.packets.raw import RX16Packet, RX64Packet

from tests.drivers.wire import decode


@pytest.mark.parametrize("api", [1, 2])
def test_agrees_with_digi_xbee(api):
    rng, data, expected = random.Random(api), b"", []
    for _ in range(300):
        size, packet, address = rng.choice([(2, RX16Packet, XBee16BitAddress), (8, RX64Packet, XBee64BitAddress)])
        source = address(bytearray(rng.choices(b"\x00\x11\x13\x7d\x7e\xa2", k=size)))
        rssi = rng.choice([0x11, 0x13, 0x7D, 40, 72, 100])
        data += packet(source, rssi, 2, bytearray(rng.randbytes(rng.randrange(100)))).output(escaped=api == 2)
        expected.append((str(source), "base", -rssi))
    assert decode("xbee", data, {"rx": "base", "api": api}) == (expected, [])


def test_the_wrong_mode_is_suggested():
    escaped = bytes.fromhex("7e 00 0d 80 00 7d 33 a2 00 40 a1 b2 7d 5e 28 02 48 69 de")
    assert decode("xbee", escaped, {"rx": 1, "api": 2}) == ([("0013A20040A1B27E", "1", -40)], [])
    assert decode("xbee", escaped, {"rx": 1}) == ([], ["bytes that are not an XBee frame; is the module set to AP=1?"])


def test_a_frame_with_no_level_is_named():
    found, (cause,) = decode("xbee", bytes(ModemStatusPacket(ModemStatus.HARDWARE_RESET).output()), {"rx": 1})
    assert not found
    assert "0x8A" in cause
