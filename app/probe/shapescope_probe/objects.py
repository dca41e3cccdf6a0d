"""Datasets, transforms, modules and their like: where each was made, and what it holds."""

from __future__ import annotations

import functools
import os
import sys
import types
import weakref
from dataclasses import dataclass, field
from typing import Any, Callable, Iterator

from . import datasets
from .arrays import array_type, plainly, state_of
from .items import MAX_ITEMS, Identify, describe, parts_of
from .names import callable_name, class_name, is_function
from .recorder import Json, Outbox, present
from .sites import Place
from .sources import Sources

ROLES = {
    "torch.utils.data.DataLoader": "loader", "torch.utils.data.Dataset": "dataset",
    "torch.utils.data.Sampler": "sampler", "torch.nn.Module": "module", "torch.optim.Optimizer": "optimizer",
}  # fmt: skip
TRANSFORM_WORDS = ("transforms", "augment", "albumentations")
MAX_REACHED = 500


@dataclass
class Entry:
    id: int
    ref: Callable[[], Any]
    role: str
    made: Json = field(default_factory=dict)
    # The objects that `made` refers to.
    needs: list[Any] = field(default_factory=list)
    is_written: bool = False


def reference(thing: Any, callback: Callable[[Any], Any] | None = None) -> Callable[[], Any]:
    """A weak one where that can be, so that the probe keeps nothing large alive."""
    try:
        return weakref.ref(thing, callback)
    except TypeError:
        return lambda: thing


def attributes_of(thing: Any) -> dict[str, Any]:
    if type(thing) is functools.partial:
        return {"func": thing.func, **thing.keywords}
    if is_function(thing) or not type(thing).__dictoffset__:
        return {}
    found = {**vars(thing), **vars(thing).get("_buffers", {})}
    return {name: value for name, value in found.items() if isinstance(name, str) and not name.startswith("_")}


def children_of(thing: Any) -> dict[str, Any]:
    modules = vars(thing).get("_modules") if type(thing).__dictoffset__ else None
    return {name: child for name, child in modules.items() if child is not None} if isinstance(modules, dict) else {}


