"""Runs scripts with and without the probe, each in a fork of this process, and reads their recordings."""

import gc
import json
import os
import runpy
import signal
import sys
import tempfile
import textwrap
import traceback
import unittest
from pathlib import Path

import numpy
import torch._dynamo  # noqa: F401  Optimizers import it, which takes seconds.
import torchvision.transforms.v2  # noqa: F401
from PIL import Image

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "app/probe"))
from shapescope_probe.recorder import Recorder  # noqa: E402
from shapescope_probe.session import Options, Session  # noqa: E402

# One line, so that a script's own lines count from 2.
PRELUDE = (
    "import os, random, numpy as np, torch, torch.nn as nn, torch.nn.functional as F; from PIL import Image; "
    "from torch.utils.data import *; from torchvision import datasets, transforms as T; "
    "torch.manual_seed(0); random.seed(0); np.random.seed(0)"
)
HUNG_SECONDS = 120
gc.freeze()


class Recording:
    def __init__(self, path, output):
        self.output = output
        self.events, self.values, self.samples = [], {}, {}
        with open(path, "rb") as file:
            for line in file:
                event = json.loads(line)
                data = file.read(event.get("bytes", 0))
                self.events.append(event)
                for value in event.get("values", ()):
                    self.values[value["id"]] = value
                    if "sample" in value:
                        sample = value["sample"]
                        items = numpy.frombuffer(data[sample["offset"] :][: sample["size"]], sample["dtype"])
                        self.samples[value["id"]] = items.reshape(sample["shape"])
        self.objects = {event["id"]: event for event in self.all("object")}
        self.files = {event["id"]: event for event in self.all("file")}
        self.steps = {step["id"]: step for event in self.events for step in event.get("steps", ())}

    def all(self, kind):
        return [event for event in self.events if event["event"] == kind]

    def first(self, kind):
        return self.all(kind)[0]

    def text(self, at):
        return self.files[at[0]]["text"].split("\n")[at[1] - 1].encode()[at[2] : at[4]].decode()

    def value(self, item):
        return self.values[item["value"]]

    def step(self, event, op):
        return next(step for step in event["steps"] if step["op"] == op)

    def history(self, item):
        """The ops behind a value, along their first traced arguments, earliest first."""
        ops = []
        while item and "step" in self.values.get(item["value"], ()):
            step = self.steps[self.value(item)["step"]]
            ops.insert(0, step["op"])
            item = next((argument for argument in step["args"] if "value" in argument), None)
        return ops


class ProbeTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name).resolve()

    def write(self, name, text):
        (self.folder / name).write_text(PRELUDE + textwrap.dedent(text))

    def write_pictures(self, count=12):
        """In two classes. The sixth is grey."""
        generator = numpy.random.default_rng(0)
        for number in range(count):
            path = self.folder / "pictures" / "ab"[2 * number // count] / f"{number:02}.png"
            path.parent.mkdir(parents=True, exist_ok=True)
            image = Image.fromarray(generator.integers(0, 256, (20, 24, 3), "uint8"))
            image.convert("L" if number == 5 else "RGB").save(path)

    def in_fork(self, run):
        child = os.fork()
        if child == 0:
            try:
                os.chdir(self.folder)
                os.dup2(os.open("output", os.O_WRONLY | os.O_CREAT | os.O_TRUNC), 1)
                os.dup2(os.open("errors", os.O_WRONLY | os.O_CREAT | os.O_TRUNC), 2)
                sys.stdout, sys.stderr, sys.dont_write_bytecode = sys.__stdout__, sys.__stderr__, True
                sys.argv, sys.path[0] = ["train.py"], str(self.folder)
                run(str(self.folder / "train.py"))
            except BaseException:
                traceback.print_exc()
            finally:
                sys.stdout.flush()
                os._exit(0)
        signal.signal(signal.SIGALRM, lambda *_: os.kill(child, signal.SIGKILL))
        signal.alarm(HUNG_SECONDS)
        os.waitpid(child, 0)
        signal.alarm(0)
        return (self.folder / "output").read_text()

    def alone(self, script):
        self.write("train.py", script)
        return self.in_fork(lambda path: runpy.run_path(path, run_name="__main__"))

    def record(self, script, fails=False, texts=None, **options):
        self.write("train.py", script)
        path = self.folder / "recording"
        output = self.in_fork(lambda name: Session(Recorder(open(path, "wb")), name, Options(**options), texts).run())
        recording = Recording(path, output)
        errors = (self.folder / "errors").read_text()
        self.assertEqual(recording.events[-1]["event"], "end", errors)
        self.assertEqual(recording.all("note"), [])
        self.assertEqual(bool(recording.all("failure")), fails, errors)
        return recording
