"""Records the calls with which the person's code makes datasets."""
from __future__ import annotations

import argparse
import builtins
import sys
from dataclasses import dataclass, field
from types import FunctionType, MethodType
from typing import Any, Callable

from ..recorder import Json
from ..session import Session
from . import models
from .bodies import Bodies, Function
from .pace import Pace, Site
from .rewriting import CALLEE, CONDITION
from .surroundings import files_named, variables_reached
from .wire import snapshot

MAX_CALLS = 5000
_USING_WEIGHTS = {"predict", "predict_on_batch", "get_weights", "load_model", "load_weights", "load", "get_layer"}


@dataclass
class Call:
    facts: Json
    # Replies, by an argument's position or keyword, or by a variable's name.
    arguments: dict[str, tuple[Json, bytes]]
    variables: dict[str, tuple[Json, bytes]]
    functions: list[Function] = field(default_factory=list)
    error: BaseException | None = None


def _is_of(thing: object, *packages: str) -> bool:
    return any(base.__module__.partition(".")[0] in packages for base in type(thing).__mro__)


def _is_model(thing: object) -> bool:
    return _is_of(thing, "keras", "tf_keras") and hasattr(thing, "fit")


class Calls:
    def __init__(self, session: Session, request: dict[str, Any]) -> None:
        self.tf: Any = None
        self.session = session
        self.pace = Pace(session, request)
        self.bodies = Bodies(session.sources)
        self.names = set(request["stage_names"])
        self.calls: list[Call] = []
        self.datasets: list[Any] = []
        # For each dataset that the person's code has been handed or has passed on: its `id`, `stack` and `names`.
        self.known: dict[int, Json] = {}
        self.conditions: dict[str, set[bool]] = {}
        self.flags: dict[str, Any] = {}
        self.needs_training = False
        self.has_iterated = False
        self.has_loaded_model = False
        vars(builtins).update({CALLEE: self.callee, CONDITION: self.condition})

    def hook(self, tf: Any) -> None:
        self.tf = tf
        self.bodies.hook(tf)
        make, iterate = tf.data.Dataset.__init__, tf.data.Dataset.__iter__

        def made(dataset: Any, *args: Any, **kwargs: Any) -> None:
            make(dataset, *args, **kwargs)
            vars(dataset)["_shapescope_stack"] = self.pace.stack()

        def iterated(dataset: Any) -> Any:
            if tf.executing_eagerly() and self.bodies.traced is None:
                self.pace.stop_if_seen()
                self.has_iterated = True
            return iterate(dataset)

        unconverted = tf.autograph.experimental.do_not_convert
        tf.data.Dataset.__init__, tf.data.Dataset.__iter__ = unconverted(made), unconverted(iterated)

    def condition(self, value: object, text: str) -> bool:
        holds = bool(value)
        self.conditions.setdefault(text, set()).add(holds)
        return holds

    def callee(self, function: Any, site: Site) -> Any:
        if self.session.is_finishing or self.bodies.traced is not None:
            return function
        if not isinstance(function, (FunctionType, MethodType, type)):
            self.pace.uses_shortened |= self.pace.has_shortened and _is_model(function)
            return function
        name, owner = getattr(function, "__name__", ""), getattr(function, "__self__", None)
        self.pace.uses_shortened |= self.pace.has_shortened and name in _USING_WEIGHTS
        if name in ("parse_args", "parse_known_args") and isinstance(owner, argparse.ArgumentParser):
            return self._parsing(function, owner)
        self.has_loaded_model |= name == "load_model"
        if name in ("fit", "fit_generator", "evaluate", "predict") and _is_model(owner):
            self.note_variables()
            method = self.pace.fit(function) if name.startswith("fit") else function
            if not self.has_loaded_model:
                return method
            return self.pace.trying(
                method, lambda data: not self.is_dataset(data) or models.takes(owner, data, name != "predict"))
        is_stage = name in self.names and (function.__module__ or "").startswith(("tensorflow", "keras", "tf_keras"))
        if is_stage and self.tf and len(self.calls) < MAX_CALLS and not self.tf.inside_function():
            return lambda *args, **kwargs: self._record(function, site, list(args), kwargs)
        return function

    def _parsing(self, parse: Callable[..., Any], parser: argparse.ArgumentParser) -> Callable[..., Any]:
        def call(*args: Any, **kwargs: Any) -> Any:
            result = parse(*args, **kwargs)
            for name, value in vars(result[0] if isinstance(result, tuple) else result).items():
                if value is None or value is not parser.get_default(name):
                    self.flags[name] = value
            return result

        return call

    def _record(self, function: Any, site: Site, args: list[Any], kwargs: dict[str, Any]) -> Any:
        owner = getattr(function, "__self__", None)
        given = {str(i): value for i, value in enumerate([owner, *args] if self.is_dataset(owner) else args)} | kwargs
        reached = variables_reached(list(given.values()), self.session.sources.ids)
        self.note_variables()
        self.pace.reached[site] += 1
        self.needs_training |= self.pace.uses_shortened or (self.pace.has_shortened and any(
            _is_model(value) for values in (given.values(), *reached.values()) for value in values))
        inputs = {name: [self.note(one)["id"] for one in self.datasets_in(value)] for name, value in given.items()}
        call = Call(
            {"end": site, "stack": self.pace.stack(), "inputs": inputs, "files": files_named(list(given.values())),
             "follows_iteration": self.has_iterated},
            {name: snapshot(self.tf, value) for name, value in given.items()},
            {name: snapshot(self.tf, values[0]) for name, values in reached.items() if len(values) == 1})
        self.calls.append(call)
        if function.__name__ == "from_generator":
            holder: Any
            holder, key = (args, 0) if args else (kwargs, "generator")
            if (args or key in kwargs) and callable(holder[key]):
                holder[key] = self.bodies.generator(holder[key])
        self.bodies.traced = call.functions
        try:
            result = function(*args, **kwargs)
        except Exception as error:
            call.error = error
            raise
        finally:
            self.bodies.traced = None
        first = result[0] if isinstance(result, (tuple, list)) and result else result
        if self.is_dataset(first):
            call.facts["dataset"] = self.note(first)["id"]
        return result

    def is_dataset(self, value: object) -> bool:
        return self.tf is not None and issubclass(type(value), self.tf.data.Dataset)

    def datasets_in(self, value: Any) -> list[Any]:
        if isinstance(value, (tuple, list, dict)) and len(value) <= 1000:
            parts = value.values() if isinstance(value, dict) else value
            return [one for part in parts if not isinstance(part, list) for one in self.datasets_in(part)]
        return [value] if self.is_dataset(value) else []

    def note(self, dataset: Any) -> Json:
        if id(dataset) not in self.known:
            stack = vars(dataset).get("_shapescope_stack", [])
            self.known[id(dataset)] = {"id": len(self.datasets), "stack": stack, "names": [], "last_names": []}
            self.datasets.append(dataset)
            self.pace.has_dataset = True
        return self.known[id(dataset)]

    def note_variables(self, key: str = "names") -> None:
        """Some datasets come from code that Shapescope does not follow, and are known only by their variables."""
        scopes = [self.session.globals]
        frame: Any = sys._getframe()
        while frame and key == "names":
            if frame.f_code.co_filename in self.session.sources.ids:
                scopes += [frame.f_locals, getattr(frame.f_locals.get("self"), "__dict__", {})]
            frame = frame.f_back
        for scope in scopes:
            for name, value in list(scope.items()):
                if self.is_dataset(value) and name not in self.note(value)[key]:
                    self.note(value)[key].append(name)
