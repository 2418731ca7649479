"""Home Assistant's MQTT discovery: a device per node, whose state changes only when the node has moved."""

import json
import re

from msgspec import UNSET
from msgspec.structs import replace

from motemap.gateway.config.tables import HomeAssistantSettings
from motemap.gateway.output.site_map import Json, as_row
from motemap.localization.solution import Status
from motemap.storage.site_map import MapPosition, SiteMap

SENSORS = {
    "x": "X",
    "y": "Y",
    "z": "Z",
    "radius95": "Error radius",
    "status": "Status",
    "floor": "Floor",
    "floor_probability": "Floor probability",
}
LENGTHS = ("x", "y", "z", "radius95")


class HomeAssistant:
    """Remembers what Home Assistant has been told, so as to tell it only what is new."""

    def __init__(self, settings: HomeAssistantSettings, mqtt_prefix: str) -> None:
        self._settings = settings
        self._prefix = mqtt_prefix
        self._states: dict[str, MapPosition] = {}
        self._published: dict[str, bytes] = {}
        self._resend = False

    def reset(self) -> None:
        """Make the next `messages` complete, for a broker that may have lost what it retained."""
        self._resend = True

    def messages(self, site_map: SiteMap) -> list[tuple[str, bytes]]:
        """Topics and payloads to publish retained. An empty payload removes what belonged to a node that is gone."""
        real = [position for position in site_map.positions if position.status != Status.UNCONFIRMED]
        self._states = {position.node: self._steady(position) for position in real}
        wanted = {
            topic: json.dumps(payload).encode()
            for state in self._states.values()
            for topic, payload in self._device(state).items()
        }
        resend, self._resend = self._resend, False
        news = [
            (topic, payload) for topic, payload in wanted.items() if resend or self._published.get(topic) != payload
        ]
        news += [(topic, b"") for topic in self._published if topic not in wanted]
        self._published = wanted
        return news

    def _steady(self, position: MapPosition) -> MapPosition:
        """The state last sent, unless the position or radius has left the dead band, or the status or floor is new."""
        state = position if position.place else replace(position, x=None, y=None, z=None, radius95=None)
        last = self._states.get(state.node)
        if (
            last is None
            or (last.status, last.floor) != (state.status, state.floor)
            or _payload(last).keys() != _payload(state).keys()
        ):
            return state
        change = max(state.distance(last), abs((state.radius95 or 0) - (last.radius95 or 0)))
        return state if change > self._settings.dead_band else last

    def _device(self, state: MapPosition) -> dict[str, Json]:
        """The configuration of each of a node's entities, then its state, by topic."""
        gateway, node = _slug(self._prefix), _slug(state.node)
        state_topic = f"{self._prefix}/home-assistant/{node}"
        keys = [key for key in SENSORS if getattr(state, key) is not UNSET and (key != "z" or state.z is not None)]
        entities = {("sensor", key): _sensor(key, state_topic) for key in keys}
        if state.latitude is not UNSET:
            entities["device_tracker", "tracker"] = {"name": None, "json_attributes_topic": state_topic}
        shared = {
            "availability_topic": f"{self._prefix}/status",
            "device": {"identifiers": [f"{gateway}-{node}"], "name": f"Node {state.node}"},
            "origin": {"name": "motemap"},
        }
        configurations = {
            f"{self._settings.prefix}/{component}/{gateway}/{node}-{key}/config": {
                **entity,
                **shared,
                "unique_id": f"{gateway}-{node}-{key}",
            }
            for (component, key), entity in entities.items()
        }
        return configurations | {state_topic: _payload(state)}


def _sensor(key: str, state_topic: str) -> Json:
    sensor = {"name": SENSORS[key], "state_topic": state_topic, "value_template": f"{{{{ value_json.get('{key}') }}}}"}
    return sensor | {"unit_of_measurement": "m", "state_class": "measurement"} if key in LENGTHS else sensor


def _payload(state: MapPosition) -> Json:
    """What is unknown is left out, since a device tracker rejects a latitude that is not a number."""
    payload = {key: value for key, value in as_row(state).items() if value is not None}
    if "latitude" in payload and state.radius95 is not None:
        payload["gps_accuracy"] = state.radius95
    return payload


def _slug(text: str) -> str:
    """Letters, digits and underscores only, and never the same for two texts."""
    return re.sub(r"[^A-Za-z0-9]", lambda match: f"_{ord(match[0]):x}_", text)
