"""Latitude and longitude (WGS 84) to a site's flat metres, and back."""

import math
from dataclasses import dataclass
from functools import cached_property

EQUATORIAL_RADIUS = 6_378_137.0
ECCENTRICITY_SQUARED = 6.694_379_990_14e-3


@dataclass(frozen=True)
class Frame:
    """x runs east and y north from this origin. A kilometre away, distances are off by some parts in 10,000."""

    latitude: float
    longitude: float

    def metres(self, latitude: float, longitude: float) -> tuple[float, float]:
        east, north = self._metres_per_degree
        return _wrap(longitude - self.longitude) * east, (latitude - self.latitude) * north

    def degrees(self, x: float, y: float) -> tuple[float, float]:
        """Latitude and longitude."""
        east, north = self._metres_per_degree
        return self.latitude + y / north, _wrap(self.longitude + x / east)

    @cached_property
    def _metres_per_degree(self) -> tuple[float, float]:
        angle = math.radians(self.latitude)
        squash = 1 - ECCENTRICITY_SQUARED * math.sin(angle) ** 2
        across = EQUATORIAL_RADIUS / math.sqrt(squash)
        along = across * (1 - ECCENTRICITY_SQUARED) / squash
        return math.radians(across * math.cos(angle)), math.radians(along)


def _wrap(longitude: float) -> float:
    return math.remainder(longitude, 360)
