"""The service from end to end, when nothing goes wrong."""

import csv
import fcntl
import gzip
import json
import signal
import socket
import subprocess
from contextlib import ExitStack, suppress
from urllib.parse import unquote

import pytest

from tests.support.service import MOTEMAP, motemap
from tests.support.site import LINKS, SITE, TOPIC, by_node, config, lines, placed, readings, rmse, source, write_anchors
from tests.support.waiting import until


@pytest.fixture(autouse=True)
def anchors(tmp_path):
    write_anchors(tmp_path)


def test_the_office_by_serial_and_mqtt(shared, mosquitto, pty, service, tmp_path):
    with gzip.open(shared / "sites/office44/links.csv.gz", "rt") as file:
        rows = [{"tx": row["tx"], "rx": row["rx"], "rssi": float(row["rssi"])} for row in csv.DictReader(file)]
    with open(shared / "sites/office44/truth.csv") as file:
        truth = {row["node"]: (float(row["x"]), float(row["y"])) for row in csv.DictReader(file)}
    write_anchors(tmp_path, {node: truth[node] for node in ("3", "10", "35", "44")})
    running = service(config(mosquitto, pty, every="1s")).connected()
    subscriber = mosquitto.subscribe()

    pty.write(lines(rows[::2]))
    mosquitto.publish(TOPIC, rows[1::2])
    solves = running.stored(1892)["solves"]
    running.wait(lambda health: health["solves"] > solves + 1)

    site_map = json.loads(running.get("/api/positions")[1])
    positions = [subscriber.wait(f"motemap/position/{node}", lambda p: p["time"] >= site_map["time"]) for node in truth]
    assert set(positions[0]) == {"node", "x", "y", "z", "radius95", "status", "method", "time"}
    assert sum(position["status"] != "anchor" and position["x"] is not None for position in positions) == 40
    assert rmse({"positions": positions}, truth) <= 2.5
    exported = {(row["tx"], row["rx"]): (float(row["rssi"]), row["count"]) for row in running.export()}
    assert exported == {(row["tx"], row["rx"]): (row["rssi"], "1") for row in rows}


def test_positions_are_retained_and_a_restart_picks_up_where_it_stopped(mosquitto, service):
    running = service(config(mosquitto)).connected()
    odd = "a/b+#%é"
    mosquitto.publish(TOPIC, [b"not json", [*readings(), {"tx": odd, "rx": SITE.nodes[0], "rssi": -60}]])
    before = mosquitto.subscribe().wait("motemap/map", placed)
    health = mosquitto.subscribe().wait("motemap/health", lambda health: source(health, "mqtt")["stored"] == LINKS + 1)
    assert source(health, "mqtt")["rejected"] == 1 and health["store_bytes"] > 0 and health["ok"]
    assert running.stop() == 0

    mosquitto.wipe()
    running.configure(config(mosquitto, every="1h"))
    running.start()
    mosquitto.subscribe().wait("motemap/map")
    late = mosquitto.subscribe()
    assert late.wait("motemap/map")["positions"] == before["positions"]
    assert late.wait("motemap/position/a%2Fb%2B%23%25é")["node"] == odd
    until(lambda: {unquote(m.topic.split("/", 2)[-1]) for m in late.messages if m.retain} >= set(by_node(before)))
    running.process.send_signal(signal.SIGHUP)  # solves at once, from the stored window
    running.wait(lambda health: health["solves"])
    assert placed(after := json.loads(running.get("/api/positions")[1]))
    assert after["last_reading"] == pytest.approx(before["last_reading"], abs=0.1)


def test_a_silent_node_is_marked_and_later_forgotten(mosquitto, service):
    service(config(mosquitto, window="2s", solve='forget = "6s"')).connected()
    subscriber = mosquitto.subscribe()
    node = next(node for node in SITE.nodes if node not in SITE.anchors)
    until(lambda: mosquitto.publish(TOPIC, [readings(numbered=False)]) or subscriber.latest("motemap/map"))
    rest = [row for row in readings(numbered=False) if node not in (row["tx"], row["rx"])]
    topic = f"motemap/position/{node}"
    until(lambda: mosquitto.publish(TOPIC, [rest]) or subscriber.latest(topic) == "")
    seen = [position for position in subscriber.all(topic) if position]
    last_placed = [position for position in seen if position["status"] != "silent"][-1]
    assert (seen[-1]["status"], seen[-1]["x"]) == ("silent", last_placed["x"])


