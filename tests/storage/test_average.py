import random
import subprocess
import sys
import tracemalloc
from collections import defaultdict
from dataclasses import astuple

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from motemap.drivers.readings import Batch, Reading
from motemap.storage.average import average, average_by_measure, over_channels
from motemap.storage.sums import Sums

readings = st.lists(
    st.builds(
        Reading,
        st.sampled_from(["a", "b", "007"]),
        st.sampled_from(["c", "7"]),
        st.integers(-100_000, -20_000).map(lambda level: level / 1000),
        channel=st.sampled_from([-1, 0, 26]),
        readings=st.integers(1, 20),
        seq=st.just(-1),
        spread=st.just(0),
    ),
    max_size=40,
)


def table(links):
    rows = zip(links.tx, links.rx, links.channel, links.count, links.mean, links.spread, strict=True)
    return {(links.nodes[tx], links.nodes[rx], channel): tuple(rest) for tx, rx, channel, *rest in rows}


@settings(derandomize=True, deadline=None, max_examples=50)
@given(readings, st.randoms())
def test_agrees_with_numpy_in_any_order_and_any_split(rows, rng: random.Random):
    expanded = defaultdict(list)
    for row in rows:
        expanded[row.tx, row.rx, row.channel] += [row.value] * row.readings
    links = average([Batch.of(rows)])
    assert list(table(links)) == sorted(expanded)
    for link, values in expanded.items():
        assert table(links)[link] == pytest.approx((len(values), np.mean(values), np.std(values)), abs=1e-3)
    rng.shuffle(rows)
    np.testing.assert_equal(astuple(average(Batch.of([row]) for row in rows)), astuple(links))


def test_a_mean_comes_back_as_it_was_given():
    links = average([Batch.of([Reading("a", "b", -47.373, readings=5, spread=1.5)])])
    assert table(links) == {("a", "b", -1): (5, -47.373, 1.5)}


@settings(derandomize=True, deadline=None, max_examples=25)
@given(readings, readings)
def test_packed_sums_add_up_to_the_same_links(first, second):
    whole = Sums()
    for rows in first, second:
        part = Sums()
        part.add(Batch.of(rows))
        whole.add_packed(part.packed())
    assert table(whole.links()) == table(average([Batch.of(first + second)]))


def test_one_packet_counts_once_in_each_of_its_measures():
    packet = Batch.join([Batch.of([Reading("a", "b", -60, seq=7)]), Batch.of([Reading("a", "b", 3, seq=7)], "range")])
    found = [(links.measure, *links.mean, *links.count) for links in average_by_measure([packet, packet])]
    assert found == [("rssi", -60, 1), ("range", 3, 1)]


def test_memory_does_not_grow_with_the_rows():
    rng = np.random.default_rng(0)
    batch = Batch.from_columns(list("abcdef"), tx=rng.integers(3, size=9000), rx=[4] * 9000, value=[-60] * 9000)

    def peak(batches):
        tracemalloc.start()
        assert average([batch] * batches).count.sum() == 9000 * batches
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return size

    assert peak(100) < 1.2 * peak(10)


def test_needs_no_database_library():
    subprocess.run(
        [sys.executable, "-c", "import sys, motemap.storage.average; assert 'sqlalchemy' not in sys.modules"],
        check=True,
    )


def test_pooling_over_channels_is_averaging_without_them():
    rng = np.random.default_rng(0)
    columns = {"tx": rng.integers(3, size=200), "rx": rng.integers(3, 5, 200), "value": rng.integers(-90, -40, 200)}
    pooled = over_channels(average([Batch.from_columns("abcde", channel=rng.integers(11, 27, 200), **columns)]))
    expected = average([Batch.from_columns("abcde", **columns)])
    for name in "tx", "rx", "channel", "count", "mean", "spread":
        assert getattr(pooled, name) == pytest.approx(getattr(expected, name), abs=2e-3)
