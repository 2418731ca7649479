"""The installer with real packages. It needs a package index, so .ci/run names this file and `make test` leaves it."""

import math
import shutil
from itertools import permutations

import pytest

from tests.support.deployment import DEPLOY, releases, run, unit_settings
from tests.support.waiting import until

NO_BYTECODE = {"PIP_COMPILE": "0"}  # compiling it is half of an installation's time
GRID = "".join(
    f"{tx},{rx},{-40 - 25 * math.log10(10 * math.dist(divmod(tx, 3), divmod(rx, 3))):.0f}\n"
    for tx, rx in permutations(range(9), 2)
)


def install_a_copy(folder, root):
    """The copy is then deleted, so that nothing installed can lean on it."""
    checkout = folder / "checkout"
    shutil.copytree(DEPLOY.parent, checkout, ignore=shutil.ignore_patterns(".*", "__pycache__", "results"))
    result = run(checkout / "deploy/install.sh", "--root", root, env=NO_BYTECODE)
    shutil.rmtree(checkout)
    assert result.returncode == 0, result.stderr


@pytest.mark.timeout(900)
def test_a_gateway_keeps_its_readings_through_an_upgrade(tmp_path, service, systemd, pty):
    root = tmp_path / "root"
    install_a_copy(tmp_path, root)
    folder = root / "etc/motemap"
    (folder / "anchors.csv").write_text("node,x,y\n0,0,0\n2,20,0\n6,0,20\n8,20,20\n")
    toml = (folder / "motemap.toml").read_text().replace("# anchors =", "anchors =").replace(":8080", ":0")
    toml = toml.replace("[mqtt]", '[mqtt]\nlisten = "127.0.0.1:0"').replace('"30s"', '"1s"')
    toml += f'[[source]]\nport = "{pty.path}"\n'
    command = [f"{root}{unit_settings()['ExecStart'].split()[0]}"]

    first = service(toml, folder, command=command, env={"NOTIFY_SOCKET": systemd.name}).connected()
    systemd.wait("READY=1")
    pty.write(GRID.encode())
    first.stored(72)
    until(lambda: first.get("/api/positions")[1].count('"node"') >= 9, first.log)
    assert first.stop() == 0

    before = releases(root)
    install_a_copy(tmp_path, root)
    assert len(releases(root)) == 1 and releases(root) != before
    assert first.config.read_text() == toml
    second = first.start()
    assert second.exported() == 72
    assert "<html" in second.get("/")[1]
    assert second.stop() == 0
    assert (root / "var/lib/motemap/motemap.db").is_file()
