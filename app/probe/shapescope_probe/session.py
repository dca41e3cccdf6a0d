"""Runs one script under the probe, and ends the process."""

from __future__ import annotations

import builtins
import contextlib
import multiprocessing
import os
import platform
import signal
import sys
import time
import types
from typing import Any, Callable, NoReturn

from .errors import causes_of, traceback_text
from .options import Options as Options
from .passes import Shortened
from .recorder import VERSION, Outbox, Recorder, present
from .watch import Watch
from .workers import Probe


class Session:
    def __init__(
        self,
        recorder: Recorder,
        script: str,
        options: Options | None = None,
        texts: dict[str, str] | None = None,
        instrument: bool = True,
    ) -> None:
        options = options or Options()
        self.started = time.perf_counter()
        self.recorder = recorder
        self.script = os.path.abspath(script)
        self.process = os.getpid()
        self.before_end: list[Callable[[str], None]] = []
        self.is_finishing = False
        self.module = types.ModuleType("__main__")
        self.globals = vars(self.module)
        self.globals.update(__file__=self.script, __builtins__=builtins, __cached__=None)
        about = {
            "python": platform.python_version(),
            "script": self.script,
            "folder": os.getcwd(),
            "mode": options.mode,
        }
        recorder.write({"event": "recording", "version": VERSION, **about})
        self.probe = Probe(Outbox(recorder), texts or {}, instrument)
        self.sources = self.probe.sources
        self.sources.file_id(self.script)
        self.when_imported = self.probe.imports.when_imported
        self.watch = Watch(self.probe, options, self.finish)
        self.when_imported("torch", self.on_torch)

    def on_torch(self, torch: Any) -> None:
        library = present(event="library", name="torch", version=str(torch.__version__), gpu=torch.cuda.is_available())
        self.probe.outbox.send(library)
        self.probe.prepare_spawning()
        self.watch.hook(torch)

    def run(self) -> NoReturn:
        # The former `__main__` must live on, for its functions are still running.
        self.launcher, sys.modules["__main__"] = sys.modules["__main__"], self.module
        try:
            code = self.sources.compile(self.script)
            self.watch.resume()
            exec(code, self.globals)
        except SystemExit as leaving:
            if leaving.code is not None and not isinstance(leaving.code, int):
                print(leaving.code, file=sys.stderr)
            self.finish("finished", leaving.code if isinstance(leaving.code, int) else int(leaving.code is not None))
        except BaseException as error:
            self.fail(error)
        self.finish("finished")

    def fail(self, error: BaseException) -> NoReturn:
        if any(isinstance(cause, Shortened) for cause in causes_of(error)):
            self.finish("enough")  # It counts its batches, and asked for one that was left out.
        failure = self.watch.describe_failure(error)
        self.probe.outbox.send(failure)
        with contextlib.suppress(Exception):
            sys.stderr.write(traceback_text(error))
        self.finish("failed", reads_rest="after_skip" in failure)

    def finish(self, reason: str, status: int | None = None, reads_rest: bool = True) -> NoReturn:
        """No exception ends the script, so no `except` can prevent it."""
        try:
            if os.getpid() == self.process and not self.is_finishing:
                self.is_finishing = True
                try:
                    self.watch.wind_up(reads_rest)
                except Exception as error:
                    self.probe.tracer.complain(error)
                flush_output()
                for callback in self.before_end:
                    callback(reason)
                seconds = round(time.perf_counter() - self.started, 4)
                unmade = self.watch.unmade_loaders() if reason in ("seen", "enough") else None
                self.recorder.write(present(event="end", reason=reason, seconds=seconds, status=status, unmade=unmade))
            # PyTorch raises when a worker dies.
            with contextlib.suppress(ValueError):
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            for child in multiprocessing.active_children():
                child.kill()
        finally:
            flush_output()
            os._exit(0)


def flush_output() -> None:
    for stream in (sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__):
        with contextlib.suppress(Exception):
            stream.flush()
