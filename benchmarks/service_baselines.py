"""The scripts that people write by hand, which `benchmarks.service` runs beside motemap.

Each prints a line when it is ready, and another when it has taken the given number of readings.
"""

import json
import sqlite3
import sys


def _database(path):
    """As durable as motemap's."""
    database = sqlite3.connect(path)
    database.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; CREATE TABLE readings (tx, rx, rssi)")
    return database


def readline(count, store, port):
    import serial

    database, mote, rows = _database(store), serial.Serial(port, 115200, timeout=1), []
    print("ready", flush=True)
    for number in range(1, count + 1):
        tx, rx, rssi = mote.readline().decode().split(",")
        rows.append((tx, rx, float(rssi)))
        if len(rows) == 1000 or number == count:
            with database:
                database.executemany("INSERT INTO readings VALUES (?, ?, ?)", rows)
            rows = []


def subscriber(count, store, port):
    """Commits each message before paho acknowledges it, or with `-` for a store, keeps nothing."""
    import paho.mqtt.client as paho

    database, taken = None if store == "-" else _database(store), 0

    def on_message(client, _data, message):
        nonlocal taken
        if database:
            with database:
                database.execute("INSERT INTO readings VALUES (:tx, :rx, :rssi)", json.loads(message.payload))
        if (taken := taken + 1) == count:
            client.disconnect()

    client = paho.Client(paho.CallbackAPIVersion.VERSION2)
    client.on_message = on_message
    client.on_subscribe = lambda *_: print("ready", flush=True)
    client.connect("127.0.0.1", int(port))
    client.subscribe("motemap/rssi/#", 1)
    client.loop_forever()


if __name__ == "__main__":
    {"readline": readline, "subscriber": subscriber}[sys.argv[1]](int(sys.argv[2]), *sys.argv[3:])
    print("done", flush=True)
