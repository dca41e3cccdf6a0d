"""The stream of events that docs/recording.md describes."""

from __future__ import annotations

import itertools
import json
import math
import threading
from typing import Any, BinaryIO, Dict, Tuple

VERSION = 1
MAX_LINE = 16 << 20
MAX_SAMPLES = 192 << 20

Json = Dict[str, Any]
Event = Tuple[Json, bytes]


def number(value: float) -> float | str:
    """JSON has no NaN and no infinity."""
    return value if math.isfinite(value) else str(float(value))


def present(**fields: Any) -> Json:
    """The fields that say something: not None, False or an empty list."""
    return {name: field for name, field in fields.items() if field is not None and field is not False and field != []}


class Recorder:
    """Appends whole events to a stream."""

    def __init__(self, stream: BinaryIO) -> None:
        self.stream = stream
        self.size = 0
        self.lock = threading.Lock()

    def write(self, event: Json, data: bytes = b"") -> None:
        if data:
            event = {**event, "bytes": len(data)}
        # A file's name that is not UTF-8 holds lone surrogates, which no JSON parser need accept.
        line = json.dumps(event, ensure_ascii=False, allow_nan=False, separators=(",", ":")).encode("utf-8", "replace")
        if len(line) >= MAX_LINE:
            self.write({"event": "note", "text": f"A {event['event']} was too large to record."})
            return
        with self.lock:
            self.stream.write(line + b"\n" + data)
            self.stream.flush()
            self.size += len(line) + 1 + len(data)


class Outbox:
    """Where the events of this process go. A worker holds its own, and sends them along with its next batch."""

    def __init__(self, recorder: Recorder | None) -> None:
        self.recorder = recorder
        self.held: list[Event] = []
        self.ids = itertools.count(1)
        self.declared: set[int] = set()
        self.notes: set[str] = set()

    def new_id(self) -> int:
        return next(self.ids)

    def send(self, event: Json, data: bytes = b"") -> None:
        if self.recorder is None:
            self.held.append((event, data))
            return
        # Several workers may each describe an object that they inherited.
        if event["event"] == "object":
            if event["id"] in self.declared:
                return
            self.declared.add(event["id"])
        self.recorder.write(event, data)

    def take(self) -> list[Event]:
        held, self.held = self.held, []
        return held

    def note(self, text: str) -> None:
        if text not in self.notes and len(self.notes) < 20:
            self.notes.add(text)
            self.send({"event": "note", "text": text})

    def has_room(self) -> bool:
        return self.recorder is None or self.recorder.size < MAX_SAMPLES
