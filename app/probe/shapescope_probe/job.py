"""One run, as Shapescope asks for it."""
from __future__ import annotations

import contextlib
import json
import os
import socket
from dataclasses import dataclass
from typing import Any


@dataclass
class Job:
    # `script` (a path), `folder`, `arguments`, `texts` (unsaved ones, by path), and the options of the run.
    request: dict[str, Any]
    # For lines of JSON that say how the run is going. Shapescope closes it to end the run.
    control: socket.socket
    # For questions about the script's tf.data pipelines.
    dialogue: socket.socket
    output: int
    recording: int
    # The root folder of the run's own view of the files; none if it is not confined.
    root: int | None

    @staticmethod
    def of(descriptors: list[int]) -> Job:
        for descriptor in descriptors:
            os.set_inheritable(descriptor, False)
        request, control, dialogue, output, recording, *root = descriptors
        with open(request, "rb") as file:
            return Job(json.load(file), socket.socket(fileno=control), socket.socket(fileno=dialogue), output,
                       recording, root[0] if root else None)

    def tell(self, **news: object) -> None:
        """Any process of the run may."""
        with contextlib.suppress(OSError):
            os.write(self.control.fileno(), json.dumps(news).encode() + b"\n")

    def close(self) -> None:
        self.control.close()
        self.dialogue.close()
        for descriptor in (self.output, self.recording, self.root):
            if descriptor is not None:
                os.close(descriptor)
