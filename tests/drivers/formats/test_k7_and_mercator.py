from motemap.drivers.formats import make_decoder
from motemap.drivers.formats.mercator import FOREIGN
from motemap.drivers.screening import Rejection
from tests.drivers.wire import WIRES


def test_k7_rows_as_they_really_come():
    rows = """\
2017-06-21 11:48:36,0,11,11,-80.48,0.5,100
2017-06-20T16:22:15,0,41,,-64.39,1.0,100.0
2017-06-20 16:22:15,38,19,,,0.0,
2017-06-20 16:22:15,,19,,-60,1.0,7
2018-03-30 16:16:32,0,18,11.0,-70.88,0.001,100
2018-01-11 16:33:07,0,4,11,-53.2,1.0,
2018-01-11 16:33:07,4,4,11,-53.2,1.0,5
"""
    batch = make_decoder("k7", saved=True).feed(WIRES["k7"].head + rows.encode(), final=True)
    found = [(r.rx, r.value, r.channel, r.readings) for r in batch]
    assert found == [("11", -80.48, 11, 50), ("41", -64.39, -1, 100), ("18", -70.88, 11, 1), ("4", -53.2, 11, 1)]
    assert batch.time[0] == 1498045716
    assert batch.rejected == ["line 6: a node id is empty", Rejection.MISSING, Rejection.SELF_LINK]


def test_mercator_keeps_good_and_expected_frames_only():
    flags = ["1,1,0,5", "0,1,0,0", "1,0,0,0", "1,1,1,5"]
    rows = "".join(f"2018-01-11_16:32:22.250000,b2-ce,bd-c0,11,-67,{rest}\n" for rest in flags)
    batch = make_decoder("mercator").feed(WIRES["mercator"].head + rows.encode())
    assert [reading[:6] for reading in batch] == [("b2-ce", "bd-c0", -67, 1515688342.25, 11, seq) for seq in (5, 65541)]
    assert batch.rejected == [FOREIGN] * 2
