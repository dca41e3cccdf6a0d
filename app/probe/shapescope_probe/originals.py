"""For an audit: the image that a record starts from, in which a copy is still known after any augmentation."""

from __future__ import annotations

import os

from . import arrays
from .recorder import Event
from .trace import Trace

MOST_ITEMS = 1 << 18
# The audit reads these itself.
PICTURE_ENDINGS = {".bmp", ".gif", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp"}


def is_image(shape: tuple[int, ...]) -> bool:
    if len(shape) == 2:
        return min(shape) >= 8
    return len(shape) == 3 and sorted(shape)[1] >= 8 and any(size in (1, 3, 4) for size in (shape[0], shape[2]))


def original_of(trace: Trace, record: int) -> Event | None:
    """The first image that a step has made, unless it was changed in place."""
    if any(os.path.splitext(path)[1].lower() in PICTURE_ENDINGS for path in trace.files):
        return None
    for value in trace.values.own.values():
        if "step" in value.fields and value.fields["type"] != "python" and is_image(value.state[1]):
            array, kind = value.ref(), value.fields["type"]
            if value.is_overwritten or value.state != arrays.state_of(array, kind):
                return None
            fields, data = arrays.measure(array, kind, value.state[1], MOST_ITEMS, False)
            return ({"event": "original", "record": record, **fields["sample"]}, data) if data else None
    return None
