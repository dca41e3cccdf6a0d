"""Records a tf.data.Dataset. TensorFlow cannot run in a fork, so it is read in the person's process."""
from __future__ import annotations

import os
import platform
import sys
import threading
import time
from dataclasses import dataclass, field
from typing import Any, BinaryIO

from ..recorder import VERSION, Json, Recorder
from ..tfdata import models
from ..tfdata.wire import Unsendable, Wire
from .chain import HEAD, Chain
from .unseen import TIME_LIMIT, unseen

SCRIPT = "<dataset>"
# For the dataset itself, for each earlier stage, and for all of those.
SECONDS, STAGE_SECONDS, EARLIER_SECONDS = 2.0, 0.1, 5.0
KEPT_ELEMENTS, KEPT_BYTES = 256, 16 << 20


@dataclass
class Reading:
    """One pass, as far as it got."""
    kept: list[Any] = field(default_factory=list)
    last: Any = None
    count: int = 0
    has_ended: bool = False
    error: Exception | None = None


def _read(tf: Any, dataset: Any, seconds: float, stop: threading.Event, reading: Reading) -> Reading:
    """The time counts from the first element, before which a shuffle fills its buffer."""
    size, deadline = 0, None
    try:
        for element in dataset:
            reading.last, reading.count = element, reading.count + 1
            if len(reading.kept) < KEPT_ELEMENTS and size < KEPT_BYTES:
                reading.kept.append(element)
                size += sum(sys.getsizeof(part.numpy()) for part in tf.nest.flatten(element) if hasattr(part, "numpy"))
            deadline = deadline or time.monotonic() + seconds
            if time.monotonic() > deadline or stop.is_set():
                return reading
        reading.has_ended = True
    except Exception as error:
        reading.error = error
    return reading


