import subprocess
from datetime import datetime

from msgspec.json import encode

from motemap.gateway.output.site_map import describe
from motemap.localization.solution import Position, Solution, Status
from tests.support.running import running
from tests.support.service import MOTEMAP, motemap, patched
from tests.support.waiting import until

AWKWARD = "[bold]\x1b[2J\t:smile:"
SPELT_OUT = r"[bold]\x1b[2J\t:smile:"


def publish(broker, x, prefix="motemap", others=0):
    positions = Position("a", x, 2, radius95=3), Position(AWKWARD, status=Status.COLLAPSED)
    crowd = tuple(Position(f"n{number}", 0, 0) for number in range(others))
    site_map = describe(Solution(positions + crowd, "auto", notes=(f"Mind {AWKWARD}",)), 1_700_000_000)
    broker.publish(f"{prefix}/map", [encode(site_map)], retain=True)


def test_once_prints_the_chosen_nodes_from_the_configured_broker(mosquitto, tmp_path):
    (tmp_path / "motemap.toml").write_text(
        f'[mqtt]\nurl = "{mosquitto.url}"\nprefix = "lab"\n[[source]]\nstdin = true\n'
    )
    publish(mosquitto, 1, "lab")
    header, line = motemap("watch", "a", "--config", tmp_path / "motemap.toml", "--once").stdout.splitlines()
    time, *cells = line.split("\t")
    assert header.split("\t") == ["time", "node", "x", "y", "z", "radius95", "status"]
    assert (datetime.fromisoformat(time).timestamp(), cells) == (
        1_700_000_000,
        ["a", "1.00", "2.00", "-", "3.00", "ok"],
    )


def test_a_pipe_gets_plain_lines_and_outlasts_rubbish(mosquitto):
    publish(mosquitto, 1)
    with running([*MOTEMAP, "watch", "--mqtt", mosquitto.url]) as printed:
        printed("\ta\t1.00")
        mosquitto.publish("motemap/map", [b"\xff", "{}", {"time": 1e300, "method": "", "positions": [], "advice": []}])
        publish(mosquitto, 7)
        output = printed("\ta\t7.00")
    assert f"\t{SPELT_OUT}\t" in output
    assert "\x1b" not in output


def test_a_terminal_gets_a_live_table_in_which_ids_are_inert(mosquitto):
    publish(mosquitto, 1, others=30)
    with running([*MOTEMAP, "watch", "--mqtt", mosquitto.url], terminal=True) as printed:
        output = printed(f"Mind {SPELT_OUT}")
        assert output.count(SPELT_OUT) >= 2
        assert "\x1b[2J" not in output
        assert "and 14 more" in output
        mosquitto.publish("motemap/status", ["offline"])
        printed("The service is offline.")
        mosquitto.restart()
        printed("Lost the broker")
        publish(mosquitto, 7)
        printed("7.00")


def test_a_site_with_floors_has_their_columns(mosquitto):
    site_map = describe(Solution((Position("a", 1, 2, floor=3, floor_probability=0.9),), "auto"), 1_700_000_000)
    mosquitto.publish("motemap/map", [encode(site_map)], retain=True)
    lines = motemap("watch", "--mqtt", mosquitto.url, "--once").stdout.splitlines()
    assert [line.split("\t")[-3:] for line in lines] == [["status", "floor", "floor_probability"], ["ok", "3", "0.90"]]


def publish_positions(broker, **places):
    for node, x in places.items():
        row = {"node": node, "x": x, "y": 2, "z": None, "radius95": 3, "status": "ok", "method": "auto", "time": 1.7e9}
        broker.publish(f"motemap/position/{node}", [b"" if x is None else row], retain=True)


def test_once_shows_the_retained_positions_of_a_map_that_is_too_large(mosquitto):
    publish_positions(mosquitto, a=1, b=5)
    lines = motemap("watch", "--mqtt", mosquitto.url, "--once").stdout.splitlines()
    assert [line.split("\t")[1:3] for line in lines] == [["node", "x"], ["a", "1.00"], ["b", "5.00"]]


def test_a_pipe_goes_on_with_the_positions_when_the_map_outgrows_the_limit(mosquitto):
    publish_positions(mosquitto, a=1, gone=5)
    publish(mosquitto, 1)
    with running([*MOTEMAP, "watch", "--mqtt", mosquitto.url]) as printed:
        printed("\ta\t1.00")
        publish_positions(mosquitto, a=7, gone=None)
        mosquitto.publish("motemap/map", [b""], retain=True)
        output = printed("\ta\t7.00")
    assert "gone" not in output and "Ignored" not in output


def test_once_keeps_its_deadline_while_messages_come(mosquitto):
    command = patched("from motemap.gateway.commands import watch\nwatch.TIMEOUT_SECONDS = 1")
    with subprocess.Popen([*command, "watch", "--mqtt", mosquitto.url, "--once"], stderr=subprocess.PIPE) as process:
        try:
            until(lambda: mosquitto.publish("motemap/map", [b""]) or process.poll() is not None)
        finally:
            process.kill()
        assert process.returncode == 1 and b"no map on motemap/map" in process.stderr.read()
