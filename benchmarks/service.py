"""The service's throughput and cost, as whole processes on real pseudo-terminals and Mosquitto."""

import signal
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from itertools import cycle, islice

import msgspec
import psutil

from benchmarks.decoders import SIZES, stream
from benchmarks.figures import at_least, duration, speed, target
from benchmarks.measure import Cost, once
from benchmarks.sites import DENSE, lines, one_round
from tests.drivers.wire import WIRES
from tests.support.mosquitto import Mosquitto
from tests.support.pty import Pty
from tests.support.service import Service
from tests.support.site import TOPIC, config, write_anchors
from tests.support.waiting import until

MESSAGES = 30_000
SPIN_FRAMES_PER_S = 211  # of nine readings each
SPIN_SECONDS = 31  # long enough to include a solve


@contextmanager
def running(folder, toml):
    write_anchors(folder, DENSE.anchors)
    service = Service(folder, toml).start().connected()
    try:
        solver, used = service.solver(), None
        while used != (used := solver.cpu_times()):  # until the solver has finished importing
            time.sleep(0.3)
        yield service
    finally:
        service.stop()


@contextmanager
def baseline(*arguments):
    command = [sys.executable, "-m", "benchmarks.peers", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as script:
        script.stdout.readline()
        yield script


def stored(service):
    """Copies of a numbered packet count too: a long burst is a short one over and over."""
    return sum(source["stored"] + source["repeated"] for source in service.health()["sources"])


def until_stored(service, readings):
    until(lambda: stored(service) >= readings, service.health)


def source(wire):
    options = ", ".join(f"{key} = {msgspec.json.encode(value).decode()}" for key, value in (wire.options or {}).items())
    return f'format = "{wire.format}"\noptions = {{ {options} }}\n'


def sources(folder):
    """A burst of each format and size, from the first byte written to the port until the last reading is stored."""
    for number, (name, wire) in enumerate(WIRES.items()):
        (place := folder / f"{number}").mkdir()
        mote, row = Pty(place / "mote"), {"Format": name}
        with running(place, config(pty=mote, topic=False, every="1h") + source(wire)) as service:
            mote.write(wire.head)
            for size in SIZES:
                row[f"{size:,}"] = duration(burst(service, mote, *stream(name, size)).seconds)
        mote.unplug()
        yield row


def burst(service, mote, data, readings):
    readings += stored(service)
    return once(lambda: (mote.write(data), until_stored(service, readings)))


def per_reading(cost, readings):
    return Cost(cost.seconds / readings)


def race(what, ours, peer_name, peer, wanted):
    """The costs are those of one reading."""
    rates = {"motemap": f"{1 / ours.seconds:,.0f}/s", "Peer": peer_name, "Its rate": f"{1 / peer.seconds:,.0f}/s"}
    return {"What": what, **rates, "Speed": speed(ours, peer), "Target": at_least(wanted, ours, peer) if wanted else ""}


def throughput(folder):
    for part in _serial, _mqtt:
        (place := folder / part.__name__).mkdir()
        yield from part(place)


def _serial(folder):
    mote, few, many = Pty(folder / "mote"), 30_000, 2_000_000
    with baseline("readline", few, folder / "script.db", mote.path) as script:
        text = lines(few)
        peer = per_reading(once(lambda: (mote.write(text), script.stdout.readline())), few)
    with running(folder, config(pty=mote, topic=False, every="30s")) as service:
        ours = per_reading(burst(service, mote, lines(many), many), many)
    yield race("Serial to store", ours, "`readline()` and batched inserts", peer, 10)


def _mqtt(folder):
    """Each subscriber is paused while its backlog is published, so that the publisher takes no core from it."""
    rows = islice(cycle(one_round(0)), MESSAGES)
    payloads = [{"tx": row.tx, "rx": row.rx, "rssi": row.value, "seq": seq} for seq, row in enumerate(rows)]

    def drained(process, finish):
        process.send_signal(signal.SIGSTOP)
        broker.publish(TOPIC, payloads)
        return per_reading(once(lambda: (process.send_signal(signal.SIGCONT), finish())), MESSAGES)

    with closing(Mosquitto(folder)) as broker:
        broker.settings.append("max_queued_messages 0")  # the default of 20 messages in flight is kept
        broker.start()
        peers = []
        for store in folder / "script.db", "-":
            with baseline("subscriber", MESSAGES, store, broker.port) as script:
                peers.append(drained(script, script.stdout.readline))
        with running(folder, config(broker, every="30s")) as service:
            ours = drained(service.process, lambda: until_stored(service, MESSAGES))
    yield race("MQTT to store", ours, "paho, and a commit for each", peers[0], 2)
    yield race("MQTT to store", ours, "paho, storing nothing", peers[1], None)


def footprint(folder):
    for part in _spin, _memory:
        (place := folder / part.__name__).mkdir()
        yield from (dict(zip(("What", "motemap", "Target"), row, strict=True)) for row in part(place))


def _spin(folder):
    wire, mote = WIRES["spin"], Pty(folder / "mote")
    frames = wire.packets(SPIN_FRAMES_PER_S * SPIN_SECONDS)
    with running(folder, config(pty=mote, topic=False, every="30s") + source(wire)) as service:
        processes = [psutil.Process(service.process.pid), service.solver()]

        def used():
            return sum(sum(process.cpu_times()[:2]) for process in processes), processes[0].io_counters().write_bytes

        began, before = time.monotonic(), used()
        for number, frame in enumerate(frames):
            time.sleep(max(0, began + number / SPIN_FRAMES_PER_S - time.monotonic()))
            mote.write(frame)
        (cpu, written), readings = used(), stored(service)
    share = (cpu - before[0]) / SPIN_SECONDS
    what = f"Ten Spin motes, {readings / SPIN_SECONDS:,.0f} readings/s: share of one core"
    yield what, f"{share:.1%}", target("5%", share < 0.05)
    yield "Ten Spin motes: bytes written per reading", f"{(written - before[1]) / readings:.1f}", ""


def _memory(folder):
    """With the embedded broker and the page, after several solves."""
    mote = Pty(folder / "mote")
    with running(folder, config(pty=mote, every="1s", window="5s")) as service:
        while service.health()["solves"] < 8:
            mote.write(lines(9900))
            time.sleep(0.5)
        for page in "/api/links", "/metrics":
            service.get(page)
        sizes = [process.memory_full_info() for process in (psutil.Process(service.process.pid), service.solver())]
    for name, what in ("rss", "resident"), ("pss", "shared pages split"):
        own, solver = (getattr(size, name) / 2**20 for size in sizes)
        yield (
            f"100 nodes: service + solver, {what}",
            f"{own:.0f} + {solver:.0f} MB",
            target("150 MB", own + solver < 150),
        )
