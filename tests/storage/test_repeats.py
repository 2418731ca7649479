import random
import tracemalloc
from math import nan

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from motemap.drivers.readings import Batch, Reading
from motemap.storage.repeats import GENERATION, Repeats


def packets(numbers, level=-60, time=nan):
    return Batch.of([Reading("a", "b", level, time, seq=seq) for seq in numbers])


def kept(*deliveries):
    repeats = Repeats()
    return [len(repeats.drop(*delivery)) for delivery in deliveries]


def test_equal_readings_without_a_number_all_count():
    batch = Batch.of([Reading("a", "b", -60, 5.0)] * 3)
    assert kept((batch, "serial"), (batch, "serial"), (batch, "mqtt")) == [3, 3, 3]


def test_a_packet_counts_once_through_two_sources_or_twice_through_one():
    batch = packets(range(200))
    assert kept((batch, "serial"), (batch, "mqtt"), (batch, "mqtt")) == [200, 0, 0]


def test_a_number_belongs_to_one_link_and_channel():
    links = [("a", "b", -1), ("b", "a", -1), ("a", "c", -1), ("a", "b", 11)]
    assert kept((Batch.of([Reading(tx, rx, -60, channel=channel, seq=1) for tx, rx, channel in links]),)) == [4]


def test_one_source_fills_the_gaps_of_another():
    assert kept((packets([1, 3, 4]), "mqtt"), (packets([1, 2, 3, 4]), "mqtt"), (packets([4, 5]), "usb")) == [3, 1, 1]


@pytest.mark.parametrize("top", [1 << 8, 1 << 16, 1 << 32])
def test_a_redelivery_across_the_wrap_is_dropped(top):
    batch = packets([top - 2, top - 1, 0, 1])
    assert kept((batch,), (batch,), (packets([2]),)) == [4, 0, 1]


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.lists(st.tuples(st.sampled_from(["one", "two"]), st.integers(1, 400)), max_size=12))
def test_two_sources_at_any_pace_count_each_lap_of_a_counter_once(steps):
    repeats, sent, total = Repeats(), {"one": 0, "two": 0}, 0
    for source, many in steps:
        total += len(repeats.drop(packets(n % 256 for n in range(sent[source], sent[source] + many)), source))
        sent[source] += many
    assert total == max(sent.values())


def test_a_reboot_starts_the_numbers_again_even_where_a_level_recurs():
    before, after = packets(range(50)), Batch.join([packets([0], -61), packets(range(1, 50))])
    assert kept((before, "one"), (after, "one"), (before, "two"), (after, "two")) == [50, 50, 0, 0]


def test_the_same_numbers_and_levels_much_later_are_new():
    assert kept((packets(range(9)), "", 0), (packets(range(9)), "", 600)) == [9, 9]
    assert kept((packets(range(9), time=1e9),), (packets(range(9), time=1e9 + 30),)) == [9, 9]


def test_a_copy_is_known_by_its_time_or_by_the_brokers_flag_however_late():
    assert kept((packets([1], time=5.0), "", 0), (packets([1], time=5.0), "", 9000)) == [1, 0]
    repeats = Repeats()
    repeats.drop(packets([1]), "mqtt", 0)
    repeats.drop(packets(range(3 * GENERATION), -70), "serial", 10)
    assert len(repeats.drop(packets([1, 2]), "mqtt", 9000, redelivered=True)) == 1


@pytest.mark.parametrize("back", [0, 1, 20, 60, 200])
def test_a_long_redelivery_is_recognized_across_a_wrap(back):
    repeats = Repeats()
    repeats.drop(packets(n % 256 for n in range(530)))
    assert len(repeats.drop(packets(n % 256 for n in range(530 - back, 900)), redelivered=True)) == 370


def test_a_redelivery_is_recognized_across_a_reboot():
    repeats, batch = Repeats(), Batch.join([packets(range(9)), packets(range(5), -61)])
    assert (len(repeats.drop(batch)), len(repeats.drop(batch, redelivered=True))) == (14, 0)


def test_a_redelivered_packet_that_is_new_is_not_taken_for_one_of_an_earlier_boot():
    repeats = Repeats()
    repeats.drop(packets(range(50)), "", 0)
    repeats.drop(packets(range(10)), "", 9000)
    assert len(repeats.drop(packets(range(8, 20)), "", 9001, redelivered=True)) == 10


def test_copies_with_the_same_time_count_once_in_any_order():
    rows = [Reading("a", "b", -60 - n % 3, time=n / 100, seq=n % 256) for n in range(200)] * 2
    random.Random(0).shuffle(rows)
    assert kept((Batch.of([row._replace(seq=row.seq + 56 * (row.seq > 99)) for row in rows]),)) == [200]


def test_memory_is_bounded_for_ever_new_links(monkeypatch):
    monkeypatch.setattr("motemap.storage.repeats.GENERATION", 2000)
    repeats, sizes = Repeats(), []
    tracemalloc.start()
    for turn in range(8):
        repeats.drop(Batch.of([Reading(f"{turn}-{n}", "b", -60, seq=n) for n in range(2000)]))
        sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert max(sizes[4:]) < 1.1 * max(sizes[:4])
