import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from motemap.gateway.geo import Frame

offsets = st.floats(-5000, 5000)


@pytest.mark.parametrize(
    ("latitude", "east", "north"), [(0, 111_320, 110_574), (45, 78_847, 111_132), (-60, 55_800, 111_412)]
)
def test_a_degree_has_its_length_on_the_ellipsoid(latitude, east, north):
    assert Frame(latitude, 5).metres(latitude + 0.001, 5.001) == pytest.approx((east / 1000, north / 1000), abs=0.002)


def test_a_site_may_straddle_the_date_line():
    frame = Frame(0, 179.9999)
    x, _ = frame.metres(0, -179.9999)
    assert x == pytest.approx(22.26, abs=0.01)
    assert frame.degrees(x, 0) == pytest.approx((0, -179.9999))


@settings(derandomize=True, deadline=None)
@given(st.floats(-85, 85), st.floats(-180, 180), offsets, offsets)
def test_degrees_and_metres_undo_each_other(latitude, longitude, x, y):
    frame = Frame(latitude, longitude)
    assert math.dist(frame.metres(*frame.degrees(x, y)), (x, y)) < 1e-6
