"""Steps that no line of the person's calls: a library calls a module, a transform, a dataset or a collate."""

from __future__ import annotations

import contextlib
import functools
import time
import types
from typing import Any, Callable, Sequence

from .names import callable_name, is_function, parameter_names
from .recorder import Json, present
from .trace import Step, Trace
from .tracer import Tracer, object_fields


class Calls:
    def __init__(self, tracer: Tracer) -> None:
        self.tracer = tracer
        self.hooked: set[type] = set()
        self.on_backward: Callable[[], None] = lambda: None
        self.on_first_record: Callable[[], None] | None = None
        tracer.objects.on_transform = lambda transform: self.hook(type(transform))

    def hook(self, kind: type) -> None:
        """Makes a step of each call of an instance."""
        owner = next(base for base in kind.__mro__ if "__call__" in vars(base))
        call = vars(owner)["__call__"]
        if owner in self.hooked or type(call) is not types.FunctionType:
            return
        self.hooked.add(owner)

        @functools.wraps(call)
        def traced_call(callee: Any, /, *args: Any, **kwargs: Any) -> Any:
            trace = self.tracer.current.trace
            if trace is None or self.tracer.is_exporting():
                return call(callee, *args, **kwargs)
            if len(trace.steps) >= trace.detail.steps:
                return self.run_unwatched(trace, callee, lambda: call(callee, *args, **kwargs), args, kwargs)
            with FunctionsAsSteps(self, callee):
                if trace.open and trace.open[-1].callee is callee:
                    return call(callee, *args, **kwargs)
                return self.run(trace, None, callee, lambda: call(callee, *args, **kwargs), args, kwargs)[0]

        owner.__call__ = traced_call  # type: ignore[assignment]

    def run_unwatched(
        self, trace: Trace, callee: Any, call: Callable[[], Any], args: Sequence[Any], kwargs: Json
    ) -> Any:
        """In a trace that is full, only a failure is worth a step."""
        trace.is_truncated = True
        try:
            return call()
        except Exception as error:
            if trace.raised is None or trace.raised[0] is not error:
                with contextlib.suppress(Exception):
                    trace.unwind(error, self.begin(trace, None, callee, args, kwargs))
            raise

    def run(
        self, trace: Trace, kind: str | None, callee: Any, call: Callable[[], Any], args: Sequence[Any], kwargs: Json
    ) -> tuple[Any, Json | None]:
        """The result of the call, and its item."""
        current = self.tracer.current
        started, current.trace = time.perf_counter(), None
        step = None
        try:
            step = self.begin(trace, kind, callee, args, kwargs)
        except Exception as error:
            self.tracer.complain(error)
        if step is not None:
            step.started = started - trace.overhead
        trace.overhead += time.perf_counter() - started
        current.trace = trace
        try:
            result = call()
        except BaseException as error:
            if step in trace.open:
                trace.unwind(error, step)
            raise
        started, item = time.perf_counter(), None
        following, current.trace = current.trace, None
        try:
            if step is not None and step in trace.open:
                item = trace.end(step, result, started - trace.overhead)
        except Exception as error:
            self.tracer.complain(error)
        trace.overhead += time.perf_counter() - started
        current.trace = following
        return result, item

    def begin(self, trace: Trace, kind: str | None, callee: Any, args: Sequence[Any], kwargs: Json) -> Step:
        if kind is None:
            fields = object_fields(trace, callee, self.tracer.objects.role_of(callee) or "transform")
        elif kind == "call":
            name = callable_name(callee)
            fields = {"kind": "method" if name.startswith("torch.Tensor.") else "call", "op": name}
        else:
            fields = {"kind": kind, "op": callable_name(callee), "object": trace.object_id(callee)}
        parent = trace.open[-1] if trace.open else None
        names = () if kind == "dataset" else parameter_names(callee)
        fields["args"] = [
            {**trace.read(part, parent), **present(name=names[position] if position < len(names) else None)}
            for position, part in enumerate(args)
        ] + [{**trace.read(part, parent), "name": name, "keyword": True} for name, part in kwargs.items()]
        if kind == "dataset" and args and "value" not in fields["args"][0] and "const" in fields["args"][0]:
            fields["args"] = [trace.values.add_python(args[0], None).item()]
        step = Step(fields, callee, [*args, *kwargs.values()])
        trace.begin(step)
        return step

    def between_modules(self, trace: Trace, function: Any) -> bool:
        """An op that a library's model applies between its own modules, as a ResNet adds and flattens."""
        if not trace.open or trace.open[-1].fields["kind"] != "module" or trace.is_truncated:
            return False
        module = trace.open[-1].callee
        forward = getattr(type(module).forward, "__code__", None)
        if not module._modules or forward is None or forward.co_filename in self.tracer.objects.sources.ids:
            return False
        is_query = getattr(function, "__name__", "") in ("__get__", "dim", "size", "numel", "is_floating_point")
        return not is_query and not type(module).__module__.startswith("torch.nn.") and not self.tracer.is_exporting()


class FunctionsAsSteps:
    """While a Compose runs, each plain function in its list is wrapped, so that it is a step like its neighbours."""

    def __init__(self, calls: Calls, owner: Any) -> None:
        self.calls = calls
        self.fields = vars(owner) if type(owner).__dictoffset__ else {}
        self.listed = self.fields.get("transforms")
        is_library = type(owner).__module__.startswith("torchvision.")
        self.applies = is_library and isinstance(self.listed, (list, tuple)) and any(map(is_function, self.listed))

    def __enter__(self) -> None:
        if self.applies:
            self.fields["transforms"] = [
                self.wrapped(item) if is_function(item) else item for item in self.listed or ()
            ]

    def __exit__(self, *error: object) -> None:
        if self.applies:
            self.fields["transforms"] = self.listed

    def wrapped(self, function: Any) -> Callable[..., Any]:
        def as_step(*args: Any) -> Any:
            trace = self.calls.tracer.current.trace
            if trace is None:
                return function(*args)
            return self.calls.run(trace, "transform", function, lambda: function(*args), args, {})[0]

        return as_step