class Objects:
    def __init__(self, outbox: Outbox, sources: Sources) -> None:
        self.outbox = outbox
        self.sources = sources
        self.entries: dict[int, Entry] = {}
        self.process = os.getpid()
        self.written_here: list[Entry] = []
        self.roles: dict[type, str | None] = {}
        self.on_transform: Callable[[Any], None] = lambda transform: None

    def defined(self, thing: Any) -> Place | None:
        """Of a function of the person's; for a class of theirs, its first method."""
        if is_function(thing):
            function = getattr(thing, "func", thing)
            return self.sources.place_of_code(getattr(getattr(function, "__wrapped__", function), "__code__", None))
        members = (member for base in type(thing).__mro__ for member in list(vars(base).values()))
        functions = (member for member in members if type(member) is types.FunctionType)
        return next(filter(None, map(self.defined, functions)), None)

    def role_of(self, thing: Any) -> str | None:
        kind = type(thing)
        if kind not in self.roles:
            self.roles[kind] = self.find_role(thing)
        return self.roles[kind]

    def find_role(self, thing: Any) -> str | None:
        kind = type(thing)
        if is_function(thing):
            return "function"
        if issubclass(kind, (type, dict, list, tuple)) or array_type(thing):
            return None
        bases = [class_name(base) for base in kind.__mro__]
        role = next((ROLES[base] for base in bases if base in ROLES), None)
        in_library = any(word in base.rpartition(".")[0] for base in bases for word in TRANSFORM_WORDS)
        if callable(thing) and (in_library or (role is None and self.defined(thing))):
            return "transform"
        if role is None and hasattr(kind, "__getitem__") and hasattr(kind, "__len__") and self.defined(thing):
            return "dataset"
        return role

    def entry(self, thing: Any, role: str | None = None) -> Entry:
        key = id(thing)
        entry = self.entries.get(key)
        if entry is None or entry.ref() is not thing:
            ref = reference(thing, lambda _: self.entries.pop(key, None))
            entry = self.entries[key] = Entry(self.outbox.new_id(), ref, role or self.role_of(thing) or "other")
            if entry.role == "transform":
                self.on_transform(thing)
        return entry

    def reach(self, root: Any) -> dict[str, Any]:
        """The objects within one, by their paths. These are the same in a copy of it."""
        found: dict[str, Any] = {}
        seen: set[int] = set()

        def inside(thing: Any, path: str, depth: int) -> Iterator[tuple[str, Any]]:
            parts = None if self.role_of(thing) or depth == 2 else parts_of(thing)
            if self.role_of(thing):
                yield path, thing
            for position, part in enumerate(parts[3] if parts else ()):
                yield from inside(part, f"{path}[{position}]", depth + 1)

        pending = [("", root)]
        while pending and len(found) < MAX_REACHED:
            path, thing = pending.pop()
            if id(thing) not in seen:
                seen.add(id(thing))
                found[path] = thing
                for name, value in {**attributes_of(thing), **children_of(thing)}.items():
                    pending.extend(inside(value, f"{path}.{name}", 0))
        return found

    def numbering(self, roots: dict[str, Any]) -> dict[str, int]:
        return {
            name + path: self.entry(thing).id
            for name, root in roots.items()
            for path, thing in self.reach(root).items()
        }

    def renumber(self, roots: dict[str, Any], ids: dict[str, int]) -> None:
        """Gives a spawned worker's copies the ids of their originals."""
        self.entries.clear()
        for name, root in roots.items():
            for path, thing in self.reach(root).items():
                if name + path in ids:
                    self.entry(thing).id = ids[name + path]

    def forget_unsent(self) -> None:
        """What a worker described in an earlier pass may have gone with a batch that nobody asked for."""
        while self.written_here:
            self.written_here.pop().is_written = False

    def inherit(self, original: Any, copy: Any) -> None:
        twins = self.reach(copy)
        for path, thing in self.reach(original).items():
            if path in twins and not self.entry(twins[path]).made:
                twin, entry = self.entry(twins[path]), self.entry(thing)
                twin.made, twin.needs = dict(entry.made), entry.needs

    def write(self, thing: Any, arrays: Identify, role: str | None = None) -> int:
        """Writes it, after the objects that it refers to."""
        entry = self.entry(thing, role)
        if entry.is_written:
            return entry.id
        entry.is_written = True
        if self.outbox.recorder is None and len(self.written_here) < MAX_REACHED:
            self.written_here.append(entry)

        def identify(part: Any) -> Json | None:
            return {"object": self.write(part, arrays)} if self.role_of(part) else arrays(part)

        for needed in entry.needs:
            self.write(needed, arrays)
        kind = type(thing)
        bases = [] if is_function(thing) else [base for base in kind.__mro__[1:-1] if base.__module__ != "typing"]
        attributes = list(attributes_of(thing).items())[:MAX_ITEMS]
        event = present(
            event="object", id=entry.id, role=entry.role, bases=[class_name(base) for base in bases],
            defined=self.defined(thing), attributes={name: describe(value, identify) for name, value in attributes},
            children=[{"name": name, "object": self.write(child, arrays)} for name, child in children_of(thing).items()],
            parameters=parameters_of(thing), **entry.made,
        )  # fmt: skip
        event["class"] = callable_name(thing)
        if entry.role in ("dataset", "sampler"):
            event.update(datasets.facts_of(thing))
        self.outbox.send(event)
        return entry.id


def parameters_of(thing: Any) -> list[Json]:
    found = []
    for name, parameter in (vars(thing).get("_parameters", {}) if type(thing).__dictoffset__ else {}).items():
        if parameter is not None and not sys.modules["torch"].nn.parameter.is_lazy(parameter):
            dtype, shape, _ = state_of(parameter, "tensor")
            with plainly():
                found.append(
                    {"name": name, "dtype": dtype, "shape": shape, **present(trainable=parameter.requires_grad)}
                )
    return found
