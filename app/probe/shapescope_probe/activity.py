"""Traces what the script does between its requests for batches."""

from __future__ import annotations

import json
import threading
import time
from typing import TYPE_CHECKING

from .parcels import Parcel, kind_of
from .recorder import Json, present
from .trace import Trace
from .tracer import Tracer
from .values import Detail

if TYPE_CHECKING:
    from .passes import Pass

SETUP = Detail(measured=300, sample=4096, steps=4000, steps_at_site=4)
LATER_SETUP = Detail(measured=30, steps=1000, steps_at_site=4)
FIRST_LOOP = Detail(measured=400, sample=4096, steps=4000)
LOOP = Detail(steps=4000)
MAX_SETUPS, MAX_LOOPS = 24, 12
WARMING_SECONDS = 1.5


def is_in_background() -> bool:
    return threading.current_thread() is not threading.main_thread()


class Activity:
    def __init__(self, tracer: Tracer) -> None:
        self.tracer = tracer
        self.outbox = tracer.objects.outbox
        self.trace: Trace | None = None
        self.batches: list[tuple[Pass, int]] = []
        self.is_wanted = False
        self.started = 0.0
        self.setups = 0
        self.shapes: dict[int, set[str]] = {}

    def pause(self) -> None:
        self.tracer.current.trace = None

    def resume(self) -> None:
        if is_in_background():
            return
        if self.trace is None:
            self.trace = self.tracer.new_trace(LATER_SETUP if self.setups else SETUP)
            self.is_wanted = self.setups < MAX_SETUPS
        self.tracer.current.trace = self.trace

    def for_objects(self) -> Trace:
        """The trace that takes the arrays which a loader's objects hold."""
        self.resume()
        self.pause()
        self.is_wanted = True
        return Trace(self.tracer.objects, LOOP, {}) if self.trace is None or is_in_background() else self.trace

    def waits_for_more(self, asking: Pass) -> bool:
        """The script has not touched its batch yet, and asks another loader for one, as `zip` does."""
        is_idle = self.trace is not None and not self.trace.steps and not self.trace.open
        return is_idle and bool(self.batches) and all(giver is not asking for giver, _ in self.batches)

    def on_batch(self, giver: Pass, parcel: Parcel) -> None:
        assert parcel.batch is not None
        event = parcel.batch[0]
        values = event.get("values", [])
        if is_in_background():
            self.pass_on(giver, parcel.data, event["output"], values)
            return
        shapes = self.shapes.setdefault(giver.loader.id, set())
        shape = json.dumps(kind_of(event["output"], {value["id"]: value for value in values}))
        is_first = giver.given == 1 and not giver.loader.met_model and giver.loader.started <= MAX_LOOPS
        if self.trace is None:
            self.trace, self.is_wanted = self.tracer.new_trace(FIRST_LOOP if is_first else LOOP), False
        is_early = giver.given <= 1 + (not giver.loader.met_model) and giver.loader.started <= MAX_LOOPS
        self.is_wanted |= is_early or (shape not in shapes and len(shapes) < MAX_LOOPS)
        shapes.add(shape)
        self.trace.adopt(parcel.data, event["output"], values)
        # A prefetcher hands this batch on only after it has asked for the next.
        self.remember(self.trace, {value["id"] for value in values})
        self.batches.append((giver, event["id"]))
        self.started = self.trace.now()
        self.resume()

    def pass_on(self, giver: Pass, batch: object, item: Json, values: list[Json]) -> None:
        """Nobody knows when the main thread takes up this batch. So what it does with it stays in its `setup`."""
        trace = Trace(self.tracer.objects, LOOP, {})
        trace.adopt(batch, item, values)
        self.remember(trace, {value["id"] for value in values})
        giver.met_model |= self.trace is not None and "model" in self.trace.marks
        giver.working = time.perf_counter() - self.started if giver.given > 1 else 0
        self.started = self.started if giver.given > 1 else time.perf_counter()

    def close(self, is_needed: bool = False, from_any_thread: bool = False) -> None:
        if is_in_background() and not from_any_thread:
            return
        self.pause()
        trace, batches, self.trace, self.batches = self.trace, self.batches, None, []
        if trace is None:
            return
        event: Json = {"event": "setup"}
        if batches:
            seconds = max(trace.now() - self.started, 0)
            marks = present(backward="backward" in trace.marks, optimized="optimized" in trace.marks)
            event = {
                "event": "loop",
                "batches": [number for _, number in batches],
                "seconds": round(seconds, 7),
                **marks,
            }
            for giver, _ in batches:
                giver.met_model |= "model" in trace.marks
                giver.has_trained |= "backward" in trace.marks
                # The first batch pays for imports and caches.
                giver.working += seconds + trace.overhead if giver.given > 1 or seconds > WARMING_SECONDS else 0
        if not (self.is_wanted or is_needed) or not (batches or trace.steps or trace.values.own):
            return
        for value in list(trace.values.own.values())[-FIRST_LOOP.measured :] if is_needed else ():
            trace.values.measure(value, FIRST_LOOP.sample)
        fields, data = trace.written([])
        self.outbox.send({**event, **fields}, data)
        self.setups += not batches
        self.remember(trace, {value["id"] for value in fields.get("values", ())})

    def remember(self, trace: Trace, written: set[int]) -> None:
        earlier = self.tracer.earlier
        for key, value in trace.values.known.items():
            if value.fields["id"] in written and value.fields["type"] != "python":
                earlier[key] = value
        for key in [key for key, value in list(earlier.items()) if value.ref() is None]:
            earlier.pop(key, None)
