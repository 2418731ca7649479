"""Addresses to listen on."""

import os
import socket
from ipaddress import ip_address

from motemap.drivers.addresses import join_address, split_address
from motemap.drivers.errors import InputError

LOOPBACK_OF = {"0.0.0.0": "127.0.0.1", "::": "::1"}


def listen_address(listen: str, example: str = "HOST:PORT") -> tuple[str, int]:
    host, port = split_address(listen)
    if not host or port is None:
        raise ValueError(f'listen must be a host and a port, such as "{example}", not "{listen}"')
    return host, port


def own_address(host: str, port: int) -> str:
    """Where this machine reaches one of its own listeners."""
    return join_address(LOOPBACK_OF.get(host, host), port)


def open_listener(listen: str, subject: str, advice: str) -> socket.socket:
    host, port = listen_address(listen)
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "the host name cannot be resolved"
        raise InputError(f"{subject} cannot listen on {listen}: {cause}; {advice}") from error


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
