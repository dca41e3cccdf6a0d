#!/usr/bin/env python3
"""Generates random pipelines, records what TensorFlow does with them, and compares the program. See README.md."""
import argparse
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import generator
import recording
import sample_files

ROOT = Path(__file__).resolve().parents[2]


def seed_range(text: str) -> range:
    first, _, last = text.partition("-")
    return range(int(first), int(last or first) + 1)


def disagreements(test: Path, selection: Path) -> dict[str, str]:
    """What differs, by the name of the case."""
    # Qt Test ends a function after five minutes, and thousands of pipelines may take longer.
    environment = os.environ | {"QTEST_FUNCTION_TIMEOUT": str(24 * 3_600_000)}
    done = subprocess.run([test, selection], capture_output=True, text=True, errors="replace", env=environment)
    if done.returncode != 0 and "cases differ" not in done.stdout:
        raise SystemExit(f"{test} did not finish:\n{done.stdout[-2000:]}{done.stderr}")
    return dict(re.findall(r"^DIFFERS (.*)\n    (.*)", done.stdout, re.MULTILINE))


def report(rows: list[recording.Json], problems: dict[str, str], shown: int) -> None:
    by_recipe: dict[str, list[recording.Json]] = defaultdict(list)
    for row in rows:
        if row["name"] in problems:
            by_recipe[row["name"].rpartition(" #")[0].rstrip("'")].append(row)
    for recipe, group in sorted(by_recipe.items(), key=lambda item: -len(item[1])):
        print(f"{recipe}: {len(group)} differ")
        for row in sorted(group, key=lambda row: len(row["script"]))[:shown]:
            print(f"  {row['name']}: {problems[row['name']]}")
            print("".join(f"      {line}\n" for line in row["script"].splitlines()), end="")
    answered = [row for row in rows if row["tensorflow"]["outcome"] not in ("no_answer", "no_kernel")]
    print(f"{sum(row['name'] not in problems for row in answered)} of {len(answered)} pipelines agree; "
          f"TensorFlow has no kernel or no answer for {len(rows) - len(answered)} more")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seeds", type=seed_range, help="N or FIRST-LAST; a seed makes one pipeline of each recipe")
    parser.add_argument("--only", default="", help="a regular expression for the names of the recipes to compare")
    parser.add_argument("--show", type=int, default=1, help="how many scripts to print of each recipe that differs")
    parser.add_argument("--record-only", action="store_true", help="do not run the program")
    parser.add_argument("--cache", type=Path, default=Path.home() / ".cache/shapescope-conformance")
    parser.add_argument("--test", type=Path, default=ROOT / "build/tests/bin/recorded_test")
    options = parser.parse_args()

    rows: list[recording.Json] = []
    files = sample_files.standard_files()
    for seed in options.seeds:
        rows += recording.record(options.cache / f"seed{seed}.jsonl", generator.pipelines(seed), files)
    rows = [row for row in rows if re.search(options.only, row["name"])]
    outcomes = Counter(row["tensorflow"]["outcome"] for row in rows)
    print("TensorFlow: " + ", ".join(f"{count} {outcome}" for outcome, count in outcomes.most_common()))
    if options.record_only:
        return 0
    with tempfile.TemporaryDirectory() as folder:
        selection = Path(folder) / "selection.jsonl"
        recording.write(selection, recording.header_of(files), rows)
        problems = disagreements(options.test, selection)
    report(rows, problems, options.show)
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
