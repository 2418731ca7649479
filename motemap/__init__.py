"""Positions of wireless sensor nodes from the RSSI that they measure of each other.

>>> result = motemap.locate("readings.csv", "anchors.csv")
>>> result["n07"].x
"""

from drivers.errors import InputError
from localization.solution import SolveError
from motemap.api import locate
from motemap.result import Result

__all__ = ["InputError", "Result", "SolveError", "locate"]
