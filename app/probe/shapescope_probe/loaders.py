"""A DataLoader of the script's, and how much has been seen of it."""

from __future__ import annotations

import multiprocessing
import os
import sys
import types
from typing import TYPE_CHECKING, Any

from .datasets import is_iterable, length_of
from .recorder import Json, present
from .schedule import Schedule
from .sites import Place
from .trace import Trace
from .workers import Probe, Tap

if TYPE_CHECKING:
    from .passes import Pass

SAMPLED_BYTES = 32 << 20
# A pass that took less is repeated whole, and not glanced at.
BRIEF_SECONDS = 0.1
# Training that took more is not worth another epoch.
COSTLY_SECONDS = 1.5


class Loader:
    def __init__(self, probe: Probe, loader: Any, made: int, frame: types.FrameType | None) -> None:
        self.probe, self.loader, self.made = probe, loader, made
        self.id = probe.outbox.new_id()
        self.at = probe.sources.place_of(frame)
        self.stack = stack_of(probe, frame)
        self.function = next((frame.f_code.co_name for frame in frames_of(probe, frame)), None)
        self.shadow: Any = None
        self.schedule = Schedule(None, True, False, None)
        self.length: int | None = None
        self.in_order = getattr(loader, "in_order", True)
        self.is_declared = self.met_model = self.is_brief = self.is_costly = False
        self.started = self.finished = self.repeats = self.sampled = 0

    def is_seen(self) -> bool:
        """One pass without a model may only have computed statistics."""
        return self.met_model or self.finished > 1

    def has_room(self) -> bool:
        return self.sampled < SAMPLED_BYTES

    def on_finished(self, ended: Pass) -> None:
        self.finished += 1
        self.met_model |= ended.met_model
        self.is_costly = ended.has_trained and ended.reading + ended.working > COSTLY_SECONDS
        self.is_brief = not ended.is_shortened() and ended.reading + ended.working < BRIEF_SECONDS

    def declare(self, trace: Trace, frame: types.FrameType | None) -> None:
        if self.is_declared:
            return
        self.is_declared = True
        loader, objects = self.loader, self.probe.objects
        data = sys.modules["torch"].utils.data
        objects.entry(loader.dataset, "dataset").role = "dataset"
        self.length = length_of(loader) if not is_iterable(loader.dataset) else None
        made = objects.entry(loader).made
        name = variable_for(self.probe, loader, frame) or made.get("name")
        event: Json = present(
            event="loader", id=self.id, made=self.made, at=made.get("at", self.at), batch_size=loader.batch_size,
            name=name or (None if self.function == "<module>" else self.function), drop_last=loader.drop_last,
            shuffle=type(loader.sampler) is data.RandomSampler, workers=loader.num_workers, batches=self.length,
        )  # fmt: skip
        parts = {"dataset": loader.dataset, "sampler": loader.sampler, "batch_sampler": loader.batch_sampler}
        for role, part in {**parts, "collate": loader.collate_fn, "object": loader}.items():
            if part is not None:
                objects.entry(part, "sampler" if role.endswith("sampler") else None)
                event[role] = trace.object_id(part)
        trace.write_objects()
        self.probe.outbox.send(event)

    def prepare(self, number: int, mode: str) -> Any:
        """A plain DataLoader like the script's, whose sampler and collate are ours. The script's own stays as it is."""
        loader, data = self.loader, sys.modules["torch"].utils.data
        if self.schedule.hurried is None:
            self.schedule.hurried = (
                multiprocessing.RawValue("q", 0) if loader.num_workers else types.SimpleNamespace(value=0)
            )
        is_kept = mode == "look" and self.shadow is not None and getattr(self.shadow, "_iterator", None) is not None
        if not is_kept:
            before = self.schedule
            self.schedule = Schedule(None, True, False, before.hurried, is_thorough=before.is_thorough)
            # An audit must see for itself whether records are changed at random, so its first ones are traced again.
            self.schedule.asked = 0 if before.is_thorough else before.asked
        vars(self.schedule).update(
            sampler=loader._index_sampler, batches=loader._auto_collation, is_iterable=is_iterable(loader.dataset),
            pass_id=number, mode=mode, is_glance=mode == "look" and self.is_seen() and not self.is_brief, has_skipped=False,
            samples=self.has_room() and self.probe.outbox.has_room(),
            dataset_length=(length_of(loader.dataset) or 0) if mode == "scan" else 0,
        )  # fmt: skip
        if is_kept:
            return self.shadow
        self.shadow = object.__new__(data.DataLoader)
        ids = self.probe.objects.numbering({"dataset": loader.dataset, "collate": loader.collate_fn})
        tap = Tap(
            loader.collate_fn,
            next(self.probe.serials) if loader.num_workers else 0,
            self.schedule.hurried,
            os.getpid(),
            ids,
        )
        vars(self.shadow).update(vars(loader), collate_fn=tap, pin_memory=False, _iterator=None)
        vars(self.shadow)["batch_sampler" if loader._auto_collation else "sampler"] = self.schedule
        return self.shadow


def frames_of(probe: Probe, frame: types.FrameType | None) -> list[types.FrameType]:
    """The person's, innermost first."""
    frames = []
    while frame is not None:
        frames += [frame] if frame.f_code.co_filename in probe.sources.ids else []
        frame = frame.f_back
    return frames


def stack_of(probe: Probe, frame: types.FrameType | None) -> list[Place]:
    return [[probe.sources.ids[outer.f_code.co_filename], outer.f_lasti] for outer in frames_of(probe, frame)]


def variable_for(probe: Probe, loader: Any, frame: types.FrameType | None) -> str | None:
    """The outermost variable that holds it, and not the parameter that it was passed as."""
    assigned = probe.objects.entry(loader).made.get("name")
    scopes = [outer.f_locals for outer in reversed(frames_of(probe, frame))] or [vars(sys.modules["__main__"])]
    for scope in scopes:
        if scope.get(assigned or "") is loader:
            return str(assigned)
        for name, value in list(scope.items()):
            if type(value) is dict and len(value) <= 8:
                keys = [key for key, held in value.items() if held is loader and type(key) is str]
                if keys:
                    return f"{name}[{keys[0]!r}]"
        names = [name for name, value in scope.items() if value is loader]
        if names:
            return str(names[0])
    return None
