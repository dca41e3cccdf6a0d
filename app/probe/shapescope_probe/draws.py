"""Tells which generators a step advanced, from their states before and after it. It draws nothing itself."""

from __future__ import annotations

import random
import sys
import zlib
from typing import Any, Dict, Iterable

from .arrays import plainly
from .names import class_name

States = Dict[str, int]
GENERATORS = {"random.Random", "numpy.random.RandomState", "numpy.random.Generator", "torch.Generator"}


def state_of(generator: Any) -> int:
    if isinstance(generator, random.Random):
        return hash(generator.getstate()[1]) & 0xFFFFFFFF
    if hasattr(generator, "bit_generator"):
        return zlib.crc32(repr(generator.bit_generator.state).encode())
    if hasattr(generator, "manual_seed"):
        with plainly():
            return zlib.crc32(generator.get_state().numpy())
    state = generator.get_state(legacy=False)
    inner = state["state"]
    if "key" not in inner:
        return zlib.crc32(repr(state).encode())
    return zlib.crc32(inner["key"], inner["pos"] * 2 + state["has_gauss"])


def generators_among(things: Iterable[object]) -> list[Any]:
    return [thing for thing in things if class_name(type(thing)) in GENERATORS]


def states(own: list[Any]) -> States:
    found = {"python": hash(random.getstate()[1]) & 0xFFFFFFFF}
    if "numpy" in sys.modules:
        found["torch"] = state_of(sys.modules["torch"].default_generator)
    if "numpy.random" in sys.modules:
        found["numpy"] = state_of(sys.modules["numpy.random"].mtrand._rand)
    if own:
        found["own"] = hash(tuple(map(state_of, own))) & 0xFFFFFFFF
    return found


def advanced(before: States, own: list[Any]) -> dict[str, str]:
    after = states(own)
    return {name: f"{state:08x}" for name, state in before.items() if after[name] != state}
