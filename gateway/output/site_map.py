"""A solution as the plain data and the sentences that the command line, MQTT and the page all show."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import asdict, fields
from typing import Any

from motemap.drivers.errors import InputError
from motemap.gateway.geo import Frame
from motemap.localization.errors import accuracy, node_errors
from motemap.localization.links import Anchors
from motemap.localization.solution import Position, Solution

Json = dict[str, Any]

DEGREE_DIGITS = 8  # about a millimetre
MOST_NAMED = 10
NEEDS_DEGREES = "GeoJSON needs anchors with the columns node,latitude,longitude"


def describe(
    solution: Solution, time: float | None = None, frame: Frame | None = None, gone: Sequence[Position] = ()
) -> Json:
    """The payload of `motemap/map`, with the nodes `gone` silent. A frame adds each latitude and longitude."""
    positions = sorted([*solution.positions, *gone], key=lambda position: position.node) if gone else solution.positions
    survey, channel = solution.survey, solution.channel
    return {
        "time": time,
        "method": solution.method,
        "positions": [_position(position, frame) for position in positions],
        "channel": channel and {name: _rounded(value) for name, value in asdict(channel).items()},
        "survey": {
            "expected_error": _rounded(survey.expected_error),
            "suspects": [asdict(suspect) for suspect in survey.suspects],
            "next_anchor": survey.next_anchor,
        },
        "moved": list(solution.moved),
        "notes": list(solution.notes),
        "advice": _unheard_anchors(solution) + advice(solution),
    }


def advice(solution: Solution) -> list[str]:
    """What the solve has to tell the person who runs the site, the most pressing first."""
    survey = solution.survey
    sentences = [f"Check anchor {suspect.node}. {suspect.cause}" for suspect in survey.suspects]
    sentences += solution.notes
    if solution.moved:
        sentences.append(f"Moved since the solve before: {some(solution.moved)}.")
    if survey.expected_error is not None:
        sentences.append(
            f"Expect errors of about {survey.expected_error:.1f} m, going by each anchor left out in turn."
        )
    if survey.next_anchor is not None:
        sentences.append(f"To cut the error most, survey node {survey.next_anchor} and add it to the anchors.")
    return sentences


def _unheard_anchors(solution: Solution) -> list[str]:
    """A solve calls only anchors `silent`. Most often the survey names them in another way than the motes do."""
    silent = [position.node for position in solution.positions if position.status == "silent"]
    heard = [position.node for position in solution.positions if position.status != "silent"]
    if not silent or not heard:
        return []
    return [
        f"Anchors not heard: {some(silent)}. The readings have ids such as {', '.join(heard[:3])}; "
        "if the motes call these anchors otherwise, correct their ids or join the names in an alias table."
    ]


def some(nodes: Iterable[str]) -> str:
    names = list(nodes)
    return ", ".join(names[:MOST_NAMED]) + (f" and {len(names) - MOST_NAMED:,} more" if names[MOST_NAMED:] else "")


def tally(statuses: Iterable[str]) -> str:
    return ", ".join(f"{count} {status}" for status, count in Counter(statuses).most_common())


def scored(site_map: Json, truth: Anchors) -> Json:
    """The map with each position's `error` in metres, and the `accuracy` of the whole."""
    names = [field.name for field in fields(Position)]
    positions = tuple(Position(*(row[name] for name in names)) for row in site_map["positions"])
    solution = Solution(positions, site_map["method"])
    errors, figures = node_errors(solution, truth), asdict(accuracy(solution, truth))
    return site_map | {
        "positions": [row | {"error": _rounded(errors.get(row["node"]))} for row in site_map["positions"]],
        "accuracy": {name: _rounded(value) if isinstance(value, float) else value for name, value in figures.items()},
    }


def accuracy_line(scored_map: Json) -> str:
    figures = scored_map["accuracy"]
    if not figures["placed"]:
        return "No error to report: no node has both a true position and an estimate in the anchors' frame."
    line = "Error of {placed} nodes: RMSE {rmse:.2f} m, mean {mean:.2f} m, 95th percentile {p95:.2f} m".format(
        **figures
    )
    if figures["coverage"] is not None:
        line += f", coverage {figures['coverage']:.0%} (within radius95)"
    return line + (f"; {figures['unplaced']} more not placed." if figures["unplaced"] else ".")


def remarks(site_map: Json) -> list[str]:
    """The lines that go below a table on a terminal."""
    sentences = [*site_map["advice"], *([accuracy_line(site_map)] if "accuracy" in site_map else [])]
    return [plain(sentence) for sentence in sentences]


def geojson(site_map: Json) -> Json:
    """A feature per node (RFC 7946). Heights stay among the properties, since they are not above the ellipsoid."""
    if "latitude" not in next(iter(site_map["positions"]), ()):
        raise InputError(NEEDS_DEGREES)
    features = []
    for position in site_map["positions"]:
        properties = dict(position)
        point = [properties.pop("longitude"), properties.pop("latitude")]
        geometry = None if None in point else {"type": "Point", "coordinates": point}
        features.append({"type": "Feature", "id": position["node"], "geometry": geometry, "properties": properties})
    return {"type": "FeatureCollection", "features": features}


def plain(text: str) -> str:
    """The text with its control characters spelt out, so that a node's id cannot drive a terminal."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def in_frame(position: Json) -> bool:
    """Whether a position is a place on the site, as opposed to none or one on a map of shape only."""
    return position["x"] is not None and position["status"] != "relative"


def _position(position: Position, frame: Frame | None) -> Json:
    lengths = {name: _rounded(getattr(position, name)) for name in ("x", "y", "z", "radius95")}
    row: Json = {"node": position.node, **lengths, "status": position.status}
    if frame:
        latitude, longitude = frame.degrees(row["x"], row["y"]) if in_frame(row) else (None, None)
        row |= {"latitude": _rounded(latitude, DEGREE_DIGITS), "longitude": _rounded(longitude, DEGREE_DIGITS)}
    return row


def _rounded(value: float | None, digits: int = 3) -> float | None:
    return None if value is None else round(float(value), digits) + 0.0  # adding zero turns -0.0 into 0.0
