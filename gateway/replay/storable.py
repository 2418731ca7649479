"""Which traces may be stored: those whose readings all say when they were made, and leave the live map alone."""

import gzip
import pickle
from collections.abc import Iterable, Iterator
from tempfile import TemporaryFile

import numpy as np

from motemap.drivers.errors import InputError
from motemap.gateway.replay.timeline import Step
from motemap.storage.importing import Importer
from motemap.storage.journal import Entry

UNTIMED = "has readings without a time, which would pass for new ones. Give every row its time"
FUTURE = "has times in the future. Correct them"
LIVE = "reaches the window of the live map, and would change that map. Store it once the service has newer readings"


def storable(steps: Iterable[Step], importer: Importer) -> Iterator[Step]:
    """Gives no step until all have passed. They wait on disk, since a pipe cannot be read twice."""
    count = 0
    with TemporaryFile() as file:
        with gzip.open(file, "wb", compresslevel=1) as spool:
            for step in steps:
                if isinstance(step, Entry) and (fault := _fault(step, importer)):
                    raise InputError(f"nothing was stored: {step.source} {fault}, or leave out --store")
                pickle.dump(step, spool)
                count += 1
        file.seek(0)
        with gzip.open(file, "rb") as spool:
            for _ in range(count):
                yield pickle.load(spool)


def _fault(entry: Entry, importer: Importer) -> str | None:
    if np.isnan(entry.batch.time).any():
        return UNTIMED
    if entry.time > importer.now:
        return FUTURE
    return LIVE if importer.is_live(entry.time) else None
