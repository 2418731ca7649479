import csv
import json
import os
import tty

import pytest
from click.testing import CliRunner

from motemap.gateway.cli import main
from tests.support.waiting import free_port, until

SMALL = "--nodes", "6", "--anchors", "3", "--rounds", "2", "--period", "0.01"


def simulate(folder, *arguments):
    return CliRunner().invoke(main, ["simulate", str(folder), *SMALL, *arguments], catch_exceptions=False)


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


@pytest.fixture
def readings(tmp_path):
    simulate(tmp_path / "written")
    trace = contents(tmp_path / "written")["trace.csv"]
    return [(row["tx"], row["rx"], int(row["rssi"])) for row in csv.DictReader(trace.splitlines())]


def test_the_seed_decides_the_files(tmp_path):
    for folder, seed in (("one", "1"), ("again", "1"), ("other", "2")):
        simulate(tmp_path / folder, "--seed", seed, "--dimensions", "3")
    files = contents(tmp_path / "one")
    assert files == contents(tmp_path / "again") != contents(tmp_path / "other")
    anchors, truth = (files[name].splitlines() for name in ("anchors.csv", "truth.csv"))
    assert (truth[0], len(truth), len(anchors), set(anchors) < set(truth)) == ("node,x,y,z", 7, 4, True)


def test_a_real_survey_is_not_overwritten(tmp_path):
    (tmp_path / "anchors.csv").write_text("surveyed")
    assert "--force" in simulate(tmp_path).stderr
    assert contents(tmp_path) == {"anchors.csv": "surveyed"}
    assert simulate(tmp_path, "--force").exit_code == 0


def test_feeds_a_serial_port(tmp_path, readings):
    reader, port = os.openpty()
    tty.setraw(port)
    assert simulate(tmp_path / "fed", "--serial", os.ttyname(port)).exit_code == 0
    expected = "\n" + "".join(f"{tx},{rx},{rssi}\n" for tx, rx, rssi in readings)
    with open(reader, "rb") as stream, open(port, "rb"):
        assert stream.read(len(expected)).decode() == expected


def test_feeds_a_broker(tmp_path, readings, mosquitto):
    subscriber = mosquitto.subscribe("lab/rssi/#")
    assert simulate(tmp_path / "fed", "--mqtt", mosquitto.url, "--prefix", "lab").exit_code == 0
    until(lambda: len(subscriber.messages) == 12)
    assert [tuple(row.values()) for message in subscriber.messages for row in json.loads(message.payload)] == readings


def test_what_cannot_work_is_explained(tmp_path):
    assert "cannot hold 7 anchors" in simulate(tmp_path, "--anchors", "7").stderr
    assert "--floors does not apply" in simulate(tmp_path, "--floors", "2").stderr
    assert "--side does not apply" in simulate(tmp_path, "--layout", "building", "--side", "9").stderr
    assert "takes 8 to 2,000 nodes" in simulate(tmp_path, "--layout", "building", "--floors", "4").stderr
    assert "within reach" in simulate(tmp_path, "--side", "90000").stderr
    assert "cannot write to" in simulate(tmp_path, "--serial", str(tmp_path / "absent")).stderr
    assert "cannot connect to the broker" in simulate(tmp_path, "--mqtt", f"mqtt://127.0.0.1:{free_port()}").stderr


def test_a_building_has_anchors_on_every_floor(tmp_path):
    for folder in ("one", "again"):
        simulate(tmp_path / folder, "--layout", "building", "--floors", "4", "--nodes", "30", "--anchors", "12")
    files = contents(tmp_path / "one")
    assert files == contents(tmp_path / "again")
    anchors, truth = (files[name].splitlines() for name in ("anchors.csv", "truth.csv"))
    assert (truth[0], len(truth), set(anchors) < set(truth)) == ("node,x,y,floor", 31, True)
    assert [row["floor"] for row in csv.DictReader(anchors)] == list("000111222333")
