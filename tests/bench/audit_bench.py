#!/usr/bin/env python3
"""Measures the audit on real CIFAR images, and prints the figures of docs/audit.md. Needs NumPy and Pillow."""
import argparse
import io
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageEnhance, ImageOps

Pixels = NDArray[np.uint8]
Change = Callable[[Image.Image, np.random.Generator], Image.Image]

# A process that is forked from this one would start with its peak of memory.
TIMED = """import os, subprocess, sys, time
start = time.perf_counter()
_, ending, usage = os.wait4(subprocess.Popen(sys.argv[1:]).pid, 0)
print(time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6, file=sys.stderr)
sys.exit(os.waitstatus_to_exitcode(ending))"""


def recoded(image: Image.Image, random: np.random.Generator) -> Image.Image:
    file = io.BytesIO()
    image.save(file, "JPEG" if random.random() < 0.75 else "WEBP", quality=int(random.integers(40, 96)))
    return Image.open(file)


def resized(image: Image.Image, random: np.random.Generator) -> Image.Image:
    """Half of them are brought back to their first size."""
    side = int(random.choice([16, 20, 24, 28, 40, 48, 64, 96]))
    method = [Image.Resampling.BILINEAR, Image.Resampling.BICUBIC, Image.Resampling.LANCZOS][random.integers(3)]
    other = image.resize((side, side), method)
    return other.resize(image.size, method) if random.random() < 0.5 else other


def brightened(image: Image.Image, random: np.random.Generator) -> Image.Image:
    if random.random() < 0.5:
        return ImageEnhance.Brightness(image).enhance(random.uniform(0.7, 1.5))
    return Image.fromarray(np.clip(np.asarray(image) + random.uniform(10, 50), 0, 255).astype(np.uint8))


def mirrored(image: Image.Image, _: np.random.Generator) -> Image.Image:
    return ImageOps.mirror(image)


def changed_twice(image: Image.Image, random: np.random.Generator) -> Image.Image:
    changes = [mirrored, brightened, resized, recoded]
    for position in sorted(random.choice(len(changes), 2, replace=False)):
        image = changes[position](image, random)
    return image


KINDS: dict[str, Change] = {"exact": lambda image, _: image, "recoded": recoded, "resized": resized,
                            "brightened": brightened, "mirrored": mirrored, "changed twice": changed_twice}


def read_cifar(path: Path) -> Pixels:
    data = np.fromfile(path, np.uint8)
    records = data.reshape(-1, 3074 if data.size % 3074 == 0 else 3073)
    return records[:, -3072:].reshape(-1, 3, 32, 32).transpose(0, 2, 3, 1)


def audit(program: Path, data: Path) -> tuple[Any, float, float]:
    """The report, the seconds and the megabytes."""
    done = subprocess.run([sys.executable, "-c", TIMED, program, "audit", data, "--json", "--threads", "2"],
                          capture_output=True, text=True, check=True)
    seconds, megabytes = map(float, done.stderr.split()[-2:])
    return json.loads(done.stdout), seconds, megabytes


def row(measure: str, figure: str, target: str, is_met: bool) -> bool:
    print(f"| {measure} | {figure} | {target}{'' if is_met else ' (missed)'} |", flush=True)
    return is_met


