"""The outcome of one check."""

from typing import Literal, NamedTuple


class Finding(NamedTuple):
    verdict: Literal["ok", "note", "FIX"]
    subject: str
    text: str
