"""How figures are written. A part yields rows, each a dict from a column's heading to its text."""

from itertools import pairwise


def duration(seconds):
    if seconds < 0.9995:
        return f"{seconds * 1000:.{1 if seconds < 0.01 else 0}f} ms"
    return f"{seconds:.{2 if seconds < 10 else 1}f} s"


def spent(cost):
    return duration(cost.seconds) + (f", {cost.megabytes:.0f} MB" if cost.megabytes else "")


def times(ratio):
    return f"{ratio:.{2 if ratio < 1 else 1 if ratio < 20 else 0}f}x"


def speed(ours, peer):
    """Above 1x, ours is the quicker."""
    return times(peer.seconds / ours.seconds)


def growth(costs):
    """The growth in time from each size to the next."""
    return [larger.seconds / smaller.seconds for smaller, larger in pairwise(costs)]


def target(text, met):
    return f"{text}: {'met' if met else '**missed**'}"


def at_least(wanted, ours, peer):
    return target(f"{wanted:.2g}x", peer.seconds / ours.seconds >= wanted)


def against(what, ours, peer_name, peer, wanted):
    """A row for one comparison with a peer."""
    cells = {"Peer": peer_name, "Its cost": spent(peer), "Speed": speed(ours, peer)}
    return {"What": what, "motemap": spent(ours), **cells, "Target": at_least(wanted, ours, peer) if wanted else ""}


def markdown(rows):
    headings = list(dict.fromkeys(heading for row in rows for heading in row))
    lines = [headings, ["---"] * len(headings), *([row.get(heading, "") for heading in headings] for row in rows)]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)
