"""Run by the installer in a new environment: can it read this gateway's files, and solve a site?"""

import sys

from motemap.drivers.errors import InputError
from motemap.gateway.config import load
from motemap.gateway.site import read_site
from motemap.localization.simulation.textbook import simulate
from motemap.localization.solve import solve

try:
    read_site(load(sys.argv[1]))
except InputError as error:
    sys.exit(str(error))

site = simulate(nodes=20, anchors=5)
solve(site.links(), site.anchors)
