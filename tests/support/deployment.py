"""The files in deploy/, and stand-ins for the system around them."""

import os
import shutil
import socket
import subprocess
from pathlib import Path

import pytest

from tests.support.waiting import until

DEPLOY = Path(__file__).resolve().parents[2] / "deploy"


def program(name):
    return shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin") or pytest.skip(f"{name} is not installed")


def run(*command, env=None, **options):
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | (env or {}), **options)


def mount_namespace():
    """What to put before a command, for it to have mounts of its own."""
    prefix = [program("unshare"), "--map-root-user", "--mount"]
    return pytest.skip("this user may not make a mount namespace") if run(*prefix, "true").returncode else prefix


def unit_settings():
    lines = (DEPLOY / "motemap.service").read_text().splitlines()
    return dict(line.split("=", 1) for line in lines if line[:1].isalpha())


def install(root, *arguments, **options):
    program("systemd-sysusers")
    return run(DEPLOY / "install.sh", "--root", root, *arguments, **options)


def releases(root):
    return sorted((root / "opt/motemap").glob("release-*"))


class NotifySocket:
    """Listens as systemd does. A name that starts with @ is abstract."""

    def __init__(self, name):
        self.name = str(name)
        self._messages = []
        self._socket = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self._socket.bind(self.name.replace("@", "\0"))
        self._socket.setblocking(False)

    def messages(self):
        while True:
            try:
                self._messages.append(self._socket.recv(4096).decode())
            except BlockingIOError:
                return self._messages

    def wait(self, text, times=1):
        until(lambda: sum(text in message for message in self.messages()) >= times, self.messages)

    def close(self):
        self._socket.close()
