"""The connection to a TinyOS serial forwarder."""

import socket

from motemap.drivers.errors import InputError
from motemap.drivers.transports.base import Stream

GREETING = b"U "
CONNECT_S = 5


class SerialForwarder(Stream):
    def read(self) -> None:
        try:
            with socket.create_connection(self.source.forwarder_address, CONNECT_S) as connection:
                keep_alive(connection)
                connection.sendall(GREETING)
                self.report("connected")
                if self.pump(connection.fileno()):
                    raise InputError("the serial forwarder closed the connection")
        except OSError as error:
            raise InputError(f"no connection to the serial forwarder: {error.strerror or error}") from None


def keep_alive(connection: socket.socket) -> None:
    """A side that only listens would otherwise never learn that its peer has lost power."""
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    for name, value in ("TCP_KEEPIDLE", 30), ("TCP_KEEPINTVL", 10), ("TCP_KEEPCNT", 3):
        if hasattr(socket, name):
            connection.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), value)
