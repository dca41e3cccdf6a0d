"""Python's and TensorFlow's values as items of a reply."""
from __future__ import annotations

import math
import sys
from typing import Any

from ..recorder import Json

# Larger data stays here, and is streamed.
MAX_BYTES = 512 << 20


class Unsendable(Exception):
    """With `mixture`: why TensorFlow cannot make one tensor of it either."""

    def __init__(self, mixture: str = "") -> None:
        self.mixture = mixture
        self.is_table = False
        self.is_sparse = False
        # The positions that lead to it, within tuples and dicts.
        self.path: list[int] = []


def _kind_of(item: object) -> str:
    if isinstance(item, (str, bytes)):
        return "text"
    if item is None or type(item).__name__ == "NAType" or (isinstance(item, float) and math.isnan(item)):
        return "a missing value"
    if isinstance(item, bool):
        return "True or False"
    return "a number" if isinstance(item, (int, float)) else f"an object of type {type(item).__name__}"


def _mixture_in(array: Any, columns: Any) -> str:
    """Of an array of objects."""
    seen: dict[str, str] = {}
    width = array.shape[1] if array.ndim == 2 else 1
    for position, item in enumerate(array.flat):
        row, column = divmod(position, width)
        if (kind := _kind_of(item)) not in seen:
            name = column if columns is None else repr(columns[column])
            place = f"column {name}" if array.ndim == 2 and row == 0 else f"row {row}"
            seen[kind] = f"{kind} in {place}" + (f" ({item!r:.30})" if kind == "text" else "")
        if len(seen) > 1:
            return "it holds " + " and ".join(seen.values())
    return "it holds Python objects, such as " + "".join(seen.values())


class Wire:
    """Items refer to the raw bytes that are collected in `data`. These are copies, which later changes do not reach."""

    def __init__(self, tf: Any) -> None:
        self.tf = tf
        self.np: Any = sys.modules["numpy"]
        self.data = bytearray()

    def item(self, value: Any, depth: int = 0) -> Any:
        tf, np = self.tf, self.np
        if depth > 32:
            raise Unsendable
        if isinstance(value, (np.ndarray, np.generic)) or type(value).__module__.partition(".")[0] == "pandas":
            return {"array": self.array(np.asarray(value), getattr(value, "columns", None))}
        if value is None or isinstance(value, bool) or (isinstance(value, int) and abs(value) < 1 << 63):
            return value
        if isinstance(value, float):
            return value if math.isfinite(value) else {"float": str(value)}
        if isinstance(value, str):
            return value
        if isinstance(value, bytes):
            return {"bytes": self.array(np.array(value, object))}
        if isinstance(value, dict):
            return {"keys": [self.item(key) for key in value], "dict": self.items(value.values(), depth)}
        if isinstance(value, (tuple, list, range)):
            kind = "tuple" if isinstance(value, tuple) else "list"
            return {kind: self.items(value, depth), "fields": list(getattr(value, "_fields", ()))}
        if isinstance(value, tf.DType):
            return {"dtype": value.name}
        if isinstance(value, (tf.TensorSpec, tf.RaggedTensorSpec, tf.SparseTensorSpec, tf.data.DatasetSpec)):
            return self.spec(value)
        if isinstance(value, (tf.RaggedTensor, tf.SparseTensor)) or (
                isinstance(value, tf.Tensor) and hasattr(value, "numpy")):
            return {"tensor": self.tensor(value)}
        reason = Unsendable()
        reason.is_sparse = type(value).__module__.startswith("scipy.sparse")
        raise reason

    def items(self, values: Any, depth: int) -> list[Any]:
        if len(values) > 4_000_000:
            raise Unsendable
        items: list[Any] = []
        try:
            for value in values:
                items.append(self.item(value, depth + 1))
        except Unsendable as reason:
            reason.path.insert(0, len(items))
            raise
        return items

    def spec(self, spec: Any) -> Json:
        if isinstance(spec, self.tf.data.DatasetSpec):
            return {"spec": "dataset", "element": self.item(spec.element_spec)}
        kind = {"RaggedTensorSpec": "ragged", "SparseTensorSpec": "sparse"}.get(type(spec).__name__, "dense")
        shape = None if spec.shape.rank is None else [-1 if size is None else size for size in spec.shape.as_list()]
        return {"spec": kind, "of": spec.dtype.name, "shape": shape, "ragged_rank": getattr(spec, "ragged_rank", 0)}

    def tensor(self, tensor: Any) -> Json:
        if isinstance(tensor, self.tf.RaggedTensor):
            splits = [self.array(one.numpy().astype("int64")) for one in tensor.nested_row_splits]
            return {"splits": splits, "values": self.tensor(tensor.flat_values)}
        if isinstance(tensor, self.tf.SparseTensor):
            return {"indices": self.tensor(tensor.indices), "values": self.tensor(tensor.values),
                    "dense_shape": tensor.dense_shape.numpy().tolist()}
        if not isinstance(tensor, self.tf.Tensor) or tensor.dtype in (self.tf.variant, self.tf.resource):
            raise Unsendable
        return self.array(self.np.asarray(tensor.numpy(), object if tensor.dtype == self.tf.string else None))

    def array(self, array: Any, columns: Any = None) -> Json:
        """Strings are their lengths as int64, and then their bytes."""
        if array.dtype.kind in "OUS":
            texts = array.ravel().tolist()
            if not all(isinstance(text, (str, bytes)) for text in texts):
                reason = Unsendable(_mixture_in(array, columns))
                reason.is_table = columns is not None
                raise reason
            texts = [text.encode("utf-8", "surrogateescape") if isinstance(text, str) else text for text in texts]
            dtype, data = "string", self.np.array([len(text) for text in texts], "<i8").tobytes() + b"".join(texts)
        elif (array.dtype.kind in "biufc" or array.dtype.name == "bfloat16") and array.nbytes <= MAX_BYTES:
            native = array if array.dtype.isnative else array.astype(array.dtype.newbyteorder("="))
            dtype, data = array.dtype.name, native.tobytes()
        else:
            raise Unsendable(f"it holds {array.dtype.name}" if array.dtype.kind in "Mm" else "")
        if len(self.data) + len(data) > MAX_BYTES:
            raise Unsendable
        self.data += data
        return {"of": dtype, "shape": list(array.shape), "offset": len(self.data) - len(data), "size": len(data)}

    def read(self, item: Json, data: bytes) -> Any:
        """The reverse of `array`, as a tensor."""
        raw = data[item["offset"]:item["offset"] + item["size"]]
        if item["of"] != "string":
            dtype = self.tf.as_dtype(item["of"]).as_numpy_dtype
            return self.tf.constant(self.np.frombuffer(raw, dtype).reshape(item["shape"]))
        count = math.prod(item["shape"])
        texts, start = [], 8 * count
        for length in self.np.frombuffer(raw, "<i8", count).tolist():
            texts.append(raw[start:start + length])
            start += length
        return self.tf.constant(texts, self.tf.string, item["shape"])


def snapshot(tf: Any, value: object) -> tuple[Json, bytes]:
    """A reply with the `value`, or else with the `mixture` for which it has none, if there is one."""
    wire = Wire(tf)
    try:
        return {"value": wire.item(value)}, bytes(wire.data)
    except Unsendable as reason:
        return (vars(reason) if reason.mixture or reason.is_sparse else {}), b""
    except Exception:  # An object of pandas that is no table.
        return {}, b""
