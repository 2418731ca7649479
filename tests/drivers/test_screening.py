import pytest

from motemap.drivers.formats import make_decoder
from motemap.drivers.screening import Rejection
from tests.drivers.wire import decode


@pytest.mark.parametrize(
    ("level", "cause"),
    [
        *((marker, Rejection.MISSING) for marker in ("", "nan", "N/A", 0, -1, 127, -127, -128, 255, 32767, -999)),
        (196, Rejection.LOOKS_UNSIGNED),
        (61, Rejection.LOOKS_RAW),
        (-300, Rejection.NOT_DBM),
        ("1e308", Rejection.NOT_DBM),
        ("inf", "rssi 'inf' is not a number"),
    ],
)
def test_a_level_that_cannot_be_real_is_counted(level, cause):
    assert decode("lines", f"a,b,{level}\na,c,-60\n") == ([("a", "c", -60)], [cause])


@pytest.mark.parametrize(
    ("level", "options"),
    [(196, {"levels": "unsigned"}), (60, {"levels": "negated"}), (241, {"levels": "unsigned", "offset": -45})],
)
def test_other_scales_are_converted(level, options):
    assert decode("lines", f"a,b,{level}\n", options) == ([("a", "b", -60)], [])


@pytest.mark.parametrize(
    ("marker", "options"),
    [(-1, {"levels": "negated"}), (127, {"levels": "negated", "offset": 5}), (-1, {"offset": 3})],
)
def test_a_marker_is_not_converted_into_a_level(marker, options):
    assert decode("lines", f"a,b,{marker}\n", options) == ([], [Rejection.MISSING])


def test_zero_is_a_level_in_a_raw_register():
    assert decode("lines", "a,b,0\n", {"offset": -45}) == ([("a", "b", -45)], [])


@pytest.mark.parametrize("node", [b"", b"x" * 129, b"a\\u001b[2J", b"a\\n b", b"\xff"])
def test_an_unusable_id_is_left_out_of_the_batch(node):
    batch = make_decoder("json").feed(b'{"rx":"b","heard":{"%s":-60,"c":-70}}\n' % node)
    assert sorted(batch.nodes) == ["b", "c"]
    assert (len(batch), len(batch.rejected)) == (1, 1)


def test_ids_that_look_the_same_are_the_same():
    spellings = ["Küche 1", "Ku\u0308che 1", "Küche\xa01\u200b"]
    found, _ = decode("lines", "".join(f"{node},a\u200db,-60\n" for node in spellings))
    assert found == [("Küche 1", "a\u200db", -60)] * 3


def test_aliases_join_the_names_of_a_node():
    aliases = {"b2ce": "m3-12", "14-15-b2-ce": "m3-12"}
    found = decode("lines", "b2ce,m3-7,-60\nm3-7,14-15-b2-ce,-61\nb2ce,m3-12,-20\n", aliases=aliases)
    assert found == ([("m3-12", "m3-7", -60), ("m3-7", "m3-12", -61)], [Rejection.SELF_LINK])


def test_epoch_times_of_any_unit_become_seconds():
    rows = "".join(f"a,b,-60,{1_700_000_000 * scale}\n" for scale in (1, 10**3, 10**6, 10**9))
    assert make_decoder("csv").feed(f"tx,rx,rssi,time\n{rows}".encode()).time.tolist() == [1.7e9] * 4
