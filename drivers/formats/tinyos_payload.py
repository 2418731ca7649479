"""The payload of an Active Message, laid out as the user describes it. The default is RssiDemo's."""

import struct
from collections.abc import Callable, Mapping
from math import nan
from typing import Annotated

from msgspec import Meta

from motemap.drivers.readings import NO_CHANNEL, NO_SEQ, SEQ_MODULUS, ReadingTuple
from motemap.drivers.screening import Options

TYPES = {"u8": "B", "i8": "b", "u16": "H", "i16": "h", "u32": "I"}
NAMES = ("tx", "rx", "rssi", "seq", "channel", "entries", "_")
BROADCAST = 0xFFFF


def _signed(raw: int) -> int:
    """Firmware keeps the signed register in fields of any type."""
    return raw - 256 if 128 <= raw < 256 else raw - 65536 if 32768 <= raw < 65536 else raw


RADIOS: Mapping[str, Callable[[int], float]] = {
    "cc2420": lambda raw: _signed(raw) - 45 if raw != 127 else nan,
    "rf230": lambda raw: -91 + 3 * (raw - 1) if 1 <= raw <= 28 else nan,
    "rf230-energy": lambda raw: -91 + raw if 0 <= raw <= 84 else nan,
    "dbm": _signed,
}


class PayloadLayout:
    """Big-endian fields, from text such as `tx:u16 rssi:i8`."""

    def __init__(self, text: str) -> None:
        fields = [field.partition(":") for field in text.replace(",", " ").split()]
        for name, _, kind in fields:
            if name not in NAMES or kind not in TYPES:
                raise ValueError(
                    f"a field is NAME:TYPE, with a name of {', '.join(NAMES)} and a type of {', '.join(TYPES)}"
                )
        self.names = [name for name, _, _ in fields]
        self._struct = struct.Struct(">" + "".join(TYPES[kind] for _, _, kind in fields))
        self.size = self._struct.size

    def read(self, data: bytes, offset: int = 0) -> dict[str, int]:
        return dict(zip(self.names, self._struct.unpack_from(data, offset), strict=True))


class TinyosOptions(Options, frozen=True, kw_only=True):
    radio: str = ""  # there is no default, because the wrong conversion gives plausible levels
    rx: str | int | None = None  # the base station, which RssiDemo's packets do not name
    am_type: Annotated[int, Meta(ge=0, le=255)] = 10
    fields: str | None = None  # at the start of the payload
    entry: str = ""  # repeated after them, once for each neighbour
    first_id: int = 1  # of the first entry, if entries have no tx field
    missing: int | None = None  # the raw level that stands for "not heard"

    def __post_init__(self) -> None:
        if self.radio not in RADIOS:
            raise ValueError(f"it needs the option radio, which is one of {', '.join(RADIOS)}")
        head, entry = self.layouts()
        if "rssi" not in (entry.names or head.names):
            raise ValueError(f"the option {'entry' if entry.names else 'fields'} needs a field rssi")
        if not entry.names and self.rx is None and not {"tx", "rx"} & set(head.names):
            raise ValueError("it needs the option rx, the id of the base station")

    def layouts(self) -> tuple[PayloadLayout, PayloadLayout]:
        default = "" if self.entry else "rssi:i16"
        return PayloadLayout(default if self.fields is None else self.fields), PayloadLayout(self.entry)


class Payload:
    def __init__(self, options: TinyosOptions) -> None:
        self._options = options
        self._head, self._entry = options.layouts()
        self._to_dbm = RADIOS[options.radio]

    def read(self, source: int, payload: bytes) -> list[ReadingTuple]:
        """Raises ValueError for a payload that does not fit the layout."""
        spare = len(payload) - self._head.size
        if spare < 0 or (spare and not self._entry.size and self._options.fields is None):
            raise ValueError(f"a payload of {len(payload)} bytes where {self._head.size} are expected")
        head = self._head.read(payload)
        if self._entry.size:
            return self._read_table({"rx": source} | head, payload)
        # The packet's source is whichever of tx and rx the payload does not name.
        other = source if "tx" in head or self._options.rx is None else self._options.rx
        return [self._reading(head, head.get("tx", source), head.get("rx", other))]

    def _read_table(self, head: dict[str, int], payload: bytes) -> list[ReadingTuple]:
        start, size = self._head.size, self._entry.size
        entries = head.get("entries", (len(payload) - start) // size)
        if not 0 <= entries * size <= len(payload) - start:
            raise ValueError(f"a table of {entries} neighbours does not fit its payload of {len(payload)} bytes")
        readings = []
        for slot, at in enumerate(range(start, start + entries * size, size)):
            fields = head | self._entry.read(payload, at)
            if "tx" in self._entry.names:
                tx = fields["tx"]
                unused = tx == BROADCAST or ("entries" not in head and not any(payload[at : at + size]))
            else:
                tx = self._options.first_id + slot
                unused = tx == fields["rx"]
            if not unused:
                readings.append(self._reading(fields, tx, fields["rx"]))
        return readings

    def _reading(self, fields: Mapping[str, int], tx: int, rx: int | str) -> ReadingTuple:
        level = nan if fields["rssi"] == self._options.missing else self._to_dbm(fields["rssi"])
        seq = fields["seq"] % SEQ_MODULUS if "seq" in fields else NO_SEQ
        return (str(tx), str(rx), level, nan, max(fields.get("channel", NO_CHANNEL), NO_CHANNEL), seq)
