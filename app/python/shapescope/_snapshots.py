"""Recording a tf.data.Dataset or a DataLoader of this process, for the library and the window."""

from __future__ import annotations

import importlib
import os
import sys
import tempfile
from typing import IO

from ._native import FOLDER


def _recorder_for(subject: object) -> str:
    """No framework is imported to find out."""
    torch, tf = sys.modules.get("torch"), sys.modules.get("tensorflow")
    if torch and isinstance(subject, torch.utils.data.DataLoader):
        return "loader"
    if tf and isinstance(subject, tf.data.Dataset):
        return "dataset"
    raise TypeError(f"Expected a path, a tf.data.Dataset or a DataLoader, but got a {type(subject).__name__}")


def is_file(subject: object, model: object, loss: object) -> bool:
    is_path = isinstance(subject, (str, os.PathLike))
    if is_path and (model is not None or loss is not None):
        raise TypeError("A model goes with a tf.data.Dataset or a DataLoader. That of a file is written in it")
    return is_path


def snapshot_of(subject: object, model: object, loss: object) -> IO[bytes]:
    """A file without a name, which `path_of` names for as long as it is open."""
    recorder = _recorder_for(subject)
    sys.path.append(str(FOLDER / "probe.zip"))
    try:
        record = importlib.import_module(f"shapescope_probe.snapshots.{recorder}").record
    finally:
        sys.path.pop()
    snapshot = tempfile.TemporaryFile()
    try:
        # It is only written, so a fork may share its position.
        with open(path_of(snapshot), "wb") as stream:
            record(stream, subject, model, loss)
    except BaseException:
        snapshot.close()
        raise
    return snapshot


def path_of(snapshot: IO[bytes]) -> str:
    return f"/proc/self/fd/{snapshot.fileno()}"
