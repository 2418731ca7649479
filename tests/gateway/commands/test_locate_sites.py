"""`motemap locate` on sites with floors, rough positions, several measures and faults."""

import csv
import json
import math
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from motemap.gateway.cli import main
from motemap.localization.simulation.textbook import TextbookRadio, simulate
from tests.support.site import SITE, by_node, mixed_readings, write_anchors

INPUTS = Path(__file__).with_name("inputs")


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(*arguments):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.stderr
    return result


def locate(*arguments):
    return json.loads(run("locate", *arguments, "--format", "json").stdout)


def given(name, readings="readings.csv"):
    folder = INPUTS / name
    truth = ["--truth", folder / "truth.csv"] if (folder / "truth.csv").exists() else []
    return folder / readings, "--anchors", folder / "anchors.csv", *truth


def write(name, rows):
    with open(name, "w", newline="") as file:
        writer = csv.DictWriter(file, dict.fromkeys(key for row in rows for key in row))
        writer.writeheader()
        writer.writerows(rows)
    return name


def levels(site, prefix=""):
    return [{"tx": prefix + p.tx, "rx": prefix + p.rx, "rssi": p.rssi} for p in site.packets(3)]


def points(places, prefix="", **more):
    return [{"node": prefix + node, "x": x, "y": y, **more} for node, (x, y) in places.items()]


def statuses(site_map, prefix=""):
    return {row["status"] for row in site_map["positions"] if row["node"].startswith(prefix)}


def test_a_receiver_on_another_scale_is_named_and_does_no_harm():
    faulty, good = (locate(*given("receiver-on-other-scale", name)) for name in ("readings.csv", "good.csv"))
    assert faulty["accuracy"]["rmse"] < good["accuracy"]["rmse"] + 1 < 4
    assert [radio["node"] for radio in faulty["survey"]["faulty_radios"]] == ["n3"]
    assert faulty["advice"][0].startswith("Check the radio of n3.")
    assert faulty["gains"]["n3"]["receive_db"] == pytest.approx(45, abs=6)
    assert good["survey"]["faulty_radios"] == []


def test_levels_that_never_vary_leave_no_node_ok():
    site_map = locate(*given("constant-level"))
    assert "ok" not in statuses(site_map)
    assert "levels never vary" in site_map["advice"][0]


def test_a_floor_column_puts_each_node_on_its_floor():
    lines = run("locate", *given("floor-column"), "--format", "csv", "--plot", "map.svg").stdout.splitlines()
    assert lines[0] == "node,x,y,z,radius95,status,floor,floor_probability"
    rows = list(csv.DictReader(lines))
    assert [row["floor"] for row in rows] == [row["node"][1] for row in rows]  # ids are such as f2n0
    assert all(0.5 < float(row["floor_probability"]) <= 1 for row in rows)
    assert all(f"Floor {floor}" in Path("map.svg").read_text() for floor in range(4))


def test_heights_that_form_storeys_accuse_no_anchor():
    site_map = locate(*given("sound-anchors-accused"))
    assert (site_map["survey"]["suspects"], statuses(site_map)) == ([], {"anchor", "ok"})
    assert site_map["accuracy"]["right_floor"] == 1


def test_a_simulated_building_is_scored_by_floor():
    run("simulate", ".", "--layout", "building", "--floors", "2", "--rounds", "2")
    result = run("locate", "trace.csv", "--anchors", "anchors.csv", "--truth", "truth.csv", "--format", "json")
    assert json.loads(result.stdout)["accuracy"]["right_floor"] > 0.7
    assert "% on the right floor" in result.stderr


@pytest.mark.parametrize(
    ("anchors", "status"), [(0, "disconnected"), (1, "underanchored"), (2, "ambiguous"), (4, "ok")]
)
def test_each_of_two_networks_is_told_what_it_lacks(anchors, status):
    far = {node: (x + 100, y) for node, (x, y) in list(SITE.anchors.items())[:anchors]}
    readings = write("readings.csv", levels(SITE, "a") + levels(SITE, "b"))
    site_map = locate(readings, "--anchors", write("anchors.csv", points(SITE.anchors, "a") + points(far, "b")))
    assert (statuses(site_map, "a"), statuses(site_map, "b") - {"anchor"}) == ({"anchor", "ok"}, {status})
    advice = " ".join(site_map["advice"])
    assert ("2 networks that do not hear each other" in advice) == (anchors > 0)
    assert "one line" not in advice


def test_rough_positions_are_improved_and_the_contradicted_ones_listed_worst_first():
    site = simulate("grid", 36, anchors=4, side=30, radio=TextbookRadio(shadowing_db=2), spread_anchors=True)
    rng = np.random.default_rng(0)
    listed = {node: tuple(rng.normal(point, 2.5)) for node, point in site.truth.items() if node not in site.anchors}
    listed_rmse = math.sqrt(np.mean([math.dist(point, site.truth[node]) ** 2 for node, point in listed.items()]))
    listed |= {"n07": (30, 30), "n10": (24, 24), "gone": (3, 3)}  # 34 m off, 18 m off, and never heard
    anchors = write("anchors.csv", points(site.anchors) + points(listed, radius95=6))
    truth = write("truth.csv", points(site.truth))
    site_map = locate(write("readings.csv", levels(site)), "--anchors", anchors, "--truth", truth)

    assert site_map["accuracy"]["placed"] == 32 and site_map["accuracy"]["rmse"] < listed_rmse
    assert [entry["node"] for entry in site_map["survey"]["contradicted"]][:2] == ["n07", "n10"]
    assert site_map["advice"][0].startswith("Nodes with a rough position not heard: gone.")
    assert site_map["advice"][1].startswith("Check the rough position of n07.")
    assert [by_node(site_map)["gone"][key] for key in ("x", "radius95", "status")] == [3, 6, "silent"]


def test_our_own_positions_come_back_as_anchors_and_rough_positions(caplog):
    readings, *anchors = given("floor-column")
    island = write("island.csv", [{"tx": "p", "rx": "q", "rssi": -60}])
    Path("positions.csv").write_text(run("locate", readings, island, *anchors, "--format", "csv").stdout)
    first, again = locate(readings, island, *anchors), locate(readings, island, "--anchors", "positions.csv")
    for before, after in zip(first["positions"], again["positions"], strict=True):
        assert (after["status"], after["floor"]) == (before["status"], before["floor"])
    assert "radii will be too small" in caplog.text


def test_every_measure_joins_one_map_from_one_file_or_several(tmp_path):
    write_anchors(tmp_path)
    scoring = "--anchors", "anchors.csv", "--truth", write("truth.csv", points(SITE.truth))
    rows = mixed_readings()
    files = [write(f"{key}.csv", [row for row in rows if key in row]) for key in ("rssi", "lqi", "range", "link")]
    together = locate(write("all.csv", rows), *scoring)
    assert together == locate(*files, *scoring)
    assert together["accuracy"]["placed"] == 8 and together["accuracy"]["rmse"] < 4
    assert locate("rssi.csv", *scoring)["accuracy"]["placed"] == 5


def test_lqi_alone_gives_a_map_and_claims_no_dbm(tmp_path):
    write_anchors(tmp_path)
    rows = [{"tx": row["tx"], "rx": row["rx"], "lqi": 4 * (row["rssi"] + 90)} for row in levels(SITE)]
    truth = write("truth.csv", points(SITE.truth))
    site_map = locate(write("lqi.csv", rows), "--anchors", "anchors.csv", "--truth", truth)
    assert site_map["accuracy"]["rmse"] < 3 and site_map["channel"] is None
