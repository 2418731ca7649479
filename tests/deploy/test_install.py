"""The installer in a scratch root, offline: its environments borrow the packages of the one that runs the tests."""

import fcntl
import gzip
import os
import re
import runpy
import shutil
import signal
import subprocess
import sys
import sysconfig
import zipfile

import pytest
from sqlalchemy import MetaData

from motemap.gateway.config import load
from motemap.storage.database import Database
from motemap.storage.engines import backend
from motemap.storage.schema import buckets
from tests.support.deployment import DEPLOY, install, program, releases, run, unit_settings
from tests.support.waiting import until

BORROWING_PYTHON = f"""
[ "$2" = venv ] || exec "{sys.executable}" "$@"
"{sys.executable}" -m venv --without-pip "$3" && cd "$3"/lib/*/site-packages &&
echo "import site; site.addsitedir('{sysconfig.get_path("purelib")}')" > borrowed.pth
"""

RELEASED = DEPLOY.parent / "tests/storage/released"

pytestmark = pytest.mark.fault


def script(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


def wheel(folder, metadata=""):
    path = folder / "standin-1-py3-none-any.whl"
    files = {
        "METADATA": f"Metadata-Version: 2.1\nName: standin\nVersion: 1\nProvides-Extra: postgresql\n{metadata}",
        "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        "entry_points.txt": "[console_scripts]\nmotemap = motemap.gateway.cli:main\n",
        "RECORD": "",
    }
    with zipfile.ZipFile(path, "w") as archive:
        for name, text in files.items():
            archive.writestr(f"standin-1.dist-info/{name}", text)
    return path


class Machine:
    def __init__(self, folder):
        self.folder = folder
        self.root = folder / "R&D pi"
        self.config = self.root / "etc/motemap/motemap.toml"
        self.unit = self.root / "etc/systemd/system/motemap.service"
        self.current = self.root / "opt/motemap/current"

    def prepare(self, metadata="", hook=""):
        """The installer's arguments and environment. `hook` is shell code that sees each live command as $*."""
        (self.folder / "commands").write_text("")
        hook = script(self.folder / "hook", f'echo "$*" >> "{self.folder}/commands"\n{hook}')
        arguments = ["--python", script(self.folder / "python", BORROWING_PYTHON), wheel(self.folder, metadata)]
        return arguments, {"PIP_NO_INDEX": "1", "MOTEMAP_TRIAL_HOOK": str(hook)}

    def install(self, **faults):
        program("mosquitto")  # the default configuration needs it
        arguments, env = self.prepare(**faults)
        return install(self.root, *arguments, env=env, umask=0o077)

    def commands(self):
        return (self.folder / "commands").read_text().splitlines()

    def state(self):
        files = {path: path.read_bytes() for path in (self.root / "etc").rglob("*motemap*") if path.is_file()}
        return releases(self.root), self.current.resolve(), files


@pytest.fixture(scope="module")
def first_install(tmp_path_factory):
    machine = Machine(tmp_path_factory.mktemp("machine"))
    result = machine.install()
    assert result.returncode == 0, result.stderr
    return machine, shutil.move(machine.root, machine.folder / "fresh"), machine.commands()


@pytest.fixture
def machine(first_install):
    machine, fresh, _ = first_install
    run("cp", "-a", fresh, machine.root)
    yield machine
    shutil.rmtree(machine.root)


def test_a_first_install_sets_up_user_files_and_service(machine, first_install):
    root = machine.root
    assert "/usr/sbin/nologin" in (root / "etc/passwd").read_text()
    assert re.search(r"^dialout:.*:motemap$", (root / "etc/group").read_text(), re.MULTILINE)
    assert (root / "etc/systemd/system/multi-user.target.wants/motemap.service").is_symlink()
    assert (root / "etc/udev/rules.d/70-motemap.rules").is_file()
    assert first_install[2][-2:] == ["systemctl daemon-reload", "systemctl start motemap"]

    command, *_, config_path = unit_settings()["ExecStart"].split()
    assert "Usage" in run(f"{root}{command}", "--help").stdout
    assert "Usage" in run(root / "usr/local/bin/motemap", "--help").stdout
    config = load(f"{root}{config_path}")
    assert (config.store.url, config.mqtt.url) == (f"sqlite:///{root}/var/lib/motemap/motemap.db", None)

    modes = [path.stat().st_mode & 0o777 for path in (machine.current, machine.config.parent, root / "var/lib/motemap")]
    assert modes == [0o755, 0o750, 0o750]


def test_an_upgrade_keeps_configuration_and_data_and_drops_the_old_environment(machine):
    settings = machine.root / "etc/mosquitto/conf.d/00-motemap.conf"
    script(machine.root / "usr/sbin/mosquitto", "")
    own = {machine.config: "# mine", settings: "# mine", machine.root / "var/lib/motemap/motemap.db": "readings"}
    for path, text in own.items():
        script(path, "").write_text(text)
    (machine.root / "opt/motemap/release-left-by-a-power-cut").mkdir()
    old, users = machine.current.resolve(), (machine.root / "etc/passwd").read_text()

    assert machine.install().returncode == 0
    assert releases(machine.root) == [machine.current.resolve()] != [old]
    assert {path: path.read_text() for path in own} == own
    assert (machine.root / "etc/passwd").read_text() == users
    assert machine.commands()[-1] == "systemctl try-restart motemap"


def test_an_installed_mosquitto_is_used_and_given_the_settings(tmp_path):
    machine = Machine(tmp_path)
    script(machine.root / "usr/sbin/mosquitto", "")
    (machine.root / "etc/mosquitto/conf.d").mkdir(parents=True)
    assert machine.install().returncode == 0
    assert load(machine.config).mqtt.url == "mqtt://127.0.0.1:1883"
    assert "max_queued_messages" in (machine.root / "etc/mosquitto/conf.d/00-motemap.conf").read_text()
    assert "systemctl try-restart mosquitto" in machine.commands()


def test_an_upgrade_whose_dependency_is_missing_touches_nothing(machine):
    before = machine.state()
    result = machine.install(metadata="Requires-Dist: numpy>=999\n")
    assert result.returncode == 1 and "numpy>=999" in result.stderr and "was not touched" in result.stderr
    assert (machine.state(), machine.commands()) == (before, [])


def test_an_upgrade_that_refuses_the_configuration_touches_nothing(machine):
    machine.config.write_text('[solve]\nevry = "5s"\n')
    before = machine.state()
    result = machine.install()
    assert result.returncode == 1 and "evry" in result.stderr and "Traceback" not in result.stderr
    assert (machine.state(), machine.commands()) == (before, [])


@pytest.mark.parametrize("fault", ["exit 1", "kill $PPID"], ids=["does not start", "is interrupted"])
def test_the_old_version_and_its_unit_return_if_the_new_one(machine, fault):
    for unit in machine.unit, machine.current / "motemap.service":
        unit.write_text("the old unit")
    before = machine.state()
    result = machine.install(hook=f'if [ "$2" = try-restart ]; then {fault}; fi')
    assert result.returncode == 1 and "going back" in result.stderr
    assert machine.state() == before
    assert machine.commands()[-2:] == ["systemctl daemon-reload", "systemctl restart motemap"]


def rows(url):
    """The whole store, whatever its schema."""
    engine, tables = backend(url).reader(), MetaData()
    with engine.connect() as connection:
        tables.reflect(connection)
        found = {name: sorted(connection.execute(table.select()).all()) for name, table in tables.tables.items()}
    engine.dispose()
    return found


def test_a_migrated_store_is_put_back_if_the_new_version_does_not_start(machine, store_url, tmp_path):
    (tmp_path / "old.db").write_bytes(gzip.decompress((RELEASED / "0.1.0.db.gz").read_bytes()))
    machine.config.write_text(f'[store]\nurl = "{store_url}"\n')
    snapshot = runpy.run_path(str(DEPLOY / "snapshot.py"))
    snapshot["restore"](store_url, tmp_path / "old.db")
    before = rows(store_url)
    assert before == rows(f"sqlite:///{tmp_path}/old.db") and before["alembic_version"] == [("0001",)]

    migrate = f"from motemap.storage.database import Database; Database('{store_url}', write=True).__enter__()"
    once = f'[ "$2" = restart ] && mkdir "{tmp_path}/started" 2>/dev/null'
    result = machine.install(hook=f'if {once}; then "{sys.executable}" -c "{migrate}" && echo migrated; exit 1; fi')
    assert result.returncode == 1 and "migrated" in result.stdout, result.stderr
    assert rows(store_url) == rows(f"sqlite:///{machine.root}/var/lib/motemap/before-migration.db") == before
    assert machine.commands()[-1] == "systemctl restart motemap"
    with Database(store_url, write=True) as database, database.writing() as connection:
        connection.execute(buckets.insert().values(start=0, finish=1, measure="rssi", nodes=0, data=b""))


def test_an_upgrade_is_refused_if_two_mosquittos_would_want_one_port(machine):
    unit = machine.root / "etc/systemd/system/mosquitto.service"
    unit.write_text("[Service]\nExecStart=/usr/sbin/mosquitto\n[Install]\nWantedBy=multi-user.target\n")
    run("systemctl", "--root", machine.root, "enable", "mosquitto", check=True)
    result = machine.install()
    assert result.returncode == 1 and "port 1883" in result.stderr and machine.commands() == []


def test_ctrl_c_during_the_build_leaves_no_half_environment(machine):
    before = machine.state()
    arguments, env = machine.prepare()
    script(arguments[1], f'[ "$2" = venv ] || exec "{sys.executable}" "$@"\ntouch "$3/begun"; exec sleep 100')
    command = [DEPLOY / "install.sh", "--root", machine.root, *arguments]
    with subprocess.Popen(command, env=os.environ | env, start_new_session=True) as installer:
        until(lambda: any((folder / "begun").exists() for folder in releases(machine.root)))
        os.killpg(installer.pid, signal.SIGTERM)  # as SIGINT, which a test run in the background would ignore
    assert (installer.returncode, machine.state()) == (1, before)


def test_two_installers_do_not_run_at_once(machine):
    with (machine.root / "opt/motemap/.lock").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        result = machine.install()
    assert result.returncode == 1 and "another installation" in result.stderr


@pytest.mark.parametrize(
    ("pretence", "advice"),
    [
        ("sys.maxsize = 2**31 - 1", "install the 64-bit Raspberry Pi OS"),
        ("sys.version_info = (3, 9, 2)", "is too old"),
        ("sys.modules['ensurepip'] = None", "apt install python3-venv"),
    ],
)
def test_an_unfit_python_is_refused_before_anything_is_written(tmp_path, pretence, advice):
    python = script(tmp_path / "python", f'exec "{sys.executable}" -c "import sys; {pretence}; $2"')
    result = install(tmp_path / "root", "--python", python)
    assert result.returncode == 1 and advice in result.stderr
    assert not (tmp_path / "root").exists()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [(["--pyton"], "unknown argument"), (["--python"], "needs a program"), (["absent.whl"], "no file absent.whl")],
)
def test_a_mistyped_command_is_refused(tmp_path, arguments, cause):
    result = install(tmp_path / "root", *arguments)
    assert result.returncode == 1 and cause in result.stderr
    assert not (tmp_path / "root").exists()
