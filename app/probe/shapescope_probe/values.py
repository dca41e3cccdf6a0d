"""The values of one trace: which array is which, and what each held."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Callable, Dict

from . import arrays
from .items import MAX_NUMBERS, constant, flat_item, is_scalar
from .names import class_name
from .objects import reference
from .recorder import Json, Outbox, present


@dataclass(frozen=True)
class Detail:
    """How closely a trace looks."""

    # How many arrays are measured as soon as they are made. The others only have a dtype and a shape.
    measured: int = 0
    sample: int = 0
    draws: bool = False
    # It keeps its arrays alive, so that they can be measured later if they turn out to matter.
    holds: bool = False
    steps: int = 400
    steps_at_site: int = 400


class Value:
    __slots__ = ("fields", "ref", "state", "data", "is_measured", "is_overwritten", "is_written")

    def __init__(self, fields: Json, ref: Callable[[], Any], state: Any) -> None:
        self.fields = fields
        self.ref = ref
        self.state = state
        self.data = b""
        self.is_measured = False
        self.is_overwritten = False
        self.is_written = False

    def item(self) -> Json:
        if self.fields["type"] != "python":
            return {"value": self.fields["id"]}
        if "shape" in self.fields:
            return {"value": self.fields["id"], **flat_item(self.ref(), MAX_NUMBERS)}
        return {"value": self.fields["id"], "const": self.fields["const"]}


# By the `id` of the object.
Known = Dict[int, Value]


def is_shared(thing: object) -> bool:
    """Python has one object for all that equal it, so its identity says nothing of where it came from."""
    return (
        thing is None or (isinstance(thing, int) and -5 <= thing <= 256) or (isinstance(thing, str) and len(thing) < 2)
    )


class Values:
    def __init__(self, outbox: Outbox, detail: Detail, earlier: Known) -> None:
        self.outbox = outbox
        self.detail = detail
        self.earlier = earlier
        self.known: Known = {}
        self.own: dict[int, Value] = {}
        self.measured = 0

    def find(self, thing: Any) -> Value | None:
        """What it was when it was last seen."""
        for known in (self.known, self.earlier):
            value = known.get(id(thing))
            if value is not None and value.ref() is thing:
                return value
        return None

    def current(self, thing: Any) -> Value | None:
        """The same, unless it has changed since."""
        value = self.find(thing)
        if value is None or value.fields["type"] == "python":
            return value if value is None or value.state is None or value.state == len(thing) else None
        return value if value.state == arrays.state_of(thing, value.fields["type"]) else None

    def add_array(self, array: Any, kind: str, step: int | None, is_written_to: bool = False) -> Value:
        dtype, shape, extra = state = arrays.state_of(array, kind)
        fields: Json = {"id": self.outbox.new_id(), "type": kind, "dtype": dtype, "shape": shape, **present(step=step)}
        if kind == "image":
            fields["mode"] = extra
        elif shape or kind == "tensor":
            name = class_name(type(array))
            fields.update({} if name == arrays.CLASSES.get(kind) else {"class": name})
        if kind == "tensor":
            with arrays.plainly():
                fields.update(present(grad=array.requires_grad))
        before = self.find(array)
        if before is not None:
            before.is_overwritten = is_written_to or before.state != state
            fields["was" if before.is_overwritten else "same"] = before.fields["id"]
        value = self.add(array, Value(fields, (lambda: array) if self.detail.holds else reference(array), state))
        if self.measured < self.detail.measured and not (kind == "image" and arrays.is_undecoded(array)):
            self.measured += 1
            self.measure(value, self.detail.sample)
        return value

    def add_python(self, thing: Any, step: int | None) -> Value:
        fields: Json = {"id": self.outbox.new_id(), "type": "python", **present(step=step)}
        if is_scalar(thing):
            return self.add(thing, Value({**fields, "const": constant(thing)}, lambda: thing, None))
        fields.update(const=flat_item(thing, MAX_NUMBERS)["const"], shape=(len(thing),))
        return self.add(thing, Value(fields, lambda: thing, len(thing)))

    def add(self, thing: Any, value: Value) -> Value:
        self.known[id(thing)] = self.own[value.fields["id"]] = value
        return value

    def adopt(self, thing: Any, fields: Json) -> None:
        """Recognises from now on a value that another trace has written."""
        kind = arrays.array_type(thing)
        if kind is not None:
            self.known[id(thing)] = Value(fields, reference(thing), arrays.state_of(thing, kind))

    def measure(self, value: Value, sample: int, is_batch: bool = False) -> None:
        array, kind = value.ref(), value.fields["type"]
        if kind == "python" or array is None or value.is_measured or value.is_overwritten:
            return
        value.is_measured = True
        if value.state == arrays.state_of(array, kind):
            # What is no record has the examples along its first axis.
            found, value.data = arrays.measure(array, kind, value.state[1], sample, is_batch or not self.detail.holds)
            value.fields.update(found)

    def written(self, ids: set[int]) -> tuple[list[Json], bytes]:
        """Those values, and the bytes of their samples."""
        listed: list[Json] = []
        offsets: dict[bytes, int] = {}
        size = 0
        for value in (value for number, value in self.own.items() if number in ids):
            if value.is_written:
                continue  # With an earlier record of the same call of `__getitems__`.
            value.is_written = True
            listed.append(value.fields)
            if value.data:
                if value.data not in offsets:
                    offsets[value.data] = size
                    size += len(value.data)
                value.fields["sample"].update(offset=offsets[value.data], size=len(value.data))
                value.data = b""
        return listed, b"".join(offsets)
