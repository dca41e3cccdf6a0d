"""Writes the folders that the pipelines in `tutorials` read into the working folder. They are the same each time."""
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import tensorflow as tf

random = np.random.default_rng(1)
FLOWERS = ["daisy", "dandelion", "rose", "sunflower", "tulip"]
SIZES = [(333, 500), (375, 500), (240, 320), (500, 375), (263, 320), (480, 640)]
LETTERS = list("abcdefghijklmnopqrstuvwxyz")
WORDS = list(dict.fromkeys("".join(random.choice(LETTERS, random.integers(2, 10))) for _ in range(9000)))
# A few words are common and most are rare.
WORD_SHARES = np.cumsum(1 / np.arange(1, len(WORDS) + 1))


def picture(height: int, width: int, channels: int = 3) -> tf.Tensor:
    blotches = random.integers(0, 256, (height // 6, width // 6, channels))
    return tf.cast(tf.image.resize(blotches, [height, width]), tf.uint8)


def jpeg(height: int, width: int) -> bytes:
    return tf.io.encode_jpeg(picture(height, width), quality=90).numpy()


def sentence(shortest: int, longest: int) -> str:
    ranks = np.searchsorted(WORD_SHARES, random.random(random.integers(shortest, longest + 1)) * WORD_SHARES[-1])
    return " ".join(WORDS[rank] for rank in ranks).capitalize() + "...!?"[random.integers(5)]


def write_lines(name: str, lines: Iterable[str]) -> None:
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text("".join(line + "\n" for line in lines))


def feature(values: Iterable) -> tf.train.Feature:
    values = values.tolist() if isinstance(values, np.ndarray) else list(values)
    kind = {bytes: "bytes_list", float: "float_list", int: "int64_list"}[type(values[0])]
    return tf.train.Feature(**{kind: {"value": values}})


def write_records(name: str, examples: Iterable[dict[str, Iterable]], compression: str = "") -> None:
    Path(name).parent.mkdir(exist_ok=True)
    with tf.io.TFRecordWriter(name, compression) as writer:
        for example in examples:
            features = {key: feature(values) for key, values in example.items()}
            writer.write(tf.train.Example(features={"feature": features}).SerializeToString(deterministic=True))


def scene(number: int) -> dict[str, Iterable]:
    kinds = random.integers(0, 5, random.integers(1, 12))
    low, high = random.uniform(0, 0.45, (2, len(kinds))), random.uniform(0.55, 1, (2, len(kinds)))
    return {"image": [jpeg(*SIZES[number % len(SIZES)])],
            "xmin": low[0], "ymin": low[1], "xmax": high[0], "ymax": high[1],
            "kinds": kinds}


def write_flowers() -> None:
    names = [f"flowers/{kind}/{number}.jpg" for kind in FLOWERS for number in range(32)]
    for number, name in enumerate(names):
        tf.io.write_file(name, jpeg(*SIZES[number % len(SIZES)]))


def write_image_records() -> None:
    for shard in range(4):
        write_records(f"scenes/{shard}.tfrecord", map(scene, range(25)))
    bands = ["b1", "b2", "b3", "b4", "b5", "b6", "built"]
    for shard in range(2):
        patches = ({band: picture(128, 128, 1).numpy().ravel() / 255 for band in bands} for _ in range(10))
        write_records(f"bands/{shard}.tfrecord.gz", patches, "GZIP")


def write_sounds() -> None:
    for word in ["down", "go", "no", "stop", "up"]:
        for number in range(8):
            samples = random.normal(0, 0.1, (16_000 if number else 13_000, 1)).astype(np.float32)
            tf.io.write_file(f"commands/{word}/{number}.wav", tf.audio.encode_wav(samples, 16_000))


def write_reviews() -> None:
    write_lines("vocabulary.txt", WORDS[:8000])
    for number in range(200):
        write_lines(f"reviews/{['bad', 'good'][number % 2]}/{number}.txt",
                    ["<br />".join(sentence(10, 40) for _ in range(random.integers(2, 16)))])


write_flowers()
write_image_records()
write_sounds()
write_reviews()
