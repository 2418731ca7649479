import json
from math import isnan

import pytest

from motemap.drivers.decoder import CUT_SHORT, Message
from motemap.drivers.formats import make_decoder, recognize
from motemap.drivers.limits import MAX_LINE
from tests.drivers.wire import decode

ONE = '{"tx":"a","rx":"b","rssi":-61}'


def test_text_and_json_mix_with_boot_messages():
    found, rejected = decode("lines", f"[boot] v1, ok\n007, b ,-60.5\r\n\n{ONE}\nx,y,loud\nc,d,-70\r")
    assert found == [("007", "b", -60.5), ("a", "b", -61), ("c", "d", -70)]
    assert rejected == ["'[boot] v1, ok' is not tx,rx,rssi", "rssi 'loud' is not a number"]


@pytest.mark.parametrize("text", [f"{ONE}\n{ONE}\na,b,-60", f"a,b,-60\n{ONE}\n{ONE}", f"booting\n{ONE}"])
def test_a_mixed_capture_is_recognized(text):
    assert recognize(text.encode()) == "lines"


def test_half_a_line_is_no_reading():
    assert decode("lines", "3,14,-60\n5,6,-70\n1,2,-6", midway=True) == ([("5", "6", -70)], [CUT_SHORT] * 2)


def test_json_shows_by_itself_that_it_is_whole():
    assert decode("lines", f"{ONE}\n{ONE}", midway=True) == ([("a", "b", -61)] * 2, [])


def test_an_overlong_line_is_skipped_whole():
    found, rejected = decode("lines", "9" * MAX_LINE + "1,2,-60\n3,4,-70\n")
    assert (found, rejected) == ([("3", "4", -70)], ["a line is longer than the limit of 1,048,576 characters"])


@pytest.mark.parametrize("format", ["json", "lines"])
def test_the_three_shapes_of_message(format):
    documents = [
        {"tx": 7, "rx": "007", "rssi": -61, "time": "2024-03-01T13:00:00+01:00", "channel": 26, "seq": 9, "lqi": 3},
        [{"tx": "a", "rx": "b", "rssi": -62, "count": 4, "spread": 1.5}],
        {"rx": "b", "heard": {"a": -63, "c": -74.5}, "seq": 2},
    ]
    messages = [Message("t", json.dumps(document, indent=2).encode()) for document in documents]
    first, second, *heard = make_decoder(format).feed_messages(messages)
    assert first == ("7", "007", -61, 1709294400, 26, 9, 1, 0)
    assert (second.value, second.readings, second.spread) == (-62, 4, 1.5)
    assert [(r.tx, r.rx, r.value, r.seq) for r in heard] == [("a", "b", -63, 2), ("c", "b", -74.5, 2)]


@pytest.mark.parametrize(
    "payload",
    [
        b"",
        b"null",
        b"\xff",
        b'{"tx":"a"',
        b'{"rx":"b"}',
        b'{"tx":"a","rx":"b"}',
        b'{"tx":"a","rx":"b","rssi":true}',
        b'{"tx":"a","rx":"b","rssi":-60,"seq":1e99}',
        b"[" * 100000,
        b'{"rx":"b","x":' + b"[" * 100000,
    ],
    ids=lambda payload: payload[:40].decode("latin-1"),
)
def test_a_bad_message_costs_only_itself(payload):
    batch = make_decoder("json").feed_messages([Message("t", payload), Message("t", ONE.encode())])
    assert (len(batch), len(batch.rejected)) == (1, 1)


def test_a_bad_item_does_not_cost_its_list():
    found, rejected = decode("json", f'[{ONE},5,{{"rx":[]}},{ONE}]\n')
    assert (len(found), len(rejected)) == (2, 2)


def test_a_list_with_an_item_on_each_line():
    assert decode("json", f"[\n  {ONE},\n  {ONE}\n]") == ([("a", "b", -61)] * 2, [])


def test_a_bad_time_costs_only_the_time():
    (reading,) = make_decoder("json").feed(b'{"tx":"a","rx":"b","rssi":-61,"time":"noon"}\n')
    assert reading.value == -61
    assert isnan(reading.time)
