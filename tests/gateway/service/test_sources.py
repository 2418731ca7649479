"""What the service makes of a source that is shared, unreadable, overrun or renamed."""

import json
import os
import sqlite3
import sys
from contextlib import closing

import pytest

from tests.drivers.listener import Listener
from tests.support.deployment import program, run
from tests.support.service import patched
from tests.support.site import LINKS, SITE, by_node, config, lines, readings, source, write_anchors
from tests.support.waiting import until

pytestmark = pytest.mark.fault


@pytest.fixture(autouse=True)
def anchors(tmp_path):
    write_anchors(tmp_path)


def test_the_port_is_refused_to_others_and_free_again_however_the_service_ends(pty, service):
    def busy():
        unprivileged = [program("setpriv"), "--bounding-set=-sys_admin"] if os.geteuid() == 0 else []
        attempt = f"import os; os.open({str(pty.path)!r}, os.O_RDONLY | os.O_NOCTTY)"
        return "busy" in run(*unprivileged, sys.executable, "-Sc", attempt).stderr

    running = service(config(pty=pty, topic=False)).connected()
    assert busy()
    running.kill()
    until(lambda: not busy())
    with Listener({"port": str(pty.path)}) as listener:
        listener.state("connected")
        assert busy()
    until(lambda: not busy())


def test_input_that_gives_no_readings_is_a_fault_until_it_is_mended(pty, service):
    impatient = patched("import motemap.drivers.diagnosis as diagnosis; diagnosis.PATIENCE_S = 0.3")
    running = service(config(pty=pty, topic=False), command=impatient).connected()
    for garbage, advice in ("a,b,-60;" * 20, "no line end"), ("got 7 at -60 dBm\n" * 200, 'format = "log"'):
        pty.write(garbage)
        health = running.wait(lambda health, advice=advice: advice in str(health["problems"]))
        assert not health["ok"] and source(health, "mote")["state"] == "unreadable"
        pty.write("\na,b,-60\n")
        running.wait(lambda health: health["ok"] and not health["problems"])


def test_what_overruns_the_buffer_is_counted_and_stays_in_health(pty, service, tmp_path):
    small = patched("import motemap.drivers.transports.base as base; base.QUEUE_BYTES = 10_000")
    running = service(config(pty=pty, topic=False), command=small).connected()
    with closing(sqlite3.connect(tmp_path / "motemap.db", isolation_level=None)) as intruder:
        intruder.execute("BEGIN IMMEDIATE")
        pty.write("a,b,-60\n" * 50_000)

    def unaccounted(health):
        return 50_000 - source(health, "mote")["stored"] - source(health, "mote")["lost_bytes"] / 8

    health = running.wait(lambda health: unaccounted(health) < 10 and "Cannot store" not in str(health))
    assert not health["ok"] and "mote: input was lost" in health["problems"][0]


def test_an_edited_alias_renames_the_anchor_the_window_and_new_readings_alike(pty, service, tmp_path):
    def statuses():
        return {node: row["status"] for node, row in by_node(json.loads(running.get("/api/positions")[1])).items()}

    (tmp_path / "aliases.csv").write_text("node,alias\nspare,unused\n")
    running = service(config(pty=pty, topic=False, top='aliases = "aliases.csv"')).connected()
    pty.write(lines(readings()))
    until(lambda: len(statuses()) == len(SITE.nodes))
    anchor = next(iter(SITE.anchors))
    (tmp_path / "aliases.csv").write_text(f"node,alias\ndoor,{anchor}\n")
    until(lambda: statuses().get("door") == "anchor")
    assert statuses().keys() == {"door", *SITE.nodes} - {anchor}
    pty.write(lines(readings()))
    running.stored(2 * LINKS)
    assert sum(row["tx"] == "door" for row in running.export()) == len(SITE.nodes) - 1
