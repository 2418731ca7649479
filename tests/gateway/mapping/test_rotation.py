import shutil
from types import SimpleNamespace

import pytest

from motemap.gateway.mapping.recording import Recorder, Restarted, Solved, is_recording, read_recording
from motemap.gateway.mapping.rotation import in_order, parts
from motemap.gateway.problems import Problems
from motemap.gateway.replay.timeline import recorded
from motemap.storage.journal import Entry
from tests.storage.filling import batch

DISK = 400_000  # bytes, of which a quarter is the store's reserve


@pytest.fixture
def used(tmp_path, monkeypatch):
    """Makes `tmp_path` a small disk. Gives the function that says how much of it is used."""

    def usage():
        return sum(path.stat().st_size for path in tmp_path.iterdir())

    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(total=DISK, free=DISK - usage()))
    monkeypatch.setattr("motemap.gateway.mapping.rotation.Rotation._tidy_soon", lambda rotation: rotation.tidy())
    return usage


def record(recorder, times):
    for time in times:
        recorder.readings([Entry("mote", float(time), batch(time))])
        recorder.solve(float(time))


def steps(*paths):
    files = in_order(list(map(str, paths)))
    return [step for file in files for step in recorded(read_recording(file, lambda _: None))]


def test_parts_are_compressed_and_replay_as_one_run(used, tmp_path):
    path, dated = tmp_path / "trace.csv", tmp_path / "trace.20260101.csv"
    dated.write_text("a user's own")
    record(Recorder.open(path, Problems()), range(60))
    found = list(parts(path).values())
    assert len(found) > 5 and all(part.suffix == ".gz" and is_recording(part) for part in found) and dated.exists()
    for named in [path], [path, *found]:
        start, *rest = steps(*named)
        assert start == Restarted() and rest[1::2] == [Solved(time) for time in range(60)]
        assert [len(entry.batch) for entry in rest[::2]] == [30] * 60


def test_the_oldest_parts_give_way_to_the_store(used, tmp_path):
    path, store, problems = tmp_path / "trace.csv", tmp_path / "store", Problems()
    recorder = Recorder.open(path, problems)
    store.write_bytes(bytes(260_000))
    record(recorder, range(200))
    solves = [step.time for step in steps(path) if isinstance(step, Solved)]
    assert 0 < solves[0] < 180 and solves == list(range(int(solves[0]), 200))
    assert used() <= 0.75 * DISK and not problems.current()

    store.write_bytes(bytes(300_000))
    size = path.stat().st_size
    record(recorder, range(200, 203))
    assert "kept for the store" in problems.current()["recording"]
    assert not parts(path) and used() <= 300_000 + size
    store.unlink()
    record(recorder, [203])
    assert steps(path)[-1] == Solved(203) and "recording" not in problems.current()


def test_a_compression_that_a_crash_cut_short_is_done_again(used, tmp_path):
    path = tmp_path / "trace.csv"
    record(Recorder.open(path, Problems()), range(3))
    path.rename(tmp_path / "trace.part-20990101000000.csv")
    (tmp_path / "trace.part-20990101000000.csv.tmp").write_bytes(b"\x1f\x8b")
    record(Recorder.open(path, Problems()), range(3, 20))
    assert [step.time for step in steps(path) if isinstance(step, Solved)] == list(range(20))
    assert {file.suffix for file in tmp_path.iterdir() if file != path} == {".gz"}
