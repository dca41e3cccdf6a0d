#!/usr/bin/env python3
"""Injects faults into correct, generated pipelines, and measures how often the injected line is blamed.

    inject.py build/bin/shapescope [--pipelines 200] [--seed 0] [-v]

The mutations edit text and know nothing of Shapescope's rules. docs/diagnostics.md has the figures.
"""
import argparse
import json
import math
import random
import re
import subprocess
import tempfile
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

Lines = list[str]
HEADER = ["import tensorflow as tf"]


def write_data(folder: Path, draw: random.Random) -> None:
    def image(number: int) -> bytes:
        return bytes(int(125 + 120 * math.sin(number + 2 * colour + y / 9 + x / 14))
                     for colour in range(3) for y in range(32) for x in range(32))

    (folder / "images.bin").write_bytes(b"".join(bytes([draw.randrange(10)]) + image(i) for i in range(50)))
    rows = [",".join(f"{draw.uniform(1, 9):.2f}" for _ in range(4)) + f",{draw.randrange(3)}" for _ in range(50)]
    (folder / "table.csv").write_text("\n".join(["a,b,c,d,label", *rows]) + "\n")
    words = "the quick red camel sits under a small rose".split()
    (folder / "text.txt").write_text("".join(" ".join(draw.choices(words, k=draw.randint(2, 9))) + "\n" for _ in range(50)))


def mapped(features: str = "x", label: str = "y") -> str:
    return f"ds = ds.map(lambda x, y: ({features}, {label}))"


def some(draw: random.Random, *lines: str) -> Lines:
    return [line for line in lines if draw.random() < 0.5]


def images(draw: random.Random) -> Lines:
    side = draw.choice([28, 36, 40])
    return ['ds = tf.data.FixedLengthRecordDataset("images.bin", 3073)',
            "ds = ds.map(lambda record: tf.io.decode_raw(record, tf.uint8))",
            "ds = ds.map(lambda values: (values[1:], tf.cast(values[0], tf.int32)))",
            *some(draw, "ds = ds.filter(lambda x, y: y < 8)"),
            mapped("tf.reshape(x, [3, 32, 32])"),
            mapped("tf.transpose(x, [1, 2, 0])"),
            mapped(draw.choice(["tf.cast(x, tf.float32) / 255.0", "tf.image.convert_image_dtype(x, tf.float32)"])),
            *some(draw, "ds = ds.cache()", "ds = ds.shuffle(50)", mapped(f"tf.image.resize(x, [{side}, {side}])"),
                  mapped("tf.image.random_crop(x, [24, 24, 3])"), mapped("tf.image.random_flip_left_right(x)"),
                  mapped("x - [0.5, 0.4, 0.4]"), mapped("tf.image.rgb_to_grayscale(x)"),
                  mapped(label="tf.one_hot(y, 10)")),
            f"ds = ds.batch({draw.choice([4, 8, 16])})"]


def table(draw: random.Random) -> Lines:
    return ['ds = tf.data.TextLineDataset("table.csv")',
            "ds = ds.skip(1)",
            "ds = ds.map(lambda line: tf.io.decode_csv(line, [0.0] * 4 + [0]))",
            "ds = ds.map(lambda *row: (tf.stack(row[:4]), row[4]))",
            *some(draw, "ds = ds.filter(lambda x, y: y != 1)", mapped("x / [9.0, 8.0, 9.0, 7.0]"),
                  mapped("tf.concat([x, x * x], 0)"), mapped(label="tf.one_hot(y, 3)"), "ds = ds.shuffle(50)"),
            f"ds = ds.batch({draw.choice([4, 8, 16])})"]


def text(draw: random.Random) -> Lines:
    return ['ds = tf.data.TextLineDataset("text.txt")',
            'ds = ds.map(lambda line: tf.strings.split(line, " "))',
            "ds = ds.map(lambda words: tf.strings.to_hash_bucket_fast(words, 20))",
            "ds = ds.map(lambda ids: (ids[:-1], ids[-1]))",
            *some(draw, "ds = ds.filter(lambda x, y: tf.shape(x)[0] > 1)", mapped("tf.cast(x, tf.int32)"),
                  mapped("tf.one_hot(x, 20)"), "ds = ds.shuffle(50)"),
            f"ds = ds.padded_batch({draw.choice([4, 8])})"]


def series(draw: random.Random) -> Lines:
    length = draw.choice([5, 8])
    return ['ds = tf.data.experimental.CsvDataset("table.csv", [0.0] * 5, header=True)',
            "ds = ds.map(lambda *row: tf.stack(row))",
            f"ds = ds.window({length}, shift=1, drop_remainder=True)",
            f"ds = ds.flat_map(lambda window: window.batch({length}))",
            "ds = ds.map(lambda window: (window[:-1], window[-1, 0]))",
            *some(draw, mapped("x - tf.reduce_mean(x, 0)"), mapped(label="tf.expand_dims(y, -1)"), "ds = ds.shuffle(50)"),
            f"ds = ds.batch({draw.choice([4, 8])})"]


@dataclass
class Mutant:
    lines: Lines
    injected: set[int]
    """The positions of the lines that a person would change back."""


Mutation = Callable[[Lines, int, random.Random], Mutant | None]


