import numpy as np
import pytest

from motemap.drivers.readings import Batch
from motemap.gateway.replay.stray_times import without_stray_times

HOUR = 3600
ROWS = np.arange(12_000)
STEADY = 1.7e9 + ROWS // 120 * 10.0


def strays(times, size=3500):
    """Of a trace with 120 links."""
    rows = ROWS[: len(times)]
    trace = Batch.from_columns(list("abcdefghijkl"), tx=rows // 10 % 12, rx=rows % 10, value=rows, time=times)
    batches = [trace.select(slice(start, start + size)) for start in rows[::size]]
    return np.flatnonzero(np.isnan(np.concatenate([found for _, found in without_stray_times(batches, 300)])))


@pytest.mark.parametrize(
    "rows",
    [[0], [3499], [3500], [7000, 7001], [11_990], [11_999], ROWS[ROWS % 120 >= 109]],
    ids=["first", "before a seam", "after a seam", "two", "in the last round", "last", "one node throughout"],
)
def test_rows_ahead_of_the_rest_lose_their_times(rows, caplog):
    assert strays(STEADY + HOUR * np.isin(ROWS, rows)).tolist() == list(rows)
    assert caplog.text.endswith(f": {len(rows)}\n")


@pytest.mark.parametrize(
    "times",
    [
        STEADY + HOUR * (ROWS >= 6000),
        STEADY + HOUR * (ROWS >= 11_880),
        1.7e9 + ROWS // 120 * 900.0,
        1.7e9 + ROWS[:300] * 900.0,
        np.where(ROWS % 12 == 5, 0, STEADY),
    ],
    ids=["a pause", "a pause before the last round", "rounds far apart", "rows far apart", "one clock never set"],
)
def test_other_leaps_are_believed(times):
    assert not len(strays(times))
