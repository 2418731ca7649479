import csv
import gzip
import io
import json
import time
from pathlib import Path

import numpy as np
import pytest

from motemap.drivers.readings import Batch, Reading
from motemap.gateway.config.tables import SolveSettings
from motemap.gateway.mapping.recording import Recorder, Restarted, Solved, read_recording
from motemap.gateway.problems import Problems
from motemap.gateway.replay.timeline import recorded, scheduled
from motemap.storage.database import Database
from motemap.storage.journal import Entry
from motemap.storage.schema import maps
from motemap.storage.store import Store
from tests.storage.filling import fill, latest, rows_in
from tests.support.service import motemap
from tests.support.site import LINKS, SITE, TOPIC, by_node, config, lines, placed, readings, rmse, write_anchors


@pytest.fixture(autouse=True)
def anchors(tmp_path):
    write_anchors(tmp_path)


def write_trace(path, rounds):
    rows = "".join(f"{p.time},{p.tx},{p.rx},{p.rssi},{p.seq}\n" for p in SITE.packets(rounds, start=1.7e9, period=10))
    path.write_text(f"time,tx,rx,rssi,seq\n{rows}")


def test_a_recording_replays_to_the_maps_of_the_live_run(mosquitto, pty, service, tmp_path):
    subscriber = mosquitto.subscribe()
    running = service(config(mosquitto, pty, top='record = "trace.csv"', window="2s"))
    for turn in range(6):
        if turn == 3:
            running.stop()
            running.start()
        running.wait(lambda health: all(entry["state"] in ("connected", "quiet") for entry in health["sources"]))
        pty.write(lines(readings(first=10 + turn)[turn::2]))
        mosquitto.publish(TOPIC, [readings(first=turn)] * 2)
        solves = running.stored((turn % 3 + 1) * LINKS)["solves"]
        running.wait(lambda health, solves=solves: health["solves"] > solves)
    running.stop()
    subscriber.wait("motemap/status", "offline".__eq__)
    live = {site_map["time"]: site_map["positions"] for site_map in subscriber.all("motemap/map")}
    heard, store = len(subscriber.messages), (tmp_path / "motemap.db").read_bytes()

    output = motemap("replay", "trace.csv", "--format", "jsonl", cwd=tmp_path)

    replayed = {site_map["time"]: site_map["positions"] for site_map in map(json.loads, output.stdout.splitlines())}
    assert len({str(positions) for positions in live.values()}) >= 3  # still nodes hold their places
    remaining = iter(replayed.values())  # a solve that a stop cut short is in the replay alone
    assert all(positions in remaining for positions in live.values()) and len(replayed) <= len(live) + 3
    assert f"Replayed {running.exported():,.0f} readings" in output.stderr
    assert (len(subscriber.messages), (tmp_path / "motemap.db").read_bytes()) == (heard, store)
    assert "Replayed 0 readings" in motemap("replay", "trace.csv", "--store", "--last-only", cwd=tmp_path).stderr


def test_a_recording_with_fewer_columns_takes_what_fits_and_says_what_does_not(tmp_path):
    (path := tmp_path / "trace.csv").write_text("time,tx,rx,rssi,channel,count,spread\n# motemap started\n")
    batches = [Batch.of([Reading("a", "b", value)], measure) for value, measure in [(-60, "rssi"), (3, "range")]]
    Recorder.open(path, problems := Problems()).readings([Entry("mote", 5.0, batch) for batch in batches])
    assert path.read_text().endswith("\n5.0,a,b,-60,,1,0\n")
    assert "no column for range" in problems.current()["measure"]


def test_a_replay_writes_to_the_store_and_the_broker_when_asked(mosquitto, tmp_path):
    write_trace(tmp_path / "one.csv", 6)
    (tmp_path / "copy.csv.gz").write_bytes(gzip.compress((tmp_path / "one.csv").read_bytes()))
    (tmp_path / "motemap.toml").write_text(config(mosquitto, every="20s"))
    arguments = ["replay", "one.csv", "copy.csv.gz", "--format", "json", "--speed", "1000"]
    site_map = json.loads(motemap(*arguments, "--store", "--publish", cwd=tmp_path).stdout)
    assert placed(site_map) and rmse(site_map, SITE.truth) < 4 and 1.7e9 + 50 < site_map["time"] < 1.7e9 + 60
    assert mosquitto.subscribe().wait("motemap/map") == site_map
    assert {row["count"] for row in csv.DictReader(io.StringIO(motemap("export", cwd=tmp_path).stdout))} == {"6"}
    assert "Replayed 0 readings, and left out 1,584 copies" in motemap(*arguments, "--store", cwd=tmp_path).stderr


