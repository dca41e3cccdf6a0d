"""The person's own files: which they are, and compiling them so that they can be watched."""

from __future__ import annotations

import ast
import gc
import importlib.machinery
import importlib.util
import linecache
import os
import sys
import warnings
from types import CodeType, FrameType, ModuleType
from typing import Any, Callable, Sequence

from .recorder import Outbox
from .sites import Place, Program
from .statements import Statements

MAX_TEXT = 4 << 20
MAX_WATCHED_TEXT = 512 << 10
PROBE = os.path.dirname(os.path.abspath(__file__))
STANDARD_LIBRARY = os.path.dirname(os.path.abspath(os.__file__))


def is_persons(path: str) -> bool:
    """All that is not installed is the person's."""
    if not path.endswith(".py") or path.startswith((PROBE + os.sep, STANDARD_LIBRARY + os.sep)):
        return False
    return not {"site-packages", "dist-packages"} & set(path.split(os.sep))


class Sources:
    def __init__(self, outbox: Outbox, texts: dict[str, str], instrument: bool) -> None:
        self.outbox = outbox
        self.texts = {os.path.realpath(path): text for path, text in texts.items()}
        self.instrument = instrument
        # Compiles in place of the instrumentation. It gets a path and a text.
        self.rewrite: Callable[[str, str], ast.Module] | None = None
        self.program = Program()
        self.ids: dict[str, int] = {}

    def text_of(self, path: str) -> str:
        unsaved = self.texts.get(os.path.realpath(path))
        if unsaved is not None:
            return unsaved.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
        with open(path, "rb") as file:
            return importlib.util.decode_source(file.read())

    def file_id(self, path: str) -> int:
        if path not in self.ids:
            text = self.text_of(path)
            self.ids[path] = self.outbox.new_id()
            self.outbox.send(
                {"event": "file", "id": self.ids[path], "path": os.path.abspath(path), "text": text[:MAX_TEXT]}
            )
        return self.ids[path]

    def compile(self, path: str) -> CodeType:
        file, text = self.file_id(path), self.text_of(path)
        # For tracebacks and `inspect`, when the text is not the one on disk.
        linecache.cache[path] = (len(text), None, [line + "\n" for line in text.split("\n")], path)
        plain: CodeType = compile(text, path, "exec", dont_inherit=True)
        if self.rewrite:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                rewritten: CodeType = compile(self.rewrite(path, text), path, "exec", dont_inherit=True)
                return rewritten
        if not self.instrument or len(text) > MAX_WATCHED_TEXT:
            return plain
        was_collecting = gc.isenabled()
        gc.disable()  # Each collection would walk the whole tree.
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                tree = ast.parse(text, path)
                tree.body = Statements(self.program, file, tree).block(tree.body)
                watched: CodeType = compile(tree, path, "exec", dont_inherit=True)
                return watched
        except (SyntaxError, RecursionError, ValueError) as error:
            self.outbox.note(f"The steps in {path} are not recorded: {error}")
            return plain
        finally:
            if was_collecting:
                gc.enable()

    def place_of(self, frame: FrameType | None) -> Place | None:
        """The innermost line of the person's, from this frame outwards."""
        while frame is not None and frame.f_code.co_filename not in self.ids:
            frame = frame.f_back
        return None if frame is None else [self.ids[frame.f_code.co_filename], frame.f_lineno]

    def place_of_code(self, code: object) -> Place | None:
        if isinstance(code, CodeType) and code.co_filename in self.ids:
            return [self.ids[code.co_filename], code.co_firstlineno]
        return None

    def watch_imports(self) -> None:
        """Also of modules that are loaded by their path. No bytecode of theirs is read or written."""
        get_code = importlib.machinery.SourceFileLoader.get_code

        def get_watched_code(loader: Any, name: str) -> CodeType | None:
            path = os.fspath(loader.path)
            return self.compile(path) if is_persons(os.path.abspath(path)) else get_code(loader, name)

        setattr(importlib.machinery.SourceFileLoader, "get_code", get_watched_code)  # noqa: B010


class ImportWatcher:
    """Calls back once a module has been imported."""

    def __init__(self) -> None:
        self.waiting: dict[str, list[Callable[[Any], None]]] = {}
        sys.meta_path.insert(0, self)

    def when_imported(self, name: str, callback: Callable[[Any], None]) -> None:
        if name in sys.modules:
            callback(sys.modules[name])
        else:
            self.waiting.setdefault(name, []).append(callback)

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        if name not in self.waiting:
            return None
        others = (finder for finder in sys.meta_path if finder is not self and hasattr(finder, "find_spec"))
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in others)), None)
        if spec is None or spec.loader is None:
            return spec
        execute = spec.loader.exec_module

        def execute_and_call(module: ModuleType) -> None:
            execute(module)
            for callback in self.waiting.pop(module.__name__, ()):
                callback(module)

        setattr(spec.loader, "exec_module", execute_and_call)  # noqa: B010
        return spec
