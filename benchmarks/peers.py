"""The scripts that people write by hand, which run as whole processes: `python -m benchmarks.peers NAME ARGUMENT...`.

Each imports only what it needs. Those that listen print a line when they are ready, and one when they have it all.
"""

import json
import sys
import time


def scikit_learn_mds(path):
    """Is given the simulator's own path-loss model. Prints the CPU time of the fit alone."""
    import numpy as np
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import shortest_path
    from sklearn.manifold import MDS

    table = np.loadtxt(path, str, delimiter=",", skiprows=1)
    nodes, ends = np.unique(table[:, :2], return_inverse=True)
    ranges = 10 ** ((-37.5 - table[:, 2].astype(float)) / 23)
    paths = shortest_path(coo_array((ranges, ends.T), (len(nodes),) * 2).tocsr(), directed=False)
    began = time.process_time()
    MDS(n_init=4, init="random", metric="precomputed", random_state=0).fit_transform(paths)
    print(time.process_time() - began)


def pandas_links(path):
    import pandas as pd

    pd.read_csv(path).groupby(["tx", "rx"]).rssi.agg(["mean", "count", "std"]).to_csv(sys.stdout)


def readline(count, store, port):
    import serial

    database, mote, rows = _database(store), serial.Serial(port, 115200, timeout=1), []
    print("ready", flush=True)
    for left in reversed(range(int(count))):
        tx, rx, rssi = mote.readline().decode().split(",")
        rows.append((tx, rx, float(rssi)))
        if len(rows) == 1000 or not left:
            with database:
                database.executemany("INSERT INTO readings VALUES (?, ?, ?)", rows)
            rows = []
    print("done", flush=True)


def subscriber(count, store, port):
    """Commits each message before paho acknowledges it, or with `-` for a store, keeps nothing."""
    import paho.mqtt.client as paho

    database, left = None if store == "-" else _database(store), int(count)

    def on_message(client, _data, message):
        nonlocal left
        if database:
            with database:
                database.execute("INSERT INTO readings VALUES (:tx, :rx, :rssi)", json.loads(message.payload))
        if not (left := left - 1):
            client.disconnect()

    client = paho.Client(paho.CallbackAPIVersion.VERSION2)
    client.on_message = on_message
    client.on_subscribe = lambda *_: print("ready", flush=True)
    client.connect("127.0.0.1", int(port))
    client.subscribe("motemap/rssi/#", 1)
    client.loop_forever()
    print("done", flush=True)


def _database(path):
    """As durable as motemap's."""
    import sqlite3

    database = sqlite3.connect(path)
    database.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; CREATE TABLE readings (tx, rx, rssi)")
    return database


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
