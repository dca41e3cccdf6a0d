"""The names of classes, functions and parameters, found without running any of the person's code."""

from __future__ import annotations

import enum
import functools
import inspect
import types
from typing import Any

MAX_TEXT = 2000
# Modules that only define what their package exports.
PACKAGES = (
    "torch.nn.functional", "torch.nn.init", "torch.nn.utils.rnn", "torch.nn.utils", "torch.nn", "torch.utils.data",
    "torch.optim", "torchvision.transforms.v2.functional", "torchvision.transforms.v2",
    "torchvision.transforms.functional", "torchvision.transforms", "torchvision.datasets", "torchvision.models",
    "torchvision.io", "numpy.random", "numpy.linalg", "numpy.fft", "numpy", "pandas", "albumentations",
)  # fmt: skip
NATIVE = {
    "torch._C._nn": "torch.nn.functional", "torch._C._linalg": "torch.linalg", "torch._C._fft": "torch.fft",
    "torch.functional": "torch", "__mp_main__": "__main__", "_io": "io", "posixpath": "os.path", "_random": "random",
}  # fmt: skip
FUNCTIONS = (types.FunctionType, types.BuiltinFunctionType, types.MethodType, functools.partial)


@functools.lru_cache(maxsize=None)
def public_module(module: str) -> str:
    if module in NATIVE:
        return NATIVE[module]
    package = next((name for name in PACKAGES if (module + ".").startswith(name + ".")), None)
    return package or ".".join(part for part in module.split(".") if part == "__main__" or not part.startswith("_"))


def joined(module: object, name: str) -> str:
    prefix = public_module(module) if isinstance(module, str) and module != "builtins" else ""
    return f"{prefix}.{name}" if prefix else name


def class_name(kind: type) -> str:
    return joined(kind.__module__, kind.__name__)


def is_function(thing: object) -> bool:
    return issubclass(type(thing), FUNCTIONS) or type(thing).__name__ in ("ufunc", "_ArrayFunctionDispatcher")


def callable_name(callee: Any) -> str:
    kind = type(callee)
    if issubclass(kind, type):
        return class_name(callee)
    if kind is functools.partial:
        return callable_name(callee.func)
    if kind.__name__ in ("ufunc", "cython_function_or_method"):
        return joined(getattr(callee, "__module__", None) or "numpy", callee.__name__)
    if kind is types.MethodDescriptorType:
        return f"{class_name(callee.__objclass__).replace('TensorBase', 'Tensor')}.{callee.__name__}"
    if not is_function(callee):
        return class_name(kind)
    owner = getattr(callee, "__self__", None)
    name = getattr(callee, "__name__", "")
    if issubclass(type(owner), type):
        return f"{class_name(owner)}.{name}"  # type: ignore[arg-type]
    if owner is not None and not issubclass(type(owner), types.ModuleType):
        # The functions of `random` and `numpy.random` are methods of a hidden generator.
        return joined(type(owner).__module__, name)
    if kind is types.BuiltinFunctionType and callee.__module__ is None:
        return joined(getattr(owner, "__name__", "cv2"), name)
    return joined(callee.__module__, name if kind is not types.FunctionType else callee.__qualname__.split(">.")[-1])


def parameter_names(callee: Any) -> tuple[str, ...]:
    """Those that take positional arguments, without `self`."""
    if issubclass(type(callee), type):
        return positional(inspect.getattr_static(callee, "__init__", None))[1:]
    if type(callee) is types.MethodType:
        return positional(callee.__func__)[1:]
    if is_function(callee):
        return positional(callee)
    return positional(getattr(type(callee), "forward", None) or type(callee).__call__)[1:]


def positional(function: Any) -> tuple[str, ...]:
    while is_function(function) and hasattr(function, "__wrapped__"):
        function = function.__wrapped__
    if type(function) is not types.FunctionType:
        return ()
    return function.__code__.co_varnames[: function.__code__.co_argcount]


def text_of(thing: Any) -> str:
    kind = type(thing)
    if issubclass(kind, enum.Enum):
        return f"{kind.__name__}.{thing.name}"
    if issubclass(kind, type):
        return class_name(thing)
    if thing is Ellipsis:
        return "..."
    if kind is slice:
        parts = (thing.start, thing.stop) + (() if thing.step is None else (thing.step,))
        return ":".join("" if part is None else str(part) if type(part) is int else "?" for part in parts)
    if kind in (range, complex, bytes) or kind.__module__ in ("torch", "numpy", "numpy.dtypes"):
        return str(thing[:80] if kind is bytes else thing)[:MAX_TEXT]
    return kind.__name__
