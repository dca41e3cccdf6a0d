"""Describes exceptions."""

from __future__ import annotations

import itertools
import os
import traceback
from types import TracebackType

from .recorder import Json, present
from .sources import PROBE, Sources

MAX_MESSAGE = 8000
MAX_FRAMES = 100


def is_probes(path: str) -> bool:
    return path.startswith(PROBE + os.sep)


def frame_of(entry: TracebackType, sources: Sources) -> Json:
    code = entry.tb_frame.f_code
    line = entry.tb_lineno or code.co_firstlineno
    at = [sources.ids[code.co_filename], line] if code.co_filename in sources.ids else None
    if at and hasattr(code, "co_positions") and entry.tb_lasti >= 0:
        first, last, column, end = next(itertools.islice(code.co_positions(), entry.tb_lasti // 2, None))
        if first and last and column is not None and end is not None:
            at = [at[0], first, column, last, end]
    return present(path=code.co_filename, line=line, function=code.co_name, at=at)


def describe_error(error: BaseException, sources: Sources, step: int | None = None) -> Json:
    frames, entry = [], error.__traceback__
    while entry is not None:
        if not is_probes(entry.tb_frame.f_code.co_filename):
            frames.append(frame_of(entry, sources))
        entry = entry.tb_next
    if isinstance(error, SyntaxError) and error.filename in sources.ids and error.lineno:
        at = [sources.ids[error.filename], error.lineno]
        frames.append({"path": error.filename, "line": error.lineno, "function": "<module>", "at": at})
    if len(frames) > MAX_FRAMES:
        frames[MAX_FRAMES // 2 : -MAX_FRAMES // 2] = []
    try:
        message = str(error)
    except Exception:
        message = ""
    bases = [base.__name__ for base in type(error).__mro__[1:-1]]
    return present(type=type(error).__name__, bases=bases, message=message[:MAX_MESSAGE], step=step, frames=frames)


def traceback_text(error: BaseException) -> str:
    """As Python would print it without the probe."""
    report = traceback.TracebackException.from_exception(error)
    part: traceback.TracebackException | None = report
    while part is not None:
        part.stack[:] = [frame for frame in part.stack if not is_probes(frame.filename)]
        part = part.__cause__ or part.__context__
    return "".join(report.format())


def causes_of(error: BaseException | None) -> list[BaseException]:
    """Itself, and those that it was raised from."""
    chain: list[BaseException] = []
    while error is not None and not any(error is earlier for earlier in chain):
        chain.append(error)
        error = error.__cause__
    return chain
