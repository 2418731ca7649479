import json
import math

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from matplotlib.figure import Figure

import motemap
from motemap.gateway.cli import main
from motemap.localization.simulation.textbook import TextbookRadio, simulate, simulate_building

SITE = simulate(nodes=12, anchors=4, side=20, radio=TextbookRadio(reach=16, shadowing_db=1), spread_anchors=True)
MATRIX = SITE.level
ROWS = [(tx, rx, MATRIX[tx, rx].item()) for tx, rx in np.argwhere(~np.isnan(MATRIX)).tolist()]
FRAME = pd.DataFrame(ROWS, columns=["tx", "rx", "rssi"])
TRUTH = dict(enumerate(SITE.points.tolist()))
ANCHORS = {node: TRUTH[node] for node in SITE.surveyed.tolist()}
ANCHOR_FRAME = pd.DataFrame([(node, *point) for node, point in ANCHORS.items()], columns=["node", "x", "y"])
QUICK = {"method": "mds-map", "refine": False}


@pytest.fixture(scope="module")
def expected():
    return motemap.locate(ROWS, ANCHORS, **QUICK)


def test_files_give_what_the_command_gives_and_what_data_gives(tmp_path):
    FRAME.to_csv(readings := tmp_path / "readings.csv", index=False)
    ANCHOR_FRAME.to_csv(anchors := tmp_path / "anchors.csv", index=False)
    printed = CliRunner().invoke(main, ["locate", str(readings), "--anchors", str(anchors), "--format", "json"]).stdout
    assert (
        motemap.locate([readings], anchors).to_dict() == json.loads(printed) == motemap.locate(FRAME, ANCHORS).to_dict()
    )


READINGS = {
    "frame": FRAME,
    "frame indexed by link": FRAME.set_index(["tx", "rx"]),
    "frame as people make them": FRAME.astype({"tx": float}).rename(columns=str.upper).assign(note="a,b")[::-1],
    "frame with gaps": FRAME.assign(channel=pd.NA, time=pd.NaT),
    "columns": {name: FRAME[name].to_numpy() for name in FRAME},
    "frame with no header": pd.DataFrame(ROWS),
    "dicts": FRAME.to_dict("records"),
    "named tuples": list(FRAME.itertuples()),
    "array of rows": FRAME.to_numpy(),
    "matrix": MATRIX,
    "matrix of lists with zeros": np.nan_to_num(MATRIX).tolist(),
    "masked matrix": np.ma.array(np.nan_to_num(MATRIX, nan=-99), mask=np.isnan(MATRIX)),
    "pivot": FRAME.pivot(index="tx", columns="rx", values="rssi").iloc[::-1],
}


@pytest.mark.parametrize("form", READINGS)
def test_every_form_of_readings_gives_one_map(form, expected):
    assert motemap.locate(READINGS[form], ANCHORS, **QUICK) == expected


@pytest.mark.parametrize(
    "anchors",
    [
        ANCHOR_FRAME,
        ANCHOR_FRAME.set_index("node"),
        ANCHOR_FRAME.reindex(range(6)),  # with empty rows
        ANCHOR_FRAME.to_numpy(),
        ANCHOR_FRAME.to_dict("records"),
        ANCHOR_FRAME.to_dict("list"),
        ANCHOR_FRAME.set_index("node").to_dict("index"),
        {str(node): np.array(point) for node, point in ANCHORS.items()},
    ],
)
def test_every_form_of_anchors_gives_one_map(anchors, expected):
    assert motemap.locate(iter(ROWS), anchors, **QUICK) == expected


def test_any_id_comes_back_as_it_went_in():
    names = ["007", "7", "=1+1", "a,b", 'say "a"', "<b>", "é", "-1", "1e3", "#5", "x;y", "'q"]
    result = motemap.locate(MATRIX, {names[node]: point for node, point in ANCHORS.items()}, nodes=names, **QUICK)
    assert sorted(result) == sorted(names)
    assert "<b>" not in result._repr_html_()


def test_three_rows_are_not_taken_for_a_matrix():
    assert list(motemap.locate(np.array([[4, 5, -50], [5, 6, -55], [6, 4, -60]]))) == ["4", "5", "6"]
    assert list(motemap.locate(np.array([[0, -50, -60], [-50, 0, -55], [-60, -55, 0]]))) == ["0", "1", "2"]


def test_exact_ranges_give_the_truth():
    ranges = np.linalg.norm(SITE.points[:, None] - SITE.points, axis=2)
    assert motemap.locate(ranges, ANCHORS, measure="range", truth=TRUTH, **QUICK).accuracy.rmse < 0.01


def test_aliases_join_names(expected):
    rows = [("other" if tx == 3 else tx, rx, rssi) for tx, rx, rssi in ROWS]
    assert motemap.locate(rows, ANCHORS, aliases={"other": 3}, **QUICK) == expected


def test_the_result_as_a_frame_and_a_plot():
    result = motemap.locate(MATRIX, ANCHORS, truth=TRUTH)
    node = min(TRUTH.keys() - ANCHORS)
    row = result.to_frame().loc[str(node)]
    assert (row.x, math.isnan(row.z)) == (result[node].x, True)
    assert row.error == pytest.approx(math.dist((row.x, row.y), TRUTH[node]), abs=0.001)
    assert "Error" in result.plot(Figure().add_subplot()).get_legend_handles_labels()[1]


@pytest.mark.parametrize(
    ("readings", "arguments", "message"),
    [
        ([], {}, "no readings"),
        ("nowhere.csv", {}, "nowhere.csv"),
        (7, {}, "readings"),
        ([("a", "b", -50), ("a", "b")], {}, "row 2"),
        (FRAME.drop(columns="rx"), {}, "need the columns"),
        (MATRIX, {"nodes": ["a", "b"]}, "id for each row"),
        (MATRIX, {"measure": "snr"}, "measure must be"),
        (ROWS, {"anchors": {"a": (1,)}}, "anchors: row 1"),
        (ROWS, {"anchors": {"a": (1, "north")}}, "^anchors, row 1: y 'north' is not a number"),
        (ROWS, {"anchors": ANCHORS, "method": "magic"}, "magic"),
        (ROWS, {"anchors": ANCHORS, "bounds": (5, 5, 0, 0)}, "bounds"),
        (ROWS, {"anchors": ANCHORS, "dimensions": 4}, "dimensions"),
    ],
)
def test_bad_input_is_explained(readings, arguments, message):
    with pytest.raises((motemap.InputError, motemap.SolveError), match=message):
        motemap.locate(readings, **arguments)


def test_floors_rough_positions_and_the_radio_model():
    site = simulate_building(40, 2, anchors=8)
    rows = {node: {"x": x, "y": y, "floor": site.floors[node]} for node, (x, y) in site.truth.items()}
    rough = min(rows.keys() - site.anchors.keys())
    anchors = {node: rows[node] for node in site.anchors} | {rough: rows[rough] | {"radius95": 3}}
    result = motemap.locate(site.level, anchors, nodes=site.nodes, truth=rows)
    assert result[rough].status == "ok" and 0 < result[rough].radius95 < 6
    assert result.accuracy.right_floor > 0.7 and result.channel.floor_loss_db > 0
    assert result.gains.keys() == rows.keys() and abs(result.gains[rough].receive_db) < 20
    assert result.to_frame().floor.tolist() == [position.floor for position in result.values()]
    upstairs = result.plot(Figure().add_subplot(), floor=1)
    assert {label.get_text() for label in upstairs.texts} == {node for node in result if result[node].floor == 1}
