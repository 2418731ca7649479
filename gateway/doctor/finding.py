"""The outcome of one check."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

MOST_NAMED = 8


class Finding(NamedTuple):
    verdict: Literal["ok", "note", "FIX"]
    subject: str
    text: str


def some(nodes: Iterable[str]) -> str:
    names = sorted(nodes)
    return ", ".join(names[:MOST_NAMED]) + (f" and {len(names) - MOST_NAMED:,} more" if names[MOST_NAMED:] else "")
