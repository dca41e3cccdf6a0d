"""Elements as NumPy arrays, and their specs."""

from __future__ import annotations

import ctypes
from collections import namedtuple
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np

from ._native import Json, library

if TYPE_CHECKING:
    Array = np.ndarray[Any, np.dtype[Any]]

_INT64 = np.dtype(np.int64)
# What NumPy has in place of these.
_NUMPY_NAMES = {"string": "object", "bfloat16": "float32"}


class Ragged(NamedTuple):
    """Row i is `values[row_splits[i]:row_splits[i + 1]]`. With several ragged axes, `values` is ragged again."""

    values: Array | Ragged
    row_splits: Array

    def to_list(self) -> list[Any]:
        items = self.values.to_list() if isinstance(self.values, Ragged) else self.values.tolist()
        return [items[start:end] for start, end in zip(self.row_splits, self.row_splits[1:])]


class Sparse(NamedTuple):
    indices: Array
    values: Array
    dense_shape: Array


@dataclass(frozen=True)
class ArraySpec:
    """`shape` has None for an unknown size, and is None for an unknown rank. Strings are `bytes` objects."""

    dtype: np.dtype[Any]
    shape: tuple[int | None, ...] | None
    kind: Literal["dense", "ragged", "sparse"] = "dense"
    ragged_rank: int = 0


def spec_of(leaf: Json) -> ArraySpec:
    dtype = np.dtype(_NUMPY_NAMES.get(leaf["dtype"], leaf["dtype"]))
    return ArraySpec(dtype, None if leaf["shape"] is None else tuple(leaf["shape"]), leaf["kind"], leaf["ragged_rank"])


def packer_of(nest: Json, reader_of: Callable[[ArraySpec], Callable[[Any], Any]]) -> Callable[[Any], Any]:
    """A function that builds the nest. It hands its argument to the reader of each leaf in turn."""
    if nest["kind"] == "none":
        return lambda _: None
    if "items" not in nest:
        return reader_of(spec_of(nest))
    items = [packer_of(item, reader_of) for item in nest["items"]]
    if nest["kind"] == "dict":
        keys = [int(key) if nest["integer_keys"] else key for key in nest["keys"]]
        order = nest["order"] or range(len(keys))

        def pack_dict(source: Any) -> dict[Any, Any]:
            values = [item(source) for item in items]
            return {keys[position]: values[position] for position in order}

        return pack_dict
    named: Any = namedtuple("Element", nest["keys"])  # type: ignore[misc]
    make: Any = named._make if nest["keys"] else tuple
    return lambda source: make([item(source) for item in items])


class _Memory:
    """The base of an array, which gives the memory back once no view of it is left."""

    __slots__ = ("__array_interface__", "owner", "release")
    __array_interface__: Json

    def __init__(self, owner: int) -> None:
        self.owner = owner
        self.release = library().shapescopeRelease

    def __del__(self) -> None:
        self.release(self.owner)


def _read_array(words: Iterator[int], dtype: np.dtype[Any]) -> Array:
    memory, address, text = _Memory(next(words)), next(words), next(words)
    shape = tuple([next(words) for _ in range(next(words))])
    stored = _INT64 if dtype.hasobject else dtype
    memory.__array_interface__ = {"version": 3, "shape": shape, "typestr": stored.str, "data": (address, False)}
    array = np.asarray(memory)
    if not dtype.hasobject:
        return array
    ends = array.ravel().tolist()
    joined = ctypes.string_at(text, ends[-1]) if ends else b""
    return np.array([joined[start:end] for start, end in zip([0, *ends], ends)], object).reshape(shape)


def array_reader_of(spec: ArraySpec) -> Callable[[Iterator[int]], Array | Ragged | Sparse]:
    """Reads a component from the words that native/arrays.h describes."""

    def read(words: Iterator[int]) -> Array | Ragged | Sparse:
        count = next(words)
        if spec.kind == "sparse":
            return Sparse(_read_array(words, _INT64), _read_array(words, spec.dtype), _read_array(words, _INT64))
        splits = [_read_array(words, _INT64) for _ in range(count - 1)]
        values: Array | Ragged = _read_array(words, spec.dtype)
        for row_splits in reversed(splits):
            values = Ragged(values, row_splits)
        return values

    return read
