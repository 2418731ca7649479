"""Simulated sites, and the files that a user would have of them."""

from itertools import cycle, islice

import numpy as np

from motemap.drivers.readings import Batch
from motemap.drivers.tables import write_table
from motemap.localization.simulation.textbook import simulate

DENSE = simulate("random", 100, side=25, spread_anchors=True)  # every pair is heard


def one_round(seed, site=DENSE):
    """A reading of every link."""
    links = site.links()
    levels = np.rint(links.mean + np.random.default_rng(seed).normal(0, site.radio.noise_db, len(links.mean)))
    return Batch.from_columns(links.nodes, tx=links.tx, rx=links.rx, value=levels)


def lines(readings):
    return "".join(islice(cycle(f"{row.tx},{row.rx},{row.value:.0f}\n" for row in one_round(0)), readings))


def write_site(folder, site):
    """The paths of its links and of its anchors."""
    links = site.links()
    names = np.array(links.nodes)
    tables = {
        folder / "links.csv": (
            ["tx", "rx", "rssi"],
            zip(names[links.tx], names[links.rx], links.mean.round(2), strict=True),
        ),
        folder / "anchors.csv": (["node", "x", "y"], [(node, *point) for node, point in site.anchors.items()]),
    }
    for path, table in tables.items():
        with path.open("w") as file:
            write_table(file, *table)
    return list(tables)


def write_trace(path, readings):
    """A round of every link of the dense site each five seconds."""
    rounds = ["".join(f"@,{row.tx},{row.rx},{row.value:.0f}\n" for row in one_round(seed)) for seed in range(10)]
    with path.open("w") as file:
        file.write("time,tx,rx,rssi\n")
        for number in range(round(readings / len(one_round(0)))):
            file.write(rounds[number % 10].replace("@", str(1_700_000_000 + 5 * number)))
