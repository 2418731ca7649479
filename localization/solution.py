"""What a solve returns. All of it is plain data that can be pickled or written as JSON."""

from dataclasses import dataclass, field
from enum import StrEnum, auto


class SolveError(ValueError):
    """A request that cannot be met, such as a network too large for the method. The message says why."""


class Status(StrEnum):
    """How far a position can be trusted, or why there is none. docs/commands.md explains each."""

    OK = auto()
    ANCHOR = auto()
    AMBIGUOUS = auto()
    RELATIVE = auto()
    DISCONNECTED = auto()
    COLLAPSED = auto()
    SILENT = auto()
    SUSPECT = auto()
    UNCONFIRMED = auto()


@dataclass(frozen=True)
class Position:
    """Metres in the anchors' frame; what is unknown is None."""

    node: str
    x: float | None = None
    y: float | None = None
    z: float | None = None
    radius95: float | None = None
    status: Status = Status.OK


@dataclass(frozen=True)
class Channel:
    """The fitted path loss: dBm = `reference_dbm` - 10 `exponent` log10(metres), give or take `shadowing_db`."""

    reference_dbm: float
    exponent: float
    shadowing_db: float


@dataclass(frozen=True)
class Suspect:
    """An anchor whose surveyed position the radio contradicts, with the likely cause as a sentence."""

    node: str
    cause: str


@dataclass(frozen=True)
class Survey:
    """What the data says about the anchors."""

    expected_error: float | None = None  # RMSE in metres, from leaving each anchor out in turn
    suspects: tuple[Suspect, ...] = ()
    next_anchor: str | None = None  # the node whose survey would cut the error most


@dataclass(frozen=True)
class Solution:
    """A position or a reason for every node seen and every anchor, sorted by node."""

    positions: tuple[Position, ...]
    method: str
    channel: Channel | None = None
    survey: Survey = field(default_factory=Survey)
    moved: tuple[str, ...] = ()  # nodes that have moved since the previous solution
    notes: tuple[str, ...] = ()  # sentences for the user, such as that the map has a mirror image
    memory: dict[str, list[float]] = field(default_factory=dict)  # for the next solve only; never published
