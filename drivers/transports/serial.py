"""A serial port, or anything else that pyserial has a URL for."""

import errno
import logging
import select
import socket
import termios
import time
from contextlib import closing, suppress

import serial

from motemap.drivers.errors import InputError
from motemap.drivers.transports.base import POLL_S, Gap, Stream
from motemap.drivers.transports.tcp import keep_alive

log = logging.getLogger(__name__)
CHUNK = 1 << 16
IDLE_S = 0.05  # a port that is quiet for this long after opening is between packets
GATHER_S = 0.02  # a slow port is left to fill for this long, which saves waking for each packet
SLOW_BYTES_PER_S = 20_000
OVERRUN_S = 0.5  # a port that is left unread for longer may have lost bytes

ADVICE = {
    errno.ENOENT: "there is no such port; is the mote plugged in?",
    errno.EACCES: "no permission to open the port; add this user to the group dialout, and log in again",
    errno.EBUSY: "the port is in use by another program",
    errno.EAGAIN: "the port is in use by another program",
}


class SerialPort(Stream):
    def read(self) -> None:
        try:
            with closing(self._open()) as port:
                self.put(Gap(midway=_wait(port, IDLE_S)))
                self.report("connected")
                self._pump(port)
        except (OSError, termios.error, ValueError) as error:  # pyserial raises all three
            raise InputError(ADVICE.get(getattr(error, "errno", 0), str(error))) from None

    def _open(self) -> serial.Serial:
        source = self.source
        port = serial.serial_for_url(source.port, source.baud, timeout=0, exclusive=True, do_not_open=True)
        port.dtr, port.rts = source.dtr, source.rts
        port.open()
        if isinstance(connection := getattr(port, "_socket", None), socket.socket):
            keep_alive(connection)
        return port

    def _pump(self, port: serial.Serial) -> None:
        second, received = 0, 0
        while not self.stopping.is_set():
            if not _wait(port, POLL_S):
                continue
            data, now = port.read(CHUNK), time.monotonic()
            if self.put(data, len(data)) > OVERRUN_S and "://" not in (port.port or ""):  # TCP loses nothing
                port.reset_input_buffer()
                log.warning("%s: input was lost while the store did not keep up", self.source.label)
                self.put(Gap(midway=True))
            second, received = int(now), len(data) + (received if int(now) == second else 0)
            if received < SLOW_BYTES_PER_S and not port.in_waiting:
                time.sleep(GATHER_S)
        deadline = time.monotonic() + 1
        while time.monotonic() < deadline and (data := port.read(CHUNK)):
            self.put(data, len(data))


def _wait(port: serial.Serial, seconds: float) -> bool:
    """Whether there is something to read, after waiting up to `seconds` for it."""
    with suppress(serial.SerialException, NotImplementedError, OSError):
        return bool(select.select([port.fileno()], [], [], seconds)[0])
    if not port.in_waiting:  # rfc2217:// and loop:// have no descriptor
        time.sleep(seconds)
    return bool(port.in_waiting)
