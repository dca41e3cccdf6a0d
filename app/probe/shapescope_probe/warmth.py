"""Which libraries the warm interpreter holds. It reads the person's files to find them, and runs none of them."""
from __future__ import annotations

import ast
import contextlib
import importlib
import importlib.util
import os
import site
import sys
import sysconfig
from collections.abc import Iterator
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from typing import Any

_LIBRARY_FOLDERS = tuple(
    os.path.join(folder, "")
    for folder in (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()))
# Importing these does something that the script should do itself.
_ACTING = {"antigravity", "this", "__main__", "comet_ml", "clearml", "eventlet", "gevent", "mpi4py", "horovod"}


def _is_library(spec: ModuleSpec | None) -> bool:
    if spec is None:
        return False
    place = spec.origin or [*(spec.submodule_search_locations or []), ""][0]
    return place.startswith(_LIBRARY_FOLDERS)


def _package(name: str) -> str:
    return name.partition(".")[0]


def _lasting_threads() -> int:
    """A fork has only the thread that made it, and would wait for the others for ever. Some end before each fork."""

    def count() -> int:
        names = []
        for thread in os.listdir("/proc/self/task"):
            with contextlib.suppress(OSError), open(f"/proc/self/task/{thread}/comm", "rb") as name:
                names.append(name.read())
        return sum(not name.startswith(b"jemalloc") for name in names) - 1

    if count() > 0:
        child = os.fork()
        if child == 0:
            os._exit(0)
        os.waitpid(child, 0)
    return count()


def _changes_imports(statement: ast.stmt) -> bool:
    """It may change the environment or sys.path, on which it depends what a later import does."""
    if isinstance(statement, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)):
        return False
    text = ast.unparse(statement)
    return any(word in text for word in ("environ", "putenv", "load_dotenv", "sys.path", "sys.modules", "addsitedir"))


def _setting_in(statement: ast.stmt) -> tuple[str, str] | None:
    """Of `os.environ["A"] = "b"`."""
    if isinstance(statement, ast.Assign) and isinstance(target := statement.targets[0], ast.Subscript):
        key, value = target.slice, statement.value
        if ast.unparse(target.value) == "os.environ" and isinstance(key, ast.Constant):
            if isinstance(value, ast.Constant) and isinstance(key.value, str) and isinstance(value.value, str):
                return key.value, value.value
    return None


class Warmth:
    def __init__(self) -> None:
        # The library whose import has left threads running, if any.
        self.unforkable = ""
        self._cold: set[str] = set()
        # The statements of the first script that change what imports do.
        self._conditions: list[str] | None = None

    def prepare(self, request: dict[str, Any]) -> bool:
        """Imports what the script starts by importing. False if only a fresh interpreter can run it."""
        self._cold = set(request["cold"])
        statements = list(self._opening(request["script"], request["texts"], os.path.dirname(request["script"]), set()))
        conditions = [ast.dump(one) for one in statements if isinstance(one, ast.stmt)]
        if self._conditions not in (None, conditions):
            return False
        self._conditions = conditions
        importlib.invalidate_caches()
        for statement in statements if request["warms"] else []:
            if isinstance(statement, str):
                if _package(statement) in self._cold or not self._load(statement):
                    break
            elif setting := _setting_in(statement):
                os.environ[setting[0]] = setting[1]
            else:
                break
        return not self.unforkable

    def learn(self, names: list[str]) -> None:
        for name in names:
            if _package(name) in self._cold or not self._load(name):
                return

    @staticmethod
    def libraries_among(names: list[str]) -> list[str]:
        """In a run: those of these loaded modules that the warm interpreter may import."""
        specs = {name: getattr(sys.modules[name], "__dict__", {}).get("__spec__") for name in names}
        return [name for name, spec in specs.items() if _is_library(spec) and spec is not None and spec.name == name]

    def _load(self, name: str) -> bool:
        if name not in sys.modules and _package(name) not in _ACTING and not self.unforkable:
            # The run will meet the same failure, at the script's own line.
            with contextlib.suppress(BaseException):
                if _package(name) in sys.modules or _is_library(importlib.util.find_spec(_package(name))):
                    importlib.import_module(name)
            if _lasting_threads() > 0:
                self.unforkable = _package(name)
        return not self.unforkable

    def _opening(self, path: str, texts: dict[str, str], folder: str, seen: set[str]) -> Iterator[str | ast.stmt]:
        """The names that a file and its siblings import at their top, and among them the statements that matter."""
        if path in seen:
            return
        seen.add(path)
        try:
            text: str | bytes = texts[path].lstrip("\ufeff") if path in texts else Path(path).read_bytes()
            body = ast.parse(text).body
        except (OSError, SyntaxError, ValueError, RecursionError):
            return
        for statement in body:
            names = []
            if isinstance(statement, ast.Import):
                names = [alias.name for alias in statement.names]
            elif isinstance(statement, ast.ImportFrom) and statement.module and statement.level == 0:
                names = [statement.module]
            elif _changes_imports(statement):
                yield statement
            for name in names:
                own = PathFinder.find_spec(_package(name), [folder])
                inner = os.path.join(folder, *name.split(".")) + ".py"
                files = [file for file in (own.origin if own else None, inner) if file and os.path.isfile(file)]
                if not files:
                    yield name
                for file in files:
                    yield from self._opening(file, texts, folder, seen)
