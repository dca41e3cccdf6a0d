"""Turns a fork of the warm interpreter into the process that `python script.py` would be, and runs the script."""
from __future__ import annotations

import contextlib
import importlib
import json
import os
import socket
import sys
from importlib.machinery import PathFinder

from . import notebook
from .job import Job
from .recorder import Recorder
from .refusals import watch_network
from .session import Options, Session
from .tfdata.dialogue import Dialogue
from .warmth import Warmth


def launch(job: Job, warmth: Warmth, teacher: socket.socket) -> None:
    request = job.request
    _enter(job)
    sys.argv = [request["name"], *request["arguments"]]
    _put_first(os.path.dirname(os.path.realpath(request["script"])))
    if not request["has_network"]:
        watch_network(job)
    loaded, environment = set(sys.modules), dict(os.environ)

    def ending(reason: str) -> None:
        job.tell(news="ending", reason=reason)
        # With another environment, the libraries may have been imported otherwise than the warm interpreter would.
        if all(os.environ.get(name) == value for name, value in environment.items()) and not any(
                name.startswith(("KERAS", "TF_", "CUDA", "OMP", "MKL")) for name in os.environ.keys() - environment):
            names = warmth.libraries_among([name for name in list(sys.modules) if name not in loaded])
            with contextlib.suppress(OSError):
                for start in range(0, len(names), 1000):
                    teacher.send(json.dumps(names[start:start + 1000]).encode(), socket.MSG_DONTWAIT)

    options = Options(mode=request["mode"], loader=request["loader"], index=request["index"], draws=request["draws"])
    is_tensorflow = "stages" in request
    session = Session(Recorder(open(job.recording, "wb")), request["script"], options, request["texts"],
                      instrument=not is_tensorflow)
    session.before_end.append(ending)
    if is_tensorflow:
        Dialogue(job, session)
    if request["is_notebook"]:
        notebook.provide(session.globals, request["texts"][request["script"]])
    session.run()


def _enter(job: Job) -> None:
    os.dup2(job.output, 1)
    os.dup2(job.output, 2)
    os.close(job.output)
    # When memory runs out, the kernel should end the script and not the person's other programs.
    with contextlib.suppress(OSError), open("/proc/self/oom_score_adj", "w") as score:
        score.write("1000")
    if job.root is not None:
        os.fchdir(job.root)
        os.chroot(".")
        os.close(job.root)
    os.chdir(job.request["folder"])
    os.environ["PWD"] = job.request["folder"]


def _put_first(folder: str) -> None:
    """The script's siblings hide libraries of the same name, also those that are loaded."""
    sys.path.insert(0, folder)
    importlib.invalidate_caches()
    stems = {name.partition(".")[0] for name in os.listdir(folder)} if os.path.isdir(folder) else set()
    for name in stems.intersection(sys.modules).difference(sys.builtin_module_names, ("__main__", "os", "io", "site")):
        spec = PathFinder.find_spec(name, [folder])
        if spec and spec.origin:
            for loaded in [one for one in sys.modules if one.partition(".")[0] == name]:
                del sys.modules[loaded]
