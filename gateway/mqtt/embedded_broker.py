"""Which broker a gateway runs when its configuration names none."""

import logging
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from motemap.drivers.errors import InputError
from motemap.drivers.transports.subscription import session_role
from motemap.gateway.config import Config, LoadedConfig
from motemap.gateway.config.tables import SQLITE, BrokerSettings
from motemap.gateway.mqtt.mosquitto import Mosquitto

log = logging.getLogger(__name__)

SYSTEM_FOLDERS = ["/usr/local/sbin", "/usr/sbin", "/opt/homebrew/sbin"]  # often not on a user's PATH
OUTPUT_ONLY = "Mosquitto is not installed, so positions go to a simpler broker, which refuses MQTT 5"
NEEDS_MOSQUITTO = (
    "Mosquitto is not installed, and the embedded broker needs it to take readings or check a password. "
    "Name a broker as url in [mqtt], or run: sudo apt install mosquitto && sudo systemctl disable --now mosquitto"
)


def find_mosquitto(config: Config) -> Path | None:
    """None only if the gateway keeps its promises without it: no reading and no login depends on the broker."""
    if found := shutil.which("mosquitto", path=os.pathsep.join([*os.get_exec_path(), *SYSTEM_FOLDERS])):
        return Path(found).absolute()
    if config.edges or any(source.topic for source in config.source) or config.mqtt.password() is not None:
        raise InputError(NEEDS_MOSQUITTO)
    return None


@contextmanager
def embedded_broker(
    config: LoadedConfig, mqtt: BrokerSettings, identity: str, stalled: Callable[[], bool]
) -> Iterator[str]:
    """Gives its URL. `mqtt` has the gateway's client id, `identity` is its store's, and `stalled` its pipeline's."""
    if not (program := find_mosquitto(config)):
        from motemap.gateway.mqtt.python_broker import start_python_broker

        url = start_python_broker(mqtt)
        log.warning("%s, at %s", OUTPUT_ONLY, url)
        yield url
        return
    sessions = {f"{mqtt.client_id}-{session_role(source)}": source.topic for source in config.source if source.topic}
    with Mosquitto(program, _folder(config, identity), mqtt, sessions).running(stalled) as url:
        log.info("The embedded Mosquitto is at %s", url)
        yield url


def _folder(config: LoadedConfig, identity: str) -> Path:
    """Beside the store if that is a file, since the service is sure to be allowed to write there."""
    if config.store.url.startswith(SQLITE):
        return Path(f"{config.store.url.removeprefix(SQLITE)}.broker")
    return Path(os.environ.get("STATE_DIRECTORY", config.folder), f"motemap-{identity}.broker")
