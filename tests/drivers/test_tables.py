import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from motemap.drivers.errors import InputError
from motemap.drivers.formats import make_decoder
from motemap.drivers.ids import id_fault
from motemap.drivers.tables import read_aliases, read_heights, read_positions, write_table


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (tmp_path / "table.csv").write_text(text)
        return tmp_path / "table.csv"

    return save


@pytest.mark.parametrize(
    "text",
    [
        "node,x,y\n007,1.125,-2\nb,0,3\n",
        "\ufeffSurvey of lab 3;;\r\n;;\r\nY [m];Node ID;X [m]\r\n-2;007;1,125\r\n3;b;0\r\n;;\r\n",
        "id\tx\ty\tz\tnote\n007\t1,125\t-2\nb\t0\t3\t\tby the door",
        '"node","x","y","z"\n"007",1.125,-2,NA\n"b",0,3,NA\n',
        "node    x     y\n007     1.125 -2\nb       0     3\n",
        "id,node,x,y\n1,007,1.125,-2\n2,b,0,3\n3,b,0.0,3\n",
    ],
)
def test_anchors_as_people_save_them(saved, text):
    assert read_positions(saved(text)) == ({"007": (1.125, -2), "b": (0, 3)}, False)


def test_degrees_heights_and_aliases(saved):
    table = saved("node,Latitude,Longitude,height\nb2ce,45.2,5.8,2.5\n")
    assert read_positions(table, {"b2ce": "m3-12"}) == ({"m3-12": (45.2, 5.8, 2.5)}, True)
    assert read_heights(table) == {"b2ce": 2.5}
    assert read_aliases(saved("node,alias\nm3-12,b2ce\nm3-12,0012\nm3-13,\n")) == {"b2ce": "m3-12", "0012": "m3-12"}


@pytest.mark.parametrize(
    ("read", "text", "message"),
    [
        (read_positions, "node,x,y\na,1,2\n\na,1,3\n", r"table.csv, line 4: 'a' is given as .* on line 2"),
        (read_positions, "node,x,y\na,1,\n", "line 2: y is empty"),
        (read_positions, "node,x,y\na,1,5,2,5\n", "line 2: .* decimal comma"),
        (read_positions, "node,x,y\na,inf,2\n", "line 2: x 'inf' is out of range"),
        (read_positions, "node,x,y,z\na,1,2,3\nb,1,2,\n", "line 3: z is empty; give it in every row or in none"),
        (read_positions, "node;x;y\na;1.234;2,5\n", "line 2: x '1.234' is ambiguous"),
        (read_positions, "node,x (cm),y (cm)\n", "line 1: column 'x .cm.' must be in metres"),
        (read_positions, "node,lat,lon\na,95,2\n", "line 2: lat '95' is out of range"),
        (read_positions, "Lab 3\na,1,2\n", "line 2: expected a header with the columns node,x,y or node,lat,lon"),
        (read_positions, "", "found an empty file"),
        (read_aliases, "node,alias\na,x\nb,x\n", "line 3: 'x' is given as 'b', but as 'a' on line 2"),
        (read_aliases, "node,alias\na,b\nb,c\n", "line 3: 'b' is itself an alias of 'a'"),
    ],
)
def test_a_bad_table_is_refused_with_its_line_and_cause(saved, read, text, message):
    with pytest.raises(InputError, match=message):
        read(saved(text))


def test_a_height_that_is_not_known_is_left_out(saved):
    assert read_heights(saved("node,z\na,NA\nb,\nc,1.5\n")) == {"c": 1.5}


def test_a_table_of_one_column_is_blamed_on_its_header(saved):
    with pytest.raises(InputError, match=r"line 1: .* found 'node'"):
        read_heights(saved("node\na\nb\n"))


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"absent.csv: cannot be read: No such file"):
        read_positions(tmp_path / "absent.csv")


def written(header, rows):
    write_table(file := io.StringIO(), header, rows)
    return file.getvalue()


def test_formulas_are_disarmed_and_the_rest_is_untouched():
    assert written(None, [["=1+1", "@a", "+a", "-2+3"]]) == "'=1+1,'@a,'+a,'-2+3\n"
    assert written(None, [["007", "m3-12", "'a", "-1.5", -1.5, None, float("nan")]]) == "007,m3-12,'a,-1.5,-1.5,,\n"


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(st.text("='+-@\",;# 1aé", min_size=1, max_size=5).map(str.strip).filter(lambda node: not id_fault(node)))
def test_any_id_reads_back_the_same(node):
    text = written(["tx", "rx", "rssi"], [[node, "other", -60]])
    assert [reading.tx for reading in make_decoder("csv", saved=True, strict=True).feed(text.encode(), final=True)] == [
        node
    ]
