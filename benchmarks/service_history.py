"""The parts of `benchmarks.service` about long runs: a month of history, replay and export."""

import os
import subprocess
import sys
import time
from contextlib import closing

import numpy as np

from drivers.readings import Batch
from gateway.config import load
from gateway.mapping.pipeline import Pipeline
from gateway.mapping.solver_process import Solver
from gateway.mapping.tracker import Task
from gateway.site import read_site
from localization.simulator import simulate
from storage import upkeep
from storage.database import Database
from storage.history import History
from storage.journal import Entry
from storage.store import Store
from storage.upkeep import DAY, HOUR
from tests.support.service import MOTEMAP, Service
from tests.support.site import config, write_anchors

SITE = simulate("random", 100, side=25, spread_anchors=True)  # every pair is heard
PANDAS = """
import pandas, sys
pandas.read_csv(sys.argv[1]).groupby(["tx", "rx"]).rssi.agg(["mean", "count", "std"]).to_csv(sys.stdout)
"""
# A fresh interpreter in between, since a child's peak memory starts from its parent's.
METER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def one_round(seed):
    links = SITE.links()
    levels = np.rint(links.mean + np.random.default_rng(seed).normal(0, 2, len(links.mean)))
    return Batch.from_columns(SITE.nodes, tx=links.tx, rx=links.rx, value=levels)


def whole_process(*arguments, cwd):
    """Seconds and peak MB."""
    began = time.perf_counter()
    peak = subprocess.check_output([sys.executable, "-Sc", METER, *arguments], cwd=cwd, stderr=subprocess.DEVNULL)
    return time.perf_counter() - began, int(peak) / 1024


def quickest(action, times=3):
    def once():
        began = time.perf_counter()
        action()
        return time.perf_counter() - began

    return min(once() for _ in range(times))


def month(folder):
    hour, long = (_with_history(folder / name, seconds) for name, seconds in (("hour", HOUR), ("month", 30 * DAY)))
    for name in hour:
        unit = "MB" if name == "store" else "ms"
        yield (
            f"A month against an hour: {name}",
            f"{long[name]:.0f} {unit}",
            f"{hour[name]:.0f} {unit}",
            f"{long[name] / hour[name]:.2f}x",
        )


def _with_history(folder, seconds):
    write_anchors(folder, SITE.anchors)
    service = Service(folder, config(every="1h"))
    settings, now = load(service.config), time.time()
    with Database(settings.store.url, write=True, durable=False) as database, closing(Solver()) as solver:
        pipeline = Pipeline(Store(database, 600), Task(settings.solve, read_site(settings)), solver, now)
        # Readings come hourly and then each minute, which leaves the buckets that a steady stream would.
        for seed, age in enumerate([*range(seconds, 7 * HOUR, -HOUR), *range(min(seconds, 7 * HOUR), 0, -60)]):
            pipeline.commit([Entry("mote", now - age, one_round(seed))], now - age)
        pipeline.solve(now, now)
        for age in range(seconds, 0, -600):
            latest = pipeline.tracker.latest
            latest.site_map["time"] = now - age
            History(database).save(latest, now - age)
        list(upkeep.coarsen(database, now))

        def solve():
            pipeline.commit([Entry("mote", now, one_round(0))], now)
            pipeline.solve(now, now)
            list(pipeline.tidy(now, None))

        figures = {"solve": quickest(solve)}
    figures["start-up"] = quickest(lambda: service.start().kill())
    service.start()
    pages = "/", "/api/status", "/api/positions", f"/api/node?id={SITE.nodes[0]}", f"/api/history?time={now - 1000}"
    figures["page"] = quickest(lambda: [service.get(page) for page in pages], 20)
    service.stop()
    figures["export"] = quickest(lambda: whole_process(*MOTEMAP, "export", cwd=folder), 2)
    return {name: 1000 * value for name, value in figures.items()} | {
        "store": os.path.getsize(folder / "motemap.db") / 1e6
    }


def replay(folder):
    write_anchors(folder, SITE.anchors)
    (folder / "motemap.toml").write_text(config(every="30s"))
    costs = {}
    for millions in 1, 10:
        _write_trace(folder / "trace.csv", millions * 10**6)
        costs[millions] = whole_process(*MOTEMAP, "replay", "trace.csv", "--last-only", "--store", cwd=folder)
    pandas = whole_process(sys.executable, "-c", PANDAS, "trace.csv", cwd=folder)
    export = whole_process(*MOTEMAP, "export", cwd=folder)
    for name, ours, base in (
        ("Replay of 10 million against 1 million", costs[10], costs[1]),
        ("Replay of 10 million against pandas", costs[10], pandas),
        ("Export of 10 million against pandas", export, pandas),
    ):
        yield f"{name}: time", f"{ours[0]:.1f} s", f"{base[0]:.1f} s", f"{ours[0] / base[0]:.2f}x"
        yield f"{name}: peak memory", f"{ours[1]:.0f} MB", f"{base[1]:.0f} MB", f"{ours[1] / base[1]:.2f}x"


def _write_trace(path, readings):
    """A round of every link each five seconds."""
    rounds = ["".join(f"@,{row.tx},{row.rx},{row.value:.0f}\n" for row in one_round(seed)) for seed in range(10)]
    with path.open("w") as file:
        file.write("time,tx,rx,rssi\n")
        for number in range(round(readings / len(one_round(0)))):
            file.write(rounds[number % 10].replace("@", str(1_700_000_000 + 5 * number)))
