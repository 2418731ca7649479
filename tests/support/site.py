"""A small simulated site, and configurations for a service that maps it."""

import math

from motemap.localization.simulation.textbook import TextbookRadio, simulate

SITE = simulate("random", 12, anchors=4, side=12, radio=TextbookRadio(shadowing_db=1, noise_db=1), spread_anchors=True)
LINKS = 12 * 11
TOPIC = "motemap/rssi/test"


def readings(rounds=1, first=0, site=SITE, numbered=True):
    """JSON readings, one per link and round."""
    return [
        {"tx": packet.tx, "rx": packet.rx, "rssi": packet.rssi} | ({"seq": first + packet.seq} if numbered else {})
        for packet in site.packets(rounds, seed=first)
    ]


def mixed_readings():
    """One round, in which three nodes are each known by another measure than RSSI alone."""
    by_lqi, by_range, by_link = [node for node in SITE.nodes if node not in SITE.anchors][:3]
    rows = []
    for tx, rx, rssi in (row.values() for row in readings(numbered=False)):
        metres = math.dist(SITE.truth[tx], SITE.truth[rx])
        if by_link in (tx, rx):
            rows += [{"tx": tx, "rx": rx, "link": 1}] * (metres < 7)
        elif by_range in (tx, rx):
            rows.append({"tx": tx, "rx": rx, "range": round(metres, 2)})
        else:
            rows.append({"tx": tx, "rx": rx} | ({"lqi": 3 * (rssi + 100)} if by_lqi in (tx, rx) else {"rssi": rssi}))
    return rows


def lines(rows):
    return "".join(f"{row['tx']},{row['rx']},{row['rssi']:g}\n" for row in rows)


def write_anchors(folder, anchors=SITE.anchors):
    folder.mkdir(exist_ok=True)
    rows = "".join(f"{node},{x},{y}\n" for node, (x, y) in anchors.items())
    (folder / "anchors.csv").write_text(f"node,x,y\n{rows}")


def config(broker=None, pty=None, *, top="", mqtt="", store="", solve="", every="0.3s", window="10m", topic=True):
    text = (
        f'anchors = "anchors.csv"\n{top}\n[solve]\nevery = "{every}"\nwindow = "{window}"\n{solve}\n[store]\n{store}\n'
    )
    text += f'[mqtt]\nurl = "{broker.url}"\n{mqtt}\n' if broker else ""
    text += f'[[source]]\nname = "mote"\nport = "{pty.path}"\n' if pty else ""
    return text + ('[[source]]\nname = "mqtt"\ntopic = "motemap/rssi/#"\n' if topic else "")


def by_node(site_map):
    return {position["node"]: position for position in site_map["positions"]}


def placed(site_map):
    """Whether every node of the site has a position, and none is silent."""
    found = by_node(site_map)
    return all(
        node in found and found[node]["x"] is not None and found[node]["status"] != "silent" for node in SITE.nodes
    )


def rmse(site_map, truth):
    rows = [row for row in site_map["positions"] if row["status"] != "anchor"]
    return math.sqrt(sum(math.dist((row["x"], row["y"]), truth[row["node"]][:2]) ** 2 for row in rows) / len(rows))


def source(health, name):
    return next(entry for entry in health["sources"] if entry["name"] == name)
