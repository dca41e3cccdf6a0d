#!/usr/bin/env python3
"""Measures a first and a second look at scripts, in the Python that runs this. It takes those of live/ that it can."""
import argparse
import importlib.util
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

from bench import HERE, Finding

# Ends when the first batch is there: that of a loader, or else that of the script's `ds`.
ALONE = """import os, runpy, sys
if "torch" in open(sys.argv[1]).read():
    from torch.utils.data.dataloader import _BaseDataLoaderIter as Batches
    Batches.__next__ = lambda batches, take=Batches.__next__: (take(batches), os._exit(0))
next(iter(runpy.run_path(sys.argv[1], run_name="__main__")["ds"]))
os._exit(0)"""


def seconds_alone(script: Path) -> float:
    start = time.perf_counter()
    subprocess.run([sys.executable, "-c", ALONE, script], check=True, capture_output=True)
    return time.perf_counter() - start


def findings(program: Path, script: Path, runs: int) -> Iterator[Finding]:
    rounds = [(seconds_alone(script), *map(float, subprocess.check_output([program, sys.executable, script]).split()))
              for _ in range(runs)]
    alone, first, second = map(statistics.median, zip(*rounds))
    yield Finding(f"The first look at `{script.stem}`",
                  f"{first:.1f} s: {first / alone:.2f} times its own", "1.3 times", first <= 1.3 * alone)
    yield Finding("The second, after an edit of 3 s", f"{second:.2f} s", "1 s", second < 1)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scripts", type=Path, nargs="*", default=[
        one for one in sorted(HERE.glob("live/*.py")) if importlib.util.find_spec(one.stem.partition("_")[0])])
    parser.add_argument("--program", type=Path, default=HERE.parents[1] / "build/tests/bin/live_looks")
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    rows = [row for script in options.scripts for row in findings(options.program, script, options.runs)]
    print("| Measure | Figure | Target |\n|---|---|---|", *[row.row() for row in rows], sep="\n")
    return 0 if rows and all(row.meets_target for row in rows) else 1


if __name__ == "__main__":
    sys.exit(main())
