"""Describes any Python value as an item of the recording."""

from __future__ import annotations

import collections
import dataclasses
import enum
import itertools
import pathlib
from typing import Any, Callable, Iterator, Optional

from .names import MAX_TEXT, class_name, text_of
from .recorder import Json, number

MAX_ITEMS, SHOWN_ITEMS, MAX_NUMBERS, MAX_LEAVES, MAX_DEPTH = 64, 8, 1024, 256, 5
PLAIN = {type(None), bool, int, float, str}

# Gives the item of what has an id (an array, a traced number, an object), and None for the rest.
Identify = Callable[[Any], Optional[Json]]


class Limit:
    """Lifted when the recording is to hold the data itself."""

    text = MAX_TEXT


def is_scalar(thing: object) -> bool:
    kind = type(thing)
    return kind in PLAIN or (issubclass(kind, (str, pathlib.PurePath)) and not issubclass(kind, enum.Enum))


def constant(scalar: Any) -> Any:
    if type(scalar) is float:
        return number(scalar)
    if type(scalar) is int:
        return scalar if -(1 << 63) <= scalar < 1 << 63 else str(hex(scalar))[:MAX_TEXT]
    return scalar if scalar is None or type(scalar) is bool else str(scalar)[: Limit.text]


def is_flat(thing: Any) -> bool:
    """A list of numbers, or one of strings."""
    if not issubclass(type(thing), (list, tuple)) or hasattr(type(thing), "_fields"):
        return False
    kinds = set(map(type, thing[:MAX_NUMBERS]))
    return bool(kinds) and (kinds <= {int, float, bool} or kinds == {str})


def flat_item(numbers: Any, limit: int) -> Json:
    shown = numbers[:limit] if len(numbers) <= limit or limit == MAX_NUMBERS else numbers[:SHOWN_ITEMS]
    kind = "list" if isinstance(numbers, list) else "tuple"
    return {"const": [constant(item) for item in shown], "type": kind, "length": len(numbers)}


def parts_of(thing: Any) -> tuple[str, int, list[str] | None, list[Any]] | None:
    """The type, length, keys and first items of a container."""
    kind = type(thing)
    if issubclass(kind, (list, tuple)):
        name, items = "list" if issubclass(kind, list) else "tuple", thing[: MAX_ITEMS + 1]
        shown = list(items if len(items) <= MAX_ITEMS else items[:SHOWN_ITEMS])
        return name, len(thing), list(thing._fields[: len(shown)]) if hasattr(kind, "_fields") else None, shown
    if issubclass(kind, collections.UserDict):
        thing = thing.data
    elif not issubclass(kind, dict):
        if not dataclasses.is_dataclass(kind) or not hasattr(thing, "__dict__"):
            return None
        thing = vars(thing)
    pairs = list(itertools.islice(thing.items(), MAX_ITEMS if len(thing) <= MAX_ITEMS else SHOWN_ITEMS))
    keys = [str(constant(key)) if is_scalar(key) else text_of(key) for key, _ in pairs]
    return "dict", len(thing), keys, [value for _, value in pairs]


def describe(thing: Any, identify: Identify, numbers: int = MAX_ITEMS) -> Json:
    budget = MAX_LEAVES

    def item_of(thing: Any, depth: int) -> Json:
        nonlocal budget
        budget -= 1
        known = identify(thing)
        if known is not None:
            return known
        if is_scalar(thing):
            return {"const": constant(thing)}
        if is_flat(thing) and not (len(thing) <= SHOWN_ITEMS and type(thing) is tuple and numbers == MAX_NUMBERS):
            return flat_item(thing, numbers)
        parts = parts_of(thing)
        if parts is None:
            return {"class": class_name(type(thing)), "text": text_of(thing)}
        kind, length, keys, shown = parts
        items = [item_of(part, depth + 1) for part in shown if budget > 0 and depth < MAX_DEPTH]
        item: Json = {"type": kind, "length": length, "items": items}
        return item if keys is None else {**item, "keys": keys[: len(items)]}

    return item_of(thing, 0)


def leaves_of(item: Json) -> Iterator[Json]:
    if "items" in item:
        for part in item["items"]:
            yield from leaves_of(part)
    else:
        yield item


def value_ids(item: Json) -> list[int]:
    return [leaf["value"] for leaf in leaves_of(item) if "value" in leaf]


def paired(thing: Any, item: Json) -> Iterator[tuple[Any, Json]]:
    """Each leaf of an item, with what it describes."""
    parts = parts_of(thing) if "items" in item else None
    if parts is None:
        yield thing, item
    else:
        for part, inner in zip(parts[3], item["items"]):
            yield from paired(part, inner)
