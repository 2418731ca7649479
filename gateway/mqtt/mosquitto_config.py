"""The files that configure the embedded Mosquitto. It runs in their folder, so they hold no path to quote."""

import hashlib
import secrets
from base64 import b64encode
from pathlib import Path

from motemap.drivers.errors import InputError
from motemap.gateway.config.tables import BrokerSettings

CONFIG, PASSWORDS, DATABASE = "mosquitto.conf", "passwords", "mosquitto.db"
ITERATIONS = 101  # mosquitto_passwd's; the broker pays them at each wake of a sleeping mote

# deploy/mosquitto.conf gives a system's Mosquitto the same, and says why.
LIMITS = [
    "max_queued_messages 200000",
    "max_queued_bytes 100000000",
    "queue_qos0_messages true",
    "max_inflight_messages 500",
    "autosave_interval 300",
]


def write_config(folder: Path, program: Path, mqtt: BrokerSettings, address: tuple[str, int]) -> None:
    lines = [
        "# motemap writes this file at each start.",
        "user root",  # root would otherwise become a user who cannot write here; others ignore it
        "persistence true",
        "log_timestamp false",
        "connection_messages false",
        *LIMITS,
        *_login(folder, program, mqtt),
        f"listener {address[1]} {address[0]}",
    ]
    (folder / CONFIG).write_text("\n".join(lines) + "\n")


def _login(folder: Path, program: Path, mqtt: BrokerSettings) -> list[str]:
    if (password := mqtt.password()) is None:
        return ["allow_anonymous true"]
    if not password or ":" in (mqtt.username or ""):
        raise InputError("[mqtt]: the embedded broker takes no empty password, and no colon in the username")
    (folder / PASSWORDS).touch(0o600)
    (folder / PASSWORDS).write_text(f"{mqtt.username}:{_hashed(password)}\n", "utf-8")
    # Mosquitto 2.1 moved the option into a plugin.
    prefix = program.resolve().parents[1]
    places = (prefix.glob(f"lib*/{'*/' * depth}mosquitto_password_file.so") for depth in range(3))
    if plugin := next((path for place in places for path in place), None):
        return ["allow_anonymous false", f"global_plugin {plugin}", f"plugin_opt_password_file {PASSWORDS}"]
    return ["allow_anonymous false", f"password_file {PASSWORDS}"]


def _hashed(password: str) -> str:
    """As mosquitto_passwd would, which takes a password only on its command line, for every user to see."""
    salt = secrets.token_bytes(12)
    digest = hashlib.pbkdf2_hmac("sha512", password.encode(), salt, ITERATIONS)
    return f"$7${ITERATIONS}${b64encode(salt).decode()}${b64encode(digest).decode()}"
