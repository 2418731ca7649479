import csv
from contextlib import suppress
from datetime import datetime, timedelta

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from motemap.drivers.bulk import split_regular
from motemap.drivers.cells import parse_number, parse_time
from motemap.drivers.columns import parse_column

quick = settings(max_examples=200, derandomize=True, deadline=None, database=None)
CELL = st.text("a0 .-é怖", max_size=20) | st.text("a; ", max_size=9).map('"{}"'.format)
NUMBER = st.floats().map(str) | st.integers().map(str) | st.text("0123.,-+e []", max_size=5)
TIME = st.builds(
    lambda moment, mark, zone: moment.isoformat(mark) + zone,
    st.datetimes(datetime(1970, 1, 1), datetime(2200, 1, 1)),
    st.sampled_from("T _"),
    st.sampled_from(["", "", "Z", "+01:00", "-05"]),
)


def cells_of(columns):
    return [[column[row] for column in columns.values()] for row in range(len(columns[0]))]


def column_of(cells):
    return split_regular("".join(f"{cell};\n" for cell in cells), ";", 2, [0])[0]


@quick
@given(st.lists(st.tuples(CELL, CELL, CELL).map(";".join), min_size=1, max_size=8))
def test_it_agrees_with_the_csv_module(lines):
    assert cells_of(split_regular("\n".join([*lines, ""]), ";", 3, range(3))) == list(csv.reader(lines, delimiter=";"))


@quick
@given(st.lists(st.text('a;"', max_size=7), min_size=1, max_size=2))
def test_stray_quotes_are_declined_or_read_as_the_csv_module_does(lines):
    columns = split_regular("\n".join([*lines, ""]), ";", 2, range(2))
    assert columns is None or cells_of(columns) == list(csv.reader(lines, delimiter=";"))


def test_it_declines_what_needs_more_care():
    for text in "a,b\nc,d,e,f\n", 'a,"b""",c\n', 'a,"b\n",c\n', "a,b,c\n\n", "a,b\0,c\n", f"a,b,{'c' * 65}\n":
        assert split_regular(text, ",", 3, range(3)) is None


def test_cells_that_share_a_slot_stay_apart():
    cells = [f"{'a-long-name-' * (number % 3)}{number}" for number in range(5000)] * 2
    assert cells_of({0: column_of(cells)}) == [[cell] for cell in cells]


@quick
@given(st.lists(NUMBER, min_size=1, max_size=3))
@example(["1,2"])
@example([""])
def test_numbers(cells):
    assert_the_column_agrees_with_its_cells(cells, parse_number)


@quick
@given(st.lists(TIME, min_size=1, max_size=3))
@example(["2024-03-01T12:00:00", "24-03-01T12:00:00"])
def test_times(cells):
    assert_the_column_agrees_with_its_cells(cells, parse_time)


def assert_the_column_agrees_with_its_cells(cells, parse):
    values, faults = parse_column(column_of(cells), parse)
    expected = {}
    for row, cell in enumerate(cells):
        with suppress(ValueError):
            expected[row] = parse(cell)
    found = {row: value for row, value in enumerate(values) if row not in faults}
    assert found == pytest.approx(expected, rel=1e-15, nan_ok=True)


def test_one_impossible_date_among_many_is_found():
    cells = [str(datetime(2024, 3, 1) + timedelta(seconds=number)) for number in range(5000)]
    assert list(parse_column(column_of([*cells, "2024-13-01 12:00:00"]), parse_time)[1]) == [5000]
