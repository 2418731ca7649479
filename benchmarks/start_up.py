"""How long each interface takes to be ready, beside importing the libraries that it stands on."""

import sys

from benchmarks.figures import against
from benchmarks.measure import MOTEMAP, elapsed, process
from tests.support.service import Service
from tests.support.site import config, write_anchors

IMPORTS = "importing numpy, scipy.optimize and SQLAlchemy"


def rows(folder):
    peer = process(sys.executable, "-c", "import numpy, scipy.optimize, sqlalchemy")
    yield against("`motemap --help`", process(MOTEMAP, "--help"), IMPORTS, peer, 2)
    write_anchors(folder)
    service = Service(folder, config())
    for what, ours in {
        "`motemap locate --help`": process(MOTEMAP, "locate", "--help"),
        "`import motemap`": process(sys.executable, "-c", "import motemap"),
        "`motemap run`, until the page listens": elapsed(lambda: service.start().kill()),
    }.items():
        yield against(what, ours, "the same", peer, None)
