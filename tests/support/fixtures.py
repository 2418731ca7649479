import pytest

from tests.support.mosquitto import PROGRAM, Mosquitto
from tests.support.postgres import PROGRAMS, Postgres
from tests.support.pty import Pty
from tests.support.service import Service


@pytest.fixture
def mosquitto(tmp_path_factory):
    if not PROGRAM:
        pytest.skip("Mosquitto is not installed")
    broker = Mosquitto(tmp_path_factory.mktemp("mosquitto"))
    broker.start()
    yield broker
    broker.close()


@pytest.fixture
def pty(tmp_path):
    mote = Pty(tmp_path / "mote")
    yield mote
    mote.unplug()


@pytest.fixture
def service(tmp_path):
    """Starts `motemap run` on the given TOML text, in `tmp_path` unless a folder is given."""
    started = []

    def start(toml, folder=tmp_path, **options):
        folder.mkdir(exist_ok=True)
        started.append(Service(folder, toml, **options))
        if not PROGRAM and 'url = "mqtt' not in toml and ("topic" in toml or "[[source]]" not in toml):
            pytest.skip("Mosquitto is not installed")
        return started[-1].start()

    yield start
    for running in started:
        if running.process:
            running.kill()


@pytest.fixture(scope="session")
def postgres():
    if not PROGRAMS:
        pytest.skip("PostgreSQL is not installed")
    server = Postgres()
    yield server
    server.close()


@pytest.fixture(params=["sqlite", "postgresql"])
def store_url(request, tmp_path):
    """An empty database of each kind."""
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path}/motemap.db"
    return request.getfixturevalue("postgres").new_database()