def test_a_trace_without_times_is_solved_once_and_an_empty_one_is_an_error(tmp_path):
    (tmp_path / "motemap.toml").write_text(config())
    output = motemap("replay", "-", "--format", "csv", input=lines(readings()), cwd=tmp_path).stdout
    assert [row["node"] for row in csv.DictReader(io.StringIO(output))] == list(SITE.nodes)
    assert "no readings" in motemap("replay", "-", input="tx,rx,rssi\n", cwd=tmp_path, check=False).stderr
    assert not (tmp_path / "motemap.db").exists()


@pytest.mark.parametrize(
    ("option", "has_place"), [("--every-solve", True), ("--speed=1e9", True), ("--format=json", False)]
)
def test_a_node_that_fell_silent_is_listed_whether_or_not_every_solve_is_made(option, has_place, tmp_path):
    node = next(node for node in SITE.nodes if node not in SITE.anchors)
    packets = [p for p in SITE.packets(6, period=40) if p.seq == 0 or node not in (p.tx, p.rx)]
    trace = "time,tx,rx,rssi\n" + "".join(f"{p.time},{p.tx},{p.rx},{p.rssi}\n" for p in packets)
    (tmp_path / "motemap.toml").write_text(config(every="100s", window="100s"))
    position = by_node(json.loads(motemap("replay", "-", "--format=json", option, input=trace, cwd=tmp_path).stdout))[
        node
    ]
    assert (position["status"], position["x"] is not None) == ("silent", has_place)


def test_an_old_trace_joins_the_store_once_and_leaves_the_present_alone(store_url, tmp_path):
    (tmp_path / "motemap.toml").write_text(config(store=f'url = "{store_url}"', every="20s"))
    (tmp_path / "old.csv").write_text("time,tx,rx,rssi\n" + "".join(f"{1.7e9 + step},x,y,-60\n" for step in range(100)))
    with Database(store_url, write=True) as database:
        store, now = Store(database, 600), round(time.time() - 100, 3)
        fill(store, [now])
        store.history.save(latest(now, 1.0), now)
    said = [motemap("replay", "old.csv", "--store", cwd=tmp_path).stderr for _ in range(2)]
    assert "Replayed 100 readings" in said[0] and "Replayed 0 readings, and left out 100 copies" in said[1]
    with Database(store_url, write=True) as database:
        store = Store(database, 600)
        assert (store.last_time, store.history.latest()) == (now, latest(now, 1.0))
        assert [store.recent(seconds)[0].count.sum() for seconds in (600, np.inf)] == [30, 130]
        assert [row.node for row in store.history.map_at(1.7e9 + 50).positions if row.node in "xy"] == ["x", "y"]
        assert rows_in(store, maps) == 2


def test_a_recording_of_the_first_release_replays(tmp_path):
    (tmp_path / "motemap.toml").write_text(config())
    output = motemap("replay", Path(__file__).with_name("recording-0.1.0.csv.gz"), "--format", "jsonl", cwd=tmp_path)
    site_maps = list(map(json.loads, output.stdout.splitlines()))
    assert "Replayed 264 readings" in output.stderr and placed(site_maps[-1])


def test_a_row_an_hour_ahead_does_not_move_the_clock():
    assert steps([1, 2, 3602, 3, 4, 5]) == [1, 2, 2, 3, 4, 5]


def steps(*traces):
    batches = [[Batch.of([Reading("a", "b", -60, time)]) for time in trace] for trace in traces]
    found = scheduled(batches, SolveSettings(every=30, window=60), untimed=7)
    return [step.time if isinstance(step, Entry) else f"solve {step.time}" for step in found]


def test_traces_are_merged_by_time_and_a_long_gap_is_not_solved_throughout():
    assert steps([1, 40], [np.nan], [20, 1000]) == [
        *[1, 20, "solve 30", 40],
        *["solve 60", "solve 90", "solve 120", 1000, 1000],
    ]
    assert steps([np.nan, np.nan]) == [7, 7]


def test_the_clock_of_a_trace_stands_still_at_missing_backward_and_wild_times():
    assert steps([1, np.nan, 5, 2, 4e9, 4e9 + 3, 6, 8]) == [1, 1, 5, 5, 5, 5, 5, 7]


def test_a_recording_keeps_odd_ids_and_drops_a_line_that_a_crash_cut_short(tmp_path):
    path = tmp_path / "trace.csv"
    rows = [Reading("=1+1", '# solve 3, "x"', -61.25, channel=11, readings=2.5, spread=1), Reading("007", "7", -60)]
    Recorder.open(path, Problems()).readings([Entry("mote", 1.5, Batch.of(rows))])
    with path.open("a") as file:
        file.write("2.0,a,b,-6")
    Recorder.open(path, Problems()).solve(2.25)
    first, entry, *rest = recorded(read_recording(path, lambda _: None))
    assert isinstance(first, Restarted) and rest == [Restarted(), Solved(2.25)]
    assert list(entry.batch) == [row._replace(time=1.5) for row in rows]


def test_another_file_is_not_recorded_over(tmp_path):
    with pytest.raises(ValueError, match="something other than a recording"):
        Recorder.open(tmp_path / "anchors.csv", Problems())
