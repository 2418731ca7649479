"""What a solve returns. All of it is plain data that can be pickled or written as JSON."""

from dataclasses import dataclass, field


class SolveError(ValueError):
    """A request that cannot be met, such as a network too large for the method. The message says why."""


@dataclass(frozen=True)
class Position:
    """Metres in the anchors' frame; what is unknown is None. `status` is `anchor`, `ok`, or a reason for doubt."""

    node: str
    x: float | None = None
    y: float | None = None
    z: float | None = None
    radius95: float | None = None
    status: str = "ok"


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
