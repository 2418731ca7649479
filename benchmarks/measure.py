"""The one way in which everything is timed: on one thread, the best of up to five runs, each cost in a new process."""

import json
import os
import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]
ONE_THREAD = dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"), "1")
MOST_RUNS = 5
ENOUGH_SECONDS = 0.5  # once the runs add up to this, there are no more
MOTEMAP = Path(sys.executable).with_name("motemap")

# The process is started from a bare interpreter, since a child's peak memory starts at its parent's.
METER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, used.ru_maxrss / 1024, file=sys.stderr)
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float = 0  # the peak of the largest process
    result: object = None  # what the work returned, or the process printed


def best(run, fewest=1):
    """The quickest of the costs that `run` gives."""
    costs = [run() for _ in range(fewest)]
    while len(costs) < MOST_RUNS and sum(cost.seconds for cost in costs) < ENOUGH_SECONDS:
        costs.append(run())
    return min(costs, key=lambda cost: cost.seconds)


def once(work, clock=time.perf_counter):
    """By default in elapsed time, for work that other processes do."""
    began = clock()
    result = work()
    return Cost(clock() - began, result=result)


def elapsed(work):
    return best(lambda: once(work), fewest=3)


def process(*command, cwd=ROOT, waits=False):
    """The CPU time of a whole process and its children, or if it `waits` for a disk, the elapsed time."""

    def run():
        seconds, _, cost = once(lambda: _metered(command, cwd))
        return cost._replace(seconds=seconds) if waits else cost

    return best(run)


def script(function, *arguments):
    """A function that prints its result, as a whole process."""
    return process(sys.executable, "-m", function.__module__, function.__name__, *arguments)


def call(prepare, *arguments):
    """The CPU time of the function that `prepare(*arguments)` returns, and so without imports or set-up."""
    name = f"{prepare.__module__}:{prepare.__name__}"
    whole = _metered([sys.executable, "-m", __name__, name, json.dumps(arguments, default=str)], ROOT)
    seconds, _, result = json.loads(whole.result)
    return Cost(seconds, whole.megabytes, result)


def _metered(command, cwd):
    arguments = [sys.executable, "-Sc", METER, *map(str, command)]
    done = subprocess.run(arguments, cwd=cwd, env=os.environ | ONE_THREAD, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return Cost(*map(float, done.stderr.split()[-2:]), done.stdout)


if __name__ == "__main__":
    work = resolve_name(sys.argv[1])(*json.loads(sys.argv[2]))
    modules, run = len(sys.modules), partial(once, work, time.process_time)
    first = run()
    is_fair = first.seconds > ENOUGH_SECONDS and len(sys.modules) == modules  # it imported nothing as it went
    print(json.dumps(first if is_fair else best(run)))
