#!/usr/bin/env python3
"""Measures speed and memory on generated data, and prints the figures of docs/performance.md. Needs TensorFlow."""
import argparse
import filecmp
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

HERE = Path(__file__).resolve().parent
PIPELINES = HERE / "pipelines"
TRAINING = PIPELINES / "cifar_train.py"
# Times the rate of tf.data. The others are to be no slower.
TARGETS = {"batch_arithmetic": 8, "cifar_denoise": 12, "cifar_enlarge": 8, "cifar_hues": 8, "cifar_masking": 8,
           "cifar_one_class": 34, "cifar_train": 38, "csv_batches": 8, "csv_dataset": 10, "csv_rows": 63,
           "jpeg_crop": 3, "jpeg_resize": 1.5, "keras_augment": 10, "series_windows": 8, "tfrecord_padded": 65}
OBSERVED = ("cifar_colours", "cifar_one_class", "cifar_train", "csv_rows", "series_windows", "text_buckets",
            "tfrecord_padded")

Command = list[str | Path]


@dataclass
class Cost:
    seconds: float
    megabytes: float


@dataclass
class Finding:
    """A row of the table in docs/performance.md."""
    measure: str
    figure: str
    target: str
    meets_target: bool

    def row(self) -> str:
        return f"| {self.measure} | {self.figure} | {self.target}{'' if self.meets_target else ' (missed)'} |"


def cost_of(command: Command, status: int = 0) -> Cost:
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, ending, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(ending) != status:
        raise SystemExit(f"This did not end with status {status}: {' '.join(map(str, command))}")
    return Cost(time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6)


def rounded(rate: float) -> str:
    return f"{float(f'{rate:.3g}'):,.0f}"


def script(name: str, text: str) -> Path:
    path = Path(f"{name}.py")
    path.write_text("import tensorflow as tf\n" + text)
    return path


@dataclass
class Bench:
    program: Path
    torch_python: Path
    runs: int

    def costs(self, *commands: Command, status: int = 0) -> list[Cost]:
        """The commands take turns, so that a noisy moment costs all of them alike."""
        rounds = [[cost_of(command, status) for command in commands] for _ in range(self.runs)]
        return [Cost(statistics.median(cost.seconds for cost in column), max(cost.megabytes for cost in column))
                for column in zip(*rounds)]

    def finer(self) -> "Bench":
        """For a small difference between two short times, which noise would otherwise decide."""
        return replace(self, runs=self.runs * 3)

    def passes(self, pipeline: Path, *variants: Command) -> list[Cost]:
        """A whole run with each of these lists of flags, less the time that starting takes."""
        run: Command = [self.program, "run", pipeline]
        start, *costs = self.costs([*run, "--limit", "0"], *[[*run, *flags] for flags in variants])
        return [Cost(cost.seconds - start.seconds, cost.megabytes) for cost in costs]


def rates(bench: Bench) -> Iterator[Finding]:
    pipelines = sorted(PIPELINES.glob("*.py")) + sorted(PIPELINES.glob("tutorials/*.py"))
    times = subprocess.check_output([sys.executable, HERE / "time_tf_data.py", *pipelines], stderr=subprocess.DEVNULL)
    loaders = json.loads(subprocess.check_output([bench.torch_python, HERE / "time_loaders.py"]))
    for pipeline, theirs in zip(pipelines, map(float, times.split()), strict=True):
        records = int(re.findall(r"[\d,]+", pipeline.read_text())[0].replace(",", ""))
        cost = bench.passes(pipeline, [])[0]
        ours = cost.seconds
        figure = f"{rounded(records / ours)}: {theirs / ours:.1f} times tf.data's {rounded(records / theirs)}"
        if loader := loaders.get(pipeline.stem):
            figure += f", {records / ours / loader:.1f} times a DataLoader's {rounded(loader)}"
        figure += f", in {cost.megabytes:.0f} MB"
        target = TARGETS.get(pipeline.stem, 1)
        yield Finding(f"`{pipeline.stem}`, records per second", figure, f"{target} times" if target > 1 else "no slower",
                      theirs / ours >= target)


def threads(bench: Bench) -> Iterator[Finding]:
    one, two = bench.passes(TRAINING, ["--threads", "1"], ["--threads", "2"])
    gain = one.seconds / two.seconds
    yield Finding("`cifar_train` on two threads", f"{gain:.2f} times as fast as on one", "1.7 times", gain >= 1.7)
    for count in "12":
        cost_of([bench.program, "run", TRAINING, "--threads", count, "--output", f"{count}.tfrecord"])
    is_same = filecmp.cmp("1.tfrecord", "2.tfrecord", shallow=False)
    yield Finding("Its output on one thread and on two", "identical" if is_same else "different", "identical", is_same)
    for count in "12":
        os.remove(f"{count}.tfrecord")


