"""What a dataset or a sampler tells of itself, without reading a record."""

from __future__ import annotations

import bisect
import math
import operator
import sys
from typing import Any

from .arrays import array_type, state_of, to_numpy
from .items import constant, is_flat, is_scalar
from .names import class_name
from .recorder import Json, present

MAX_LISTED = 20_000
LABEL_ATTRIBUTES = ("targets", "labels", "_labels", "y", "Y", "label")


def length_of(thing: Any) -> int | None:
    try:
        return len(thing)
    except Exception:
        return None


def is_iterable(dataset: Any) -> bool:
    return isinstance(dataset, sys.modules["torch"].utils.data.IterableDataset)


def listed(items: Any, step: slice) -> list[Any] | None:
    """Some of a list, or of an array of one axis."""
    kind = array_type(items)
    if kind is not None:
        is_column = len(state_of(items, kind)[1]) == 1 and "numpy" in sys.modules
        items = to_numpy(items, kind, (step,)).tolist() if is_column else None
    elif isinstance(items, (list, tuple, range)):
        some: list[Any] = list(items[step])
        items = [item.item() if array_type(item) and item.shape == () else item for item in some]
    else:
        return None
    return [constant(item) for item in items] if is_flat(items) and all(map(is_scalar, items)) else None


def whole_numbers(items: list[Any] | None) -> list[int] | None:
    if items and all(isinstance(item, (int, float)) and abs(item) < 2**53 and item == int(item) for item in items):
        return [int(item) for item in items]
    return None


def facts_of(thing: Any) -> Json:
    fields = vars(thing) if type(thing).__dictoffset__ else {}
    length = length_of(thing)
    facts = present(length=length, iterable=is_iterable(thing))
    facts.update(present(indices=whole_numbers(listed(fields.get("indices"), slice(MAX_LISTED)))))
    facts.update(present(classes=[str(name) for name in listed(fields.get("classes"), slice(MAX_LISTED)) or ()]))
    candidates = [fields.get(name) for name in LABEL_ATTRIBUTES]
    if class_name(type(thing)) == "torch.utils.data.TensorDataset" and len(thing.tensors) > 1:
        candidates.append(thing.tensors[-1])
    for labels in candidates:
        if length and length_of(labels) == length:
            stride = math.ceil(length / MAX_LISTED)
            found = whole_numbers(listed(labels, slice(None, None, stride)))
            if found:
                return {**facts, "labels": found, "label_stride": stride}
    return facts


def source_of(dataset: Any, index: Any) -> tuple[Any, Any]:
    """The dataset and the index below all subsets and concatenations."""
    data = sys.modules["torch"].utils.data
    try:
        while True:
            get = getattr(type(dataset), "__getitem__", None)
            if get is data.Subset.__getitem__:
                dataset, index = dataset.dataset, operator.index(dataset.indices[index])
            elif get is data.ConcatDataset.__getitem__:
                part = bisect.bisect_right(dataset.cumulative_sizes, index)
                dataset, index = dataset.datasets[part], index - (dataset.cumulative_sizes[part - 1] if part else 0)
            else:
                return dataset, index
    except Exception:
        return dataset, index


def reads_many(dataset: Any) -> bool:
    """It reads the records of a batch in one call of its own."""
    many = getattr(type(dataset), "__getitems__", None)
    if many is not None and many is getattr(sys.modules["torch"].utils.data.Subset, "__getitems__", None):
        return reads_many(dataset.dataset)
    return bool(getattr(dataset, "__getitems__", None))
