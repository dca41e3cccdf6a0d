"""What passes between the script's process and whichever reads the records."""

from __future__ import annotations

import zlib
from dataclasses import dataclass, field
from typing import Any

from . import arrays
from .items import paired
from .recorder import Event, Json


@dataclass
class Ticket:
    """What a fetcher gets in place of a batch's indices."""

    indices: Any
    position: int
    pass_id: int
    # `look`, `scan`, `follow`, `export`, or `audit`: an export that goes on after a failure.
    mode: str
    # How many records of the loader were asked for before.
    before: int
    samples: bool
    is_last: bool = False
    is_optional: bool = False
    # Of an iterable dataset: how many records to pass over first.
    skip: int = 0
    is_thorough: bool = False
    # In a scan: how many records that follow each other meet in a batch; 0 if they need not, and -1 if any two may.
    meeting: int = 0


@dataclass
class Parcel:
    """What a fetcher gives in place of a batch."""

    ticket: Ticket
    events: list[Event] = field(default_factory=list)
    batch: Event | None = None
    data: Any = None
    # The structure, dtypes and shapes of each record; empty for one that failed.
    kinds: list[str] = field(default_factory=list)
    error: Any = None
    failure: Json | None = None


def kind_of(item: Json, values: dict[int, Json]) -> Json:
    if "items" in item:
        return {**item, "items": [kind_of(part, values) for part in item["items"]]}
    value = values.get(item.get("value", 0), item)
    if "const" in value and value.get("type", "python") in ("python", "list", "tuple"):
        shown = value["const"]
        first = shown[0] if isinstance(shown, list) else shown
        if first is None:
            return {"const": None}
        dtype = {bool: "bool", int: "int64", float: "float64"}.get(type(first), "string")
        return {"type": "python", "dtype": dtype, "shape": [item.get("length", 0)] if isinstance(shown, list) else []}
    if "dtype" in value:
        return {name: value[name] for name in ("type", "dtype", "shape", "mode") if name in value}
    return {"class": item.get("class", "object"), "text": ""}


def digest_of(record: Any, item: Json) -> str:
    digest = 0
    for part, leaf in paired(record, item):
        kind = arrays.array_type(part)
        if kind is None:
            digest = zlib.crc32(ascii(leaf.get("const")).encode(), digest)
        else:
            digest = arrays.digest_of(part, kind, arrays.state_of(part, kind)[1], digest)
    return f"{digest:08x}"