class _Snapshot:
    def __init__(self, dataset: Any, model: Any) -> None:
        self.tf: Any = sys.modules["tensorflow"]
        self.model = model
        self.stages = Chain(dataset).stages
        self.output = len(self.stages) - 1
        self.readings = {self.output: Reading()}
        self.stop = threading.Event()
        self.culprit = self.output
        self.model_error: Exception | None = None
        self.model_calls = 0

    def read(self) -> None:
        last = _read(self.tf, self.stages[-1].dataset, SECONDS, self.stop, self.readings[self.output])
        if self.model is not None and models.may_call(self.model):
            self._call_model([*last.kept, last.last] if last.count > len(last.kept) else last.kept)
        while last.error and (failing := [one for one in self.stages[self.culprit].inputs if self._fails(one)]):
            self.culprit = failing[0]
        deadline = time.monotonic() + EARLIER_SECONDS
        for number, stage in enumerate(self.stages):
            if number not in self.readings and time.monotonic() < deadline and not self.stop.is_set():
                self.readings[number] = _read(self.tf, stage.dataset, STAGE_SECONDS, self.stop, Reading())

    def _fails(self, number: int) -> bool:
        reading = self.readings[number] = _read(self.tf, self.stages[number].dataset, 2 * SECONDS, self.stop, Reading())
        return type(reading.error) is type(self.readings[self.output].error)

    def _call_model(self, batches: list[Any]) -> None:
        """The first and the last, and then others for as long as there is time."""
        deadline = time.monotonic() + SECONDS
        try:
            for batch in batches[:1] + batches[:0:-1]:
                if self.model_calls < 2 or time.monotonic() < deadline:
                    self.model_calls += 1
                    models.call(self.model, batch)
        except Exception as error:
            self.model_error = error

    def write(self, recorder: Recorder) -> None:
        lines = HEAD + [stage.line for stage in self.stages]
        events = [unseen("function", "the inside of " + ("the function" if name == "function" else name),
                         "Only its results were seen", number)
                  for number, stage in enumerate(self.stages, len(HEAD) + 1) for name, _ in stage.functions]
        if self.model is not None:
            events += self._add_model(lines)
        last = self.readings[self.output]
        if last.count == 0 and not last.has_ended and not last.error:
            events.append(unseen("dataset", "the data", f"No element came within {TIME_LIMIT} s"))
        count = f"{last.count:,} element{'s' * (last.count != 1)}"
        part = "the first " if not last.has_ended else "all " if last.count > 1 else ""
        extent = f"up to a failure after {count}" if last.error else f"on {part}{count}"
        opening: list[Json] = [
            {"event": "recording", "version": VERSION, "python": platform.python_version(), "script": SCRIPT,
             "folder": os.getcwd(), "mode": "look"},
            {"event": "file", "id": 1, "path": SCRIPT, "text": "\n".join(lines) + "\n"},
            {"event": "library", "name": "tensorflow", "version": str(self.tf.__version__)},
            {"event": "extent", "text": extent},
            {"event": "answer", "ask": "overview", **self._overview()},
        ]
        for event in opening + events:
            recorder.write(event)
        for number, reading in list(self.readings.items()):
            reply, data = self._elements(number, reading)
            recorder.write({"event": "answer", "ask": "elements", "dataset": number, **reply}, data)
        recorder.write({"event": "end", "reason": "failed" if self.model_error else "finished"})

    def _add_model(self, lines: list[str]) -> list[Json]:
        events = []
        try:
            lines += ["", *models.model_lines(self.model)]
        except models.Unwritable as part:
            lines += ["", "model = yours.model"]
            tried = f"was only called, on {self.model_calls} of the batches" if self.model_calls else "was not called"
            what = "the inside of the model" if self.model_calls else "the model"
            events.append(unseen("model", what, f"It {tried}: Shapescope does not follow {part}", len(lines)))
        steps = ", steps=100" if any(".repeat(-1)" in stage.call for stage in self.stages) else ""
        lines.append(f"model.{'evaluate' if models.has_loss(self.model) else 'predict'}(ds{steps})")
        if not models.has_loss(self.model):
            events.append(unseen("model", "the loss", "The model has not been compiled with one"))
        if error := self.model_error:
            frame = {"path": SCRIPT, "line": len(lines), "function": "<module>", "at": [1, len(lines)]}
            events.append({"event": "failure", **_described(error), "frames": [frame]})
        return events

    def _overview(self) -> Json:
        calls, datasets = [], []
        for number, stage in enumerate(self.stages):
            calls.append({"end": [SCRIPT, len(HEAD) + 1 + number, len(stage.code.encode())], "stack": [],
                          "inputs": {"0": stage.inputs}, "dataset": number, "functions": [], "files": [],
                          "follows_iteration": False, "ends_script": False})
            datasets.append({"stack": [], "names": [], "last_names": [], "spec": self._spec(stage.dataset),
                             "cardinality": int(stage.dataset.cardinality())})
        return {"calls": calls, "datasets": datasets, "conditions": {}, "flags": {}, "needs_training": False,
                "interrupted": False, "is_snapshot": True}

    def _spec(self, dataset: Any) -> Any:
        try:
            return Wire(self.tf).item(dataset.element_spec)
        except Unsendable:
            return None

    def _elements(self, number: int, reading: Reading) -> tuple[Json, bytes]:
        wire, kept = Wire(self.tf), list(reading.kept)
        try:
            elements = [[wire.tensor(part) for part in self.tf.nest.flatten(one) if part is not None] for one in kept]
        except Unsendable:
            return {"refusal": "its elements are no tensors of numbers or strings"}, b""
        reply: Json = {"elements": elements, "ended": True, "cut": not reading.has_ended or reading.count > len(kept)}
        if reading.error:
            origin = self.culprit if number >= self.culprit else number
            reply["failure"] = {**_described(reading.error), "dataset": origin,
                                "position": self.readings[origin].count, **self._cause(origin, reading.error)}
        return reply, bytes(wire.data)

    def _has_open_size(self, dataset: Any) -> bool:
        specs = self.tf.nest.flatten(dataset.element_spec)
        return any(isinstance(spec, self.tf.TensorSpec) and not spec.shape.is_fully_defined() for spec in specs)

    def _cause(self, number: int, error: Exception) -> Json:
        """Of a batch that cannot be stacked: the stage from which on a size has been open."""
        if not self.stages[number].call.partition(".")[2].startswith("batch(") or "batch" not in str(error):
            return {}
        first = None
        while len(inputs := self.stages[number].inputs) == 1 and self._has_open_size(self.stages[inputs[0]].dataset):
            number = first = inputs[0]
        if first is None:
            return {}
        place = {"path": os.path.abspath(SCRIPT), "line": len(HEAD) + 1 + first, "text": self.stages[first].call}
        return {"at": place, "deed": "first leaves a size open"}


def _described(error: Exception) -> Json:
    return {"type": type(error).__name__, "message": str(getattr(error, "message", error))[:8000]}


def record(stream: BinaryIO, dataset: Any, model: Any, loss: Any) -> None:
    if not sys.modules["tensorflow"].executing_eagerly():
        raise RuntimeError("A dataset can be read only where TensorFlow executes eagerly")
    if model is not None and not hasattr(model, "compute_loss"):
        raise TypeError(f"The model of a tf.data.Dataset must be a Keras model, but is a {type(model).__name__}")
    if loss is not None:
        raise TypeError("The loss of a Keras model is the one that it is compiled with")
    snapshot = _Snapshot(dataset, model)
    # While TensorFlow waits for an element, its thread does not answer Ctrl+C.
    reader = threading.Thread(target=snapshot.read, daemon=True)
    reader.start()
    try:
        reader.join(TIME_LIMIT)
    finally:
        snapshot.stop.set()
    snapshot.write(Recorder(stream))
