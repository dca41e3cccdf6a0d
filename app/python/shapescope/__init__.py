"""Feeds training from a saved pipeline, and inspects pipelines from Python."""

from ._elements import ArraySpec, Ragged, Sparse
from ._loading import Batches, State, load
from ._native import PipelineError
from ._report import Report, check
from ._window import show

__all__ = ["ArraySpec", "Batches", "PipelineError", "Ragged", "Report", "Sparse", "State", "check", "load", "show"]
