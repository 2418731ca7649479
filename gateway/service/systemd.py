"""Tells systemd how the service is doing (see sd_notify(3)). Outside systemd, it does nothing."""

import contextlib
import math
import os
import socket
import time

LONGEST_STATUS = 500  # characters; systemd drops a message of more than 4 kB


class Notifier:
    def __init__(self) -> None:
        path = os.environ.get("NOTIFY_SOCKET", "")
        self._address = f"\0{path[1:]}" if path.startswith("@") else path
        self._beat_s = int(os.environ.get("WATCHDOG_USEC", 0)) / 1e6 / 10
        self._last_beat = -math.inf
        self._status = ""

    def ready(self) -> None:
        self._send("READY=1")

    def alive(self) -> None:
        """Holds off the watchdog. Call it on every turn of the loop whose progress it is to prove."""
        now = time.monotonic()
        if self._beat_s and now - self._last_beat >= self._beat_s:
            self._last_beat = now
            self._send("WATCHDOG=1")

    def status(self, text: str) -> None:
        """The line that `systemctl status` shows."""
        # What followed a line break would be read as another message.
        line = "".join(letter if letter.isprintable() else " " for letter in text[:LONGEST_STATUS])
        if line != self._status:
            self._status = line
            self._send(f"STATUS={line}")

    def stopping(self) -> None:
        self._send("STOPPING=1")

    def _send(self, message: str) -> None:
        if not self._address:
            return
        # A lost message is for systemd's own timeouts to deal with; it must not stop the readings.
        with contextlib.suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as sender:
            sender.settimeout(1)
            sender.sendto(message.encode(), self._address)
