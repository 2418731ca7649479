"""Coordinates set by the anchors themselves, so that the user's origin, rotation and unit cannot steer a solve."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from motemap.localization.links import Floats

GRID = 2.0**-16


@dataclass(frozen=True)
class Frame:
    origin: Floats
    axes: Floats  # orthonormal rows; z stays vertical
    size: float

    @classmethod
    def of(cls, known: Floats) -> Self:
        origin, axes = known.mean(axis=0), np.eye(known.shape[1])
        flat = (known[:, 0] - origin[0]) + 1j * (known[:, 1] - origin[1])
        size = float(np.sqrt(np.sum((known - origin) ** 2) / len(known)))
        along = np.exp(1j * np.angle(flat[_first_far(np.abs(flat))]))
        aside = (flat / along).imag
        side = -1 if aside[_first_far(np.abs(aside))] < -1e-3 * size else 1
        axes[:2, :2] = [[along.real, along.imag], [-side * along.imag, side * along.real]]
        return cls(origin, axes, size)

    def local(self, metres: Floats) -> Floats:
        return (metres - self.origin) @ self.axes.T / self.size

    def metres(self, local: Floats) -> Floats:
        return local * self.size @ self.axes + self.origin


def snapped(local: Floats, grid: float = GRID) -> Floats:
    """Sampling amplifies the last digits of its input, and those change with the user's frame."""
    return np.round(local / grid) * grid


def _first_far(distances: Floats) -> int:
    """Not the farthest, since anchors on a square would tie."""
    return int(np.argmax(distances >= 0.61 * distances.max()))
