"""Reads tensors, NumPy arrays, PIL images and pandas tables without changing them, and without importing any library."""

from __future__ import annotations

import functools
import math
import sys
import zlib
from typing import Any, Tuple

from .recorder import Json, number, present

MAX_MEASURED, MAX_GLANCED = 1 << 18, 1 << 15
MAX_DISTINCT = 32
BASES = {
    ("torch", "Tensor"): "tensor", ("numpy", "ndarray"): "ndarray", ("numpy", "number"): "ndarray",
    ("numpy", "bool"): "ndarray", ("numpy", "bool_"): "ndarray", ("PIL", "Image"): "image",
    ("pandas", "DataFrame"): "table", ("pandas", "Series"): "table",
}  # fmt: skip
CLASSES = {"tensor": "torch.Tensor", "ndarray": "numpy.ndarray", "image": "PIL.Image.Image"}
IMAGE_DTYPES = {"1": "bool", "I": "int32", "F": "float32", "I;16": "uint16", "I;16L": "uint16", "I;16B": "uint16"}
TYPES: dict[type, str | None] = {}

# The dtype, the shape, and what else changes when the array does.
State = Tuple[str, Tuple[int, ...], Any]


def array_type(thing: object) -> str | None:
    kind = type(thing)
    if kind not in TYPES:
        names = ((str(base.__module__).partition(".")[0], base.__name__) for base in kind.__mro__)
        TYPES[kind] = next((BASES[name] for name in names if name in BASES), None)
    return TYPES[kind]


def plainly() -> Any:
    """Within it, no subclass and no mode sees what is done with a tensor."""
    return sys.modules["torch"]._C.DisableTorchFunction()


@functools.lru_cache(maxsize=256)
def dtype_name(dtype: Any) -> str:
    if getattr(dtype, "kind", "") in ("U", "S", "T"):
        return "string"
    return str(getattr(dtype, "name", dtype)).replace("torch.", "")


def state_of(array: Any, kind: str) -> State:
    if kind == "tensor":
        with plainly():
            shape = () if array.is_nested else tuple(map(int, array.size()))
            return dtype_name(array.dtype), shape, 0 if array.is_inference() else array._version
    if kind == "image":
        bands = len(array.getbands())
        shape = (array.height, array.width) + ((bands,) if bands > 1 else ())
        return IMAGE_DTYPES.get(array.mode, "uint8"), shape, array.mode
    if kind == "table":
        dtypes = {str(dtype) for dtype in (array.dtypes if array.ndim == 2 else [array.dtype])}
        return dtypes.pop() if len(dtypes) == 1 else "object", array.shape, None
    return dtype_name(array.dtype), array.shape, None


def is_undecoded(image: Any) -> bool:
    """PIL decodes on first use. To do it sooner would move the time, and any error, to another step."""
    return bool(getattr(image, "tile", None))


def to_numpy(array: Any, kind: str, steps: tuple[slice, ...]) -> Any:
    numpy = sys.modules["numpy"]
    if kind == "tensor":
        torch = sys.modules["torch"]
        with plainly():
            part = array.detach()[steps]
            is_narrow = part.is_floating_point() and part.element_size() < 4
            # A copy, since a tensor that NumPy has seen can no longer be resized.
            return part.to("cpu", torch.float32 if is_narrow else part.dtype, copy=True).numpy()
    if kind == "image" and is_undecoded(array):
        with sys.modules["PIL.Image"].open(array.filename) as twin:
            return numpy.asarray(twin)[steps]
    part = numpy.asarray(array.iloc[steps]) if kind == "table" else numpy.asarray(numpy.asarray(array)[steps])
    return part.astype("float32") if part.dtype == "float16" else part


