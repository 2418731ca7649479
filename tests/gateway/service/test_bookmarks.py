import os

import pytest

from motemap.drivers.readings import Batch, Reading
from motemap.drivers.settings import Source
from motemap.gateway.service.bookmarks import Bookmarks
from motemap.storage.database import Database
from motemap.storage.store import Store
from tests.support.site import LINKS, config, lines, readings, source, write_anchors


@pytest.fixture
def one_run(tmp_path):
    """Delivers a file's levels in batches of these sizes, and gives those that are to be stored."""

    def run(path, *sizes):
        levels, kept = iter(range(-90, 0)), []
        with Database(f"sqlite:///{tmp_path}/motemap.db", write=True, durable=False) as database:
            store, bookmarks = Store(database, 600), Bookmarks([Source(file=str(path), name="log")], database)
            for size in sizes:
                batch, notes = bookmarks.unread("log", Batch.of([Reading("a", "b", next(levels)) for _ in range(size)]))
                store.append([], 0, notes)
                kept += batch.value.tolist()
        return kept

    return run


def test_a_run_that_was_cut_short_is_carried_on_however_the_file_is_split_or_named(one_run, tmp_path):
    (tmp_path / "log").write_text("the readings")
    assert one_run(tmp_path / "log", 2, 1) == [-90, -89, -88]
    assert one_run(tmp_path / "log", 1) == []
    assert one_run((tmp_path / "log").rename(tmp_path / "moved"), 0, 2, 2, 1) == [-87, -86]


def test_another_file_of_the_same_name_is_read_whole_and_the_first_is_still_known(one_run, tmp_path):
    for text, expected in ("monday", [-90, -89]), ("tuesday", [-90, -89]), ("monday", []):
        (tmp_path / "log").write_text(text)
        assert one_run(tmp_path / "log", 2) == expected


def test_a_pipe_has_no_bookmark(one_run, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    assert one_run(tmp_path / "pipe", 1) == one_run(tmp_path / "pipe", 1) == [-90]


def test_a_restart_stores_only_what_was_added_to_the_file(service, tmp_path):
    write_anchors(tmp_path)
    (tmp_path / "log.txt").write_text(lines(readings()))
    running = service(config(topic=False) + '[[source]]\nfile = "log.txt"\n')
    running.stored(LINKS)
    running.kill()
    with (tmp_path / "log.txt").open("a") as file:
        file.write(lines(readings()[:5]))
    counts = source(running.start().stored(5), "log.txt")
    assert (counts["stored"], counts["repeated"], running.exported()) == (5, LINKS, LINKS + 5)
