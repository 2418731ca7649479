"""`motemap export`: the stored link table."""

import sys
from collections.abc import Iterator
from itertools import repeat
from math import inf

import click

from motemap.drivers.readings import MEASURES, NO_CHANNEL, Measure
from motemap.drivers.tables import write_table
from motemap.drivers.tables.readings import HEADINGS
from motemap.gateway.commands.options import config_option
from motemap.gateway.config import LoadedConfig
from motemap.gateway.config.durations import Seconds
from motemap.localization.links import Links
from motemap.storage.archive import Archive

BLOCK_ROWS = 20_000


@click.command()
@config_option
@click.option("--last", type=Seconds.parse, metavar="TIME", help="Only this long before the last reading, such as 10m.")
def command(config: LoadedConfig, last: float | None) -> None:
    """Print each link and channel with the mean, count and spread of all its readings, as CSV.

    It works while the service runs, and `motemap locate` reads the result.
    """
    with Archive.open(config.store.url) as archive:
        sums = archive.sums(last or inf)
    measures = [measure for measure in MEASURES if measure in sums] or ["rssi"]
    write_table(sys.stdout, ["tx", "rx", "channel", *map(HEADINGS.__getitem__, measures), "count", "spread"], [])
    for links in sums.take_links():
        write_table(sys.stdout, None, _rows(links, measures))
    if report := archive.damage.report():
        sys.stdout.flush()
        raise click.ClickException(report)


def _rows(links: Links, measures: list[Measure]) -> Iterator[tuple[object, ...]]:
    for start in range(0, len(links.tx), BLOCK_ROWS):
        rows = slice(start, start + BLOCK_ROWS)
        tx, rx = (map(links.nodes.__getitem__, column[rows].tolist()) for column in (links.tx, links.rx))
        channels = [None if channel == NO_CHANNEL else channel for channel in links.channel[rows].tolist()]
        means = [links.mean[rows].tolist() if measure == links.measure else repeat(None) for measure in measures]
        counts = [int(count) if count.is_integer() else count for count in links.count[rows].tolist()]
        yield from zip(tx, rx, channels, *means, counts, links.spread[rows].tolist(), strict=False)
