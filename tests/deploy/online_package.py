"""The package as it is built for users, on the lowest versions that pyproject.toml allows.

It needs a package index, so .ci/run names this file and `make test` leaves it.
"""

import json
import sys
import zipfile
from pathlib import Path

import pytest

from motemap.localization.methods import METHODS
from tests.support.deployment import DEPLOY, run

ROOT = DEPLOY.parent
SUBPACKAGES = ("drivers", "gateway", "localization", "storage")
UV = Path(sys.executable).with_name("uv")


def output(*command, **options):
    result = run(*command, timeout=120, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """uv builds the sdist, and then the wheel from that."""
    folder = tmp_path_factory.mktemp("dist")
    output(UV, "build", "--out-dir", folder, ROOT)
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module")
def oldest(wheel, tmp_path_factory):
    """Runs a program of that environment in a user's folder, which has modules named like our subpackages."""
    environment, folder = tmp_path_factory.mktemp("environment"), tmp_path_factory.mktemp("site")
    output(UV, "venv", "--python", sys.executable, environment)
    lowest = "--resolution", "lowest-direct", "--only-binary", ":all:"
    output(UV, "pip", "install", "--python", environment, *lowest, "-r", ROOT / "pyproject.toml", wheel)
    for name in SUBPACKAGES:
        (folder / f"{name}.py").write_text("raise ImportError('not a part of motemap')")
    output(environment / "bin/motemap", "simulate", folder, "--nodes", "20")
    return lambda program, *arguments: output(environment / "bin" / program, *arguments, cwd=folder)


def test_the_wheel_holds_every_source_file_under_motemap(wheel):
    sources = [*ROOT.glob("motemap/*"), *(path for name in SUBPACKAGES for path in (ROOT / name).rglob("*"))]
    files = [path.relative_to(ROOT).as_posix() for path in sources if path.is_file() and path.suffix != ".pyc"]
    with zipfile.ZipFile(wheel) as archive:
        packed = {name for name in archive.namelist() if ".dist-info/" not in name}
    assert packed == {f"motemap/{name.removeprefix('motemap/')}" for name in files}


def test_every_method_solves(oldest):
    script = """import json, sys, motemap
results = [motemap.locate("trace.csv", "anchors.csv", method=name, truth="truth.csv") for name in sys.argv[1:]]
results[0].save_plot("map.png")
print(json.dumps([result.accuracy.placed for result in results]))"""
    methods = ["auto", *METHODS]
    assert json.loads(oldest("python", "-c", script, *methods)) == [14] * len(methods)


def test_anchors_may_be_in_degrees(oldest):
    script = """import motemap
anchors = {node: {"latitude": 45 + y / 1e4, "longitude": 5 + x / 1e4} for node, x, y in [("a", 0, 0), ("b", 1, 0)]}
print(motemap.locate([("a", "b", -60)], anchors)["b"].longitude)"""
    assert float(oldest("python", "-c", script)) == pytest.approx(5.0001, abs=1e-7)


def test_the_service_publishes_a_map(oldest):
    assert "Error of 24 nodes" in oldest("motemap", "demo", "--solves", "1")


def test_the_migrations_run(oldest):
    script = """from sqlalchemy import create_engine
from motemap.storage import migrations, schema
with create_engine("sqlite://").begin() as connection:
    migrations.upgrade(connection)
    print(migrations.revision(connection) == schema.REVISION)"""
    assert oldest("python", "-c", script) == "True\n"
