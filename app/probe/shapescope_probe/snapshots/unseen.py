"""What a snapshot does not cover."""
from __future__ import annotations

from ..recorder import Json

TIME_LIMIT = 60


def unseen(kind: str, what: str, reason: str, line: int = 0) -> Json:
    return {"event": "unseen", "kind": kind, "what": what, "reason": reason, "line": line}
