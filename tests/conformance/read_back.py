#!/usr/bin/env python3
"""Writes pipelines in every output format, and compares what NumPy and TensorFlow read back with what TensorFlow
computes from the same script. See README.md."""
import argparse
import csv
import json
import os
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

os.environ.update(TF_CPP_MIN_LOG_LEVEL="3")
import numpy as np
import tensorflow as tf

ROOT = Path(__file__).resolve().parents[2]

Example = dict[str, np.ndarray]
Reader = Callable[[Path, Example], list[Example]]  # is given the first example, for its names, dtypes and shapes

TABLE = """tf.data.Dataset.from_tensor_slices({
    "größe": np.float32([0.1, -2.5e-12, np.inf]), "id": np.int64([1, -2**62, 3]), "flag": [True, False, True],
    "text": ['say "a,b"', "", "café\\nau lait"], "pair": np.uint8([[1, 2], [3, 4], [5, 255]]),
    "half": np.float16([0.1, 2, 3])})"""
WIDE = """tf.data.Dataset.from_tensor_slices({
    "double": [np.pi, 1e-300] * np.ones(2), "huge": np.int64([-1, 0]).astype(np.uint64),
    "none": np.zeros((2, 0), np.int16)})"""
LISTS = 'tf.data.Dataset.range(4).map(lambda n: {"tokens": tf.range(n), "label": n})'
SPARSE = 'tf.data.Dataset.range(4).map(lambda n: {"tokens": tf.sparse.from_dense(tf.range(1, n + 1))})'
PICTURES = """tf.data.Dataset.range(5).map(lambda n: {
    "image": tf.cast(tf.reshape(tf.range(3072, dtype=tf.int64) * (n + 1) % 251, [32, 32, 3]), tf.uint8),
    "label": n // 2})"""


def read_npz(path: Path, _: Example) -> list[Example]:
    arrays = dict(np.load(path))
    return [dict(zip(arrays, row)) for row in zip(*arrays.values(), strict=True)]


def stored_type(value: np.ndarray) -> tf.DType:
    return {"f": tf.float32, "S": tf.string}.get(value.dtype.kind, tf.int64)


def read_tfrecord(path: Path, model: Example) -> list[Example]:
    features = {name: tf.io.RaggedFeature(stored_type(value)) for name, value in model.items()}
    parsed = tf.data.TFRecordDataset(str(path)).map(lambda record: tf.io.parse_single_example(record, features))
    return list(parsed.as_numpy_iterator())


def read_csv(path: Path, model: Example) -> list[Example]:
    with path.open(newline="", encoding="utf-8") as file:
        owners = [name if name in model else name.rpartition("_")[0] for name in next(csv.reader(file))]
    defaults = [tf.zeros([], stored_type(model[owner])) for owner in owners]
    rows = tf.data.experimental.CsvDataset(str(path), defaults, header=True).as_numpy_iterator()
    return [{name: np.array([cell for cell, owner in zip(row, owners) if owner == name]) for name in set(owners)}
            for row in rows]


def read_json_lines(path: Path, model: Example) -> list[Example]:
    return [{name: np.array(value.encode() if model[name].dtype.kind == "S" else value)
             for name, value in json.loads(line).items()} for line in path.read_bytes().splitlines()]


def read_cifar(path: Path, _: Example) -> list[Example]:
    records = tf.data.FixedLengthRecordDataset(str(path), 3073).map(lambda record: tf.io.decode_raw(record, tf.uint8))
    return [{"label": record[0], "image": record[1:].reshape(3, 32, 32).transpose(1, 2, 0)}
            for record in records.as_numpy_iterator()]


def read_folder(path: Path, _: Example) -> list[Example]:
    found = tf.keras.utils.image_dataset_from_directory(path, batch_size=None, image_size=(32, 32), shuffle=False,
                                                        verbose=False)
    return [{"image": image, "label": label} for image, label in found.as_numpy_iterator()]


READERS: dict[str, Reader] = {"out.npz": read_npz, "out.tfrecord": read_tfrecord, "out.csv": read_csv,
                              "out.jsonl": read_json_lines, "out.bin": read_cifar, "out": read_folder}
# The examples, the stage that batches them, and the formats that can hold them.
CASES = [(TABLE, ".batch(2)", "out.npz out.tfrecord out.csv out.jsonl"),
         (WIDE, ".batch(2)", "out.npz out.jsonl"),
         (LISTS, ".ragged_batch(3)", "out.tfrecord out.jsonl"),
         (SPARSE, ".batch(3)", "out.tfrecord out.jsonl"),
         (PICTURES, ".batch(2)", " ".join(READERS))]


def as_array(value: tf.Tensor | tf.SparseTensor) -> np.ndarray:
    return np.array((value.values if isinstance(value, tf.SparseTensor) else value).numpy())


def compare(wanted: list[Example], found: list[Example], keeps_types: bool) -> None:
    for want, got in zip(wanted, found, strict=True):
        np.testing.assert_equal(sorted(got), sorted(want))
        for name, value in want.items():
            is_text = value.dtype.kind == "S"
            read = np.array(got[name]) if keeps_types else np.array(got[name], "S" if is_text else value.dtype)
            np.testing.assert_array_equal(read if keeps_types else read.reshape(value.shape), value, name,
                                          strict=not is_text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=ROOT / "build/bin/shapescope")
    program = parser.parse_args().program.resolve()

    count = 0
    for examples, batching, outputs in CASES:
        wanted = [{name: as_array(value) for name, value in element.items()} for element in eval(examples)]
        for script, output in ((examples + ending, output) for ending in ("", batching) for output in outputs.split()):
            with tempfile.TemporaryDirectory() as name:
                folder = Path(name)
                (folder / "pipeline.py").write_text(f"ds = {script}\n", encoding="utf-8")
                subprocess.run([program, "run", "pipeline.py", "--output", output], cwd=folder, check=True,
                               stdout=subprocess.DEVNULL)
                try:
                    compare(wanted, READERS[output](folder / output, wanted[0]), keeps_types=output == "out.npz")
                except (AssertionError, ValueError) as error:
                    raise SystemExit(f"{output} of {script} reads back differently: {error}") from None
            count += 1
    print(f"{count} outputs read back unchanged")


if __name__ == "__main__":
    main()
