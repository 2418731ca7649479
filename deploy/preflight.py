"""Run by the installer in a new environment: can it read this gateway's files, and solve a site?

Its arguments are the configuration, and what `systemctl is-enabled mosquitto` says.
"""

import sys

from motemap.drivers.errors import InputError
from motemap.gateway.config import load
from motemap.gateway.mqtt.embedded_broker import find_mosquitto
from motemap.gateway.site import read_site
from motemap.localization.simulation.textbook import simulate
from motemap.localization.solve import solve

PORT_TAKEN = (
    'the system\'s Mosquitto and the embedded one would both listen on port 1883. Set url = "mqtt://127.0.0.1:1883" '
    "in [mqtt], or run: sudo systemctl disable --now mosquitto"
)

try:
    config = load(sys.argv[1])
    read_site(config)
    if not config.mqtt.url:
        find_mosquitto(config)
        if sys.argv[2] == "enabled" and config.mqtt.listen.endswith(":1883"):  # it would fail only at the next boot
            raise InputError(PORT_TAKEN)
except InputError as error:
    sys.exit(str(error))

site = simulate(nodes=20, anchors=5)
solve(site.links(), site.anchors)
