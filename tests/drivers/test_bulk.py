from hypothesis import given, settings
from hypothesis import strategies as st

from drivers.bulk import split_regular

CELL = st.text("a0 .-é怖", max_size=20)


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(st.lists(st.tuples(CELL, CELL, CELL), min_size=1, max_size=8))
def test_it_agrees_with_splitting_line_by_line(rows):
    columns = split_regular("".join(";".join(row) + "\n" for row in rows), ";", 3, range(3))
    assert [tuple(columns[at][row] for at in range(3)) for row in range(len(columns[0]))] == rows


def test_it_declines_what_needs_more_care():
    for text in "a,b\nc,d,e,f\n", 'a,"b",c\n', "a,b,c\n\n", "a,b\0,c\n", f"a,b,{'c' * 65}\n":
        assert split_regular(text, ",", 3, range(3)) is None
