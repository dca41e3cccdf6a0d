"""What the tests of the package share. They find it on PYTHONPATH, or installed."""

import os
import subprocess
import sys
import tempfile
import textwrap
import unittest
from pathlib import Path

import shapescope

ROOT = Path(__file__).parents[2]


class InFolder(unittest.TestCase):
    """Each test works in an empty folder."""

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(folder.name)

    def script(self, code, name="pipeline.py"):
        Path(name).write_text(f"import numpy as np\nimport tensorflow as tf\nD = tf.data.Dataset\n{code}\n")
        return name

    def load(self, dataset, **options):
        return shapescope.load(self.script(f"ds = {dataset}"), **options)

    def start(self, code, *before, **options):
        Path("program.py").write_text(textwrap.dedent(code))
        process = subprocess.Popen([sys.executable, *before, "program.py"], stdout=subprocess.PIPE, text=True, **options)
        self.addCleanup(process.communicate)
        self.addCleanup(process.kill)
        return process

    def output_of(self, code, *before, **options):
        process = self.start(code, *before, **options)
        output = process.stdout.read()
        self.assertEqual(process.wait(), 0, output)
        return output


def listed(batches):
    return [batch.tolist() for batch in batches]


def flat(batches):
    return [item for batch in listed(batches) for item in batch]
