"""Keeps other programs off a serial device. Two readers would each get a part of its bytes."""

import fcntl
import os
import shlex
import sys
import termios
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from glob import glob
from pathlib import Path

from motemap.drivers.cleanup import if_killed


@contextmanager
def exclusive(descriptor: int) -> Iterator[None]:
    """The kernel refuses further opens, except root's. pyserial's own lock stops only programs that ask for it."""
    # A pseudo-terminal, such as socat's, stays exclusive after we close it, and would refuse our next start.
    release = [sys.executable, "-ISc", f"import fcntl; fcntl.ioctl({descriptor}, {termios.TIOCNXCL})"]
    with if_killed(f"{shlex.join(release)} 2>/dev/null", [descriptor]):
        fcntl.ioctl(descriptor, termios.TIOCEXCL)
        try:
            yield
        finally:
            with suppress(OSError):  # it was unplugged
                fcntl.ioctl(descriptor, termios.TIOCNXCL)


def other_readers(device: str) -> list[str]:
    """The programs that have the device open all the same, as far as /proc shows them to this user."""
    readers = []
    for process in glob("/proc/[0-9]*"):
        with suppress(OSError):  # it has ended, or is another user's
            files = _open_files(process)
            # The far end of a pseudo-terminal often holds both sides, and reads only its own.
            if device in files and not any(file.endswith("/ptmx") for file in files):
                head, _, tail = Path(process, "stat").read_text(errors="replace").rpartition(")")
                pid, _, name = head.partition(" (")
                if str(os.getpid()) not in (pid, tail.split()[1]):  # neither this process nor a child
                    readers.append(f"{name} (process {pid})")
    return readers


def _open_files(process: str) -> set[str]:
    files = set()
    for descriptor in os.listdir(f"{process}/fd"):
        with suppress(FileNotFoundError):
            files.add(os.readlink(f"{process}/fd/{descriptor}"))
    return files
