"""The files that a configuration names."""

from collections.abc import Mapping
from typing import NamedTuple

from drivers.tables import read_aliases, read_heights
from gateway.config import Config
from gateway.geo import Frame
from gateway.places import Surveyed, read_anchors
from localization.links import Anchors


class Site(NamedTuple):
    anchors: Anchors
    frame: Frame | None
    heights: Mapping[str, float]
    aliases: Mapping[str, str]


def read_site(config: Config) -> Site:
    aliases = read_aliases(config.aliases) if config.aliases else {}
    surveyed = read_anchors(config.anchors, aliases) if config.anchors else Surveyed({})
    heights = read_heights(config.heights, aliases=aliases) if config.heights else {}
    return Site(surveyed.points, surveyed.frame, heights, aliases)
