#!/usr/bin/env python3
"""Converts scripts to pipelines and back, and compares what TensorFlow does with both scripts. See README.md."""
import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import oracle
import recording
from recording import Case, Json

ROOT = Path(__file__).resolve().parents[2]


def converted(program: Path, script: Path, data: Path) -> str:
    with tempfile.TemporaryDirectory() as folder:
        steps = [script.resolve(), Path(folder) / "pipeline.toml", Path(folder) / "script.py"]
        for source, target in zip(steps, steps[1:]):
            done = subprocess.run([program, "convert", source, "--output", target], cwd=data, capture_output=True,
                                  text=True)
            if not target.exists():
                return f"raise RuntimeError({done.stderr!r})\n"
        return steps[-1].read_text()


def essence(result: Json) -> Json:
    """What does not depend on lines."""
    kept = {key: value for key, value in result.items() if key in ("outcome", "elements", "samples")}
    return kept | {"spec": list(result["specs"].values())[-1]} if result["outcome"] in ("ok", "run_error") else kept


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scripts", nargs="+", type=Path, help="each leaves its dataset in ds")
    parser.add_argument("--data", type=Path, default=Path.cwd(), help="the folder for their relative paths")
    parser.add_argument("--program", type=Path, default=ROOT / "build/bin/shapescope")
    options = parser.parse_args()

    cases = []
    for script in options.scripts:
        original = script.read_text()
        for text in (original, converted(options.program.resolve(), script, options.data)):
            ending = "\nds = ds.take(-1)\n"  # a stage whose spec is recorded
            start = f"import os\nos.chdir({str(options.data.resolve())!r})\n"
            cases.append(Case(str(script), start + text + ending, recording.detail_of(original), ""))
    results = list(oracle.observe_all(cases, {}))
    differing = 0
    for case, before, after in zip(cases[::2], results[::2], results[1::2]):
        if essence(before) != essence(after):
            differing += 1
            print(f"{case.name}\n    before: {str(before)[-300:]}\n    after: {str(after)[-300:]}")
    print(f"{len(options.scripts) - differing} of {len(options.scripts)} scripts survive")
    return 1 if differing else 0


if __name__ == "__main__":
    sys.exit(main())
