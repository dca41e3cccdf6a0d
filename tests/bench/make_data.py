"""Writes the benchmarks' data into the working folder. It is random, and the same each time."""
from pathlib import Path

import numpy as np
import tensorflow as tf

random = np.random.default_rng(0)


def write_cifar(name: str, count: int) -> None:
    records = random.integers(0, 256, (count, 3074), np.uint8)
    records[:, :2] %= np.array([20, 100], np.uint8)
    records.tofile(name)


def write_table() -> None:
    columns = np.column_stack([random.normal(size=(30_000, 4)), random.integers(0, 3, 30_000)])
    np.savetxt("numbers.csv", columns, fmt="%.2f,%.2f,%.2f,%.2f,%d")
    Path("numbers.csv").write_text(Path("numbers.csv").read_text() * 10)


def write_sentences() -> None:
    words = np.array([f"Word{number}" for number in range(5000)])
    lines = [" ".join(random.choice(words, random.integers(3, 30))) + "\n" for _ in range(10_000)]
    Path("sentences.txt").write_text("".join(lines) * 10)


def write_examples() -> None:
    def floats(count: int) -> tf.train.Feature:
        return tf.train.Feature(float_list={"value": random.random(count)})

    records = []
    for number in range(2000):
        features = {"size": floats(3), "prices": floats(random.integers(1, 12)),
                    "label": tf.train.Feature(int64_list={"value": [number % 3]})}
        records.append(tf.train.Example(features={"feature": features}).SerializeToString())
    with tf.io.TFRecordWriter("purchases.tfrecord") as writer:
        for record in records * 100:
            writer.write(record)


def write_photos() -> None:
    for number in range(8):
        blotches = tf.image.resize(random.integers(0, 256, (96, 128, 3)), [384, 512])
        tf.io.write_file(f"photos/{number}.jpg", tf.io.encode_jpeg(tf.cast(blotches, tf.uint8), quality=85))
        tf.io.write_file(f"photos/{number}.png", tf.io.encode_png(tf.cast(blotches, tf.uint8)))
        regions = tf.image.resize(random.integers(0, 20, (12, 16, 1), np.uint8), [384, 512], "nearest")
        tf.io.write_file(f"masks/{number}.png", tf.io.encode_png(regions))


def write_arrays() -> None:
    np.savez("digits.npz", images=random.integers(0, 256, (20_000, 28, 28, 1), np.uint8),
             labels=random.integers(0, 10, 20_000))
    np.save("readings.npy", random.standard_normal((20_047, 14), np.float32))
    np.save("sounds.npy", random.standard_normal((200, 16_000), np.float32))


write_cifar("cifar.bin", 100_000)
write_table()
write_sentences()
write_examples()
write_photos()
write_arrays()
