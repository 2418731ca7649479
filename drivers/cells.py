"""One cell of text to a value, and an id to a cell. Each parser raises ValueError with the cause."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime
from math import nan
from unicodedata import normalize

from motemap.drivers.errors import quote
from motemap.drivers.limits import MAX_ID
from motemap.drivers.text import UNDECODABLE

BLANKS = {"", "-", "na", "n/a", "#n/a", "nan", "none", "null"}
FORMULA = re.compile(r"'*(?![-+]?[\d.]+(?:e[-+]?\d+)?\Z)[-+=@]")
JOINERS = str.maketrans(dict.fromkeys("\N{ZERO WIDTH JOINER}\N{ZERO WIDTH NON-JOINER}"))  # emoji and Persian need them
GROUPED = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")


def is_blank(cell: str) -> bool:
    return cell.strip().lower() in BLANKS


def parse_number(cell: str) -> float:
    """A number with a decimal point or comma; NaN for a blank."""
    if is_blank(cell):
        return nan
    try:
        return float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        raise ValueError("is not a number") from None


def parse_whole(cell: str) -> float:
    """As `parse_number`, for counts, where a comma is more likely to group thousands."""
    if GROUPED.fullmatch(cell.strip()):
        raise ValueError("is ambiguous; write it with no thousands separator")
    return parse_number(cell)


def parse_time(cell: str) -> float:
    """An epoch number, or ISO 8601, which is UTC unless it names a zone."""
    if ":" not in cell and cell.count("-") < 2 and "/" not in cell:
        return parse_number(cell)
    try:
        moment = datetime.fromisoformat(cell.strip().upper().removesuffix("UTC").rstrip())
    except ValueError:
        if is_blank(cell):
            return nan
        raise ValueError("is neither an epoch number nor ISO 8601, such as 2024-03-01T12:00:00Z") from None
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()


def clean_id(text: str) -> str:
    """Ids that look the same are the same, however their accents and spaces were typed."""
    if not text.isascii():
        text = normalize("NFC", text).replace("\N{NO-BREAK SPACE}", " ").replace("\N{ZERO WIDTH SPACE}", "")
    return text.strip()


def id_faults(nodes: Sequence[str]) -> dict[int, str]:
    """By position, for each of `nodes` that cannot be an id."""
    return {at: fault for at, fault in enumerate(map(id_fault, nodes)) if fault}


def id_fault(node: str) -> str | None:
    """Why `node` cannot be an id, if it cannot."""
    if not node:
        return "a node id is empty"
    if len(node) > MAX_ID:
        return f"node id {quote(node, 20)} is longer than the limit of {MAX_ID} characters"
    if UNDECODABLE in node or not (node.isprintable() or node.translate(JOINERS).isprintable()):
        return f"node id {quote(node)} is not printable UTF-8 text"
    return None


def escape(text: str) -> str:
    """Put an apostrophe before what a spreadsheet would run as a formula."""
    return f"'{text}" if FORMULA.match(text) else text


def unescape(cell: str) -> str:
    cell = clean_id(cell)
    return cell[1:] if cell.startswith("'") and FORMULA.match(cell) else cell
