"""Records a DataLoader in a fork, so that the person's process keeps its state and its random numbers."""
from __future__ import annotations

import contextlib
import copy
import fcntl
import itertools
import multiprocessing.connection
import os
import random
import signal
import sys
from collections.abc import Iterator
from typing import Any, BinaryIO, NoReturn

from ..recorder import Recorder
from ..session import Session
from .functions import watch_functions
from .unseen import TIME_LIMIT, unseen

SCRIPT = "<loader>"


class _LoaderSession(Session):
    def fail(self, error: BaseException) -> NoReturn:
        if "in forked subprocess" not in str(error):
            super().fail(error)
        self.recorder.write(unseen("code", "what needs the GPU", "The loader is read in a fork, which has none"))
        self.finish("enough", reads_rest=False)

    def pairs(self, loader: Any) -> Iterator[tuple[Any, Any]]:
        """Of any other batch, nobody knows which part the model takes."""
        torch, misfits = sys.modules["torch"], 0
        for batch in loader:
            parts = list(batch) if isinstance(batch, (list, tuple)) else [batch]
            if len(parts) in ((2,) if self.globals["loss"] is not None else (1, 2)) and torch.is_tensor(parts[0]):
                yield parts[0], parts[-1]
            elif (misfits := misfits + 1) == 1:
                reason = "A batch is no pair of inputs and targets. Give a function of a batch in the model's place"
                self.recorder.write(unseen("model", "the model", reason))


def _script_for(model: Any, loss: Any) -> str:
    if not isinstance(model, sys.modules["torch"].nn.Module):
        return f"for batch in loader:\n    {'pass' if model is None else 'model(batch)'}\n"
    ending = "" if loss is None else "    loss(outputs, targets)\n"
    return "for inputs, targets in pairs(loader):\n    outputs = model(inputs)\n" + ending


def _on_cpu(module: Any) -> Any:
    """A fork cannot use the GPU."""
    torch = sys.modules["torch"]
    tensors = itertools.chain(module.parameters(), module.buffers()) if isinstance(module, torch.nn.Module) else []
    copies = {id(one): torch.nn.Parameter(one.detach().cpu(), one.requires_grad)
              if isinstance(one, torch.nn.Parameter) else one.cpu() for one in tensors if one.is_cuda}
    return copy.deepcopy(module, copies) if copies else module


def _reopen_files() -> None:
    """A fork shares the position in each open file, and reading would move the person's."""
    for name in os.listdir("/proc/self/fd"):
        number, path = int(name), f"/proc/self/fd/{name}"
        with contextlib.suppress(OSError):
            flags = fcntl.fcntl(number, fcntl.F_GETFL) & (os.O_ACCMODE | os.O_APPEND)
            if os.path.isfile(path) and flags & os.O_ACCMODE != os.O_WRONLY:
                own = os.open(path, flags)
                os.lseek(own, os.lseek(number, 0, os.SEEK_CUR), os.SEEK_SET)
                os.dup2(own, number)
                os.close(own)


def _record(stream: BinaryIO, names: dict[str, Any], draws: tuple[Any, ...]) -> None:
    os.setsid()
    _reopen_files()
    random.setstate(draws)
    # The report tells of a failure.
    sys.stdout = sys.stderr = open(os.devnull, "w")
    torch, main = sys.modules["torch"], sys.modules["__main__"]
    # The threads of OpenMP are not in a fork.
    torch.set_num_threads(1)
    if names["loader"].num_workers:
        names["loader"].multiprocessing_context = "fork"
    session = _LoaderSession(Recorder(stream), SCRIPT, texts={SCRIPT: _script_for(names["model"], names["loss"])})
    # Pickle looks for the person's classes in the main module.
    session.globals.update(names, pairs=session.pairs, __getattr__=lambda name: getattr(main, name))
    if missed := watch_functions(list(names.values()), session.probe.objects):
        session.recorder.write(unseen("function", "the inside of " + ", ".join(missed[:3]),
                                      "Its source is not at hand, or has changed since it was loaded"))
    if isinstance(names["model"], torch.nn.Module) and names["loss"] is None:
        session.recorder.write(unseen("model", "the loss", "None was given"))
    session.run()


def record(stream: BinaryIO, loader: Any, model: Any, loss: Any) -> None:
    if loss is not None and not isinstance(model, sys.modules["torch"].nn.Module):
        raise TypeError("A loss needs a model that is a torch.nn.Module")
    names = {"loader": loader, "model": _on_cpu(model), "loss": _on_cpu(loss)}
    fork = multiprocessing.get_context("fork").Process(target=_record, args=(stream, names, random.getstate()))
    fork.start()
    assert fork.pid
    try:
        multiprocessing.connection.wait([fork.sentinel], TIME_LIMIT)
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(fork.pid, signal.SIGKILL)
        fork.kill()
        fork.join()
