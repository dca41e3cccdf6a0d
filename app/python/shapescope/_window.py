"""Opening the window, in a process of its own."""

from __future__ import annotations

import os
import shutil
import subprocess
import threading
from pathlib import Path
from typing import Any

from ._snapshots import is_file, path_of, snapshot_of


def _program() -> str:
    # In a build folder, the package and the programs are neighbours.
    beside = Path(__file__).parents[2] / "bin"
    program = shutil.which("shapescope-gui") or shutil.which("shapescope-gui", path=beside)
    if not program:
        raise FileNotFoundError(
            "The window is a program of its own, and shapescope-gui is not on PATH. Install Shapescope's Debian package, "
            "or run ./bootstrap run in its checkout and add build/bin to PATH. shapescope.check needs no window."
        )
    if not any(name in os.environ for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")):
        raise RuntimeError("There is no display for the window. shapescope.check needs none.")
    return program


def show(subject: Any, model: object = None, loss: object = None) -> subprocess.Popen[bytes]:
    """Opens the window on whatever `check` takes, and returns its process without waiting for it."""
    program = _program()
    if is_file(subject, model, loss):
        os.stat(subject)
        return _start([program, os.path.abspath(subject)], [])
    with snapshot_of(subject, model, loss) as snapshot:
        return _start([program, "--snapshot", path_of(snapshot)], [snapshot.fileno()])


def _start(command: list[str], descriptors: list[int]) -> subprocess.Popen[bytes]:
    # OpenCV's and PyQt's packages point these at their own Qt.
    environment = {name: value for name, value in os.environ.items() if not name.endswith("_PLUGIN_PATH")}
    # In a session of its own, interrupting the notebook does not end it.
    window = subprocess.Popen(
        command, stdin=subprocess.DEVNULL, pass_fds=descriptors, env=environment, start_new_session=True
    )
    threading.Thread(target=window.wait, daemon=True).start()
    return window
