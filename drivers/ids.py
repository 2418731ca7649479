"""Node ids: their normal form, and which text cannot be one."""

from collections.abc import Sequence
from unicodedata import normalize

from motemap.drivers.errors import quote
from motemap.drivers.limits import MAX_ID
from motemap.drivers.text import UNDECODABLE

JOINERS = str.maketrans(dict.fromkeys("\N{ZERO WIDTH JOINER}\N{ZERO WIDTH NON-JOINER}"))  # emoji and Persian need them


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
