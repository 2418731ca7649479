import json
import signal

import msgspec
import numpy as np
import pytest

from motemap.drivers.readings import Batch, Reading
from motemap.gateway.config.tables import BrokerSettings
from motemap.gateway.mqtt import edge as forwarding
from motemap.gateway.mqtt.connection import Connection
from motemap.gateway.mqtt.fragments import Assembler, fragments
from motemap.gateway.problems import Problems
from motemap.storage.database import Database
from motemap.storage.journal import Entry
from motemap.storage.packing import pack
from motemap.storage.store import Store
from tests.support.pty import Pty
from tests.support.service import motemap
from tests.support.site import LINKS, config, lines, placed, readings, source, write_anchors
from tests.support.waiting import until

NAMES = ["north", "south", "east"]


def final_map(running):
    solves = running.health()["solves"]
    running.process.send_signal(signal.SIGHUP)
    running.wait(lambda health: health["solves"] > solves)
    return json.loads(running.get("/api/positions")[1])


@pytest.mark.fault
def test_three_edges_give_the_map_of_one_gateway_across_an_outage(mosquitto, postgres, service, tmp_path):
    def start(name, toml):
        write_anchors(tmp_path / name)
        return service(toml, tmp_path / name)

    def hear(rows):
        motes["alone"].write(lines(rows))
        for number, name in enumerate(NAMES):
            motes[name].write(lines(rows[number::3]))

    motes = {name: Pty(tmp_path / f"{name}.tty") for name in [*NAMES, "alone"]}
    edges = [
        start(name, config(mosquitto, motes[name], top=f'edge = "{name}"', topic=False, window="5s")) for name in NAMES
    ]
    store = f'url = "{postgres.new_database()}"'
    centre = start(
        "centre", config(mosquitto, top=f"edges = {NAMES}", store=store, topic=False, every="1h")
    ).connected()
    alone = start("alone", config(pty=motes["alone"], topic=False, every="1h")).connected()
    for edge in edges:
        edge.wait(lambda health: source(health, "mote")["state"] in ("connected", "quiet"))

    hear(readings(2))
    centre.stored(2 * LINKS)
    mosquitto.stop()
    for turn in 3, 4, 5:
        hear(readings(first=turn))
        for edge in edges:
            edge.stored(turn * LINKS // 3)
    edges[0].kill()  # it forgets the receipts that it had, and sends those rows again
    edges[0].start()
    centre.kill()
    centre.start()
    mosquitto.wipe()
    centre.stored(3 * LINKS)
    alone.stored(5 * LINKS)

    assert centre.export() == alone.export() and centre.exported() == 5 * LINKS
    assert placed(site_map := final_map(centre)) and site_map["positions"] == final_map(alone)["positions"]
    subscriber = mosquitto.subscribe()
    edges[1].stop()
    subscriber.wait("motemap/edge/south/status", "offline".__eq__)
    assert centre.wait(lambda health: source(health, "south")["state"] == "down")["ok"]
    assert subscriber.wait("motemap/status") == "online"
    for mote in motes.values():
        mote.unplug()


def test_the_centre_checks_parcels_and_files_readings_by_their_age(mosquitto, service, tmp_path):
    def row(number, age, tx=0, value=-60.0):
        data = pack(["a", "b"], {"tx": np.array([tx]), "rx": np.array([1]), "value": np.array([value])})
        return [number, "mote", 5000.0 - age, "rssi", data]

    write_anchors(tmp_path)
    centre = service(config(mosquitto, top='edges = ["north"]', topic=False))
    subscriber = mosquitto.subscribe()
    subscriber.wait("motemap/status")
    rows = [
        row(1, 4000, value=-90.0),
        row(2, 1),
        row(3, 1, tx=7),
        row(4, 1, value=np.nan),
        [5, "mote", 0.0, "rssi", b"junk"],
    ]
    (parcel,) = fragments(msgspec.msgpack.encode({"store": "x", "now": 5000.0, "rows": rows}), 10_000)
    for rejected, payload in (1, b"\xc1 junk"), (4, parcel), (4, parcel):
        mosquitto.publish("motemap/edge/north/readings", [payload])
        centre.wait(lambda health, rejected=rejected: source(health, "north")["rejected"] == rejected)
        if payload == parcel:
            subscriber.wait("motemap/edge/north/receipt")
    until(lambda: len(subscriber.all("motemap/edge/north/receipt")) == 2)
    assert subscriber.latest("motemap/edge/north/receipt") == {"store": "x", "through": 5}
    assert [(row["rssi"], row["count"]) for row in centre.export()] == [("-75.0", "2")]
    recent = motemap("export", "--config", centre.config, "--last", "10m").stdout
    assert recent.splitlines()[1:] == ["a,b,,-60.0,1,0.0"]


@pytest.mark.parametrize("limit", ["max_packet_size 131072", "max_packet_size 8000", "message_size_limit 1024"])
def test_a_row_far_over_the_brokers_limit_is_forwarded(mosquitto, tmp_path, monkeypatch, limit):
    monkeypatch.setattr(forwarding, "RESEND_SECONDS", 0.5)
    mosquitto.settings.append(limit)
    mosquitto.restart()
    levels = np.random.default_rng(0).uniform(-90, -40, 30_000)
    north, centre = (Connection(BrokerSettings(url=mosquitto.url), Problems(), None) for _ in range(2))
    with Database(f"sqlite:///{tmp_path}/motemap.db", write=True) as database:
        store = Store(database, 600)
        sender = forwarding.EdgeSender("north", "motemap", north, store)
        receiver = forwarding.EdgeReceiver("north", "motemap", centre, store, {})
        sender.start()
        receiver.start()
        store.append([Entry("mote", 0, Batch.of([Reading("a", "b", level) for level in levels]))], 0)
        with centre, north:
            delivery = until(lambda: sender.forward(0) or receiver.take())
    assert delivery.arrivals[0][2].value.tolist() == levels.tolist()


def test_fragments_of_two_parcels_are_never_joined():
    first, second = list(fragments(b"a" * 30, 10)), list(fragments(b"b" * 30, 10))
    arriving = [first[0], *second[1:], first[0], first[2], second[0], second[1], second[1], second[2]]
    assert list(filter(None, map(Assembler().add, arriving))) == [b"b" * 30]
