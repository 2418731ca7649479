"""The service's throughput and cost, each beside its baseline: `python -m benchmarks.service [PART...]`.

Everything runs as whole processes, on real pseudo-terminals and Mosquitto, with stores in the temporary folder.
"""

import signal
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from benchmarks.service_history import SITE, month, one_round, replay
from tests.drivers.wire import WIRES
from tests.support.mosquitto import Mosquitto
from tests.support.pty import Pty
from tests.support.service import Service
from tests.support.site import TOPIC, config, write_anchors

MESSAGES = 30_000
SPIN_FRAMES_PER_S = 211  # of nine readings each
SPIN_SECONDS = 31  # with a solve in them


def text(readings):
    return "".join(islice(cycle(f"{row.tx},{row.rx},{row.value:.0f}\n" for row in one_round(0)), readings))


@contextmanager
def running(folder, toml):
    write_anchors(folder, SITE.anchors)
    service = Service(folder, toml).start().connected()
    try:
        solver, used = service.solver(), None
        while used != (used := solver.cpu_times()):  # until it has loaded
            time.sleep(0.3)
        yield service
    finally:
        service.stop()


@contextmanager
def baseline(*arguments):
    command = [sys.executable, "-m", "benchmarks.service_baselines", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as script:
        script.stdout.readline()
        yield script


def until_stored(service, readings):
    while sum(source["stored"] for source in service.health()["sources"]) < readings:
        time.sleep(0.05)


def rate(readings, *steps):
    began = time.perf_counter()
    for step in steps:
        step()
    return readings / (time.perf_counter() - began)


def compared(name, ours, theirs):
    return name, f"{ours:,.0f}/s", f"{theirs:,.0f}/s", f"{ours / theirs:.2f}x"


def serial(folder):
    mote, few, many = Pty(folder / "mote"), text(30_000), text(2_000_000)
    with baseline("readline", 30_000, folder / "script.db", mote.path) as script:
        theirs = rate(30_000, lambda: mote.write(few), script.stdout.readline)
    with running(folder, config(pty=mote, topic=False, every="30s")) as service:
        ours = rate(2_000_000, lambda: mote.write(many), lambda: until_stored(service, 2_000_000))
    yield compared("Serial to store, against readline()", ours, theirs)


def mqtt(folder):
    """Each subscriber is paused while its backlog is published, so that the publisher takes no core from it."""
    rows = islice(cycle(one_round(0)), MESSAGES)
    payloads = [{"tx": row.tx, "rx": row.rx, "rssi": row.value, "seq": seq} for seq, row in enumerate(rows)]

    def drained(process, finish):
        process.send_signal(signal.SIGSTOP)
        broker.publish(TOPIC, payloads)
        return rate(MESSAGES, lambda: process.send_signal(signal.SIGCONT), finish)

    with closing(Mosquitto(folder)) as broker:
        broker.settings.append("max_queued_messages 0")  # the 20 in flight stay
        broker.start()
        rates = []
        for store in folder / "script.db", "-":
            with baseline("subscriber", MESSAGES, store, broker.port) as script:
                rates.append(drained(script, script.stdout.readline))
        with running(folder, config(broker, every="30s")) as service:
            ours = drained(service.process, lambda: until_stored(service, MESSAGES))
    yield compared("MQTT to store, against a commit each", ours, rates[0])
    yield compared("MQTT to store, against storing nothing", ours, rates[1])


def spin(folder):
    wire, mote = WIRES["spin"], Pty(folder / "mote")
    frames = wire.packets(SPIN_FRAMES_PER_S * SPIN_SECONDS)
    source = f'format = "spin"\noptions = {{ nodes = 10, channels = {list(wire.options["channels"])} }}\n'
    with running(folder, config(pty=mote, topic=False, every="30s") + source) as service:
        processes = [psutil.Process(service.process.pid), service.solver()]

        def used():
            return sum(sum(process.cpu_times()[:2]) for process in processes), processes[0].io_counters().write_bytes

        began, before = time.monotonic(), used()
        for number, frame in enumerate(frames):
            time.sleep(max(0, began + number / SPIN_FRAMES_PER_S - time.monotonic()))
            mote.write(frame)
        (cpu, written), stored = used(), service.health()["sources"][0]["stored"]
    yield (
        f"Ten Spin motes ({stored / SPIN_SECONDS:,.0f} readings/s): CPU",
        f"{(cpu - before[0]) / SPIN_SECONDS:.1%}",
        "",
        "",
    )
    yield "Ten Spin motes: bytes written per reading", f"{(written - before[1]) / stored:.1f}", "", ""


def memory(folder):
    """With the embedded broker and the page, after several solves."""
    mote = Pty(folder / "mote")
    with running(folder, config(pty=mote, every="1s", window="5s")) as service:
        while service.health()["solves"] < 8:
            mote.write(text(9900))
            time.sleep(0.5)
        for page in "/api/links", "/metrics":
            service.get(page)
        sizes = [process.memory_full_info() for process in (psutil.Process(service.process.pid), service.solver())]
    for name, what in ("rss", "resident"), ("pss", "shared pages split"):
        own, solver = (getattr(size, name) / 2**20 for size in sizes)
        yield f"100 nodes: service + solver, {what}", f"{own:.0f} + {solver:.0f} MB", "", ""


PARTS = {part.__name__: part for part in (serial, mqtt, spin, memory, month, replay)}

if __name__ == "__main__":
    print(f"{'':<54}{'motemap':>14}{'baseline':>12}{'ratio':>9}")
    for part in sys.argv[1:] or PARTS:
        with TemporaryDirectory(prefix="motemap-") as scratch:
            for row in PARTS[part](Path(scratch)):
                print("{:<54}{:>14}{:>12}{:>9}".format(*row), flush=True)
