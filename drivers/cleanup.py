"""Cleaning up after a process that may be killed, and so cannot be relied on to do it."""

import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager


@contextmanager
def if_killed(script: str, descriptors: Sequence[int] = ()) -> Iterator[None]:
    """Has a shell run `script`, with these descriptors open, if this process dies inside the block."""
    command = ["/bin/sh", "-c", f"read -r _; {script}"]  # the read ends when the kernel closes our end of the pipe
    with subprocess.Popen(command, stdin=subprocess.PIPE, pass_fds=descriptors, start_new_session=True) as shell:
        try:
            yield
        finally:
            shell.kill()
