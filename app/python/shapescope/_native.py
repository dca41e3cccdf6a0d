"""The library, whose functions native/exports.cpp describes."""

from __future__ import annotations

import ctypes
import functools
import json
import os
import threading
import weakref
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Union

FOLDER = Path(__file__).parent / "lib"
NOTHING_YET, ENDED, FAILED = -1, -2, -3

Json = dict[str, Any]
FilePath = Union[str, "os.PathLike[str]"]
Words = ctypes.POINTER(ctypes.c_int64)


class PipelineError(Exception):
    """A pipeline cannot be read or built, or fails. `diagnostic` is as in the JSON report."""

    def __init__(self, text: str, diagnostic: Json | None = None) -> None:
        super().__init__(text)
        # PyTorch makes a worker's exception again from its text alone.
        self.diagnostic = diagnostic or {}

    @property
    def cause(self) -> Json | None:
        """What to change, if that is not where it fails."""
        return self.diagnostic.get("cause")

    @property
    def records(self) -> list[Json]:
        """Those that failed or clashed."""
        return [record for witness in self.diagnostic.get("witnesses", []) for record in witness["records"]]


@functools.cache
def library() -> ctypes.CDLL:
    native = ctypes.CDLL(str(FOLDER / "libshapescope.so"))
    pointer, text, integer = ctypes.c_void_p, ctypes.c_char_p, ctypes.c_int64
    signatures: dict[str, list[Any]] = {
        "Open": [pointer],
        "Close": [None, pointer],
        "Cancel": [None, pointer],
        "Check": [text, pointer, text],
        "Load": [text, pointer, text],
        "Start": [None, pointer, integer, integer, integer],
        "Take": [integer, pointer, ctypes.POINTER(Words)],
        "Answer": [text, pointer],
        "Release": [None, pointer],
    }
    for name, (result, *parameters) in signatures.items():
        function = getattr(native, "shapescope" + name)
        function.restype, function.argtypes = result, parameters
    return native


@functools.cache
def _first_process() -> int:
    return os.getpid()


def is_forked() -> bool:
    """This process was forked from one that had used the library, whose threads it lacks."""
    return _first_process() != os.getpid()


def request_for(file: FilePath, seed: int, pipeline: str | None, values: Mapping[str, object] | None) -> Json:
    if not 0 <= seed < 1 << 64:
        raise ValueError(f"The seed must lie between 0 and 2**64 - 1, but is {seed}")
    return {
        "file": os.path.abspath(file),
        "folder": os.getcwd(),
        "seed": int(seed),
        "pipeline": pipeline or "",
        "set": [f"{name}={_code_of(value)}" for name, value in (values or {}).items()],
    }


def _code_of(value: Any) -> str:
    if isinstance(value, os.PathLike):
        return repr(os.fspath(value))
    return repr(value.tolist() if hasattr(value, "tolist") else value)


def parsed(answer: bytes) -> Json:
    fields: Json = json.loads(answer)
    if failure := fields.get("failure"):
        raise PipelineError(failure["text"], failure["diagnostic"])
    return fields


class Handle:
    """One check or one stream of elements."""

    def __init__(self) -> None:
        _first_process()
        self.process = os.getpid()
        self.address = library().shapescopeOpen()
        weakref.finalize(self, _close, self.address, self.process)

    def ask(self, function: Any, request: Json) -> Json:
        """On another thread, so that this one answers Ctrl+C."""
        answers: list[bytes] = []
        done = threading.Event()

        def work() -> None:
            try:
                answers.append(function(self.address, json.dumps(request).encode()))
            finally:
                done.set()

        threading.Thread(target=work).start()
        try:
            done.wait()
        except BaseException:
            library().shapescopeCancel(self.address)
            raise
        return parsed(answers[0])


def _close(address: int, process: int) -> None:
    # A forked child would wait for threads that it does not have.
    if process == os.getpid():
        library().shapescopeClose(address)
