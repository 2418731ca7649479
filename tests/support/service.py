"""`motemap run` as a process of its own."""

import csv
import io
import json
import os
import re
import signal
import subprocess
import sys
import urllib.error
import urllib.request
from contextlib import suppress
from pathlib import Path

import psutil

from tests.support.waiting import DEADLINE, until

MOTEMAP = [str(Path(sys.executable).with_name("motemap"))]


def motemap(*arguments, check=True, **options):
    """Runs a command to its end."""
    result = subprocess.run([*MOTEMAP, *map(str, arguments)], capture_output=True, text=True, timeout=150, **options)
    assert "Traceback" not in result.stderr, result.stderr
    assert not check or result.returncode == 0, result.stderr
    return result


class Service:
    """Where the configuration does not say, the page and the embedded broker listen on free ports."""

    def __init__(self, folder, toml, command=MOTEMAP, env=None):
        self.folder = folder
        self.config = folder / "motemap.toml"
        self.command = command
        self.env = env or {}
        self.process = None
        self.configure(toml)

    def configure(self, toml):
        toml += "" if "[web]" in toml else '\n[web]\nlisten = "127.0.0.1:0"\n'
        toml += "" if "[mqtt]" in toml else '\n[mqtt]\nlisten = "127.0.0.1:0"\n'
        draft = self.config.with_suffix(".new")
        draft.write_text(toml)
        draft.replace(self.config)

    def start(self):
        with (self.folder / "service.log").open("w") as log:
            arguments = [*self.command, "run", "--config", self.config]
            self.process = subprocess.Popen(arguments, stderr=log, stdin=subprocess.DEVNULL, env=os.environ | self.env)
        until(lambda: "The live map is at" in self.log() or self.process.poll() is not None, self.log)
        assert self.process.poll() is None, self.log()
        self.url = re.search(r"The live map is at (http://[^/\s]+)", self.log())[1]
        return self

    def log(self):
        return (self.folder / "service.log").read_text()

    def get(self, path):
        """The status and text of a page."""
        try:
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(self.url + path) as response:
                return response.status, response.read().decode()
        except urllib.error.HTTPError as error:
            return error.code, error.read().decode()

    def health(self):
        return json.loads(self.get("/healthz")[1])

    def wait(self, condition):
        """The health report, once it meets the condition."""
        return until(lambda: condition(health := self.health()) and health, lambda: f"{self.health()}\n{self.log()}")

    def connected(self):
        """Waits until every source listens."""
        self.wait(lambda health: all(source["state"] == "connected" for source in health["sources"]))
        return self

    def stored(self, readings):
        """Waits until this run has stored so many readings."""
        return self.wait(lambda health: sum(source["stored"] for source in health["sources"]) >= readings)

    def export(self):
        output = subprocess.check_output([*self.command, "export", "--config", self.config], text=True)
        return list(csv.DictReader(io.StringIO(output)))

    def exported(self):
        """How many readings `motemap export` accounts for."""
        return sum(float(row["count"]) for row in self.export())

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        return self.process.wait(DEADLINE)

    def kill(self):
        return self.stop(signal.SIGKILL)

    def solver(self):
        """The solver's process."""
        return self.child("solver_process")

    def child(self, word):
        """The child process with this word in its command."""

        def find():
            with suppress(psutil.NoSuchProcess):
                return [child for child in psutil.Process(self.process.pid).children() if word in str(child.cmdline())]

        return until(find)[0]


def patched(code):
    """The `motemap` command, with some Python run before it."""
    return [sys.executable, "-c", f"{code}\nfrom motemap.gateway.cli import main\nmain()"]
