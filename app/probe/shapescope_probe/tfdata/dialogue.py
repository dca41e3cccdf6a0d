"""After the script has made its datasets, its process stays to answer questions about them."""
from __future__ import annotations

import json
import signal
import sys
import threading
import time
from collections.abc import Iterator
from typing import Any

from ..job import Job
from ..recorder import Json
from ..session import Session
from .calls import Calls
from .rewriting import rewritten
from .surroundings import FilesRead
from .wire import Unsendable, Wire, snapshot

Reply = tuple[Json, bytes]


class Dialogue:
    def __init__(self, job: Job, session: Session) -> None:
        self.job = job
        self.session = session
        self.calls = Calls(session, job.request)
        self.files = FilesRead()
        self.passes: dict[tuple[int, int], Iterator[Any]] = {}
        self.callers: dict[object, Any] = {}
        self.is_interrupted = False
        self.error: BaseException | None = None
        session.sources.rewrite = rewritten
        session.when_imported("tensorflow", self.on_tensorflow)
        session.before_end.append(self.serve)
        if seconds := job.request["seconds"]:
            # Shortly before the time limit, which would end the process and its answers with it.
            signal.signal(signal.SIGALRM, self.on_alarm)
            signal.setitimer(signal.ITIMER_REAL, max(job.request["started"] + 0.9 * seconds - time.monotonic(), 0.01))

    def on_tensorflow(self, tf: Any) -> None:
        self.session.recorder.write({"event": "library", "name": "tensorflow", "version": str(tf.__version__)})
        self.calls.hook(tf)

    def on_alarm(self, *_: object) -> None:
        if self.calls.datasets and not self.session.is_finishing:
            self.is_interrupted = True
            self.session.finish("enough")

    def serve(self, reason: str) -> None:
        if self.calls.tf is None:
            return
        self.error = sys.exc_info()[1] if reason == "failed" else None
        self.calls.note_variables()
        self.calls.note_variables("last_names")
        self.job.tell(news="serving")
        # On a thread of its own, it is outside whatever contexts of TensorFlow's the script was stopped in.
        thread = threading.Thread(target=self.answer_all)
        thread.start()
        thread.join()

    def answer_all(self) -> None:
        with self.job.dialogue.makefile("rb") as questions:
            for line in questions:
                question = json.loads(line)
                data = questions.read(question.get("bytes", 0))
                try:
                    reply, data = getattr(self, "answer_" + question["ask"])(question, data)
                except Unsendable:
                    reply, data = {"refusal": "its elements are no tensors of numbers or strings"}, b""
                except Exception as error:
                    reply, data = {"refusal": f"{type(error).__name__}: {error}"[:300]}, b""
                text = json.dumps({**reply, "read": self.files.take(), "bytes": len(data)}, ensure_ascii=False)
                self.job.dialogue.sendall(text.encode("utf-8", "replace") + b"\n" + data)

    def answer_overview(self, *_: object) -> Reply:
        calls, wire = self.calls, Wire(self.calls.tf)
        absl: Any = sys.modules.get("absl.flags")
        given = {name: absl.FLAGS[name].value for name in absl.FLAGS if absl.FLAGS[name].present} if absl else {}
        flags = {name: snapshot(calls.tf, value) for name, value in {**calls.flags, **given}.items()}
        datasets = [dict(calls.note(dataset)) for dataset in calls.datasets]
        for facts, dataset in zip(datasets, calls.datasets):
            try:
                facts.update(spec=wire.item(dataset.element_spec), cardinality=int(dataset.cardinality()))
            except Exception:  # Elements of another kind, or a dataset in TensorFlow 1's graph.
                continue
        return {
            "version": 1,
            "calls": [{**call.facts, "functions": [function.name for function in call.functions],
                       "ends_script": call.error is not None and call.error is self.error} for call in calls.calls],
            "datasets": datasets,
            "conditions": {text: True in holds for text, holds in calls.conditions.items() if len(holds) == 1},
            "flags": {name: reply["value"] for name, (reply, data) in flags.items() if "value" in reply and not data},
            "needs_training": calls.needs_training or (calls.pace.has_shortened and self.error is not None),
            "interrupted": self.is_interrupted,
        }, b""

    def answer_argument(self, question: Json, _: bytes) -> Reply:
        return self.calls.calls[question["call"]].arguments.get(question["name"], ({}, b""))

    def answer_variable(self, question: Json, _: bytes) -> Reply:
        return self.calls.calls[question["call"]].variables.get(question["name"], ({}, b""))

    def answer_elements(self, question: Json, _: bytes) -> Reply:
        """The next chunk of a pass. The first chunks are short, for a preview needs few elements."""
        tf, key = self.calls.tf, (question["dataset"], question["pass"])
        if question["chunk"] == 0:
            self.passes[key] = iter(self.calls.datasets[key[0]])
        wire, deadline = Wire(tf), time.monotonic() + 0.25
        reply: Json = {"elements": []}
        for _count in range(min(4 << min(question["chunk"], 8), 512)):
            try:
                element = next(self.passes[key])
            except StopIteration:
                del self.passes[key]
                reply["ended"] = True
                break
            except Exception as error:
                reply["failure"] = self.calls.bodies.failure(error)
                break
            reply["elements"].append([wire.tensor(part) for part in tf.nest.flatten(element) if part is not None])
            if len(wire.data) > 8 << 20 or time.monotonic() > deadline:
                break
        return reply, bytes(wire.data)

    def answer_results(self, question: Json, data: bytes) -> Reply:
        """Of a py_function. It is called within a graph, for TensorFlow converts and checks less outside one."""
        tf, wire = self.calls.tf, Wire(self.calls.tf)
        function = self.calls.calls[question["call"]].functions[question["function"]]
        values = [wire.read(item, data) for item in question["values"]]
        key = (id(function), *(value.dtype for value in values))
        if key not in self.callers:
            caller = tf.function(lambda *given: function.call(list(given)), autograph=False)
            self.callers[key] = caller.get_concrete_function(*(tf.TensorSpec(None, value.dtype) for value in values))
        try:
            results = self.callers[key](*values)
        except Exception as error:
            return {"failure": self.calls.bodies.failure(error, function)}, b""
        return {"results": [wire.tensor(one) for one in tf.nest.flatten(results) if one is not None]}, bytes(wire.data)

    def answer_origin(self, question: Json, _: bytes) -> Reply:
        origin = self.calls.calls[question["call"]].functions[question["function"]].origin("shape")
        return {"at": self.calls.bodies.place(origin.path, origin.line), "shape": origin.shape} if origin else {}, b""
