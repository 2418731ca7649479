"""Ways to read a file, ours and the peers'. Each imports what it needs, and returns the work that is to be timed."""

from pathlib import Path


def motemap_decoder(path, format, options):
    from motemap.drivers.formats import decoder_type
    from motemap.drivers.traces import read_trace

    decoder_type(format)
    return lambda: sum(map(len, read_trace(path, format, options)))


def motemap_api(path, arguments):
    import motemap

    def locate():
        motemap.locate(path, **arguments)

    return locate


def motemap_averaged(path):
    from motemap.drivers.traces import read_trace
    from motemap.storage.average import average

    return lambda: len(average(read_trace(path)).tx)


def pandas_averaged(path):
    import pandas as pd

    def average():
        table = pd.read_csv(path, dtype={"tx": str, "rx": str})
        table["total"] = table["rssi"] * table["count"]
        sums = table.groupby(["tx", "rx", "channel"])[["total", "count"]].sum()
        return len(sums["total"] / sums["count"])

    return average


def pandas(path, format):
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
        "log": lambda: len(pd.read_csv(path, sep=";", header=None)[2].str.extract(r"radio_rx (\S+) \S+ \d+ (-\d+) ")),
        "mercator": lambda: dated(format="%Y-%m-%d_%H:%M:%S.%f"),
        "spin-log": lambda: pd.read_csv(path, sep=" ", header=None).iloc[:, :-1].size,
    }[format]


def tinyos3(path, _format):
    from types import SimpleNamespace

    from tinyos3 import tos

    def read():
        data = Path(path).read_bytes()
        port = SimpleNamespace(getByte=iter(data).__next__, debug=False, _ts=0)
        port.getTimeout = port.setTimeout = lambda *_: None
        reader = tos.SimpleAM(port)
        return sum(bool(reader.read().data) for _ in range(data.count(b"\x7e") // 2))

    return read


def digi_xbee(path, _format):
    from digi.xbee.packets.factory import build_frame

    def read():
        data, at, count = bytearray(Path(path).read_bytes()), 0, 0
        while at < len(data):
            end = at + 4 + int.from_bytes(data[at + 1 : at + 3])
            count, at = count + bool(build_frame(data[at:end]).rssi), end
        return count

    return read


PEERS = dict.fromkeys(("csv", "csv, quoted", "lines", "json", "k7", "mercator", "log", "spin-log"), pandas)
PEERS |= {"tinyos": tinyos3, "xbee": digi_xbee}
