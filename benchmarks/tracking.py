"""Jitter of still nodes, and how a moved one is followed, on the measured sites: `python -m benchmarks.tracking`.

No site was measured with a node on the move. So a node takes over the links of another that is held out of the data.
"""

from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial

import click
import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.figures import markdown
from benchmarks.measured import Measured
from motemap.localization.solve import solve

SETTINGS = [("office44", 4), ("outdoor28", 4), ("lille224", 10), ("grenoble344", 10)]
WINDOW = 20  # solves, as with the default of ten minutes and a solve every thirty seconds
NOISE_DB = 2.0  # of a link's mean on one channel, between two solves
FOLLOWED = 0.25  # a move counts as followed when this share of it remains


def windows(links, mover, twin, random):
    """A window's links at each solve. The move comes after the first WINDOW solves."""
    rows = ((links.tx != mover) | (links.rx != twin)) & ((links.tx != twin) | (links.rx != mover))
    tx, rx, channel, mean = links.tx[rows], links.rx[rows], links.channel[rows], links.mean[rows]
    before, after = (tx == mover) | (rx == mover), (tx == twin) | (rx == twin)
    tx, rx = (np.where(end == twin, mover, end) for end in (tx, rx))
    keys, index = np.unique(np.column_stack([tx, rx, channel]), axis=0, return_inverse=True)
    noise = random.normal(0, NOISE_DB, (WINDOW, len(keys))).astype(np.float32)
    for solves in range(3 * WINDOW):
        share = np.clip((solves + 1) / WINDOW - 1, 0, 1)
        weight = np.where(before, 1 - share, np.where(after, share, 1))
        total, noise[solves % WINDOW] = np.bincount(index, weight), random.normal(0, NOISE_DB, len(keys))
        seen = total > 0
        level = np.bincount(index, weight * mean)[seen] / total[seen] + noise.mean(axis=0)[seen]
        level = np.maximum(level, mean.min())  # no radio reports less than its floor
        tx_rx_channel = dict(zip(("tx", "rx", "channel"), keys[seen].T, strict=True))
        yield replace(links, **tx_rx_channel, mean=level, count=10 * WINDOW * total[seen], spread=0 * level)


def trial(site, count, seed):
    random = np.random.default_rng(seed)
    anchors, nodes = site.anchors(count, random), site.links.nodes
    free = [node for node in nodes if node not in anchors]
    mover = random.choice(free)
    far = [
        node for node in free if 1 < np.linalg.norm(np.subtract(site.truth[node], site.truth[mover])) / site.size < 2
    ]
    twin = random.choice(far)
    free.remove(twin)
    solution, maps, events = None, [], []
    for links in windows(site.links, nodes.index(mover), nodes.index(twin), random):
        solution = solve(links, anchors, previous=solution)
        maps.append([(p.x, p.y) for p in solution.positions if p.node in free])
        events += [node == mover and len(maps) > WINDOW for node in solution.moved]
    maps, moving = np.array(maps), free.index(mover)
    steps = np.linalg.norm(np.diff(np.delete(maps, moving, axis=1), axis=0), axis=2)
    to_go = np.linalg.norm(maps[WINDOW - 1 :, moving] - maps[-1, moving], axis=1)
    return {
        "jitter": np.sqrt(np.mean(steps[: WINDOW - 1] ** 2)),
        "jump": steps.max(),
        "follow": np.flatnonzero(to_go > FOLLOWED * to_go[0]).max() + 1,
        "error": np.linalg.norm(maps[2 * WINDOW - 1, moving] - site.truth[twin]),
        "way": np.linalg.norm(np.subtract(site.truth[mover], site.truth[twin])),
        "seen": any(events),
        "false": events.count(False),
    }


@click.command()
@click.option("--trials", default=4, show_default=True, help="Moves per site.")
def main(trials):
    rows = []
    with ProcessPoolExecutor(initializer=threadpool_limits, initargs=(1,)) as pool:
        for name, count in SETTINGS:
            found = list(pool.map(partial(trial, Measured.read(name), count), range(trials)))
            each = {key: [one[key] for one in found] for key in found[0]}
            rows.append(
                {
                    "Site": f"`{name}`",
                    "Jitter per solve": f"{np.mean(each['jitter']):.2f} m",
                    "Largest step of a still node": f"{np.max(each['jump']):.1f} m",
                    "Move": f"{np.mean(each['way']):.1f} m",
                    "Solves to follow": f"{np.median(each['follow']):.0f}",
                    "Error a window later": f"{np.mean(each['error']):.1f} m",
                    "Moves announced": f"{sum(each['seen'])} of {trials}",
                    "False events": f"{sum(each['false'])} in {3 * WINDOW * trials} solves",
                }
            )
    click.echo(markdown(rows))


if __name__ == "__main__":
    main()
