import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from motemap.drivers.errors import InputError
from motemap.gateway.geo import Frame
from motemap.gateway.site import read_anchors

offsets = st.floats(-35_000, 35_000)


@pytest.mark.parametrize(
    ("latitude", "east", "north"), [(0, 111_320, 110_574), (45, 78_847, 111_132), (-60, 55_800, 111_412)]
)
def test_a_degree_has_its_length_on_the_ellipsoid(latitude, east, north):
    ((x, y, _),) = Frame(latitude, 5).metres([(latitude + 0.001, 5.001)])
    assert (x, y) == pytest.approx((east / 1000, north / 1000), abs=0.003)


def test_a_site_may_straddle_the_date_line():
    frame = Frame(0, 179.9999)
    ((x, _, _),) = frame.metres([(0, -179.9999)])
    assert x == pytest.approx(22.26, abs=0.01)
    assert frame.degrees([(x, 0)])[0] == pytest.approx((0, -179.9999), abs=1e-9)


@settings(derandomize=True, deadline=None)
@given(st.floats(-90, 90), st.floats(-180, 180), offsets, offsets)
def test_degrees_and_metres_undo_each_other(latitude, longitude, x, y):
    frame = Frame(latitude, longitude)
    assert math.dist(frame.metres(frame.degrees([(x, y)]))[0][:2], (x, y)) < 1e-3


def test_no_points_give_no_points():
    assert Frame(45, 5).degrees([]) == Frame(45, 5).metres([]) == []


def test_an_anchor_on_the_far_side_of_the_earth_is_refused(tmp_path):
    (tmp_path / "anchors.csv").write_text("node,latitude,longitude\na,10,90\nb,-10,-90\n")
    with pytest.raises(InputError, match="node b lies over 50 km"):
        read_anchors(tmp_path / "anchors.csv")
