"""What a stage's call can see: the variables that its functions read, and the files that its arguments name."""
from __future__ import annotations

import contextlib
import functools
import glob
import itertools
import os
import sys
from collections.abc import Container, Iterator
from types import CodeType, FunctionType, MethodType
from typing import Any

from ..recorder import Json

_INSTALLED = (os.path.join(sys.prefix, "lib"), "/proc/", "/sys/", "/dev/", "/etc/", "/usr/share/zoneinfo")


def codes_in(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from codes_in(constant)


def variables_reached(roots: list[Any], own_files: Container[str]) -> dict[str, list[Any]]:
    """By name, the values that the person's functions among `roots`, and those that they name, read from outside."""
    found: dict[str, list[Any]] = {}
    waiting = list(roots)
    seen: set[FunctionType] = set()
    while waiting and len(seen) < 500:
        function = waiting.pop()
        if isinstance(function, (MethodType, functools.partial)):
            waiting.append(function.__func__ if isinstance(function, MethodType) else function.func)
        if not isinstance(function, FunctionType) or function in seen or function.__code__.co_filename not in own_files:
            continue
        seen.add(function)
        names = {name for code in codes_in(function.__code__) for name in code.co_names}
        values = {name: function.__globals__[name] for name in names if name in function.__globals__}
        for name, cell in zip(function.__code__.co_freevars, function.__closure__ or ()):
            with contextlib.suppress(ValueError):
                values[name] = cell.cell_contents
        for name, value in values.items():
            if not any(value is other for other in found.setdefault(name, [])):
                found[name].append(value)
                waiting.append(value)
        # A variable of its own with the same name makes that name ambiguous.
        for name in (name for code in codes_in(function.__code__) for name in code.co_varnames + code.co_cellvars):
            found.setdefault(name, []).append(function)
    return found


class FilesRead:
    """The data files that Python opens. No output may take the place of one."""

    def __init__(self) -> None:
        self.seen: set[str] = set()
        self.fresh: list[str] = []
        sys.addaudithook(self._hear)

    def _hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event != "open" or isinstance(arguments[0], int) or arguments[2] & os.O_WRONLY or len(self.seen) > 100_000:
            return
        path = os.path.abspath(os.fsdecode(arguments[0]))
        if path not in self.seen and not path.endswith((".py", ".pyc")) and not path.startswith(_INSTALLED):
            self.seen.add(path)
            self.fresh.append(path)

    def take(self) -> list[str]:
        fresh, self.fresh = self.fresh, []
        return fresh


def _first_texts(value: Any, depth: int = 0) -> Iterator[str]:
    if isinstance(value, (str, bytes, os.PathLike)):
        yield os.fsdecode(value)
    elif depth < 3 and isinstance(value, (tuple, dict)):
        for part in itertools.islice(value.values() if isinstance(value, dict) else value, 64):
            yield from _first_texts(part, depth + 1)
    elif depth < 3 and (isinstance(value, list) or type(value).__module__.startswith(("numpy", "pandas", "tensorflow"))):
        with contextlib.suppress(Exception):
            rows = getattr(value, "iloc", value)
            for row in (rows[0], rows[-1]):
                yield from _first_texts(row.numpy() if hasattr(row, "numpy") else row, depth + 1)


def files_named(arguments: list[Any]) -> list[Json]:
    """A few, by which Shapescope can tell whether it sees the same files as the script."""
    files = []
    for text in itertools.islice((text for argument in arguments for text in _first_texts(argument)), 32):
        with contextlib.suppress(OSError, ValueError, StopIteration):
            path = next(glob.iglob(text[:4096]))
            if os.path.isdir(path):
                path = next(os.path.join(top, names[0]) for top, _, names in os.walk(path) if names)
            status = os.stat(path)
            files.append({"path": os.path.abspath(path), "size": status.st_size, "modified": status.st_mtime_ns})
    return files