def measure_copies(program: Path, images: Pixels, folder: Path, seed: int) -> list[bool]:
    random = np.random.default_rng(seed)
    folder.mkdir()
    for number, pixels in enumerate(images):
        Image.fromarray(pixels).save(folder / f"{number}.png", compress_level=1)
    originals = random.permutation(len(images))[:len(images) // 25 * len(KINDS)].reshape(len(KINDS), -1)
    for numbers, change in zip(originals, KINDS.values()):
        for number in numbers:
            change(Image.fromarray(images[number]), random).save(folder / f"{number}-copy.png", compress_level=1)
    report = audit(program, folder)[0]
    group_of = {Path(record["file"]).stem: position for position, group in enumerate(report["duplicates"])
                for record in group["records"]}
    results = []
    for numbers, kind in zip(originals, KINDS):
        found = sum(group_of.get(f"{number}-copy", -1) == group_of.get(str(number)) for number in numbers)
        results.append(row(f"Copies found: {kind}", f"{found} of {len(numbers)}, {found / len(numbers):.1%}", "95%",
                           found >= 0.95 * len(numbers)))
    others = np.setdiff1d(np.arange(len(images)), originals)
    grouped = sum(str(number) in group_of for number in others)
    return [*results, row("Other images grouped", f"{grouped} of {len(others):,}, {grouped / len(others):.2%}",
                          "at most 1%", grouped <= 0.01 * len(others))]


def blends(images: Pixels, count: int, random: np.random.Generator) -> Pixels:
    """As many different images as are wanted, each the mean of three, of which two are turned."""
    total = np.zeros((count, 32, 32, 3), np.uint16)
    for turns in range(3):
        total += np.rot90(images[random.integers(len(images), size=count)], turns, (1, 2))
    return (total // 3).astype(np.uint8)


def measure_statistics(program: Path, images: Pixels, folder: Path) -> list[bool]:
    error = 0.0
    for values in (images, (images / 255 + 1000).astype(np.float32)):
        np.save(folder / "images.npy", values)
        found = audit(program, folder / "images.npy")[0]["statistics"][0]
        channels = np.ascontiguousarray(values.reshape(-1, 3).T, np.float64)
        for name, expected in (("mean", channels.mean(1)), ("std", channels.std(1))):
            error = max(error, np.abs(found[name] / expected - 1).max())
    return [row("Mean and deviation beside NumPy's in float64", f"{error:.0e} apart", "1e-9", error <= 1e-9)]


def measure_speed(program: Path, images: Pixels, folder: Path, seed: int) -> list[bool]:
    random = np.random.default_rng(seed)
    costs = []
    with open(folder / "blends.bin", "wb") as file:
        for count in (60_000, 540_000):
            for _ in range(count // 10_000):
                planes = blends(images, 10_000, random).transpose(0, 3, 1, 2).reshape(-1, 3072)
                file.write(np.hstack([random.integers(10, size=(10_000, 1), dtype=np.uint8), planes]).tobytes())
            file.flush()
            os.fsync(file.fileno())
            costs.append(audit(program, folder / "blends.bin")[1:])
    (folder / "blends.bin").unlink()
    (seconds, megabytes), (more_seconds, more_megabytes) = costs
    return [row("60,000 images in one file", f"{seconds:.1f} s, {megabytes:.0f} MB", "10 s, 500 MB",
                seconds < 10 and megabytes < 500),
            row("600,000 images in one file",
                f"{more_seconds:.1f} s, {more_megabytes:.0f} MB: {more_seconds / seconds:.1f} times as long",
                "15 times", more_seconds <= 15 * seconds)]


def measure_files(program: Path, images: Pixels, folder: Path, seed: int) -> list[bool]:
    random = np.random.default_rng(seed)
    for label in range(10):
        (folder / str(label)).mkdir(parents=True)
        for number, pixels in enumerate(blends(images, 6_000, random)):
            Image.fromarray(pixels).save(folder / str(label) / f"{number}.png", compress_level=1)
    _, seconds, megabytes = audit(program, folder)
    return [row("60,000 PNG files", f"{seconds:.1f} s, {megabytes:.0f} MB", "10 s, 500 MB",
                seconds < 10 and megabytes < 500)]


def main() -> int:
    parts = ["copies", "statistics", "speed", "files"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="the shapescope program")
    parser.add_argument("cifar", type=Path, help="a binary file of CIFAR-10 or CIFAR-100, such as test.bin")
    parser.add_argument("--seed", type=int, default=2)
    parser.add_argument("--images", type=int, nargs=2, metavar=("FROM", "TO"), default=(0, None))
    parser.add_argument("--only", choices=parts, nargs="+", default=parts)
    options = parser.parse_args()
    program, images = options.program.resolve(), read_cifar(options.cifar)[slice(*options.images)]
    print("| Measure | Figure | Target |\n|---|---|---|")
    results = []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if "copies" in options.only:
            results += measure_copies(program, images, folder / "copies", options.seed)
        if "statistics" in options.only:
            results += measure_statistics(program, images, folder)
        if "speed" in options.only:
            results += measure_speed(program, images, folder, options.seed)
        if "files" in options.only:
            results += measure_files(program, images, folder / "files", options.seed)
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