def spread(shape: tuple[int, ...], limit: int) -> tuple[slice, ...]:
    """Evenly spaced items, in as few rows as can be, for the array may be a file."""
    steps, excess = [], math.prod(shape) / limit
    for size in shape:
        step = max(1, min(math.ceil(excess), size // 8))
        steps.append(slice(None, None, step))
        excess /= step
    return tuple(steps)


def reduced(shape: tuple[int, ...], limit: int, is_batch: bool) -> tuple[slice, ...]:
    """A picture gets smaller, and anything else is cut short."""
    sizes, strides = list(shape), [1] * len(shape)
    largest = sorted(range(is_batch, len(shape)), key=lambda axis: -shape[axis])[:2]
    if math.prod(shape) > limit and len(largest) == 2 and shape[largest[1]] >= 64:
        stride = min(math.ceil(math.sqrt(math.prod(shape) / limit)), shape[largest[1]] // 16)
        for axis in largest:
            strides[axis], sizes[axis] = stride, math.ceil(shape[axis] / stride)
    for axis in ([0] if is_batch and shape else []) + sorted(range(len(shape)), key=lambda axis: -sizes[axis]):
        if math.prod(sizes) > limit:
            sizes[axis] = max(1, sizes[axis] * limit // math.prod(sizes))
    return tuple(slice(0, size * stride, stride) for size, stride in zip(sizes, strides))


def range_of(items: Any) -> Json:
    numpy = sys.modules["numpy"]
    if items.dtype.kind not in "biuf" or items.size == 0:
        return {}
    flat = items.reshape(-1)
    flat = flat.astype("uint8") if flat.dtype.kind == "b" else flat
    low, high = flat.min().item(), flat.max().item()
    nonfinite = not (math.isfinite(low) and math.isfinite(high))
    if nonfinite:
        flat = flat[numpy.isfinite(flat)]
        if flat.size == 0:
            return {"nonfinite": True}
        low, high = flat.min().item(), flat.max().item()
    is_float = flat.dtype.kind == "f"
    whole = is_float and low % 1 == high % 1 == 0 and bool((flat == numpy.floor(flat)).all())
    distinct = None
    if (whole or not is_float) and len(set(flat[:: flat.size // 128 + 1].tolist())) <= MAX_DISTINCT:
        found = numpy.unique(flat) if flat.size > 128 else sorted(set(flat.tolist()))
        distinct = [int(item) for item in found] if len(found) <= MAX_DISTINCT else None
    with numpy.errstate(all="ignore"):
        mean = number(float(flat.sum(dtype="float64")) / flat.size)
    return present(min=float(low) if is_float else low, max=float(high) if is_float else high, mean=mean,
                   nonfinite=nonfinite, whole=whole, distinct=distinct)  # fmt: skip


def measure(array: Any, kind: str, shape: tuple[int, ...], limit: int, is_batch: bool) -> tuple[Json, bytes]:
    """The fields that tell of its items, and a sample of at most `limit` of them."""
    try:
        most = MAX_GLANCED if 0 < limit < MAX_GLANCED and len(shape) > 2 else MAX_MEASURED
        is_partial = math.prod(shape) > most
        if kind == "image":
            array, kind = to_numpy(array, kind, ()), "ndarray"
        items = to_numpy(array, kind, spread(shape, most) if is_partial else ())
        fields = {**range_of(items), **present(partial=is_partial)}
        if items.dtype.kind not in "biuf" or items.dtype.itemsize > 8:
            return {}, b""
        if not shape:
            fields["const"] = number(items.item())
        if limit == 0 or items.size == 0:
            return fields, b""
        steps = reduced(shape, limit, is_batch)
        items = to_numpy(array, kind, steps) if is_partial else items[(*steps, ...)]
        fields["sample"] = {"dtype": items.dtype.name, "shape": list(items.shape)}
        if items.shape != shape:
            fields["sample"]["stride"] = [step.step for step in steps]
        # PIL gives 255 for the true pixels of a bilevel image.
        items = items.view("uint8") != 0 if items.dtype.kind == "b" else items
        return fields, items.astype(items.dtype.newbyteorder("<"), copy=False).tobytes()
    except Exception:
        # It is sparse, on the meta device, in a broken file, or there is no NumPy.
        return {}, b""


def digest_of(array: Any, kind: str, shape: tuple[int, ...], digest: int) -> int:
    try:
        items = to_numpy(array, kind, spread(shape, MAX_GLANCED))
        return zlib.crc32(repr(items.tolist()).encode() if items.dtype.kind == "O" else items.tobytes(), digest)
    except Exception:
        return digest
