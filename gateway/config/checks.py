"""Turns parsed TOML into structures, and each mistake in it into a message that names the key and the fix."""

import re
from collections.abc import Collection, Iterator
from difflib import get_close_matches
from typing import Any, TypeVar

import msgspec
from msgspec import inspect

from motemap.drivers.errors import InputError

T = TypeVar("T")

UNITS = {"ms": 0.001, "s": 1, "sec": 1, "m": 60, "min": 60, "h": 3600, "d": 86400, "w": 7 * 86400}
SHORTEST, LONGEST = 0.05, 36_500 * 86400
TYPES = {
    "str": "text in quotes",
    "int": "a whole number",
    "float": "a number",
    "bool": "true or false",
    "array": "a list in [brackets]",
    "object": "a [table]",
}


class Seconds(float):
    """A length of time, written as "30s", "10m" or "1h30m", or as a number of seconds."""

    @classmethod
    def parse(cls, written: object) -> "Seconds":
        text = str(written).lower().strip()
        part = rf"([0-9]*\.?[0-9]+) *({'|'.join(UNITS)})(?![a-z]) *"
        text += "s" if text[-1:].isdigit() and not re.search("[a-z]", text) else ""
        seconds = sum(float(number) * UNITS[unit] for number, unit in re.findall(part, text))
        if re.sub(part, "", text) or not SHORTEST <= seconds <= LONGEST:
            raise ValueError(f'write a time of 50 ms or more, such as "30s", "10m", "2h" or "7d", not "{written}"')
        return cls(seconds)


def convert(data: dict[str, Any], kind: type[T]) -> T:
    _refuse_unknown_keys(data, dict(_tables("", inspect.type_info(kind))))
    try:
        return msgspec.convert(data, kind, dec_hook=lambda _, written: Seconds.parse(written))
    except msgspec.ValidationError as error:
        raise InputError(_reworded(str(error))) from error


def unknown(name: str, known: Collection[str]) -> str:
    close = get_close_matches(name.lower(), known, 1)
    return f'"{name}" is not known; ' + (f'did you mean "{close[0]}"?' if close else f"choose from {', '.join(known)}")


def _tables(name: str, kind: Any) -> Iterator[tuple[str, list[str]]]:
    """Each table's name and keys. The top of the file has an empty name."""
    if isinstance(kind, inspect.StructType):
        yield name, [field.encode_name for field in kind.fields]
        for field in kind.fields:
            yield from _tables(field.encode_name, field.type)
    elif isinstance(kind, inspect.UnionType | inspect.VarTupleType):
        for inner in getattr(kind, "types", None) or [kind.item_type]:  # type: ignore[union-attr]
            yield from _tables(name, inner)


def _refuse_unknown_keys(data: dict[str, Any], keys: dict[str, list[str]]) -> None:
    found = [("", "", data)]
    for name, value in data.items():
        if name in keys and isinstance(value, list):
            found += [(name, f"{name}[{number}]", table) for number, table in enumerate(value)]
        elif name in keys:
            found.append((name, name, value))
    for name, path, table in found:
        for key in table if isinstance(table, dict) else ():
            if key in keys[name]:
                continue
            homes = [
                _place(other) or "the top of the file, above every [table]" for other in keys if key in keys[other]
            ]
            fix = f'"{key}" belongs in {" or ".join(homes)}' if homes else f"the key {unknown(key, keys[name])}"
            raise InputError(f"{_place(path)}: {fix}" if path else fix)


def _place(path: str) -> str:
    """`solve` as "[solve]", and `source[1]` as "[[source]] number 2"."""
    name, _, index = path.rstrip("]").partition("[")
    if name == "source":
        return "[[source]]" + (f" number {int(index) + 1}" if index else "")
    return f"[{name}]" if name else ""


def _reworded(message: str) -> str:
    cause, _, path = message.partition(" - at `$.")
    table, _, key = path.rstrip("`").partition(".")
    if table == "source" and cause.startswith("Expected `array`"):
        return "write [[source]], with double brackets, above each source"
    if "matching regex" in cause:
        cause = "this text is empty, or has a character that cannot stand in a topic"
    elif cause.startswith("Invalid enum value") and key == "dimensions":
        cause = "write 2 or 3"
    cause = re.sub(r"`(\w+)(?: \| null)?`", lambda name: TYPES.get(name[1], name[0]), cause).replace(
        "Expected", "expected"
    )
    is_table = key or not cause.startswith(("expected", "this text"))
    where = f"{_place(table)} {key}".strip() if is_table else table
    return f"{where}: {cause}" if where else cause