def rewriting(pattern: str, choices: Callable[[str], list[str]]) -> Mutation:
    def mutate(lines: Lines, at: int, draw: random.Random) -> Mutant | None:
        if not (found := list(re.finditer(pattern, lines[at]))):
            return None
        match = draw.choice(found)
        line = lines[at][:match.start()] + draw.choice(choices(match[0])) + lines[at][match.end():]
        return Mutant([*lines[:at], line, *lines[at + 1:]], {at}) if line != lines[at] else None
    return mutate


def removed(lines: Lines, at: int, _: random.Random) -> Mutant | None:
    return Mutant(lines[:at] + lines[at + 1:], {at - 1, at}) if at > 0 else None


def doubled(lines: Lines, at: int, _: random.Random) -> Mutant | None:
    return Mutant(lines[:at + 1] + lines[at:], {at, at + 1}) if at > 0 else None


def moved_up(lines: Lines, at: int, draw: random.Random) -> Mutant | None:
    if at < 2:
        return None
    to = draw.randrange(max(1, at - 3), at)
    return Mutant([*lines[:to], lines[at], *lines[to:at], *lines[at + 1:]], {to, *([at] if at == to + 1 else [])})


def inserted(lines: Lines, at: int, draw: random.Random) -> Mutant | None:
    if not any("lambda x, y" in line for line in lines[:at]):
        return None
    pattern = draw.choice(["tf.expand_dims({}, 0)", "tf.expand_dims({}, -1)", "tf.reshape({}, [-1])", "tf.transpose({})",
                           "tf.cast({}, tf.float64)", "tf.cast({}, tf.uint8)", "{}[1:]"])
    line = mapped(pattern.format("x")) if draw.random() < 0.7 else mapped(label=pattern.format("y"))
    return Mutant([*lines[:at], line, *lines[at:]], {at})


MUTATIONS: dict[str, Mutation] = {
    "number": rewriting(r"(?<![\w.])\d+(?![\w.])", lambda n: [str(int(n) + 1), str(int(n) - 1), str(int(n) * 2)]),
    "dtype": rewriting(r"tf\.(?:u?int|float)\d+", lambda _: ["tf.uint8", "tf.int32", "tf.int64", "tf.float32", "tf.float64"]),
    "argument": rewriting(r", \w+=True|, y\)$|padded_|flat_|, y\)\)$", lambda old: ["))" if old.endswith("))") else ")" if old.endswith(")") else ""]),
    "removed": removed, "doubled": doubled, "moved": moved_up, "inserted": inserted}


def report_on(program: Path, folder: Path, lines: Lines) -> dict:
    (folder / "pipeline.py").write_text("\n".join(HEADER + lines) + "\n")
    done = subprocess.run([program, "run", "pipeline.py", "--json"], cwd=folder, capture_output=True, timeout=60)
    if done.returncode not in (0, 1):
        raise SystemExit("\n".join([f"Status {done.returncode} for:", *lines]))
    return json.loads(done.stdout)


def contract(report: dict) -> str:
    """A last stage that states the shapes which the correct pipeline gives, as a model would."""
    x, y = (component["shape"] for component in report["stages"][-1]["components"])
    return mapped(f"tf.ensure_shape(x, {x})", f"tf.ensure_shape(y, {y})")


def position(place: dict) -> int:
    return (place["line"] or 0) - len(HEADER) - 1


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("program", type=lambda path: Path(path).resolve())
    parser.add_argument("--pipelines", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("-v", "--verbose", action="store_true", help="show each miss")
    options = parser.parse_args()

    draw = random.Random(options.seed)
    hits: Counter[str] = Counter()
    totals: Counter[str] = Counter()

    def count(measure: str, is_hit: bool) -> None:
        hits[measure] += is_hit
        totals[measure] += 1

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_data(folder, draw)
        for _ in range(options.pipelines):
            lines = draw.choice([images, images, table, text, series])(draw)
            correct = report_on(options.program, folder, lines)
            count("correct pipelines without a diagnostic", all(d["severity"] == "note" for d in correct["diagnostics"]))
            mutant = None
            while mutant is None:
                kind = draw.choice(list(MUTATIONS))
                mutant = MUTATIONS[kind](lines, draw.randrange(len(lines)), draw)
            report = report_on(options.program, folder, [*mutant.lines, contract(correct)])
            found = [d for d in report["diagnostics"] if d["severity"] != "note"]
            count("mutants with a diagnostic", bool(found))
            if not found:
                continue
            first = found[0]
            is_hit = position(first.get("cause") or first) in mutant.injected
            if first["severity"] == "error":
                count("errors that blame the injected line", is_hit)
                count("errors that surface at the injected line", position(first) in mutant.injected)
                if position(first) not in mutant.injected:
                    count("errors that surface elsewhere, and blame the injected line", is_hit)
                count("errors with a checked fix", bool(first["fixes"]))
            else:
                count("warnings that blame the injected line", is_hit)
            if options.verbose and not is_hit:
                print(f"{kind}: {first['message']}; {first.get('cause', {}).get('message', 'no cause')}")
                for at, line in enumerate(mutant.lines):
                    if marks := "!" * (at in mutant.injected) + "^" * (at == position(first.get("cause") or first)):
                        print(f"  {marks} {line}")
    for measure in sorted(totals):
        print(f"{measure}: {hits[measure]} of {totals[measure]} ({hits[measure] / totals[measure]:.0%})")


if __name__ == "__main__":
    main()
