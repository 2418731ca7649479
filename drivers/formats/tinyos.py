"""TinyOS 2.x Active Messages, in the mote's serial framing or the serial forwarder's."""

from binascii import crc_hqx

from motemap.drivers.decoder import FrameDecoder
from motemap.drivers.formats.escaping import FLAG, unescape
from motemap.drivers.formats.tinyos_payload import Payload, TinyosOptions
from motemap.drivers.limits import MAX_FRAME
from motemap.drivers.readings import ReadingTuple

PACKET_STARTS = {0x45: 1, 0x44: 2}  # by protocol byte; a frame that wants an ack has a sequence byte
ACK = 0x43
HEADER = 8  # dispatch, destination (2), source (2), length, group, type
HANDSHAKE = b"U "


class Tinyos(FrameDecoder[TinyosOptions]):
    options_type = TinyosOptions

    def prepare(self) -> None:
        super().prepare()
        self._payload = Payload(self.options)

    def read_packet(self, packet: bytes, readings: list[ReadingTuple]) -> None:
        if not is_active_message(packet, len(packet)):
            self.rejected.append("a TinyOS packet that is not an Active Message")
        elif packet[7] != self.options.am_type:
            self.rejected.append(f"an Active Message of type {packet[7]}; the option am_type is {self.options.am_type}")
        else:
            try:
                readings += self._payload.read(int.from_bytes(packet[3:5]), packet[HEADER:])
            except ValueError as error:
                self.rejected.append(str(error))


class TinyosSerial(Tinyos):
    """Frames lie between 7E bytes, and end in a CRC."""

    def scan(self, data: bytes, final: bool, readings: list[ReadingTuple]) -> int:
        *frames, rest = data.split(FLAG)
        for frame in filter(None, frames):
            body = unescape(frame)
            if not 2 < len(body) <= MAX_FRAME or crc_hqx(body[:-2], 0) != int.from_bytes(body[-2:], "little"):
                self.rejected.append("a TinyOS frame with a bad CRC")
            elif body[0] != ACK:
                self.read_packet(body[PACKET_STARTS.get(body[0], len(body)) : -2], readings)
        if len(rest) > 2 * MAX_FRAME + 2:
            self.rejected.append("bytes with no TinyOS frame in them")
        # Keep enough of an overlong frame that its tail is rejected too.
        return len(data) - min(len(rest), 2 * MAX_FRAME + 2)


class TinyosForwarder(Tinyos):
    """A length byte precedes each packet. After damage, the decoder resyncs where that agrees with the header."""

    def scan(self, data: bytes, final: bool, readings: list[ReadingTuple]) -> int:
        at, in_sync = 0, True
        while len(data) - at > HEADER:
            length = data[at]
            if data.startswith(HANDSHAKE, at):
                at += len(HANDSHAKE)
            elif not is_active_message(data[at + 1 : at + 1 + HEADER], length) or (final and at + length >= len(data)):
                if in_sync:
                    self.rejected.append("bytes that are not an Active Message from a serial forwarder")
                at, in_sync = at + 1, False
            elif at + length < len(data):
                self.read_packet(data[at + 1 : at + 1 + length], readings)
                at, in_sync = at + 1 + length, True
            else:
                break
        return len(data) if final and data[at:] == HANDSHAKE else at


def is_active_message(header: bytes, length: int) -> bool:
    return len(header) >= HEADER and header[0] == 0 and header[5] == length - HEADER
