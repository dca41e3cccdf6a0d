"""Opening the window, in a process of its own."""

from __future__ import annotations

import os
import shutil
import subprocess
import threading
from pathlib import Path

from ._native import FilePath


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


def show(subject: FilePath) -> subprocess.Popen[bytes]:
    """Opens the window on a file, and returns its process at once."""
    program = _program()
    os.stat(subject)
    # OpenCV's and PyQt's packages point these at their own Qt.
    environment = {name: value for name, value in os.environ.items() if not name.endswith("_PLUGIN_PATH")}
    # In a session of its own, interrupting the notebook does not end it.
    window = subprocess.Popen(
        [program, os.path.abspath(subject)], stdin=subprocess.DEVNULL, env=environment, start_new_session=True
    )
    threading.Thread(target=window.wait, daemon=True).start()
    return window
