"""Each promise in docs/operations.md, against real processes."""

import csv
import io
import json
import random
import resource
import signal
import sqlite3
import threading
import time

import numpy as np
import psutil
import pytest

from motemap.drivers.readings import Batch, Reading
from motemap.storage.database import Database
from motemap.storage.journal import Entry
from motemap.storage.schema import buckets
from motemap.storage.store import Store
from tests.support.postgres import PASSWORD
from tests.support.service import motemap, patched
from tests.support.site import LINKS, SITE, TOPIC, config, lines, placed, readings, source, write_anchors
from tests.support.waiting import until

pytestmark = pytest.mark.fault

YEARS = 10 * 365 * 86400


@pytest.fixture(autouse=True)
def anchors(tmp_path):
    write_anchors(tmp_path)


def live_map(running):
    return json.loads(running.get("/api/positions")[1])


def trouble(running, words):
    return running.wait(lambda health: any(words in problem for problem in health["problems"]))


def test_kill_9_at_any_moment_loses_and_doubles_no_numbered_reading(mosquitto, service):
    mosquitto.settings.append("max_queued_messages 0")
    mosquitto.restart()
    running = service(config(mosquitto, window="2s")).connected()  # short buckets, so that kills also meet folds
    rng, rounds = random.Random(0), 30
    for turn in range(4):
        sender = threading.Thread(target=mosquitto.publish, args=[TOPIC, readings(rounds, first=turn * rounds)])
        sender.start()
        running.stored(rng.randrange(1, rounds * LINKS // 2))
        running.kill()
        sender.join()
        running.start()
    mosquitto.publish(TOPIC, [{"tx": "last", "rx": "one", "rssi": -50}])
    until(lambda: any(row["tx"] == "last" for row in running.export()))
    assert {row["count"] for row in running.export() if row["tx"] != "last"} == {str(4 * rounds)}


def test_a_kill_between_the_commit_and_its_acknowledgement_doubles_nothing(mosquitto, service):
    die = "import os, motemap.drivers.feed\nmotemap.drivers.feed.Delivery.ack = lambda _: os.kill(os.getpid(), 9)"
    doomed = service(config(mosquitto), command=patched(die)).connected()
    solver = doomed.solver()
    mosquitto.publish(TOPIC, readings())
    assert doomed.process.wait(60) == -9 and 0 < (before := doomed.exported()) <= 20
    until(lambda: not solver.is_running() or solver.status() == psutil.STATUS_ZOMBIE)
    running = service(config(mosquitto))
    assert source(running.stored(LINKS - before), "mqtt")["repeated"] == before
    assert running.exported() == LINKS


def test_serial_readings_are_committed_unprompted_and_survive_a_kill(pty, service):
    running = service(config(pty=pty, topic=False, every="1h")).connected()
    pty.write(lines(readings()))
    running.stored(LINKS)
    running.kill()
    assert running.exported() == LINKS


def test_sigterm_stores_everything_received_and_goes_offline(mosquitto, pty, service):
    running = service(config(mosquitto, pty)).connected()
    subscriber = mosquitto.subscribe()
    subscriber.wait("motemap/status", "online".__eq__)
    mosquitto.publish(TOPIC, readings(numbered=False)[:7])
    pty.write(lines(readings(50)))
    assert running.stop() == 0
    subscriber.wait("motemap/status", "offline".__eq__)
    assert running.exported() >= 50 * LINKS

    running.start().connected()  # what it had not yet received, the broker kept
    subscriber.wait("motemap/status", "online".__eq__)
    mosquitto.publish(TOPIC, readings(numbered=False)[:1])
    until(lambda: running.exported() >= 50 * LINKS + 8)
    running.kill()
    subscriber.wait("motemap/status", "offline".__eq__)
    assert running.exported() == 50 * LINKS + 8


def test_a_broker_that_is_down_at_boot_restarted_or_wiped(mosquitto, pty, service):
    mosquitto.stop()
    running = service(config(mosquitto, pty, every="1h"))
    running.wait(lambda health: source(health, "mote")["state"] == "connected")
    pty.write(lines(readings()))
    running.stored(LINKS)
    running.process.send_signal(signal.SIGHUP)
    until(lambda: placed(live_map(running)))
    assert not trouble(running, "cannot connect to the broker")["ok"]

    for turn, change in enumerate([mosquitto.start, mosquitto.restart, mosquitto.wipe], 1):
        change()
        subscriber = mosquitto.subscribe()
        subscriber.wait("motemap/status", "online".__eq__)
        assert subscriber.wait("motemap/map") == live_map(running)
        subscriber.wait(f"motemap/position/{SITE.nodes[0]}")
        until(lambda turn=turn: running.log().count("mqtt: connected") == turn, running.log)
        mosquitto.publish(TOPIC, readings(numbered=False)[:1], retain=True)
        running.stored(LINKS + turn)
    running.wait(lambda health: health["ok"])
    assert running.exported() == LINKS + 3


def test_a_mote_that_is_absent_unplugged_rebooting_or_quiet(mosquitto, pty, service):
    def state(wanted):
        return running.wait(lambda health: source(health, "mote")["state"] in wanted)

    pty.unplug()
    running = service(config(mosquitto, pty, window="2s"))
    assert "plugged in" in source(state({"down"}), "mote")["detail"]
    running.wait(lambda health: source(health, "mqtt")["state"] in {"connected", "quiet"})
    mosquitto.publish(TOPIC, [readings()])
    running.stored(LINKS)
    for turn in 2, 3:
        pty.plug()
        state({"connected", "quiet"})
        pty.write(b"\x00\xffboot v1.2\r\n" + lines(readings()).encode() + b"n01,n02,-6")
        running.stored(turn * LINKS)
        if turn == 2:
            pty.unplug()
            state({"down"})
    assert "no reading for over" in source(state({"quiet"}), "mote")["detail"]
    until(lambda: running.get("/healthz")[0] == 503)
    assert running.exported() == 3 * LINKS


def outlasts(running, mosquitto, words, mend):
    """Nothing is acknowledged while the store fails, and all is there once it is mended."""
    mosquitto.publish(TOPIC, readings(3, numbered=False))
    health = trouble(running, words)
    assert not health["ok"] and source(health, "mqtt")["stored"] == 0
    later = running.wait(lambda later: later["uptime_seconds"] >= health["uptime_seconds"] + 2)
    assert source(later, "mqtt")["quiet_seconds"] > 1  # the broker is held at 20 unacknowledged messages
    mend()
    running.stored(3 * LINKS)
    running.wait(lambda health: health["ok"])
    assert running.exported() == 3 * LINKS


def test_a_full_disk(mosquitto, service, tmp_path):
    running = service(config(mosquitto)).connected()
    limit = resource.prlimit(running.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(running.process.pid, resource.RLIMIT_FSIZE, (4000, limit[1]))  # the log fits, and no page does
    outlasts(running, mosquitto, "disk", lambda: resource.prlimit(running.process.pid, resource.RLIMIT_FSIZE, limit))
    assert running.log().count("Cannot store") == 1


def test_a_locked_store(mosquitto, service, tmp_path):
    running = service(config(mosquitto)).connected()
    intruder = sqlite3.connect(tmp_path / "motemap.db", isolation_level=None)
    intruder.execute("BEGIN IMMEDIATE")
    outlasts(running, mosquitto, "another program is writing", intruder.close)


def test_a_postgresql_server_that_restarts(mosquitto, postgres, service):
    running = service(config(mosquitto, store=f'url = "{postgres.new_database()}"')).connected()
    postgres.stop()
    outlasts(running, mosquitto, "Cannot store", postgres.start)
    until(lambda: placed(live_map(running)))
    assert "motemap:***@" in running.log() and PASSWORD not in running.log()


def test_what_could_not_be_stored_before_a_stop_comes_again(mosquitto, service, tmp_path):
    running = service(config(mosquitto)).connected()
    (tmp_path / "motemap.db").rename(tmp_path / "elsewhere.db")
    mosquitto.publish(TOPIC, readings(numbered=False))
    assert running.process.wait(60) == 1 and "deleted or replaced" in running.log()
    for leftover in tmp_path.glob("motemap.db-*"):
        leftover.unlink()
    running.start().stored(LINKS)
    assert running.exported() == LINKS


def test_a_second_instance_is_refused(store_url, service, tmp_path):
    running = service(config(store=f'url = "{store_url}"'))
    second = motemap("run", "--config", running.config, check=False)
    assert second.returncode == 1 and "another motemap is running on it" in second.stderr
    assert running.connected().health()["ok"]


def test_clock_jumps_and_wrong_times_neither_empty_the_window_nor_delete(mosquitto, service, tmp_path):
    shift = tmp_path / "shift"
    shift.symlink_to("0")
    jumpy = f"import os, time\nreal = time.time\ntime.time = lambda: real() + float(os.readlink({str(shift)!r}))"
    running = service(config(mosquitto, store='keep = "1d"'), command=patched(jumpy)).connected()
    subscriber = mosquitto.subscribe()
    stamps = [{}, {"time": 0}, {"time": 4e9}, {"time": time.time()}, {"time": time.time() - 9000}]
    rows = [row | stamps[number % 5] for number, row in enumerate(readings(numbered=False))]
    mosquitto.publish(TOPIC, [rows])
    subscriber.wait("motemap/map", placed)
    for turn, jump in enumerate([YEARS, -YEARS], 1):
        (tmp_path / "new").symlink_to(str(jump))
        (tmp_path / "new").replace(shift)
        mosquitto.publish(TOPIC, [rows])
        assert placed(subscriber.wait("motemap/map", lambda m, jump=jump: abs(m["time"] - time.time() - jump) < 600))
        assert len(running.log().splitlines()) < 10
        running.stop()  # and it boots with the wrong clock too
        running.start().connected()
        mosquitto.publish(TOPIC, [rows])
        solves = running.stored(LINKS)["solves"]
        running.wait(lambda health, solves=solves: health["solves"] > solves + 1)
        assert placed(live_map(running)) and running.exported() == (2 * turn + 1) * LINKS


def test_a_solve_that_hangs_dies_or_raises_leaves_the_last_positions(mosquitto, service):
    running = service(config(mosquitto)).connected()
    mosquitto.publish(TOPIC, [readings()])
    until(lambda: placed(live_map(running)))

    running.solver().suspend()
    good = live_map(running)["positions"]
    mosquitto.publish(TOPIC, [readings(first=1)])
    running.stored(2 * LINKS)
    mosquitto.publish(TOPIC, [readings(first=2)])
    running.stored(3 * LINKS)  # ingestion goes on
    assert live_map(running)["positions"] == good
    running.configure(config(mosquitto, solve='timeout = "50ms"'))
    until(lambda: "Reloaded" in running.log())
    running.solver().kill()
    assert not trouble(running, "stopped after [solve] timeout")["ok"]
    assert "the solver's process died" in running.log() and live_map(running)["positions"] == good

    running.configure(config(mosquitto))
    running.wait(lambda health: health["ok"])
    assert placed(live_map(running)) and live_map(running)["positions"] != good


@pytest.mark.parametrize(
    "victim", ["motemap.gateway.mapping.pipeline.Pipeline.tidy", "motemap.drivers.transports.base.Transport.put"]
)
def test_a_worker_that_dies_ends_the_process(victim, pty, service, tmp_path):
    fuse = tmp_path / "fuse"
    fault = f"""
import os, {victim.rsplit(".", 2)[0]}
sound = {victim}
{victim} = lambda *arguments: 1 / 0 if os.path.exists({str(fuse)!r}) else sound(*arguments)
"""
    running = service(config(pty=pty, topic=False), command=patched(fault)).connected()
    fuse.touch()
    pty.write("a,b,-60\n")
    assert running.process.wait(60) == 1 and "so the service exits" in running.log()


def test_a_backlog_is_filed_under_its_own_times_and_a_wrong_clock_by_arrival(store_url, mosquitto, service):
    def reading(rx, age, level):
        return {"tx": "a", "rx": rx, "rssi": level, "time": time.time() - age}

    running = service(config(mosquitto, store=f'url = "{store_url}"', every="1h")).connected()
    mosquitto.publish(TOPIC, [reading("sound", 0, -50)])
    running.stored(1)
    running.kill()
    backlog = [reading("sound", age, -90 if age > 900 else -50) for age in range(3 * 3600, 0, -120)]
    mosquitto.publish(TOPIC, [*backlog, reading("wrong", 7200, -70)])
    running.start()
    until(lambda: running.exported() >= len(backlog) + 2)
    recent = csv.DictReader(io.StringIO(motemap("export", "--config", running.config, "--last", "10m").stdout))
    assert {row["rx"]: float(row["rssi"]) for row in recent} == {"sound": -50, "wrong": -70}


def test_an_unchanged_map_keeps_its_time_and_a_hung_solver_fails_the_health_check(mosquitto, service):
    impatient = """
import motemap.gateway.service.scheduler as scheduler
scheduler.OVERDUE_SECONDS = 0
scheduler.Scheduler._longest_solve = property(lambda _: 0, lambda *_: None)
"""
    running = service(config(mosquitto), command=patched(impatient)).connected()
    mosquitto.publish(TOPIC, [readings()])
    first = until(lambda: placed(site_map := live_map(running)) and site_map)
    solves = running.health()["solves"]
    running.wait(lambda health: health["solves"] > solves + 2 and health["ok"])
    assert live_map(running) == first and first["time"] - 60 < first["last_reading"] <= first["time"]

    running.solver().suspend()
    mosquitto.publish(TOPIC, [readings(first=1)])
    trouble(running, "The map is overdue")
    until(lambda: running.get("/healthz")[0] == 503)
    running.solver().resume()
    until(lambda: live_map(running)["last_reading"] > first["last_reading"])
    running.wait(lambda health: health["ok"])


def test_a_damaged_block_is_reported_and_the_rest_is_mapped_exported_and_backed_up(pty, service, tmp_path):
    with Database(f"sqlite:///{tmp_path}/motemap.db", write=True) as database:
        store = Store(database, 600)
        for when in 1e9 + 60 * np.arange(4):
            store.append([Entry("mote", float(when), Batch.of([Reading("a", "b", -60)]))], float(when))
        with database.writing() as connection:
            connection.execute(buckets.update().where(buckets.c.id == 1).values(data=b"rot"))
    running = service(config(pty=pty, topic=False)).connected()
    pty.write(lines(readings()))
    until(lambda: placed(live_map(running)))
    assert trouble(running, "a damaged block from 2001-09-09")["ok"]

    def command(*arguments):
        result = motemap(*arguments, cwd=tmp_path, check=False)
        assert result.returncode == 1 and "a damaged block from 2001-09-09" in result.stdout + result.stderr
        return result.stdout

    assert "a,b,,-60.0,3,0.0" in command("export")
    command("backup", "sound.db")
    assert (tmp_path / "sound.db").exists()
