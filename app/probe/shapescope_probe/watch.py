"""Follows the script from loader to loader, and decides when it has shown enough."""

from __future__ import annotations

import functools
import signal
import sys
import time
import types
from typing import Any, Callable, NoReturn

from .activity import Activity, is_in_background
from .errors import causes_of, describe_error
from .parcels import Parcel
from .loaders import Loader
from .options import Options
from .passes import Pass
from .recorder import Json, present
from .sites import Place
from .torch_hooks import LIGHTNING
from .workers import Probe

# How long the script may go on without showing anything new: when all loaders have been seen; when one is written in
# its code but has not been made; when one has been made but not used.
SEEN_SECONDS, UNMADE_SECONDS, UNUSED_SECONDS = 0.2, 1.0, 3.0
# The same, after its last pass.
AFTERWARDS_SECONDS, UNMADE_AFTERWARDS_SECONDS = 3.0, 15.0
MAX_REPEATS, MAX_UNFED_STEPS, MAX_LOADERS, MAX_LOADERS_AT_PLACE = 3, 50, 64, 4


def effort() -> float:
    """A clock that a busy machine hardly hurries, and that still runs while the script waits."""
    return time.thread_time() + time.perf_counter() / 4


class Watch:
    def __init__(self, probe: Probe, options: Options, finish: Callable[[str], NoReturn]) -> None:
        self.probe, self.options, self.finish = probe, options, finish
        self.activity = Activity(probe.tracer)
        self.loaders: list[Loader] = []
        self.passes: list[Pass] = []
        self.news = self.fed = effort()
        self.unfed_steps = 0
        self.has_skipped = self.is_alarmed = False
        self.raised: tuple[BaseException, Json] | None = None
        self.iterate: Callable[[Any], Any] = iter
        probe.calls.on_backward = self.on_backward

    def hook(self, torch: Any) -> None:
        kind = torch.utils.data.DataLoader
        construct, self.iterate = kind.__init__, kind.__iter__

        @functools.wraps(construct)
        def construct_and_note(loader: Any, *args: Any, **kwargs: Any) -> None:
            construct(loader, *args, **kwargs)
            if self.is_watching():
                self.loader_for(loader, sys._getframe(1))

        def iterate_and_watch(loader: Any) -> Any:
            return self.on_pass(loader, sys._getframe(1)) if self.is_watching() else self.iterate(loader)

        kind.__init__, kind.__iter__ = construct_and_note, iterate_and_watch
        for package in LIGHTNING:
            self.probe.imports.when_imported(package + ".loops.training_epoch_loop", self.hook_lightning)

    def hook_lightning(self, module: Any) -> None:
        """It validates after a number of batches, which a shortened epoch never reaches."""
        is_due = module._TrainingEpochLoop._should_check_val_fx

        def is_due_or_last(loop: Any, *args: Any) -> bool:
            is_last = any(giver.has_last and giver.is_shortened() for giver, _ in self.activity.batches)
            return bool(is_due(loop, *args) or (is_last and loop._should_check_val_epoch()))

        module._TrainingEpochLoop._should_check_val_fx = is_due_or_last

    def is_watching(self) -> bool:
        """Not in another process, and not within a record."""
        trace = self.probe.tracer.current.trace
        return self.probe.outbox.recorder is not None and not (trace and trace.detail.holds)

    def loader_for(self, loader: Any, frame: types.FrameType) -> Loader:
        found = next((known for known in self.loaders if known.loader is loader), None)
        if found is not None:
            return found
        new = Loader(self.probe, loader, len(self.loaders) + 1, frame)
        twins = [known for known in self.loaders if known.stack == new.stack and known.started]
        for twin in twins:
            if twin.loader.dataset is loader.dataset and twin.loader.batch_size == loader.batch_size:
                twin.loader, twin.shadow = loader, None  # It is made anew for each epoch.
                return twin
        if len(twins) >= MAX_LOADERS_AT_PLACE or len(self.loaders) >= MAX_LOADERS:
            self.finish("enough")
        self.set_alarm(0)
        self.loaders.append(new)
        return new

    def on_pass(self, dataloader: Any, frame: types.FrameType) -> Pass:
        self.set_alarm(0)
        self.activity.pause()
        loader = self.loader_for(dataloader, frame)
        self.declare(loader, frame)
        self.end_passes(loader)
        if self.options.mode in ("follow", "export") and self.options.loader in (0, loader.made):
            self.finish("seen")
        if not loader.started:
            self.news = effort()
        elif loader.is_seen() or loader.started >= MAX_REPEATS:
            self.stop_if_idle(loader)
        try:
            return self.start(loader, "look", frame)
        finally:
            self.activity.resume()

    def declare(self, loader: Loader, frame: types.FrameType | None) -> None:
        if not loader.is_declared:
            loader.declare(self.activity.for_objects(), frame)
        self.activity.close()

    def stop_if_idle(self, loader: Loader) -> None:
        idle = effort() - self.news
        loader.repeats += 1
        if not all(known.is_seen() for known in self.loaders):
            if idle > UNUSED_SECONDS and loader.repeats > 1:
                self.finish("enough")
        elif self.unmade_loaders():
            if idle > UNMADE_SECONDS and loader.repeats > 1:
                self.finish("enough")
        elif loader.is_costly or loader.repeats > MAX_REPEATS or (loader.repeats > 1 and idle > SEEN_SECONDS):
            self.finish("seen")

    def unmade_loaders(self) -> list[Place]:
        return [site.at for site in self.probe.sources.program.loader_sites if not site.has_run]

    def start(self, loader: Loader, mode: str, frame: types.FrameType | None) -> Pass:
        number = self.probe.outbox.new_id()
        shadow = loader.prepare(number, mode)
        loader.schedule.follow = (self.options.index, self.options.draws)
        loader.started += 1
        started = Pass(self, loader, number, frame is not None)
        self.passes.append(started)
        by = "probe" if frame is None else "script"
        self.probe.outbox.send(
            present(event="pass", id=number, loader=loader.id, by=by, at=self.probe.sources.place_of(frame))
        )
        started.inner = self.iterate(shadow)
        return started

    def end_passes(self, restarted: Loader | None, everything: bool = False) -> None:
        for open_pass in list(self.passes):
            if everything or open_pass.is_exhausted or open_pass.has_last or open_pass.loader is restarted:
                was_seen = open_pass.loader.is_seen()
                self.passes.remove(open_pass)
                open_pass.end()
                self.has_skipped |= open_pass.is_shortened()
                if not was_seen and (open_pass.loader.is_seen() or open_pass.loader.started == 1):
                    self.news = effort()

    def on_request(self, asking: Pass) -> None:
        self.set_alarm(0)
        self.activity.pause()
        if not self.activity.waits_for_more(asking):
            self.activity.close()

    def on_batch(self, giver: Pass, parcel: Parcel) -> None:
        self.unfed_steps, self.fed = 0, effort()
        self.activity.on_batch(giver, parcel)

    def on_exhausted(self, ended: Pass) -> None:
        self.activity.close()
        self.end_passes(None)
        if not self.passes and all(known.is_seen() for known in self.loaders):
            self.set_alarm(UNMADE_AFTERWARDS_SECONDS if self.unmade_loaders() else AFTERWARDS_SECONDS)
        self.resume()

    def resume(self) -> None:
        self.activity.resume()

    def on_backward(self) -> None:
        """A loop over cached batches, or over none, never asks a loader again."""
        self.unfed_steps += 1
        if self.unfed_steps == 1:
            self.fed = effort()
        idle = effort() - self.fed
        if self.is_watching() and idle > (
            UNMADE_SECONDS if self.unfed_steps > MAX_UNFED_STEPS else 10 * UNUSED_SECONDS
        ):
            self.finish("enough")

    def set_alarm(self, seconds: float) -> None:
        if (seconds or self.is_alarmed) and not is_in_background():
            self.is_alarmed = seconds > 0
            signal.signal(signal.SIGALRM, lambda *_: self.on_alarm())
            signal.setitimer(signal.ITIMER_REAL, seconds)

    def on_alarm(self) -> None:
        if self.probe.tracer.current.trace is None:
            self.set_alarm(0.01)  # The probe itself is at work.
        else:
            self.finish("seen")

    def raise_from_loader(self, parcel: Parcel) -> NoReturn:
        assert parcel.batch is not None and parcel.failure is not None
        batch, is_of_record = parcel.batch[0], parcel.kinds[-1:] == [""]
        where = present(batch=batch["id"], record=batch["records"][-1] if is_of_record else None)
        try:
            if not isinstance(parcel.error, BaseException):
                parcel.error.reraise()
            raise parcel.error
        except Exception as error:
            self.raised = (error, {**parcel.failure, **where})
            raise

    def describe_failure(self, error: BaseException) -> Json:
        self.activity.pause()
        trace, batches = self.activity.trace, [number for _, number in self.activity.batches]
        step = trace.step_that_raised(error) if trace else None
        failure = describe_error(error, self.probe.sources, step["id"] if step else None)
        if self.raised and any(cause is self.raised[0] for cause in causes_of(error)):
            inner = self.raised[1]
            outer = [frame for frame in failure["frames"] if frame not in inner.get("frames", ())]
            failure = {**inner, "frames": outer + inner.get("frames", [])}
        else:
            has_skipped = self.has_skipped or any(open_pass.is_shortened() for open_pass in self.passes)
            # Within a batch, only what is collected from all batches can miss the others.
            is_about_batch = bool(batches) and step is not None and step["op"] != "[]="
            failure.update(present(batches=batches, after_skip=has_skipped and not is_about_batch))
        self.activity.close(is_needed=True)
        return {"event": "failure", **failure}

    def wind_up(self, reads_rest: bool) -> None:
        """Reads what the mode asks for, and the loaders that the script has not been through."""
        self.set_alarm(0)
        self.activity.close(from_any_thread=True)
        self.end_passes(None, everything=True)
        frame, mode = sys._getframe(), self.options.mode
        chosen = [known for known in self.loaders if self.options.loader in (0, known.made)]
        if mode in ("follow", "export") and self.options.loader == 0:
            chosen = sorted(chosen, key=lambda known: not known.is_declared)[:1]
        elif mode == "export" and self.options.loader < 0:
            chosen, mode = self.loaders, "audit"
        elif mode == "look":
            chosen = [known for known in self.loaders if reads_rest and not known.finished]
        for loader in self.loaders:
            self.declare(loader, frame)
        for loader in chosen:
            try:
                loader.schedule.is_thorough = self.options.loader == -2
                self.start(loader, mode, None).drain()
            except Exception as error:
                self.probe.outbox.note(f"Loader {loader.made} could not be read: {error!r}"[:500])
            self.end_passes(None, everything=True)
