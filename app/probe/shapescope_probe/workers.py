"""Carries the probe into a loader's workers, whether they are forked or spawned."""

from __future__ import annotations

import itertools
import multiprocessing.spawn
import os
import runpy
import sys
from dataclasses import dataclass
from typing import Any

from .calls import Calls
from .fetching import Fetcher
from .objects import Objects
from .recorder import Outbox
from .sources import PROBE, ImportWatcher, Sources
from .torch_hooks import hook_torch
from .tracer import Tracer

# Each worker numbers what it writes within a range of its own.
ID_BITS, WORKER_BITS = 28, 10


class Probe:
    """The parts that every process has."""

    def __init__(self, outbox: Outbox, texts: dict[str, str], instrument: bool) -> None:
        self.outbox = outbox
        self.sources = Sources(outbox, texts, instrument)
        self.objects = Objects(outbox, self.sources)
        self.tracer = Tracer(self.objects)
        self.calls = Calls(self.tracer)
        self.imports = ImportWatcher()
        self.is_worker = False
        self.serials = itertools.count(1)
        self.sources.watch_imports()
        self.imports.when_imported("torch", self.on_torch)
        os.register_at_fork(after_in_child=self.on_fork)

    def on_fork(self) -> None:
        self.outbox.recorder = None
        self.tracer.current.trace = None
        self.is_worker = False

    def on_torch(self, torch: Any) -> None:
        if str(torch.__version__).startswith(("0.", "1.")):
            raise ImportError(f"A live run needs PyTorch 2.0 or later, and this Python has {torch.__version__}.")
        hook_torch(torch, self.calls, self.imports)
        kinds = torch.utils.data._DatasetKind
        create = kinds.create_fetcher

        def create_fetcher(kind: int, dataset: Any, batches: bool, collate: Any, drop_last: bool) -> Any:
            if not isinstance(collate, Tap):
                return create(kind, dataset, batches, collate, drop_last)
            if self.outbox.recorder is None:
                self.become_worker(collate, dataset, torch.utils.data.get_worker_info().id)
            return Fetcher(self.calls, dataset, collate.collate, batches, drop_last, collate.hurried)

        kinds.create_fetcher = staticmethod(create_fetcher)

    def become_worker(self, tap: Tap, dataset: Any, worker: int) -> None:
        if not self.is_worker:
            self.is_worker = True
            self.outbox.ids = itertools.count(((tap.serial << WORKER_BITS) + worker) << ID_BITS)
            self.outbox.take()
            if tap.process != self.objects.process:
                self.objects.renumber({"dataset": dataset, "collate": tap.collate}, tap.ids)
        self.objects.forget_unsent()

    def prepare_spawning(self) -> None:
        """A spawned process unpickles this before it imports the script."""
        prepare = multiprocessing.spawn.get_preparation_data

        def prepare_with_probe(name: str) -> dict[str, Any]:
            return {**prepare(name), "shapescope": Bootstrap(self.sources)}

        multiprocessing.spawn.get_preparation_data = prepare_with_probe


@dataclass
class Tap:
    """Stands in a loader's `collate_fn`, which is the one thing of ours that PyTorch hands to each fetcher."""

    collate: Any
    serial: int
    # The pass whose optional batches are no longer wanted, in shared memory.
    hurried: Any
    process: int
    ids: dict[str, int]


@dataclass
class Bootstrap:
    sources: Sources

    def __reduce__(self) -> tuple[Any, ...]:
        code = (
            "import sys; sys.path.append(folder); import shapescope_probe.workers as workers; sys.path.pop();"
            "workers.start_spawned(*arguments)"
        )
        arguments = (self.sources.texts, self.sources.instrument, self.sources.ids)
        return exec, (code, {"folder": os.path.dirname(PROBE), "arguments": arguments})


def start_spawned(texts: dict[str, str], instrument: bool, files: dict[str, int]) -> None:
    sys.dont_write_bytecode = True
    probe = Probe(Outbox(None), texts, instrument)
    probe.sources.ids.update(files)
    probe.outbox.ids = itertools.count(1 << (ID_BITS - 1))
    run_path = runpy.run_path

    def run_script(path: str, init_globals: Any = None, run_name: str | None = None) -> Any:
        if run_name != "__mp_main__":
            return run_path(path, init_globals, run_name)
        module = type(sys)(run_name)
        module.__file__ = path
        sys.modules[run_name] = module
        exec(probe.sources.compile(path), vars(module))
        return vars(module)

    runpy.run_path = run_script  # type: ignore[assignment]
