"""`motemap init`: a configuration to start from."""

from pathlib import Path

import click

STARTER = """\
# Paths are relative to this file. `motemap doctor` checks it.

# Three or more surveyed nodes, as node,x,y in metres. Without them the map has a shape but no scale or place.
# anchors = "anchors.csv"

[mqtt]
# url = "mqtt://127.0.0.1:1883"  # your broker; without it, motemap runs a Mosquitto of its own there
prefix = "motemap"

[store]
url = "sqlite:///motemap.db"

[solve]
every = "30s"
window = "10m"  # each solve averages the readings of this long
method = "auto"

[web]
listen = "127.0.0.1:8080"

# Readings such as {"tx":"a","rx":"b","rssi":-61}, where rx is the node that heard tx.
[[source]]
topic = "motemap/rssi/#"
format = "json"

# A mote that prints a line of tx,rx,rssi for each reading.
# [[source]]
# port = "/dev/ttyUSB0"  # a name under /dev/serial/by-id/ survives replugging
# baud = 115200
# format = "lines"
"""


@click.command()
@click.argument("path", default="motemap.toml", type=click.Path(path_type=Path))
def command(path: Path) -> None:
    """Write a short commented configuration to PATH (motemap.toml), unless there is one."""
    path = path / "motemap.toml" if path.is_dir() else path
    try:
        with path.open("x") as file:
            file.write(STARTER)
    except FileExistsError:
        raise click.ClickException(f"{path} exists already, and is left as it is") from None
    except OSError as error:
        raise click.ClickException(f"cannot write {path}: {error.strerror}") from error
    click.echo(f"Wrote {path}. Name your anchors and sources in it, then: motemap run --config {path}", err=True)
