"""The hooks that the person's rewritten code calls. They never raise, and return what they are given."""

from __future__ import annotations

import builtins
import sys
import threading
import time
import types
from typing import Any, Callable, TypeVar

from . import expressions
from .arrays import CLASSES, array_type
from .items import SHOWN_ITEMS, is_flat, value_ids
from .names import callable_name, class_name, is_function, parameter_names
from .objects import Objects
from .recorder import Json, present
from .sites import Operand, Site, Target
from .trace import Step, Trace
from .values import Detail, Known

T = TypeVar("T")
CONTAINERS = (list, tuple, dict)


class Current(threading.local):
    """None while the probe itself is at work, so that nothing that it calls is traced."""

    trace: Trace | None = None


class Tracer:
    def __init__(self, objects: Objects) -> None:
        self.objects = objects
        self.program = objects.sources.program
        self.current = Current()
        # The arrays of traces that have been written, which later ones may read.
        self.earlier: Known = {}
        self.guard = 0
        # While PyTorch traces a model, a look at a tensor would become a part of it.
        self.is_exporting: Callable[[], object] = lambda: False
        vars(builtins).update({
            expressions.SEE: self.see, expressions.DONE: self.done, expressions.ENTER: self.enter,
            expressions.REMAINING: self.program.remaining,
        })  # fmt: skip

    def new_trace(self, detail: Detail) -> Trace:
        self.program.refill()
        return Trace(self.objects, detail, self.earlier)

    def complain(self, error: Exception) -> None:
        self.objects.outbox.note(f"A step could not be recorded: {error!r}"[:500])

    def enter(self, guard: int) -> bool:
        """A statement starts. Any step that is still open, and did not lead here, has raised."""
        self.program.remaining[guard] = max(self.program.remaining[guard] - 1, 0)
        trace = self.current.trace
        if trace is None or self.is_exporting():
            return False
        self.guard = guard
        while trace.open and trace.open[-1].frame is not None:
            caller = sys._getframe(1).f_back
            while caller is not None and caller is not trace.open[-1].frame:
                caller = caller.f_back
            if caller is not None:
                break
            trace.unwind(sys.exc_info()[1])
        return True

    def see(self, number: int, slot: int, thing: T) -> T:
        trace = self.current.trace
        if trace is None:
            return thing
        started, self.current.trace = time.perf_counter(), None
        try:
            site, frame = self.program.sites[number], sys._getframe(1)
            seen = trace.operands.setdefault((id(frame), site), {})
            item = self.traced_number(trace, site.operands[slot], thing, frame)
            if site.op == "if":
                seen[slot] = (None, item or (trace.read(thing) if array_type(thing) else None))
            elif site.op == "for":
                seen[slot] = (thing, None)
            else:
                seen[slot] = (thing, item)
                if slot == site.last:
                    del trace.operands[id(frame), site]
                    if len(seen) == len(site.operands):
                        trace.overhead += time.perf_counter() - started
                        started = time.perf_counter()
                        self.begin(trace, site, frame, [seen[position] for position in range(len(seen))], started)
        except Exception as error:
            self.complain(error)
        finally:
            self.current.trace = trace
            trace.overhead += time.perf_counter() - started
        return thing

    def traced_number(self, trace: Trace, operand: Operand, thing: Any, frame: types.FrameType) -> Json | None:
        """Follows by the code what cannot be followed by identity: small integers and bools."""
        if any(operand.parts) and len(thing) == len(operand.parts) <= SHOWN_ITEMS:
            items = [
                self.traced_number(trace, Operand(operand.at, name), part, frame)
                for name, part in zip(operand.parts, thing)
            ]
            if any(items):
                described = [item or trace.read(part) for item, part in zip(items, thing)]
                return {"type": type(thing).__name__, "length": len(thing), "items": described}
        if not isinstance(thing, int):
            return None
        if operand.site is not None:
            return trace.latest[1] if trace.latest and trace.latest[0] is operand.site else None
        if operand.variable is None:
            return None
        held, item = trace.variables.get((id(frame), operand.variable), (None, None))
        if held is thing:
            return item
        if trace.open and operand.variable in frame.f_code.co_varnames[: frame.f_code.co_argcount]:
            for given, argument in zip(trace.open[-1].operands, trace.open[-1].fields["args"]):
                if given is thing and "value" in argument:
                    return {"value": argument["value"], "const": thing}
        return None

    def begin(
        self, trace: Trace, site: Site, frame: types.FrameType, seen: list[tuple[Any, Json | None]], started: float
    ) -> None:
        site.has_run = True
        given = [(operand, thing, item) for operand, (thing, item) in zip(site.operands, seen)]
        step = Step(present(kind="operator", op=site.op, at=site.at, name_at=site.name_at), site=site, frame=frame)
        names: tuple[str, ...] = ()
        if site.callee is not None:
            step.callee = seen[site.callee][0]
            has_receiver = self.name_call(trace, step, seen[0][0] if site.callee else None)
            given = given[: int(has_receiver)] + given[site.callee + 1 :]
            names = ("self",) * has_receiver + parameter_names(step.callee)
        elif site.op == "[]=":
            given = given[1:] + given[:1]
        elif site.op[0] == "." and not array_type(seen[0][0]):
            return
        elif site.op == "[]" and self.objects.role_of(seen[0][0]) == "dataset":
            step.callee = given.pop(0)[1]
            step.fields.update(kind="dataset", op=callable_name(step.callee), object=trace.object_id(step.callee))
        arguments: list[Json] = []
        for operand, thing, item in given:
            if type(thing).__name__ in ("_iLocIndexer", "_LocIndexer", "_AtIndexer", "_iAtIndexer"):
                step.fields["op"], thing = f".{thing.name}{site.op}", thing.obj
            elif (
                site.op[:2] == "[]" and not arguments and type(thing) in CONTAINERS and not trace.values.current(thing)
            ):
                item = {"type": type(thing).__name__, "length": len(thing), "items": []}
            for keyword, part in unpacked(operand, thing):
                name = keyword or (names[len(arguments)] if len(arguments) < len(names) else None)
                where = present(name=name, keyword=keyword is not None, at=operand.at, made=operand.made)
                arguments.append({**(item or trace.read(part)), **where})
                step.operands.append(part)
        if site.op == "[]" and "items" in arguments[0] and len(arguments) == 2 and not value_ids(arguments[1]):
            return  # It only picks something out of a container.
        tests = (test for outer in site.under for _, test in trace.operands.get((id(frame), outer), {}).values())
        step.fields.update(
            args=arguments, **present(under=[test["value"] for test in tests if test and "value" in test])
        )
        trace.begin(step)
        step.started = started - trace.overhead

    def name_call(self, trace: Trace, step: Step, receiver: Any) -> bool:
        """True if the receiver is an argument."""
        callee = step.callee
        is_method = is_function(callee) and receiver is not None and getattr(callee, "__self__", None) is receiver
        is_method = is_method and not issubclass(type(receiver), (type, types.ModuleType))
        role = self.objects.role_of(callee)
        if is_method:
            owner = CLASSES.get(array_type(receiver) or "") or class_name(type(receiver))
            step.fields.update(kind="method", op=f"{owner}.{callee.__name__}")
        else:
            step.fields.update(kind="call", op=callable_name(callee))
        if role in ("transform", "module"):
            step.fields.update(object_fields(trace, callee, role))
        elif role == "function" and self.objects.defined(callee):
            step.fields.update(kind="function", object=trace.object_id(getattr(callee, "__func__", callee)))
        return is_method

    def done(self, number: int, result: T) -> T:
        trace = self.current.trace
        if trace is None:
            return result
        started, self.current.trace = time.perf_counter(), None
        try:
            site, frame = self.program.sites[number], sys._getframe(1)
            if site.op == "for":
                source = trace.operands.pop((id(frame), site), {}).get(0)
                if source and is_flat(result) and trace.values.current(source[0]):
                    self.begin(trace, site, frame, [source], started)
            step = next((step for step in reversed(trace.open) if step.site is site and step.frame is frame), None)
            item = trace.end(step, result, started - trace.overhead) if step else None
            trace.latest = (site, item) if item and "value" in item else None
            is_split = step is not None and step.fields["op"].endswith(".random_split")
            for made in result if is_split and isinstance(result, list) else [result]:
                if step is not None and self.objects.role_of(made) not in (None, "function"):
                    self.note_construction(trace, step, site, made)
            self.assign(trace, frame, site.target, result, item or {})
        except Exception as error:
            self.complain(error)
        finally:
            self.current.trace = trace
            trace.overhead += time.perf_counter() - started
        return result

    def note_construction(self, trace: Trace, step: Step, site: Site, made: Any) -> None:
        if step.fields["op"] in ("copy.copy", "copy.deepcopy"):
            self.objects.inherit(step.operands[0], made)
            return
        entry = self.objects.entry(made)
        if site.callee is None or "at" in entry.made or any(made is operand for operand in step.operands):
            return
        entry.made.update(present(at=site.at, name_at=site.name_at, args=step.fields["args"]))
        entry.needs = trace.objects_in(step)
        # A loop that builds a model is watched to its end.
        self.program.remaining[self.guard] = self.program.allowances[self.guard]

    def assign(self, trace: Trace, frame: types.FrameType, target: Target, thing: Any, item: Json) -> None:
        if isinstance(target, str):
            if isinstance(thing, int) and "value" in item:
                trace.variables[id(frame), target] = (thing, item)
            elif self.objects.role_of(thing) not in (None, "function"):
                self.objects.entry(thing).made["name"] = target
            else:
                trace.variables.pop((id(frame), target), None)
        elif target and isinstance(thing, (tuple, list)) and len(thing) == len(target):
            for inner, part, known in zip(target, thing, item.get("items") or [{}] * len(target)):
                self.assign(trace, frame, inner, part, known)


def unpacked(operand: Operand, thing: Any) -> list[tuple[str | None, Any]]:
    if operand.stars == 1 and type(thing) in (list, tuple):
        return [(None, part) for part in thing[:64]]
    if operand.stars == 2 and type(thing) is dict:
        return [(str(key), part) for key, part in list(thing.items())[:64]]
    return [(operand.keyword, thing)]


def object_fields(trace: Trace, callee: Any, role: str) -> Json:
    """Of a step that calls a transform or a module. Within a record, a module is a transform too."""
    fields = {"kind": "transform", "op": callable_name(callee), "object": trace.object_id(callee)}
    if role != "module" or trace.detail.holds:
        return fields
    trace.marks.add("model")
    no_grad = not sys.modules["torch"].is_grad_enabled()
    return {**fields, "kind": "module", **present(training=bool(vars(callee).get("training")), no_grad=no_grad)}