def first_error(bench: Bench) -> Iterator[Finding]:
    faulty = script("faulty", TRAINING.read_text() + "ds = ds.filter(lambda image, label: label == 15)\n")
    ours, theirs = bench.costs([bench.program, "check", faulty], [sys.executable, faulty], status=1)
    share = theirs.seconds / ours.seconds
    yield Finding("Reporting a filter after a batch",
                  f"{ours.seconds * 1000:.0f} ms: 1/{share:.0f} of TensorFlow's {theirs.seconds:.1f} s", "1/20", share >= 20)


def growth(bench: Bench) -> Iterator[Finding]:
    short, long = bench.passes(TRAINING, [], ["--set", "PASSES=10"])
    yield Finding("`cifar_train` over ten times the records", f"{long.seconds / short.seconds:.1f} times as long",
                  "11 times", long.seconds <= 11 * short.seconds)
    yield Finding("Its memory, and with ten times the records", f"{short.megabytes:.0f} MB and {long.megabytes:.0f} MB",
                  "200 MB, and a tenth more", short.megabytes < 200 and long.megabytes <= 1.1 * short.megabytes)
    stages = "ds = ds.map(lambda x: x + 1)\nds = ds.filter(lambda x: x > 0)\n"
    chains = [script(f"chain{pairs}", "ds = tf.data.Dataset.range(9)\n" + stages * pairs) for pairs in (0, 50, 500)]
    none, few, many = bench.finer().costs(*[[bench.program, "check", chain] for chain in chains])
    factor = (many.seconds - none.seconds) / (few.seconds - none.seconds)
    yield Finding("Checking 1,000 stages", f"{many.seconds * 1000:.0f} ms: {factor:.1f} times as long as 100",
                  "15 times", 0 < factor <= 15)


def deep_model(bench: Bench) -> Iterator[Finding]:
    cost = bench.costs([bench.program, "check", HERE / "deep_model.py"])[0]
    yield Finding("Checking a model of 241 layers, with validation", f"{cost.seconds * 1000:.0f} ms", "200 ms",
                  cost.seconds < 0.2)


def observing(bench: Bench) -> Iterator[Finding]:
    shares: dict[str, float] = {}
    for name in OBSERVED:
        observed, plain = bench.finer().passes(PIPELINES / f"{name}.py", [], ["--no-observe"])
        shares[name] = observed.seconds / plain.seconds - 1
    worst = max(shares, key=shares.__getitem__)
    yield Finding("Collecting what the window shows",
                  f"{statistics.median(shares.values()):.0%} more time in the median, {shares[worst]:.0%} for `{worst}`",
                  "20% for each", shares[worst] < 0.2)


def streaming(bench: Bench) -> Iterator[Finding]:
    with open("large.bin", "wb") as large:
        for _ in range(10):
            with open("cifar.bin", "rb") as part:
                shutil.copyfileobj(part, large)
    copy = script("streaming", "ds = tf.data.FixedLengthRecordDataset('large.bin', 3074)\n"
                               "ds = ds.map(lambda record: tf.io.decode_raw(record, tf.uint8)).batch(256)\n")
    for suffix in (".npz", ".tfrecord"):
        cost = cost_of([bench.program, "run", copy, "--output", "large" + suffix])
        yield Finding(f"Memory to write a 3 GB source to `{suffix}`", f"{cost.megabytes:.0f} MB", "300 MB",
                      cost.megabytes < 300)
        os.remove("large" + suffix)
    os.remove("large.bin")


def setting() -> str:
    processor = re.search(r"Model name: *(.*)", subprocess.check_output(["lscpu"], text=True, env={"LC_ALL": "C"}))
    tensorflow = subprocess.check_output([sys.executable, "-c", "import tensorflow; print(tensorflow.__version__)"],
                                         stderr=subprocess.DEVNULL, text=True).strip()
    return f"Measured on {len(os.sched_getaffinity(0))} cores of {processor[1]}, beside TensorFlow {tensorflow}."


MEASURES: dict[str, Callable[[Bench], Iterator[Finding]]] = {
    measure.__name__: measure for measure in (rates, threads, first_error, growth, deep_model, observing, streaming)}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measures", nargs="*", default=list(MEASURES), help="some of " + ", ".join(MEASURES))
    parser.add_argument("--program", type=Path, default=HERE.parents[1] / "build/bin/shapescope")
    parser.add_argument("--torch-python", type=Path, default=Path.home() / ".cache/shapescope-torch/bin/python",
                        help="a Python with torchvision")
    parser.add_argument("--runs", type=int, default=7, help="how many runs each median is taken of")
    options = parser.parse_args()
    if unknown := set(options.measures) - set(MEASURES):
        parser.error(f"there is no measure {', '.join(unknown)}")
    bench = Bench(options.program.resolve(), options.torch_python.absolute(), options.runs)
    misses = 0
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        # In a process of its own: a child's peak memory starts from that of its parent.
        for maker in ("make_data.py", "make_tutorial_data.py"):
            cost_of([sys.executable, HERE / maker])
        print(f"{setting()}\n\n| Measure | Figure | Target |\n|---|---|---|")
        for name in options.measures:
            for finding in MEASURES[name](bench):
                misses += not finding.meets_target
                print(finding.row(), flush=True)
    return 1 if misses else 0


if __name__ == "__main__":
    sys.exit(main())
