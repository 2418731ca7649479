"""Times every format on three sizes of file, beside a peer where there is one, and the averaging of lille224.

Each measurement is a fresh process. Time is CPU time without imports; memory is that process's peak.
"""

import json
import subprocess
import sys
import tempfile
import time
from importlib import import_module
from pathlib import Path

SIZES = (10_000, 100_000, 1_000_000)  # readings
DISTINCT_PACKETS = 100_000
LARGEST_FOR_SLOW_PEERS = 100_000
LILLE = Path(__file__).resolve().parents[2] / "shared/sites/lille224/links.csv.gz"


def ours(path, format, options):
    from drivers.formats import decoder_type
    from drivers.traces import read_trace

    decoder_type(format)
    return lambda: sum(map(len, read_trace(path, format, options)))


def ours_averaged(path, *_):
    from drivers.traces import read_trace
    from storage.average import average

    return lambda: len(average(read_trace(path)).tx)


def pandas_averaged(path, *_):
    import pandas as pd

    def average():
        table = pd.read_csv(path, dtype={"tx": str, "rx": str})
        table["total"] = table["rssi"] * table["count"]
        sums = table.groupby(["tx", "rx", "channel"])[["total", "count"]].sum()
        return len(sums["total"] / sums["count"])

    return average


def pandas(path, format, _options):
    """It parses, and checks nothing."""
    import pandas as pd

    def dated(**how):
        table = pd.read_csv(path, skiprows=1)
        return len(pd.to_datetime(table["datetime"], **how))

    return {
        "csv": lambda: len(pd.read_csv(path)),
        "lines": lambda: len(pd.read_csv(path, header=None, dtype={0: str, 1: str})),
        "json": lambda: len(pd.read_json(path, lines=True)),
        "k7": dated,
        "mercator": lambda: dated(format="%Y-%m-%d_%H:%M:%S.%f"),
        "spin-log": lambda: pd.read_csv(path, sep=" ", header=None).iloc[:, :-1].size,
    }[format]


def tinyos3(path, *_):
    from types import SimpleNamespace

    from tinyos3 import tos

    def read():
        data = Path(path).read_bytes()
        port = SimpleNamespace(getByte=iter(data).__next__, debug=False, _ts=0)
        port.getTimeout = port.setTimeout = lambda *_: None
        reader = tos.SimpleAM(port)
        return sum(bool(reader.read().data) for _ in range(data.count(b"\x7e") // 2))

    return read


def digi_xbee(path, *_):
    from digi.xbee.packets.factory import build_frame

    def read():
        data, at, count = bytearray(Path(path).read_bytes()), 0, 0
        while at < len(data):
            end = at + 4 + int.from_bytes(data[at + 1 : at + 3])
            count, at = count + bool(build_frame(data[at:end]).rssi), end
        return count

    return read


PEERS = dict.fromkeys(("csv", "lines", "json", "k7", "mercator", "spin-log"), pandas)
PEERS |= {"tinyos": tinyos3, "xbee": digi_xbee}


def child(reader, arguments):
    run = globals()[reader](*json.loads(arguments))
    times = []
    while len(times) < 5 and sum(times) < 1:
        began = time.process_time()
        count = run()
        times.append(time.process_time() - began)
    # Unlike ru_maxrss, this does not start from the parent's size.
    peak = next(line for line in Path("/proc/self/status").read_text().splitlines() if line.startswith("VmHWM"))
    print(json.dumps([count, min(times), int(peak.split()[1]) / 1024]))


def measure(reader, path, format=None, options=None, expect=None):
    arguments = [sys.executable, "-m", "benchmarks.decoders", reader.__name__, json.dumps([str(path), format, options])]
    count, seconds, megabytes = json.loads(subprocess.check_output(arguments))
    assert expect in (None, count), f"{reader.__name__} read {count} of {expect}"
    return count, seconds, megabytes


def compare(name, wire, path):
    packets, before = wire.packets(DISTINCT_PACKETS // wire.readings), None
    for size in SIZES:
        chosen = (packets * (size // DISTINCT_PACKETS + 1))[: size // wire.readings]
        path.write_bytes(wire.head + b"".join(chosen))
        count, seconds, megabytes = measure(ours, path, wire.format, wire.options, len(chosen) * wire.readings)
        growth = f"{seconds / before:.1f}x" if before else ""
        row, before = f"{name:14}{count:>10,}{seconds:9.3f}{growth:>8}{megabytes:6.0f}", seconds
        if (peer := PEERS.get(name)) and (peer is pandas or size <= LARGEST_FOR_SLOW_PEERS):
            _, theirs, their_megabytes = measure(peer, path, wire.format, expect=count)
            row += f"  {peer.__name__:10}{theirs:8.3f}{their_megabytes:6.0f}{theirs / seconds:11.2f}x"
        print(row, flush=True)


def main():
    print(f"{'format':14}{'readings':>10}{'seconds':>9}{'growth':>8}{'MB':>6}  {'peer':10} seconds    MB  peer / ours")
    with tempfile.TemporaryDirectory() as folder:
        for name, wire in import_module("tests.drivers.wire").WIRES.items():
            compare(name, wire, Path(folder) / "trace")
    if not LILLE.exists():
        print("lille224 is not in ../shared, so its averaging was not timed")
        return
    count, seconds, megabytes = measure(ours_averaged, LILLE)
    _, theirs, their_megabytes = measure(pandas_averaged, LILLE, expect=count)
    row = f"{'lille224, mean':14}{count:>10,}{seconds:9.3f}{megabytes:14.0f}"
    print(f"{row}  {'pandas':10}{theirs:8.3f}{their_megabytes:6.0f}{theirs / seconds:11.2f}x")


if __name__ == "__main__":
    child(*sys.argv[1:]) if sys.argv[1:] else main()
