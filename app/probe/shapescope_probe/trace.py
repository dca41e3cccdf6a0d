"""The steps of one record, collate, loop or setup, and the values that pass between them."""

from __future__ import annotations

import os
import time
from collections import Counter
from dataclasses import dataclass, field
from types import FrameType
from typing import Any

from . import draws
from .arrays import array_type
from .items import MAX_NUMBERS, SHOWN_ITEMS, describe, is_flat, is_scalar, paired, value_ids
from .objects import Objects
from .recorder import Json, present
from .sites import Site
from .values import Detail, Known, Values, is_shared

# They change their first array, and NumPy and PIL do not count changes as PyTorch does.
IN_PLACE = {"shuffle", "sort", "fill", "put", "paste", "putalpha", "putpixel", "putdata", "fillPoly", "rectangle"}
MAX_FILES = 8


@dataclass(eq=False)
class Step:
    fields: Json
    callee: Any = None
    operands: list[Any] = field(default_factory=list)
    site: Site | None = None
    frame: FrameType | None = None
    started: float = 0
    generators: list[Any] = field(default_factory=list)
    states: draws.States | None = None
    # The result of its latest child, and when that ended.
    latest: tuple[Json, float] | None = None
    is_kept: bool = False


class Trace:
    def __init__(self, objects: Objects, detail: Detail, earlier: Known) -> None:
        self.objects = objects
        self.detail = detail
        self.values = Values(objects.outbox, detail, earlier)
        self.open: list[Step] = []
        self.steps: list[Json] = []
        self.needs: dict[int, Any] = {}
        self.files: list[str] = []
        self.at_site: Counter[Site] = Counter()
        self.raised: tuple[BaseException, Json] | None = None
        self.overhead = 0.0
        self.is_truncated = False
        self.marks: set[str] = set()
        # For the tracer, by the `id` of a frame: operands so far, and variables that hold traced numbers.
        self.operands: dict[tuple[int, Site], dict[int, tuple[Any, Json | None]]] = {}
        self.variables: dict[tuple[int, str], tuple[Any, Json]] = {}
        self.latest: tuple[Site, Json] | None = None

    def now(self) -> float:
        return time.perf_counter() - self.overhead

    def add_file(self, path: str) -> None:
        if path not in self.files and len(self.files) < MAX_FILES:
            self.files.append(path)

    def object_id(self, thing: Any) -> int:
        self.needs[id(thing)] = thing
        return self.objects.entry(thing).id

    def read(self, thing: Any, maker: Step | None = None) -> Json:
        """The item of an argument. With `maker`, an array that nothing is known of came from within that step."""

        def identify(part: Any) -> Json | None:
            kind = array_type(part)
            value = None if is_shared(part) else self.values.current(part)
            if value is None and kind is not None:
                value = self.values.add_array(
                    part, kind, self.hidden_in(maker) if maker and self.has_room(maker) else None
                )
            if value is not None:
                return value.item()
            return {"object": self.object_id(part)} if self.objects.role_of(part) else None

        return describe(thing, identify)

    def hidden_in(self, parent: Step) -> int:
        sources, since = (
            ([parent.latest[0]], parent.latest[1]) if parent.latest else (parent.fields["args"], parent.started)
        )
        number: int = self.objects.outbox.new_id()
        self.steps.append(present(
            id=number, parent=parent.fields["id"], kind="hidden", op=parent.fields["op"], args=sources,
            object=parent.fields.get("object"), seconds=round(max(self.now() - since, 0), 7), result={"items": []},
        ))  # fmt: skip
        parent.is_kept = True
        return number

    def made(self, thing: Any, step: Step, traces_numbers: bool) -> Json:
        """The item of a result."""
        is_leaf, kind_of_step = not step.is_kept, step.fields["kind"]
        is_library_container = not is_leaf and kind_of_step != "function" and not self.objects.defined(step.callee)
        writes = step.fields["op"].endswith("=")

        def identify(part: Any) -> Json | None:
            kind = array_type(part)
            value = None if is_leaf and kind is None else self.values.current(part)
            if value and is_shared(part) and (is_library_container or "step" not in value.fields):
                value = None  # A label that equals the index is not the index.
            if kind is not None:
                if value is None or (is_leaf and (part is thing or kind_of_step in ("transform", "module"))):
                    maker = self.hidden_in(step) if is_library_container else step.fields["id"]
                    value = self.values.add_array(part, kind, maker, writes)
            elif value is None and traces_numbers and part is not None:
                if is_scalar(part) or (is_flat(part) and not (type(part) is tuple and len(part) <= SHOWN_ITEMS)):
                    value = self.values.add_python(part, step.fields["id"])
            if value is not None:
                return value.item()
            return {"object": self.object_id(part)} if self.objects.role_of(part) else None

        return describe(thing, identify, MAX_NUMBERS)

    def begin(self, step: Step) -> None:
        step.fields["id"] = self.objects.outbox.new_id()
        if self.open:
            step.fields["parent"] = self.open[-1].fields["id"]
        if self.detail.draws:
            held = list(vars(step.callee).values()) if type(step.callee).__dictoffset__ else []
            step.generators = draws.generators_among(step.operands + held)
            step.states = draws.states(step.generators)
        self.open.append(step)
        step.started = self.now()

    def unwind(self, error: BaseException | None, down_to: Step | None = None) -> None:
        """The innermost step raised, or all down to that one did."""
        while self.open:
            step = self.open.pop()
            step.fields.update(failed=True, seconds=round(max(self.now() - step.started, 0), 7))
            if error is not None and (self.raised is None or self.raised[0] is not error):
                self.raised = (error, step.fields)
            self.note_files(step)
            self.keep(step, is_needed=error is not None and len(self.steps) < 2 * self.detail.steps)
            if down_to is None or step is down_to:
                return

    def end(self, step: Step, result: Any, ended: float) -> Json | None:
        while self.open[-1] is not step:
            self.unwind(None)
        self.open.pop()
        fields = step.fields
        drawn = draws.advanced(step.states, step.generators) if step.states else None
        is_traced = bool(drawn) or fields["kind"] == "dataset" or any(value_ids(item) for item in fields["args"])
        if not step.is_kept and not self.has_room(step):
            self.is_truncated = True
            if len(self.values.own) > 8 * self.detail.steps:
                self.values.own = {
                    number: self.values.own[number] for number in self.in_use()[-6 * self.detail.steps :]
                }
            return None
        changed = [] if step.is_kept else self.changed_by(step, result)
        item = self.made(result, step, is_traced)
        fields.update(present(result=item, changed=changed, draws=drawn or None))
        fields["seconds"] = round(max(ended - step.started, 0), 7)
        if is_traced or step.is_kept or value_ids(item) or fields["kind"] in ("transform", "module"):
            if not step.is_kept and (result is None or array_type(result)):
                self.note_files(step)
            self.keep(step, step.is_kept)
            if self.open and value_ids(item):
                self.open[-1].latest = (item, ended)
        return item

    def changed_by(self, step: Step, result: Any) -> list[int]:
        op, changed = step.fields["op"], []
        writes = (op.startswith("[]") and op != "[]") or op.rpartition(".")[2] in IN_PLACE and result is None
        for position, operand in enumerate(step.operands):
            kind = array_type(operand)
            if kind and operand is not result and ((writes and position == 0) or not self.values.current(operand)):
                changed.append(self.values.add_array(operand, kind, step.fields["id"], True).fields["id"])
        return changed

    def note_files(self, step: Step) -> None:
        """OpenCV and torchvision open files without Python's knowledge."""
        for operand in step.operands[:1] if self.detail.holds else ():
            if is_scalar(operand) and os.path.splitext(str(operand))[1] and os.path.isfile(str(operand)):
                self.add_file(str(operand))

    def has_room(self, step: Step) -> bool:
        if step.site is not None and self.at_site[step.site] >= self.detail.steps_at_site:
            return step.fields["kind"] in ("module", "transform") and len(self.steps) < self.detail.steps
        return len(self.steps) < self.detail.steps or step.fields["kind"] in ("dataset", "collate") and not self.open

    def keep(self, step: Step, is_needed: bool) -> None:
        if (is_needed and len(self.steps) < 2 * self.detail.steps) or self.has_room(step):
            self.steps.append(step.fields)
            if step.site is not None:
                self.at_site[step.site] += 1
            if self.open:
                self.open[-1].is_kept = True

    def in_use(self) -> list[int]:
        """The values that a step names, or that a later one may."""
        named: set[int] = set()
        for step in self.steps + [step.fields for step in self.open]:
            named.update(step.get("changed", ()), step.get("under", ()))
            named.update(*map(value_ids, [*step.get("args", ()), step.get("result", {})]))
        named.update(value.fields["id"] for value in self.values.known.values() if value.ref() is not None)
        return [number for number in self.values.own if number in named]

    def step_that_raised(self, error: BaseException) -> Json | None:
        if self.open:
            self.unwind(error, self.open[0])
        return self.raised[1] if self.raised and self.raised[0] is error else None

    def write_objects(self) -> None:
        while self.needs:
            self.objects.write(self.needs.popitem()[1], lambda part: self.read(part) if array_type(part) else None)

    def written(self, outputs: list[Json], with_steps: bool = True) -> tuple[Json, bytes]:
        """The fields and the bytes of its event."""
        steps = sorted(self.steps, key=lambda step: int(step["id"])) if with_steps else []
        ids = {step["id"] for step in steps}
        if with_steps:
            self.write_objects()
        wanted = {number for item in outputs for number in value_ids(item)}
        if with_steps:
            wanted.update(self.values.own if self.detail.holds else self.in_use())
        values, data = self.values.written(wanted)
        for value in values:
            if value.get("step") not in ids:
                value.pop("step", None)
        hidden = {step["id"]: step for step in steps if step["kind"] == "hidden"}
        for value in values:
            if value.get("step") in hidden:
                hidden[value["step"]]["result"] = {"value": value["id"]}
        for step in steps:
            if step.get("parent") not in ids:
                step.pop("parent", None)
        return present(values=values, steps=steps, truncated=with_steps and self.is_truncated), data

    def adopt(self, thing: Any, item: Json, values: list[Json]) -> None:
        fields = {value["id"]: value for value in values}
        for part, leaf in paired(thing, item):
            if leaf.get("value") in fields:
                self.values.adopt(part, fields[leaf["value"]])

    def fields_of(self, thing: Any, leaf: Json) -> Json:
        value = self.values.own.get(leaf["value"]) or self.values.find(thing)
        return value.fields if value else {"id": leaf["value"], **leaf}

    def objects_in(self, step: Step) -> list[Any]:
        leaves = (pair for thing, item in zip(step.operands, step.fields["args"]) for pair in paired(thing, item))
        return [thing for thing, leaf in leaves if "object" in leaf]
