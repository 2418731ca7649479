import numpy as np
import pytest

from motemap.drivers.formats import make_decoder
from motemap.drivers.screening import Rejection
from tests.drivers.wire import HOPS, WIRES, decode, spin_frame


@pytest.mark.parametrize(
    ("frame", "options"),
    [
        ("05 01 02 c4 7f b5 0f 00 ef be", {}),
        ("05 01 02 c4 7f b5 0f ef be", {"extra": 0}),
        ("05 01 02 c4 7f b5 6a 00 6b 0f 00 ef be", {"correlation": "after"}),
        ("05 01 02 c4 6a 7f 00 b5 6b 0f 00 ef be", {"correlation": "interleaved"}),
    ],
)
def test_later_nodes_were_heard_on_the_previous_channel(frame, options):
    batch = make_decoder("spin", {"nodes": 3, "channels": HOPS} | options).feed(bytes.fromhex(frame))
    assert [(*r[:3], r.channel, r.seq) for r in batch] == [("1", "2", -60, 15, 261), ("3", "2", -75, 11, 261)]


def test_the_hop_list_is_learnt_after_one_round():
    data = b"".join(WIRES["spin"].packets(100))
    told, learnt = WIRES["spin"].decoder().feed(data), make_decoder("spin", {"nodes": 10}).feed(data)
    assert learnt.channel[90:].tolist() == told.channel[90:].tolist()
    assert set(learnt.channel[:90]) == {-1, 11}


def test_the_ending_may_occur_inside_a_frame():
    data = spin_frame(0xBEEF, 3, [-17, -66, 127], 11) + spin_frame(1, 1, [127, 127, -70], 15)
    assert decode("spin", data, {"nodes": 3}) == (
        [("1", "3", -17), ("2", "3", -66), ("3", "1", -70)],
        [Rejection.MISSING],
    )


@pytest.mark.parametrize("options", [{"nodes": 9}, {"nodes": 11}, {"nodes": 10, "extra": 0}, {"nodes": 10, "extra": 2}])
def test_a_wrong_layout_gives_nothing_but_advice(options):
    found, rejected = decode("spin", b"".join(WIRES["spin"].packets(600)), options)
    assert not found
    assert "check the options nodes and extra" in rejected[0]


def log_line(nodes, channels, time, reciprocal=True):
    matrix = np.random.default_rng(nodes).integers(-90, -30, (channels, nodes, nodes))
    matrix = (matrix + matrix.transpose(0, 2, 1)) // 2 if reciprocal else matrix
    return matrix, " ".join(map(str, matrix[:, ~np.eye(nodes, dtype=bool)].ravel())) + f" {time}\n"


@pytest.mark.parametrize(("time", "seconds"), [(631, 0.631), (1466021911.41, 1466021911.41)])
def test_the_log_runs_by_channel_then_sender_then_receiver(time, seconds):
    matrix, line = log_line(4, 2, time, reciprocal=False)
    batch = make_decoder("spin-log", {"nodes": 4}).feed(line.encode())
    assert [r.value for r in batch] == [matrix[r.channel, int(r.tx) - 1, int(r.rx) - 1] for r in batch]
    assert batch.time.tolist() == [seconds] * 24


@pytest.mark.parametrize(("nodes", "channels"), [(10, 8), (9, 10), (16, 3)])
def test_reciprocity_tells_how_many_nodes_720_levels_are(nodes, channels):
    assert len(make_decoder("spin-log").feed(log_line(nodes, channels, 0)[1].encode()).nodes) == nodes


def test_without_reciprocity_the_user_is_asked():
    found, (cause,) = decode("spin-log", log_line(10, 8, 0, reciprocal=False)[1])
    assert not found
    assert "fits 9 or 10 or 16 nodes; say which with the option nodes" in cause


def test_a_short_line_is_skipped_even_if_it_ends_with_a_channel():
    found, (cause,) = decode("spin-log", log_line(4, 2, 1)[1] + log_line(4, 1, 2)[1], {"nodes": 4})
    assert len(found) == 24
    assert "has 12 levels where earlier lines have 24" in cause


def test_bad_lines_of_a_log_cost_only_themselves():
    good = "-50 -51 -52 -53 -54 -55 100\n"
    bad = ["-50 -51 200\n", good.replace("-52", "-5.2"), good.replace("100", "nan"), good.replace("100", "-1"), "\0\n"]
    readings, causes = decode("spin-log", "booting\n" + good + good.join(bad) + " \n" + good, {"nodes": 3})
    assert ([level for _, _, level in readings], len(causes)) == ([-50, -51, -52, -53, -54, -55] * 6, 6)
    assert "has 2 levels where earlier lines have 6" in causes[1]


def test_any_character_in_a_log_is_rejected_without_a_crash():
    lines = [f"-50 {chr(code)} 100\n" for code in range(0xE000, 0x110000, 0x400)]
    readings, causes = decode("spin-log", "".join([*lines, "-50 -51 100\n", *lines]))
    assert (len(readings), len(causes)) == (2, 2 * len(lines))
