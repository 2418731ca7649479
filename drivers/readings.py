"""What every decoder produces."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, Self

Measure = Literal["rssi", "range", "connectivity"]
NO_CHANNEL = -1


class InputError(ValueError):
    """Input that cannot be used. The message names the cause, and the file and line where there are any."""


class Reading(NamedTuple):
    """`rx` measured `value` (dBm, metres, or 1 for a bare link) from `tx`, as the mean of `readings` packets."""

    tx: str
    rx: str
    value: float
    time: float | None = None
    channel: int = NO_CHANNEL
    seq: int | None = None
    readings: float = 1


@dataclass(frozen=True, slots=True)
class Batch:
    """Readings in columns, so that large inputs need no object per row."""

    tx: Sequence[str] = ()
    rx: Sequence[str] = ()
    value: Sequence[float] = ()
    time: Sequence[float | None] = ()
    channel: Sequence[int] = ()
    seq: Sequence[int | None] = ()
    readings: Sequence[float] = ()
    measure: Measure = "rssi"
    rejected: Sequence[str] = ()  # the cause for each packet that gave no reading

    @classmethod
    def of(cls, rows: Sequence[Reading], measure: Measure = "rssi", rejected: Sequence[str] = ()) -> Self:
        if not rows:
            return cls(measure=measure, rejected=rejected)
        tx, rx, value, time, channel, seq, readings = zip(*rows, strict=True)
        return cls(tx, rx, value, time, channel, seq, readings, measure, rejected)

    def __len__(self) -> int:
        return len(self.tx)
