"""Gives functions that were compiled before the probe came their watched twins."""
from __future__ import annotations

import collections
import contextlib
import functools
import linecache
import os
from types import CodeType, FunctionType, MethodType
from typing import Any

from ..objects import Objects
from ..sources import Sources, is_persons
from ..tfdata.surroundings import codes_in

MOST_REACHED = 20_000


def _is_own(function: FunctionType) -> bool:
    """A prompt's and a cell's have no file."""
    return is_persons(function.__code__.co_filename) or function.__globals__.get("__name__") == "__main__"


def _parts_of(thing: Any, objects: Objects) -> list[Any]:
    kind = type(thing)
    if kind is FunctionType:
        parts = [getattr(thing, "__wrapped__", None)]
        if _is_own(thing):
            parts += [thing.__globals__.get(name) for code in codes_in(thing.__code__) for name in code.co_names]
            for cell in thing.__closure__ or ():
                with contextlib.suppress(ValueError):
                    parts.append(cell.cell_contents)
        return parts
    if kind in (MethodType, staticmethod, classmethod):
        return [thing.__func__, getattr(thing, "__self__", None)]
    if kind is functools.partial:
        return [thing.func]
    if issubclass(kind, type):
        members = [member for base in thing.__mro__ for member in vars(base).values()]
        return [member for member in members if type(member) in (FunctionType, staticmethod, classmethod)]
    return [kind, *objects.reach(thing).values()] if hasattr(kind, "__getitem__") or objects.role_of(thing) else []


def _own_functions(roots: list[Any], objects: Objects) -> list[FunctionType]:
    reached: dict[int, Any] = {}
    waiting = list(roots)
    while waiting and len(reached) < MOST_REACHED:
        if id(thing := waiting.pop()) not in reached:
            reached[id(thing)] = thing
            waiting += _parts_of(thing, objects)
    return [thing for thing in reached.values() if type(thing) is FunctionType and _is_own(thing)]


def _watch_file(path: str, functions: list[FunctionType], sources: Sources) -> bool:
    """False if its text is not the one that they were compiled from."""
    if not os.path.isfile(path) and linecache.getlines(path):
        sources.texts[os.path.realpath(path)] = "".join(linecache.getlines(path))
    else:
        present = list(codes_in(compile(sources.text_of(path), path, "exec", dont_inherit=True)))
        if not all(function.__code__ in present for function in functions):
            return False
    twins: dict[tuple[str, int], CodeType] = {
        (code.co_name, code.co_firstlineno): code for code in codes_in(sources.compile(path))}
    for function in functions:
        code = function.__code__
        twin = twins.get((code.co_name, code.co_firstlineno))
        # One line may hold several lambdas.
        if twin and code.co_name != "<lambda>" and twin.co_freevars == code.co_freevars:
            function.__code__ = twin
    return True


def watch_functions(roots: list[Any], objects: Objects) -> list[str]:
    """All of the person's that these objects may call. Gives the names of those whose source is not at hand."""
    files = collections.defaultdict(list)
    for function in _own_functions(roots, objects):
        files[function.__code__.co_filename].append(function)
    missed = []
    for path, functions in files.items():
        with contextlib.suppress(OSError, SyntaxError, ValueError):
            if _watch_file(path, functions, objects.sources):
                continue
        # Dataclasses make such methods from text.
        missed += [one.__qualname__ for one in functions
                   if not one.__name__.startswith("__") or one.__name__.startswith(("__getitem", "__iter", "__call"))]
    objects.sources.program.loader_sites.clear()
    return sorted(missed)
