"""Files of readings as streams of batches, in bounded memory."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain

import numpy as np

from motemap.drivers.columns import to_batch
from motemap.drivers.errors import InputError
from motemap.drivers.files import Pathname, Progress, blaming, file_name, read_chunks
from motemap.drivers.formats import make_decoder, recognize
from motemap.drivers.formats.csv import READINGS
from motemap.drivers.grid import Rows
from motemap.drivers.header import match_cells
from motemap.drivers.limits import MAX_NODES
from motemap.drivers.readings import Batch, Measure, one_measure
from motemap.drivers.screening import LOOKS_RAW, LOOKS_UNSIGNED, Options, screen

log = logging.getLogger(__name__)
CAUSES_KEPT = 20
WORKING_BYTES = 8 << 20


def read_traces(
    paths: Iterable[Pathname],
    format: str | None = None,
    options: Mapping[str, object] | None = None,
    aliases: Mapping[str, str] | None = None,
    progress: Progress | None = None,
) -> Iterator[Batch]:
    """The readings of each file in turn. Without a `format`, that of each file is recognized."""
    if format:
        make_decoder(format, options)  # a wrong option is not the file's fault
    np.empty(WORKING_BYTES, np.uint8)  # once this is freed, glibc reuses such memory between chunks, not fresh pages
    nodes: set[str] = set()
    measures: set[Measure] = set()
    for path in paths:
        with blaming(path):
            for batch in _tallied(_decode(read_chunks(path, progress), format, options, aliases), file_name(path)):
                nodes.update(batch.nodes)
                measures.add(batch.measure)
                _check_node_count(len(nodes))
                one_measure(measures)
                yield batch


def read_trace(
    path: Pathname,
    format: str | None = None,
    options: Mapping[str, object] | None = None,
    aliases: Mapping[str, str] | None = None,
    progress: Progress | None = None,
) -> Iterator[Batch]:
    return read_traces([path], format, options, aliases, progress)


def read_columns(columns: Mapping[str, Iterable[object]], aliases: Mapping[str, str] | None = None) -> Batch:
    """A table in memory, such as a dict of lists or a DataFrame, checked as a CSV file is. Rows count from 1."""

    def fail(row: int, cause: str) -> None:
        raise InputError(f"row {row}: {cause}")

    keys = list(columns)
    if not (positions := match_cells(list(map(str, keys)), READINGS)):
        raise InputError(f"the readings need the columns tx, rx and rssi, and have {', '.join(map(str, keys))}")
    cells = {name: list(map(_cell, columns[keys[at]])) for name, at in positions.items()}
    if len({len(column) for column in cells.values()}) > 1:
        raise InputError("the columns of the readings differ in length")
    batch = screen(to_batch(Rows.of(cells, range(1, len(cells["tx"]) + 1)), fail), Options(), aliases or {})
    _check_node_count(len(batch.nodes))
    return Batch.join(list(_tallied([batch], "readings")))


def _cell(value: object) -> str:
    """A DataFrame turns the id 7 into 7.0 when its column has a gap."""
    if isinstance(value, float):
        return "" if value != value else str(int(value)) if value.is_integer() else str(value)
    return "" if value is None or str(value) in ("<NA>", "NaT") else str(value)


def _decode(
    chunks: Iterator[bytes], format: str | None, options: Mapping[str, object] | None, aliases: Mapping[str, str] | None
) -> Iterator[Batch]:
    head = next(chunks, b"")
    decoder = make_decoder(format or recognize(head), options, aliases, saved=True, strict=True)
    yield from map(decoder.feed, chain([head], chunks))
    yield decoder.feed(b"", final=True)


def _tallied(batches: Iterable[Batch], name: str) -> Iterator[Batch]:
    """The batches that hold readings, and then a word on what was skipped."""
    good = skipped = 0
    causes: Counter[str] = Counter()
    for batch in batches:
        good, skipped = good + len(batch), skipped + len(batch.rejected)
        causes.update(batch.rejected)
        if len(causes) > 10 * CAUSES_KEPT:
            causes = Counter(dict(causes.most_common(CAUSES_KEPT)))
        if len(batch):
            yield batch
    summary = "; ".join(f"{cause} ({count:,})" for cause, count in causes.most_common(3))
    # The rest of a raw register's values would pass for dBm, and give a map without its shortest links.
    if skipped and (not good or causes[LOOKS_RAW] + causes[LOOKS_UNSIGNED] > max(good / 4, 5)):
        raise InputError(f"{'too few' if good else 'no'} usable readings: {summary}")
    if skipped:
        log.warning("%s: used %s readings and skipped %s: %s", name, f"{good:,}", f"{skipped:,}", summary)


def _check_node_count(nodes: int) -> None:
    if nodes > MAX_NODES:
        raise InputError(f"there are more than {MAX_NODES:,} different node ids, which is the limit")
