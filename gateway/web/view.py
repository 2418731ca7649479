"""All that the web server may ask of the service. None of it changes anything, and any thread may call it."""

from collections.abc import Mapping, Sequence
from typing import Protocol

from motemap.gateway.output.site_map import Json
from motemap.localization.links import Links
from motemap.storage.site_map import SiteMap


class View(Protocol):
    def map(self) -> SiteMap | None:
        """The payload of `motemap/map`, or None before the first solve."""

    def links(self) -> Links | None:
        """The commonest measure that the last solve was given, with one entry per directed link."""

    def last_heard(self) -> Mapping[str, float]:
        """For each node, the time of its latest reading."""

    def health(self) -> Json:
        """The payload of `motemap/health`, with `ok`, `problems` and `sources`."""

    def span(self) -> tuple[float, float] | None:
        """The times of the first and the last stored map."""

    def map_at(self, time: float) -> SiteMap | None:
        """The last map stored at or before a time."""

    def trail(self, node: str) -> Sequence[tuple[float, float, float]]:
        """Time, x and y of a node's recent positions, oldest first."""
