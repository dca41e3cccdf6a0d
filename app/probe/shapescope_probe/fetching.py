"""Reads the records of a batch and collates them, as PyTorch does, in the script's process or in a worker."""

from __future__ import annotations

import contextlib
import json
import sys
from dataclasses import dataclass, replace
from typing import Any, Callable

from . import arrays, datasets
from .calls import Calls
from .errors import describe_error
from .items import Limit, describe, paired, value_ids
from .originals import original_of
from .parcels import Parcel, Ticket, digest_of, kind_of
from .recorder import Json, present
from .trace import Trace
from .values import Detail

LARGE_RECORDS, SAMPLED_RECORDS, ODD_RECORDS = 4, 32, 8
LARGE_SAMPLE, SMALL_SAMPLE, BATCH_SAMPLE, WHOLE_SAMPLE = 1 << 20, 1 << 16, 1 << 21, 1 << 25
WHOLE_TEXT = 1 << 24
PAIRS = 64
LIGHT = Detail(holds=True)


@dataclass
class Scanned:
    record: Any
    kind: str
    # Its index, or its place in the stream.
    place: int
    event: Json
    fields: Json
    # None once it has been sent.
    trace: Trace | None


class Fetcher:
    def __init__(self, calls: Calls, dataset: Any, collate: Any, batches: bool, drop_last: bool, hurried: Any) -> None:
        self.calls = calls
        self.tracer = calls.tracer
        self.outbox = calls.tracer.objects.outbox
        self.dataset, self.collate, self.batches, self.drop_last = dataset, collate, batches, drop_last
        self.hurried = hurried
        self.iterator: Any = iter(dataset) if datasets.is_iterable(dataset) else None
        self.has_ended = False
        if calls.on_first_record:
            calls.on_first_record()
            calls.on_first_record = None
        self.kinds: list[str] = []
        self.failures = 0
        # In a scan: the record before, as `try_together` takes it, and how many more pairs are to be tried.
        self.previous: Scanned | None = None
        self.pairs = PAIRS
        self.count = 0
        worker = sys.modules["torch"].utils.data.get_worker_info()
        self.worker: int | None = worker.id if worker else None

    def fetch(self, ticket: Ticket) -> Parcel:
        if self.has_ended:
            raise StopIteration
        parcel = Parcel(ticket)
        Limit.text = WHOLE_TEXT if ticket.mode in ("export", "audit") else Limit.text
        outer, self.tracer.current.trace = self.tracer.current.trace, None
        try:
            self.fill(parcel)
        except Exception as error:
            if parcel.failure is None:
                raise
            where = f"in DataLoader worker process {self.worker}"
            parcel.error = error if self.worker is None else sys.modules["torch"]._utils.ExceptionWrapper(where=where)
        finally:
            self.tracer.current.trace = outer
        parcel.events = self.outbox.take()
        return parcel

    def fill(self, parcel: Parcel) -> None:
        ticket = parcel.ticket
        is_sweep = ticket.mode in ("scan", "follow")
        indices = list(ticket.indices) if self.batches or is_sweep else [ticket.indices]
        groups = [indices] if self.batches and self.reads_many() and not is_sweep else [[index] for index in indices]
        records: list[tuple[Any, Json]] = []
        batch = present(event="batch", id=self.outbox.new_id(), position=ticket.position, worker=self.worker)
        batch.update({"pass": ticket.pass_id, "records": [], "seconds": 0})
        for _ in range(ticket.skip if self.iterator else 0):
            next(self.iterator)
        whole: Any = None
        for group in groups:
            if ticket.is_optional and self.hurried.value == ticket.pass_id and self.iterator is None:
                return
            try:
                whole = self.read(parcel, group, batch, records)
            except Exception as error:
                if isinstance(error, StopIteration) and self.iterator is not None:
                    self.has_ended = True
                    break
                if parcel.failure is None or not (is_sweep or ticket.mode == "audit"):
                    parcel.batch = ({**batch, "size": len(indices), **present(error=parcel.failure)}, b"")
                    raise
                parcel.failure = None
        is_short = self.has_ended and len(parcel.kinds) < len(indices)
        if is_short and (not parcel.kinds or (self.drop_last and not is_sweep and not ticket.is_thorough)):
            raise StopIteration
        if records:
            batch.update(present(size=len(records), last=ticket.is_last or (is_short and self.worker is None)))
            as_read = not self.batches or self.reads_many()
            self.collate_records(parcel, whole if as_read else [record for record, _ in records], records, batch)

    def reads_many(self) -> bool:
        return self.iterator is None and datasets.reads_many(self.dataset)

    def getter(self, group: list[Any]) -> Callable[[], Any]:
        if self.iterator is not None:
            return lambda: next(self.iterator)
        if self.batches and self.reads_many():
            return lambda: self.dataset.__getitems__(group)
        if self.batches and getattr(self.dataset, "__getitems__", None):
            return lambda: self.dataset.__getitems__(group)[0]
        return lambda: self.dataset[group[0]]

    def read(self, parcel: Parcel, group: list[Any], batch: Json, records: list[tuple[Any, Json]]) -> Any:
        """Reads one record, or all of a batch if the dataset has `__getitems__`."""
        ticket, is_many = parcel.ticket, self.batches and self.reads_many()
        count = ticket.before + len(parcel.kinds)
        sample = LARGE_SAMPLE if count < LARGE_RECORDS else SMALL_SAMPLE
        sample = WHOLE_SAMPLE if ticket.mode == "follow" else sample * ticket.samples
        is_close = ticket.mode == "follow" or (ticket.mode != "scan" and count < SAMPLED_RECORDS)
        trace = self.tracer.new_trace(replace(LIGHT, measured=100, sample=sample, draws=True) if is_close else LIGHT)
        source, index = datasets.source_of(self.dataset, group[0])
        arguments = [] if self.iterator is not None else [group if is_many else index]
        started = trace.now()
        try:
            result, item = self.calls.run(trace, "dataset", source, self.getter(group), arguments, {})
        except Exception as error:
            self.tracer.current.trace = None
            if not (isinstance(error, StopIteration) and self.iterator is not None):
                event = self.record_event(ticket, group[0], trace, trace.now() - started, batch)
                parcel.failure = event["error"] = self.describe(error, trace)
                parcel.kinds.append("")
                self.failures += 1
                self.send(trace, event, [], self.failures <= ODD_RECORDS, sample)
            raise
        self.tracer.current.trace = None
        seconds = trace.now() - started
        item = item or trace.read(result)
        parts = [(result, item)]
        if is_many and isinstance(result, list) and len(result) == len(group):
            parts = [(part, trace.read(part)) for part in result]
        for position, (record, output) in enumerate(parts):
            event = self.record_event(ticket, group[position], trace, seconds / len(parts), batch)
            event.update(output=output, **present(draws=trace.steps[-1].get("draws") if trace.steps else None))
            fields = {
                leaf["value"]: trace.fields_of(part, leaf) for part, leaf in paired(record, output) if "value" in leaf
            }
            kind = json.dumps(kind_of(output, fields))
            is_new = kind not in self.kinds and len(self.kinds) < ODD_RECORDS
            if is_new:
                self.kinds.append(kind)
            parcel.kinds.append(kind)
            is_sent = ticket.mode != "scan" or is_new or kind != self.kinds[0]
            if is_sent:
                event["digest"] = digest_of(record, output)
                self.send(trace, event, [output], (is_close or is_new) and position == 0, sample)
            original = original_of(trace, event["id"]) if ticket.is_thorough and len(parts) == 1 else None
            if original:
                self.outbox.send(*original)
            described = {"output": output, "values": list(fields.values())}
            if ticket.mode not in ("scan", "follow"):
                records.append((record, described))
            elif ticket.meeting and self.pairs:
                place = self.count if self.iterator is not None else group[position]
                self.count += 1
                self.try_together(ticket, Scanned(record, kind, place, event, described, None if is_sent else trace))
        return result

    def try_together(self, ticket: Ticket, second: Scanned) -> None:
        """Collates two records of unlike shapes that the loader can put into one batch, and writes it if it fails."""
        first, self.previous = self.previous, second
        if first is None or first.kind == second.kind:
            return
        if ticket.meeting > 0 and first.place // ticket.meeting != second.place // ticket.meeting:
            return
        self.pairs -= 1
        position = second.place // ticket.meeting if ticket.meeting > 0 else 0
        batch = present(event="batch", id=self.outbox.new_id(), position=position, size=2, worker=self.worker)
        batch.update({"pass": ticket.pass_id, "records": [first.event["id"], second.event["id"]], "seconds": 0})
        trial, pair = Parcel(ticket), (first, second)
        with contextlib.suppress(Exception):
            self.collate_records(trial, [one.record for one in pair], [(one.record, one.fields) for one in pair], batch)
        if trial.failure and trial.batch:
            self.pairs = 0
            for one in pair:
                if one.trace:
                    self.send(one.trace, one.event, [one.fields["output"]], False, 0)
            self.outbox.send(*trial.batch)

    def record_event(self, ticket: Ticket, index: Any, trace: Trace, seconds: float, batch: Json) -> Json:
        event = present(event="record", id=self.outbox.new_id(), worker=self.worker, files=trace.files)
        event.update({"pass": ticket.pass_id, "seconds": round(max(seconds, 0), 7)})
        if self.iterator is None:
            source, inner = datasets.source_of(self.dataset, index)
            event["index"] = describe(plain_index(index), lambda part: None)
            if type(plain_index(inner)) is int:
                event["source"] = [self.tracer.objects.entry(source).id, plain_index(inner)]
        batch["records"].append(event["id"])
        batch["seconds"] += event["seconds"]
        return event

    def describe(self, error: Exception, trace: Trace) -> Json:
        step = trace.step_that_raised(error)
        return describe_error(error, self.tracer.objects.sources, step["id"] if step else None)

    def send(self, trace: Trace, event: Json, outputs: list[Json], with_steps: bool, sample: int) -> None:
        wanted = list(trace.values.own) if with_steps else [number for item in outputs for number in value_ids(item)]
        for number in wanted[-100:]:
            if number in trace.values.own:
                trace.values.measure(trace.values.own[number], sample if with_steps else 0)
        fields, data = trace.written(outputs, with_steps)
        self.outbox.send({**event, **fields}, data)

    def collate_records(self, parcel: Parcel, given: Any, records: list[tuple[Any, Json]], batch: Json) -> None:
        ticket = parcel.ticket
        is_first = ticket.before == 0
        trace = self.tracer.new_trace(replace(LIGHT, draws=is_first))
        for record, fields in records:
            trace.adopt(record, fields["output"], fields["values"])
        started = trace.now()
        try:
            parcel.data, item = self.calls.run(trace, "collate", self.collate, lambda: self.collate(given), [given], {})
            self.tracer.current.trace = None
            batch["output"] = item or trace.read(parcel.data)
            sample = WHOLE_SAMPLE if ticket.mode in ("export", "audit") else BATCH_SAMPLE * ticket.samples
            for number in value_ids(batch["output"]):
                if number in trace.values.own:
                    trace.values.measure(trace.values.own[number], sample, is_batch=self.batches)
        except Exception as error:
            self.tracer.current.trace = None
            parcel.failure = batch["error"] = self.describe(error, trace)
            raise
        finally:
            batch["seconds"] = round(batch["seconds"] + max(trace.now() - started, 0), 7)
            for value in list(trace.values.own.values())[:100] if is_first or parcel.failure else ():
                trace.values.measure(value, 0)
            fields, data = trace.written([])
            parcel.batch = ({**batch, **fields}, data)


def plain_index(index: Any) -> Any:
    return index.tolist() if arrays.array_type(index) else index