def test_one_packet_through_two_sources_counts_once(mosquitto, pty, service):
    running = service(config(mosquitto, pty)).connected()
    pty.write("".join(json.dumps(row) + "\n" for row in readings(3)))
    mosquitto.publish(TOPIC, [readings(4)])
    running.wait(lambda health: sum(entry["repeated"] for entry in health["sources"]) == 3 * LINKS)
    running.stored(4 * LINKS)
    assert running.exported() == 4 * LINKS


def test_a_flood_of_new_ids_leaves_the_real_nodes_on_the_map(pty, service):
    running = service(config(pty=pty, topic=False)).connected()
    pty.write("".join(f"ghost{number},{SITE.nodes[0]},-80\n" for number in range(30_000)))
    pty.write(lines(readings(200)))
    health = running.wait(
        lambda health: source(health, "mote")["stored"] + source(health, "mote")["rejected"] == 30_000 + 200 * LINKS
    )
    assert "limit on nodes" in source(health, "mote")["detail"]
    pty.write(lines(readings(3)))
    until(lambda: placed(json.loads(running.get("/api/positions")[1])))
    found = by_node(json.loads(running.get("/api/positions")[1]))
    assert len(found) <= 2500 + len(SITE.nodes) and {
        row["status"] for node, row in found.items() if node not in SITE.nodes
    } == {"unconfirmed"}


def test_edits_are_taken_up_and_a_bad_one_keeps_the_old_settings(mosquitto, service, tmp_path):
    running = service(config(mosquitto)).connected()
    subscriber = mosquitto.subscribe()
    mosquitto.publish(TOPIC, [readings(2)])
    before = subscriber.wait("motemap/map", placed)

    write_anchors(tmp_path, {node: (x + 100, y) for node, (x, y) in SITE.anchors.items()})
    shifted = subscriber.wait("motemap/map", lambda site_map: site_map["positions"][0]["x"] > 50)
    assert [row["x"] - 100 for row in shifted["positions"]] == pytest.approx(
        [row["x"] for row in before["positions"]], abs=0.2
    )
    assert not subscriber.all("motemap/event")

    running.configure(config(mosquitto, solve='metod = "mds-map"'))
    health = running.wait(lambda health: health["problems"])
    assert 'did you mean "method"' in health["problems"][0] and health["ok"]
    running.wait(lambda later: later["solves"] > health["solves"] + 1)
    assert subscriber.latest("motemap/map")["positions"] == shifted["positions"]

    running.configure(config(mosquitto, solve='method = "mds-map"', store='keep = "9d"'))
    subscriber.wait("motemap/map", lambda site_map: site_map["method"] == "mds-map")
    assert running.health()["problems"] == ["Restart the service for the change to store to take effect"]


def test_a_backup_taken_while_it_runs_opens_with_every_reading(mosquitto, service, tmp_path):
    running = service(config(mosquitto)).connected()
    mosquitto.publish(TOPIC, [readings(3)])
    running.stored(3 * LINKS)
    motemap("backup", "--config", running.config, tmp_path / "copy.db")
    assert "exists already" in motemap("backup", "--config", running.config, tmp_path / "copy.db", check=False).stderr
    (tmp_path / "copy.toml").write_text('[store]\nurl = "sqlite:///copy.db"\n')
    copied = motemap("export", "--config", tmp_path / "copy.toml").stdout
    assert copied == motemap("export", "--config", running.config, "--last", "1h").stdout
    assert len(copied.splitlines()) == 1 + LINKS


@pytest.fixture
def default_ports(tmp_path_factory):
    """Test workers take turns with the demo's ports. They share the parent of their temporary folders."""
    with (tmp_path_factory.getbasetemp().parent / "default-ports.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def test_the_demo_ends_by_itself_with_true_errors_although_its_ports_are_taken(tmp_path, default_ports):
    with ExitStack() as stack:
        for port in 1883, 8080:
            with suppress(OSError):
                stack.enter_context(socket.create_server(("127.0.0.1", port)))
        output = motemap("demo", cwd=tmp_path).stdout
    assert "The live map is at http://127.0.0.1:" in output and ":8080/" not in output and "error" in output
    assert float(output.split("RMSE ")[1].split()[0]) < 5
    assert [path.name for path in tmp_path.iterdir()] == ["anchors.csv"]


def test_the_demo_ends_quietly_when_its_reader_does(default_ports):
    with subprocess.Popen([*MOTEMAP, "demo"], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as demo:
        assert b"The live map" in demo.stdout.readline()
        demo.stdout.close()
        assert (demo.stderr.read(), demo.wait()) == (b"", 0)
