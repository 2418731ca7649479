import pytest

from motemap.drivers.formats import make_decoder
from tests.drivers.wire import decode

PATTERN = r"^rx from (?P<tx>\w+), rssi (?P<rssi>-?\d+)"


@pytest.mark.parametrize(
    ("prefix", "line", "rx", "time"),
    [
        ("iotlab", "1395240359.292675;m3-12;rx from 7, rssi -71; ok", "m3-12", 1395240359.292675),
        ("iotlab", "1395240359.5;\x1b[32mnode-a8-3\x1b[0m;rx from 7, rssi -71", "node-a8-3", 1395240359.5),
        ("flocklab", "1600000000.123456,9,4,r,\rrx from 7, rssi -71\r", "4", 1600000000.123456),
        ("cooja", "01:02.345\tID:3\trx from 7, rssi -71", "3", 62.345),
        ("cooja", "1:00:02.500\tID:3\trx from 7, rssi -71", "3", 3602.5),
        ("cooja", "62345\tID:3\trx from 7, rssi -71", "3", 62.345),
    ],
)
def test_a_prefix_gives_the_receiver_and_the_time(prefix, line, rx, time):
    batch = make_decoder("log", {"prefix": prefix, "pattern": PATTERN}).feed(f"# header\n{line}\n".encode())
    assert [reading[:4] for reading in batch] == [("7", rx, -71, pytest.approx(time, abs=1e-6))]
    assert batch.rejected == [f"'# header' lacks the {prefix} prefix"]


def test_one_line_may_list_many_neighbours():
    options = {"pattern": r"(?P<tx>\w+)=(?P<rssi>-\d+)", "rx": 1}
    found = decode("log", "heard 2=-60 3=-70\nbooting\n", options)
    assert found == ([("2", "1", -60), ("3", "1", -70)], ["'booting' does not match the pattern"])


def test_optional_fields():
    options = {"pattern": r"(?P<tx>\d)>(?P<rx>\d) (?P<rssi>\S+)( #(?P<seq>-?\d+) ch(?P<channel>\d+))?"}
    batch = make_decoder("log", options).feed(b"1>2 -60 #5 ch26\n1>2 -61\n1>2 -62 #-1 ch11\n")
    assert (batch.seq.tolist(), batch.channel.tolist()) == ([5, -1, 2**32 - 1], [26, -1, 11])
