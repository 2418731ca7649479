"""A mote on a real pseudo-terminal."""

import os
import tty


class Pty:
    """`path` is a link that outlives replugging, like those in /dev/serial/by-id."""

    def __init__(self, path):
        self.path = path
        self._ends = ()
        self.plug()

    def plug(self):
        self._ends = os.openpty()
        tty.setraw(self._ends[1])
        self.path.symlink_to(os.ttyname(self._ends[1]))

    def unplug(self):
        self.path.unlink(missing_ok=True)
        for end in self._ends:
            os.close(end)
        self._ends = ()

    def write(self, data):
        """Blocks while the terminal's buffer is full. Opening a port discards what was written before."""
        view = memoryview(data.encode() if isinstance(data, str) else data)
        while view:
            view = view[os.write(self._ends[0], view) :]
