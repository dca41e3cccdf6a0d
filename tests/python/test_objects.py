"""`check` and `show` on what a process holds. Each class needs its framework, and is skipped without it."""

import importlib.util
import linecache
import os
import random
import runpy
import sys
import unittest
from pathlib import Path
from unittest import mock

import numpy as np
import shapescope
from support import InFolder

PICTURES = """
import torch
from PIL import Image
from torchvision import transforms as T

class Pictures(torch.utils.data.Dataset):
    to_tensor = T.ToTensor()
    def __len__(self):
        return 12
    def __getitem__(self, index):
        image = Image.open(f"{index}.png")
        return self.to_tensor(image), index % 2
"""


def problems(report):
    return [(one["severity"], one["code"]) for one in report.diagnostics if one["severity"] != "note"]


def unchecked(report):
    return [part["what"] for part in report.coverage["unchecked"]]


class Arguments(InFolder):
    def test_refuses_what_it_cannot_check(self):
        self.assertRaisesRegex(TypeError, "but got a list", shapescope.check, [1, 2])
        self.assertRaisesRegex(TypeError, "A model goes with", shapescope.check, self.script("ds = D.range(3)"), print)


@unittest.skipUnless(importlib.util.find_spec("torchvision"), "needs PyTorch")
class Loader(InFolder):
    def setUp(self):
        super().setUp()
        import torch

        self.torch, self.nn, self.data = torch, torch.nn, torch.utils.data
        self.rows = self.data.TensorDataset(torch.rand(9, 4), torch.arange(9) % 3)

    def pictures(self, names, grey=5):
        from PIL import Image

        for index in range(12):
            pixels = np.random.default_rng(index).integers(0, 256, (8, 8, 3), "uint8")
            Image.fromarray(pixels).convert("L" if index == grey else "RGB").save(f"{index}.png")
        return self.data.DataLoader(names["Pictures"](), batch_size=4)

    def test_blames_a_line_of_a_file_or_of_a_cell(self):
        Path("pictures.py").write_text(PICTURES)
        cell, name = {"__name__": "__main__"}, os.path.abspath("cell.py")
        linecache.cache[name] = (0, None, PICTURES.splitlines(True), name)
        exec(compile(PICTURES, name, "exec"), cell)
        for names in (runpy.run_path(os.path.abspath("pictures.py")), cell):
            report = shapescope.check(self.pictures(names))
            self.assertEqual(problems(report), [("error", "batch-shapes-differ")], report)
            self.assertEqual(report.diagnostics[0]["cause"]["line"], 11, report)

    def test_says_which_source_it_lacks(self):
        Path("pictures.py").write_text(PICTURES)
        loader = self.pictures(runpy.run_path(os.path.abspath("pictures.py")), grey=None)
        Path("pictures.py").write_text(PICTURES.replace("(image)", "(image)[0]"))
        report = shapescope.check(loader)
        self.assertEqual((report.ok, report.stages[-1]["components"][0]["shape"]), (True, [4, 3, 8, 8]))
        self.assertIn("Pictures.__getitem__", unchecked(report)[0])
        self.assertIn("<img ", report._repr_html_())

    def test_follows_the_model_and_the_loss(self):
        loader, loss = self.data.DataLoader(self.rows, batch_size=4), self.nn.CrossEntropyLoss()
        report = shapescope.check(loader, self.nn.Linear(4, 3), loss)
        self.assertEqual((problems(report), unchecked(report), len(report.models)), ([], [], 1), report)
        self.assertFalse(shapescope.check(loader, self.nn.Linear(5, 3)).ok)
        self.assertFalse(shapescope.check(loader, self.nn.Linear(4, 2), loss).ok)
        self.assertFalse(shapescope.check(loader, lambda batch: batch[0].view(4, 4)).ok)
        self.assertEqual(unchecked(shapescope.check(loader, self.nn.Linear(4, 3))), ["the loss"])

    def test_does_not_guess_what_the_model_takes(self):
        loader = self.data.DataLoader([{"x": self.torch.ones(4)}] * 3)
        report = shapescope.check(loader, self.nn.Linear(4, 3), self.nn.MSELoss())
        self.assertEqual((report.ok, unchecked(report)), (True, ["the model"]), report)

    def test_leaves_the_process_as_it_was(self):
        torch = self.torch
        Path("bytes").write_bytes(bytes(range(99)))
        file = self.enterContext(open("bytes", "rb", 0))

        def collate(rows):
            file.read(1), random.random(), np.random.rand()
            return self.data.default_collate(rows)

        model = self.nn.Sequential(self.nn.Linear(4, 3), self.nn.BatchNorm1d(3))
        busy = self.data.DataLoader(self.rows, 3, num_workers=1, persistent_workers=True,
                                    multiprocessing_context="fork")
        self.assertEqual(len(list(busy)), 3)

        def state():
            return (file.tell(), random.getstate(), np.random.get_state()[1:3][1], torch.get_rng_state().tolist(),
                    model[1].running_mean.tolist(), self.data.DataLoader.__iter__, sys.path[:])

        before = state()
        for loader in (self.data.DataLoader(self.rows, 3, shuffle=True, collate_fn=collate), busy):
            self.assertEqual(shapescope.check(loader, model).coverage["datasets"], 1)
        self.assertEqual(state(), before)
        self.assertEqual(len(list(busy)), 3)

    def test_hands_the_window_its_recording(self):
        Path("shapescope-gui").write_text('#!/bin/sh\n[ "$1" = --snapshot ] && /bin/cat "$2" >got\n')
        os.chmod("shapescope-gui", 0o755)
        with mock.patch.dict(os.environ, PATH=os.getcwd(), QT_QPA_PLATFORM="offscreen"):
            self.assertEqual(shapescope.show(self.data.DataLoader(self.rows, 3)).wait(), 0)
        self.assertIn(b'"event":"pass_end"', Path("got").read_bytes())


