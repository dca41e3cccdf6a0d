"""One iteration over a loader: which of the batches that are read the script gets, and when it ends."""

from __future__ import annotations

import json
import time
from collections import Counter
from typing import TYPE_CHECKING, Any

from .parcels import Parcel, kind_of
from .items import value_ids
from .recorder import Json, present
from .schedule import FIRST_BATCHES, RECORDS

if TYPE_CHECKING:
    from .loaders import Loader
    from .watch import Watch

# An epoch that the script gets through in `EPOCH` seconds is left whole.
EPOCH_SECONDS, GIVING_SECONDS = 1.0, 0.15
# Reading stops after `READING` seconds, but not before `FEW_RECORDS` unless they are very slow.
READING_SECONDS, SLOW_READING_SECONDS, FEW_RECORDS = 0.4, 3.0, 128
# How many more batches it gets for their shapes, and for their integers.
UNUSUAL_BATCHES = {"shape": 2, "integers": 4}
MAX_KINDS, PROGRESS_SECONDS = 64, 0.5


class Shortened(StopIteration):
    """Ends a pass that left batches out."""


class Pass:
    def __init__(self, watch: Watch, loader: Loader, number: int, by_script: bool) -> None:
        self.watch, self.loader, self.id, self.by_script = watch, loader, number, by_script
        self.schedule = loader.schedule
        self.mode, self.is_glance = self.schedule.mode, self.schedule.is_glance
        self.inner: Any = None
        self.kinds: Counter[str] = Counter()
        self.records = self.batches = self.given = 0
        self.unusual = Counter(UNUSUAL_BATCHES)
        self.reading = self.working = self.reported = 0.0
        self.extremes: dict[int, tuple[float, float]] = {}
        self.shapes: set[str] = set()
        self.has_skipped = self.has_withheld = self.has_last = self.gave_latest = False
        self.met_model = self.has_trained = self.has_failed = self.is_exhausted = self.is_ended = False

    def __iter__(self) -> Pass:
        return self

    def __len__(self) -> int:
        return len(self.schedule)

    def __getattr__(self, name: str) -> Any:
        return getattr(vars(self).get("inner"), name)

    def __next__(self) -> Any:
        self.watch.on_request(self)
        try:
            while True:
                parcel = self.receive()
                if parcel.batch is not None and parcel.batch[0].get("given"):
                    self.watch.on_batch(self, parcel)
                    return parcel.data
        except StopIteration:
            self.is_exhausted = True
            self.watch.on_exhausted(self)
            raise (Shortened if self.is_shortened() else StopIteration)() from None
        except BaseException:
            self.has_failed = True
            self.watch.resume()
            raise

    def drain(self) -> None:
        while not self.is_exhausted and not self.has_failed:
            try:
                self.receive()
            except StopIteration:
                self.is_exhausted = True
            except Exception:
                self.has_failed = True

    def is_shortened(self) -> bool:
        return self.has_skipped or self.has_withheld

    def receive(self) -> Parcel:
        if self.is_exhausted:
            raise StopIteration
        if self.schedule.is_iterable and self.mode == "look" and self.has_read_enough():
            self.has_skipped = True
            raise StopIteration
        started = time.perf_counter()
        parcel: Parcel = next(self.inner)
        self.reading += time.perf_counter() - started if self.batches else 0
        self.has_failed = False
        outbox = self.watch.probe.outbox
        for event, data in parcel.events:
            outbox.send(event, data)
        self.records += len(parcel.kinds)
        self.kinds.update(
            kind for kind in parcel.kinds if kind in self.kinds or len(self.kinds) < MAX_KINDS or not kind
        )
        if self.mode != "look" and time.perf_counter() - self.reported > PROGRESS_SECONDS:
            self.reported = time.perf_counter()
            outbox.send({"event": "progress", "pass": self.id, "records": self.records})
        if parcel.batch is None:
            self.has_skipped |= self.mode == "look"
            return parcel
        event, data = parcel.batch
        self.has_skipped |= event["position"] != self.batches and not self.schedule.is_iterable and self.loader.in_order
        self.batches += 1
        if parcel.error is None and self.by_script:
            self.gave_latest = self.should_give(event)
            self.given += self.gave_latest
            self.has_withheld |= not self.gave_latest
            self.has_last |= self.gave_latest and parcel.ticket.is_last
            event.update(present(given=self.gave_latest))
        self.loader.sampled += len(data)
        self.schedule.samples = self.loader.has_room() and outbox.has_room()
        outbox.send(event, data)
        if self.mode == "look" and self.is_slow():
            self.schedule.hurried.value = self.id
        if parcel.error is not None and self.mode != "audit":
            self.watch.raise_from_loader(parcel)
        return parcel

    def is_slow(self) -> bool:
        return self.reading > (READING_SECONDS if self.records >= FEW_RECORDS else SLOW_READING_SECONDS)

    def has_read_enough(self) -> bool:
        # Each worker must have had its turn, for they may repeat one another.
        needed = max(1 if self.is_glance else FIRST_BATCHES, 2 * self.loader.loader.num_workers * (not self.is_glance))
        return self.batches >= needed and (self.is_glance or self.records > RECORDS or self.is_slow())

    def should_give(self, batch: Json) -> bool:
        values = {value["id"]: value for value in batch.get("values", ())}
        shape = json.dumps(kind_of(batch["output"], values))
        reasons = [] if shape in self.shapes else ["shape"]
        self.shapes.add(shape)
        # A label or a token beyond those so far may be beyond what the model takes.
        extremes = dict(self.extremes)
        for position, value in enumerate(values.get(number, {}) for number in value_ids(batch["output"])):
            if "min" in value and "int" in value["dtype"]:
                low, high = extremes.get(position, (value["min"], value["max"]))
                extremes[position] = (min(low, value["min"]), max(high, value["max"]))
        reasons += ["integers"] * (extremes != self.extremes)
        remaining = (self.loader.length or RECORDS) - self.batches + 1
        is_quick = self.working + self.working / max(self.given - 1, 1) * remaining < EPOCH_SECONDS
        is_due = (
            batch.get("last") or batch["size"] < (self.loader.loader.batch_size or 0) or self.working < GIVING_SECONDS
        )
        if not (is_due or (is_quick and not self.is_shortened())):
            reason = next((reason for reason in reasons if self.unusual[reason]), None)
            if reason is None:
                return False
            self.unusual[reason] -= 1
        self.extremes = extremes
        return True

    def end(self) -> None:
        if self.is_ended:
            return
        self.is_ended = True
        if self.is_exhausted and self.schedule.is_iterable and not self.has_skipped:
            self.has_last = self.gave_latest
        if self.is_exhausted and self.mode == "look" and self.schedule.pass_id == self.id:
            self.has_skipped |= self.schedule.has_skipped
        if self.is_exhausted or self.has_last:
            reason = "shortened" if self.has_skipped else "complete"
            self.loader.on_finished(self)
        else:
            reason = "failed" if self.has_failed else "abandoned"
        failed = self.kinds.pop("", 0)
        kinds = [{"output": json.loads(kind), "count": count} for kind, count in self.kinds.most_common()]
        counts = {"records": self.records, "batches": self.batches, "given": self.given, "failed": failed}
        flags = present(last=self.has_last, model=self.met_model, kinds=kinds)
        self.watch.probe.outbox.send({"event": "pass_end", "pass": self.id, "reason": reason, **counts, **flags})
        if self.is_exhausted:
            self.inner = None
