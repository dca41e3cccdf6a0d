"""What changes in PyTorch in every process: modules and ops are steps, opened files are noted, the GPU is the CPU."""

from __future__ import annotations

import os
import sys
from typing import Any, Sequence

from .calls import Calls
from .devices import call_on_cpu, stand_in_for_gpu, train_in_one_process, train_lightning_on_cpu
from .recorder import Json
from .sources import ImportWatcher

LIGHTNING = ("lightning.pytorch", "pytorch_lightning")


def hook_torch(torch: Any, calls: Calls, imports: ImportWatcher) -> None:
    current = calls.tracer.current
    has_gpu = torch.cuda.is_available()
    calls.hook(torch.nn.Module)
    calls.tracer.is_exporting = torch._C._get_tracing_state

    def on_op(_: Any, function: Any, types: Any, args: Sequence[Any] = (), kwargs: Json | None = None) -> Any:
        named, trace = kwargs or {}, current.trace

        def call() -> Any:
            return function(*args, **named) if has_gpu else call_on_cpu(function, args, named)

        if trace is not None and getattr(function, "__name__", "") == "backward":
            trace.marks.add("backward")
            calls.on_backward()
        elif trace is not None and calls.between_modules(trace, function):
            return calls.run(trace, "call", function, call, args, named)[0]
        return call()

    type("Mode", (torch.overrides.TorchFunctionMode,), {"__torch_function__": on_op})().__enter__()

    def on_step(*_: Any) -> None:
        if current.trace is not None:
            current.trace.marks.add("optimized")

    sys.modules["torch.optim.optimizer"].register_optimizer_step_post_hook(on_step)

    # Compiling takes minutes, and hides the steps.
    def uncompiled(model: Any = None, **options: Any) -> Any:
        return uncompiled if model is None else model

    torch.compile = uncompiled
    torch.nn.Module.compile = lambda *args, **options: None
    if not has_gpu:
        stand_in_for_gpu(torch)
        train_in_one_process(torch)
        for package in LIGHTNING:
            imports.when_imported(package + ".trainer.trainer", train_lightning_on_cpu)

    def on_audit(event: str, args: tuple[Any, ...]) -> None:
        if (
            event == "open"
            and current.trace is not None
            and current.trace.detail.holds
            and not isinstance(args[0], int)
        ):
            path = os.fsdecode(args[0])
            if not path.endswith((".py", ".pyc")) and not path.startswith((sys.prefix + "/lib/", "/proc/", "/sys/")):
                current.trace.add_file(path)

    calls.on_first_record = lambda: sys.addaudithook(on_audit)
