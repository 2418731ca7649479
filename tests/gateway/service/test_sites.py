"""The service, a replay and the doctor on sites with floors, rough positions and several measures."""

import json
import subprocess
import sys
from collections import Counter

from tests.support.service import motemap
from tests.support.site import SITE, TOPIC, by_node, config, mixed_readings, placed, readings, write_anchors


def test_every_measure_is_solved_stored_and_recorded(mosquitto, service, tmp_path):
    write_anchors(tmp_path)
    running = service(config(mosquitto, top='record = "trace.csv"')).connected()
    rows = [row | {"seq": 1} for row in mixed_readings()]
    mosquitto.publish(TOPIC, [rows, rows])
    live = mosquitto.subscribe().wait("motemap/map", placed)
    assert running.health()["problems"] == []
    assert running.stop() == 0

    measures = "rssi", "lqi", "range", "link"
    exported = Counter((key, row["count"]) for row in running.export() for key in measures if row[key])
    assert exported == Counter((key, "1") for row in rows for key in measures if key in row)
    replayed = json.loads(motemap("replay", "trace.csv", "--format", "json", cwd=tmp_path).stdout)
    assert placed(replayed) and by_node(replayed).keys() == by_node(live).keys()


def test_floors_and_rough_positions_are_taken_up_while_it_runs(mosquitto, service, tmp_path):
    write_anchors(tmp_path)
    running = service(config(mosquitto, top='record = "trace.csv"')).connected()
    subscriber = mosquitto.subscribe()
    lost, loud = [node for node in SITE.nodes if node not in SITE.anchors][:2]
    mosquitto.publish(TOPIC, [[row | {"rssi": row["rssi"] + 25 * (row["rx"] == loud)} for row in readings(2)]])
    assert "floor" not in subscriber.wait("motemap/map", placed)["positions"][0]

    anchors = "".join(f"{node},{x},{y},-1,\n" for node, (x, y) in SITE.anchors.items())
    (tmp_path / "anchors.csv").write_text(f"node,x,y,floor,radius95\n{anchors}{lost},-20,30,-1,3\n")
    site_map = subscriber.wait("motemap/map", lambda site_map: "floor" in site_map["positions"][0])
    assert [entry["node"] for entry in site_map["survey"]["contradicted"]] == [lost]
    position = subscriber.latest(f"motemap/position/{lost}")
    assert (position["floor"], position["floor_probability"]) == (-1, 1) and position["status"] != "anchor"

    (tmp_path / "anchors.csv").write_text(f"node,x,y,floor,radius95\n{anchors}{lost},1,1,1.5,\n")
    health = running.wait(lambda health: health["problems"])
    assert "anchors.csv, line 6: floor '1.5' is not a whole number" in health["problems"][0]
    assert running.stop() == 0

    (tmp_path / "anchors.csv").write_text(f"node,x,y,floor,radius95\n{anchors}{lost},-20,30,-1,3\n")
    findings = motemap("doctor", "--seconds", "0.1", cwd=tmp_path, check=False).stdout
    for words in "4 are surveyed", "5 on floor -1", f"Check the radio of {loud}.", f"the rough position of {lost}.":
        assert words in findings
    replayed = motemap("replay", "trace.csv", "--last-only", "--format", "csv", cwd=tmp_path).stdout
    assert replayed.startswith("node,x,y,z,radius95,status,floor,floor_probability\n")


def test_only_the_solvers_process_loads_scipy(mosquitto, service, tmp_path):
    write_anchors(tmp_path)
    running = service(config(mosquitto)).connected()
    mosquitto.publish(TOPIC, [readings()])
    mosquitto.subscribe().wait("motemap/map", placed)
    main = running.solver().parent()
    loaded = [any("/scipy/" in part.path for part in process.memory_maps()) for process in (main, running.solver())]
    assert loaded == [False, True]


def test_help_does_not_load_scipy():
    script = """import sys, motemap.gateway.cli
for command in [], ["locate"], ["simulate"], ["doctor"], ["run"], ["replay"], ["demo"]:
    motemap.gateway.cli.main([*command, "--help"], standalone_mode=False)
print("scipy" in sys.modules)"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).splitlines()[-1] == "False"
