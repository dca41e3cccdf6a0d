"""Checking a pipeline."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any

from . import _native
from ._html import report_html
from ._native import Handle, Json
from ._snapshots import is_file, path_of, snapshot_of


class Report(dict[str, Any]):
    """The fields of the JSON report, which are attributes too. It prints as the command line does."""

    def __init__(self, answer: Json) -> None:
        super().__init__(answer["report"])
        self._text: str = answer["text"]
        self._thumbnails: list[Json] = answer["thumbnails"]
        self._script: str = answer["script"]

    @property
    def ok(self) -> bool:
        """It has no error."""
        return all(diagnostic["severity"] != "error" for diagnostic in self["diagnostics"])

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(f"A report has no {name}")
        return self[name]

    def __repr__(self) -> str:
        return self._text.rstrip()

    def _repr_html_(self) -> str:
        return report_html(self, self._text.rstrip().rpartition("\n")[2], self._thumbnails, self._script)


def check(
    subject: Any,
    model: object = None,
    loss: object = None,
    *,
    seed: int = 0,
    set: Mapping[str, object] | None = None,
    pipeline: str | None = None,
) -> Report:
    """Shapes and diagnostics of a file, or of a tf.data.Dataset or a DataLoader with its model.

    Raises PipelineError only if it cannot be read.
    """
    if is_file(subject, model, loss):
        return _checked(_native.request_for(os.fspath(subject), seed, pipeline, set))
    if seed or set or pipeline:
        raise TypeError("seed, set and pipeline apply only to a file")
    with snapshot_of(subject, model, loss) as snapshot:
        return _checked({"snapshot": path_of(snapshot)})


def _checked(request: Json) -> Report:
    return Report(Handle().ask(_native.library().shapescopeCheck, request))
