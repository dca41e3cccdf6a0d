"""Writes the stages of a tf.data.Dataset as a script. `yours` stands for all that has no text."""
from __future__ import annotations

import keyword
import os
from dataclasses import dataclass
from typing import Any

HEAD = ["import tensorflow as tf", "import __main__ as yours", ""]
MOST_STAGES = 60

# By class: the call. Each field is the attribute with an underscore before that name.
_SOURCES = {
    "TensorSlice": "Dataset.from_tensor_slices(yours.tensors)",
    "Tensor": "Dataset.from_tensors(yours.tensors)",
    "Range": "Dataset.range({start}, {stop}, {step})",
    "Random": "Dataset.random()",
    "TFRecord": "TFRecordDataset(yours.files)",
    "TextLine": "TextLineDataset(yours.files)",
    "FixedLengthRecord": "FixedLengthRecordDataset(yours.files, {record_bytes})",
    "Csv": "experimental.CsvDataset(yours.files, yours.record_defaults)",
    "Load": "Dataset.load(yours.path)",
    "Zip": "Dataset.zip(({inputs},))",
    "DirectedInterleave": "Dataset.choose_from_datasets([{inputs}], yours.choices)",
}
_METHODS = {
    "Map": "map({map_func})",
    "Filter": "filter({predicate})",
    "FlatMap": "flat_map({map_func})",
    "Interleave": "interleave({map_func})",
    "TakeWhile": "take_while({predicate})",
    "Scan": "scan(yours.state, {scan_func})",
    "GroupByWindow": "group_by_window({key_func}, {reduce_func}, window_size_func={window_size_func})",
    "DenseToSparseBatch": "sparse_batch({batch_size}, yours.row_shape)",
    "Batch": "batch({batch_size}, drop_remainder={drop_remainder})",
    "PaddedBatch": "padded_batch({batch_size}, yours.padded_shapes, drop_remainder={drop_remainder})",
    "Unbatch": "unbatch()",
    "Window": "window({size}, {shift}, {stride}, drop_remainder={drop_remainder})",
    "Shuffle": "shuffle({buffer_size}, reshuffle_each_iteration={reshuffle_each_iteration})",
    "Repeat": "repeat({count})",
    "Take": "take({count})",
    "Skip": "skip({count})",
    "Shard": "shard({num_shards}, {index})",
    "Cache": "cache()",
    "Prefetch": "prefetch({buffer_size})",
    "IgnoreErrors": "ignore_errors()",
    "Unique": "unique()",
    "Concatenate": "concatenate({others})",
}
# They change no element.
_PASSING = {"Options", "Name", "Restructured", "AssertCardinality", "V1Adapter"}


@dataclass
class Stage:
    dataset: Any
    inputs: list[int]
    variable: str
    call: str
    # The functions that it calls, each with its place.
    functions: list[tuple[str, str]]

    @property
    def code(self) -> str:
        return f"{self.variable} = {self.call}"

    @property
    def line(self) -> str:
        places = ", ".join(place for _, place in self.functions if place)
        return self.code + (f"  # {places}" if places else "")


def _kind_of(dataset: Any) -> str:
    return type(dataset).__name__.strip("_").removeprefix("Parallel").replace("Dataset", "").removesuffix("V2")


def _name_of(thing: Any) -> str:
    name = str(getattr(thing, "__name__", type(thing).__name__))
    return name if name.isidentifier() and not keyword.iskeyword(name) else "function"


class _Fields(dict[str, str]):
    def __init__(self, dataset: Any, inputs: list[str]) -> None:
        super().__init__(inputs=", ".join(inputs), others=", ".join(inputs[1:]))
        self.dataset = dataset
        self.functions: list[tuple[str, str]] = []

    def __missing__(self, name: str) -> str:
        value: Any = getattr(self.dataset, "_" + name, None)
        if function := getattr(value, "_func", None):
            code = getattr(function, "__code__", None)
            place = f"{os.path.basename(code.co_filename)}, line {code.co_firstlineno}" if code else ""
            self.functions.append((_name_of(function), place if place.isprintable() else ""))
            return "yours." + _name_of(function)
        value = value.numpy().item() if hasattr(value, "numpy") else value
        return repr(value) if isinstance(value, int) else "yours." + name


def _behind(dataset: Any) -> Any:
    """The nearest that is a stage."""
    kind = _kind_of(dataset)
    if kind == "V1Adapter":
        return _behind(dataset._dataset)
    return _behind(dataset._inputs()[0]) if kind in _PASSING else dataset


class Chain:
    """A dataset that two lanes read is written once in each."""

    def __init__(self, dataset: Any) -> None:
        # Inputs first.
        self.stages: list[Stage] = []
        self._room = MOST_STAGES
        self._add(dataset, "ds")

    def _add(self, dataset: Any, variable: str) -> int:
        inner = _behind(dataset)
        kind = _kind_of(inner)
        self._room -= 1
        # TensorFlow makes a generator's dataset of several stages.
        if "from_generator" in getattr(getattr(getattr(inner, "_map_func", None), "_func", None), "__qualname__", ""):
            kind = "generator"
        joins = "{inputs}" in _SOURCES.get(kind, "")
        is_read = joins or (kind not in _SOURCES and kind != "generator")
        given = getattr(inner, "_data_inputs", None) or inner._inputs() if is_read and self._room > 0 else []
        inputs = [self._add(one, variable if len(given) == 1 else f"{variable}_{position}")
                  for position, one in enumerate(given, 1)]
        fields = _Fields(inner, [self.stages[number].variable for number in inputs])
        if kind in _SOURCES and (inputs or not joins):
            call = "tf.data." + _SOURCES[kind].format_map(fields)
        elif inputs and kind in _METHODS:
            call = f"{self.stages[inputs[0]].variable}.{_METHODS[kind].format_map(fields)}"
        else:
            name = "generator" if kind == "generator" else _name_of(type(inner)).strip("_")
            fields.functions.append((name, ""))
            call = (f"{self.stages[inputs[0]].variable}.flat_map(yours.{name})" if inputs
                    else f"tf.data.Dataset.from_generator(yours.{name})")
        self.stages.append(Stage(dataset, inputs, variable, call, fields.functions))
        return len(self.stages) - 1