@unittest.skipUnless(importlib.util.find_spec("tensorflow"), "needs TensorFlow")
class Dataset(InFolder):
    def setUp(self):
        super().setUp()
        import tensorflow as tf

        self.tf, self.D, self.keras = tf, tf.data.Dataset, tf.keras
        pixels = np.random.default_rng(0).random((10, 8, 8, 3), "float32")
        self.images = self.D.from_tensor_slices((pixels, np.arange(10) % 3))

    def model(self, side=8, loss="sparse_categorical_crossentropy", middle=None):
        layers = self.keras.layers
        model = self.keras.Sequential([
            self.keras.Input((side, side, 3)), middle or layers.Conv2D(2, 3), layers.Flatten(),
            layers.Dense(3, "softmax")])
        model.compile(loss=loss)
        return model

    def test_has_the_real_stages_and_types(self):
        D, tf = self.D, self.tf
        Path("lines.txt").write_text("a b\nc\n")
        words = tf.data.TextLineDataset("lines.txt").map(tf.strings.split, num_parallel_calls=2)
        counted = D.from_generator(lambda: iter(range(5)), output_signature=tf.TensorSpec([], tf.int64))
        for dataset, ops in [
            (self.images.cache().shuffle(10).batch(4).prefetch(-1), "from_tensor_slices cache shuffle batch prefetch"),
            (words.padded_batch(2).with_options(tf.data.Options()), "TextLineDataset map padded_batch"),
            (D.zip({"a": counted, "b": D.range(9).skip(1)}).batch(2, True), "from_generator range skip zip batch"),
            (D.range(9).window(3).flat_map(lambda w: w.batch(3)).filter(lambda x: x[0] > 0),
             "range window flat_map filter"),
            (D.range(4).concatenate(counted).repeat(2).take(7), "range from_generator concatenate repeat take"),
        ]:
            with self.subTest(ops):
                report = shapescope.check(dataset)
                self.assertEqual(" ".join(stage["op"] for stage in report.stages), ops)
                specs = tf.nest.flatten(dataset.element_spec)
                self.assertEqual([(one["dtype"], one["shape"]) for one in report.stages[-1]["components"]],
                                 [(one.dtype.name, one.shape.as_list()) for one in specs])
                self.assertEqual(problems(report), [], report)
                self.assertIn(f" {len(list(dataset))} element", str(report))

    def test_finds_the_stage_that_fails(self):
        uneven = self.D.range(1, 9).map(lambda n: self.tf.range(n)).batch(2).prefetch(1)
        late = self.D.range(999).map(lambda n: self.tf.range(700)[n]).batch(2).prefetch(1)
        for dataset, stage in [(uneven, 3), (late, 2)]:
            report = shapescope.check(dataset)
            self.assertEqual([(one["severity"], one["stage"]) for one in report.diagnostics], [("error", stage)])
        self.assertEqual(report.diagnostics[0]["witnesses"][0]["records"][0]["index"], 700)
        (error,) = shapescope.check(uneven).diagnostics
        self.assertEqual((error["code"], error["cause"]["line"]), ("batch-shapes-differ", 5))
        self.assertTrue(shapescope.check(late.ignore_errors()).ok)

    def test_says_what_it_has_not_seen(self):
        def scale(image, label):
            return image * 2, label

        report = shapescope.check(self.images.map(scale).repeat().batch(4), self.model())
        self.assertEqual((report.ok, unchecked(report)), (True, ["the inside of scale"]), report)
        self.assertIn("on the first", str(report))
        self.assertIn("<img ", report._repr_html_())

    def test_follows_the_model_and_its_loss(self):
        batches, layers = self.images.batch(4), self.keras.layers
        start = self.keras.Input((8, 8, 3))
        joined = layers.Add()([start, layers.Conv2D(3, 3, padding="same")(start)])
        residual = self.keras.Model(start, layers.Dense(3)(layers.GlobalAveragePooling2D()(joined)))
        residual.compile(loss=self.keras.losses.SparseCategoricalCrossentropy(from_logits=True))
        for model in (self.model(), residual):
            report = shapescope.check(batches, model)
            self.assertEqual((problems(report), unchecked(report)), ([], []), report)
            self.assertEqual(report.models[0]["parameters"], model.count_params())
        self.assertEqual(problems(shapescope.check(batches, self.model(side=6))), [("error", "model-input")])
        self.assertEqual(problems(shapescope.check(batches, self.model(loss="categorical_crossentropy"))),
                         [("error", "model-labels")])

    def test_calls_a_model_that_it_cannot_follow(self):
        class Double(self.keras.layers.Layer):
            def call(self, x):
                return x * 2

        report = shapescope.check(self.images.batch(4), self.model(middle=Double()))
        self.assertEqual((problems(report), unchecked(report)), ([], ["the inside of the model"]), report)
        self.assertFalse(shapescope.check(self.images.batch(4), self.model(side=6, middle=Double())).ok)


if __name__ == "__main__":
    unittest.main()
