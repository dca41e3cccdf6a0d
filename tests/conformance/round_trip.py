#!/usr/bin/env python3
"""Checks that exported code keeps its meaning in TensorFlow. See README.md."""
import argparse
import io
import json
import math
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

import oracle
import recording
import sample_files
from recording import Case, Detail, Json

ROOT = Path(__file__).resolve().parents[2]


def own_subjects(folder: Path) -> list[Path]:
    """Writes the scripts of the unit tests, and data for each source that only Shapescope has."""
    def idx(array: np.ndarray) -> bytes:
        return bytes([0, 0, 8, array.ndim]) + np.array(array.shape, ">u4").tobytes() + array.tobytes()

    pictures, labels = sample_files.picture(5, 4, 6), np.arange(5, dtype=np.uint8)
    archive = io.BytesIO()
    np.savez(archive, x=pictures, y=labels)
    files = sample_files.standard_files() | {
        "arrays.npz": archive.getvalue(),
        "train-images-idx3-ubyte.gz": sample_files.gzipped(idx(pictures)),
        "train-labels-idx1-ubyte.gz": sample_files.gzipped(idx(labels)),
        "saved.csv": '\ufeffsize;name;label\r\n1,5; "a;b";0\r\n\r\nNA;c ;1\r\n2,25;d;0\r\n'.encode(),
        "totals.csv": b"Sales\n\ntown;sum\nA;1.200,50\nB;950,25\nC;7\nGesamt;2.157,75\nSource: us\n",
        "guarded.csv": b'"text","n"\n"\'@a",1\n"\'\'=b",5\n" c ",2\n"\'-2",9\n"",4\n',
        "quotes.tsv": b'1\t"So\n0\tbe it"\n',
        "indexed.csv": b",0,1\n0,1234567.89,007\n1,0.5,12\n",
        "data_batch_1.bin": b"".join(bytes([n]) + sample_files.picture(32, 32, 3).tobytes() for n in range(3)),
    }
    rows = (ROOT / "tests/core/pipeline/scripts.txt").read_text().split("\n## ")[1:]
    scripts = {row.split("\n")[0].replace(" ", "_") + ".py": (recording.PRELUDE + row.split("\n", 1)[1]).encode()
               for row in rows if not row.startswith("faulty") and "absl" not in row}
    for name, content in (files | scripts).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    data = ["array.npy", "arrays.npz", "train-images-idx3-ubyte.gz", "table.csv", "saved.csv", "data_batch_1.bin",
            "photos", "examples.tfrecord", "lines.txt", "totals.csv", "guarded.csv", "quotes.tsv", "indexed.csv"]
    examples = sorted((ROOT / "resources/examples").glob("*.toml"))[1:]  # the first one shows an error
    return [folder / name for name in [*scripts, *data]] + examples


def exported(program: Path, subject: Path, data: Path, folder: Path) -> Path:
    """By way of a pipeline file."""
    folder.mkdir()
    steps = [subject, folder / "pipeline.toml", folder / "script.py"]
    for source, target in zip(steps, steps[1:]):
        done = subprocess.run([program, "convert", source, "--output", target], cwd=data, capture_output=True, text=True)
        if not target.exists():
            steps[-1].write_text(f"raise RuntimeError({done.stderr!r})\n")
            break
    return steps[-1]


def case_of(script: Path, data: Path, detail: Detail) -> Case:
    start = f"import os\nos.chdir({str(data)!r})\n__file__ = {str(script)!r}\n"
    ending = "\nds = ds.take(-1)\n"  # a stage whose spec is recorded
    return Case(str(script), start + script.read_text() + ending, detail, "")


def essence(result: Json) -> Json:
    """What does not depend on lines."""
    kept = {key: value for key, value in result.items() if key in ("outcome", "elements", "samples", "reason")}
    return kept | {"spec": list(result["specs"].values())[-1]} if result["outcome"] == "ok" else kept


def spec_in(report: Json) -> str:
    def spec(component: Json) -> str:
        sizes = "*" if component["shape"] is None else ",".join(str("?" if n is None else n) for n in component["shape"])
        kind = "" if component["kind"] == "dense" else component["kind"] + "-"
        return f"{component['path']}:{kind}{component['dtype']}[{sizes}]"

    return " ".join(sorted(map(spec, report["stages"][report["output"] - 1]["components"])))


def own_result(program: Path, subject: Path, data: Path, detail: Detail) -> Json:
    """What Shapescope does with it, in the form of `essence`."""
    def sample(component: Json) -> list[Any]:
        values = component["values"][::max(1, math.ceil(len(component["values"]) / recording.VALUES))]
        return [component["shape"]] if detail is Detail.SHAPES else [component["shape"], values]

    done = subprocess.run([program, "run", subject, "--json", f"--limit={recording.LIMIT}",
                           f"--show={recording.SHOWN}"], cwd=data, capture_output=True, text=True)
    if done.returncode != 0:
        return {"outcome": f"status {done.returncode}"}
    report = json.loads(done.stdout)
    samples = [] if detail is Detail.COUNT else report["samples"]
    return {"outcome": "ok", "elements": report["elements"],
            "samples": [{component["path"]: sample(component) for component in element} for element in samples],
            "spec": spec_in(report)}


def same(one: Any, other: Any) -> bool:
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(same(one[key], other[key]) for key in one)
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(same, one, other))
    if isinstance(one, float) and isinstance(other, float):
        return math.isclose(one, other, rel_tol=1e-5, abs_tol=1e-5)
    return one == other


def survivors(program: Path, subjects: list[Path], data: Path, folder: Path) -> int:
    """TensorFlow is the judge of a script. For any other subject it must give what Shapescope gives, and so must
    Shapescope when it reads the code back."""
    codes = [exported(program, subject, data, folder / str(number)) for number, subject in enumerate(subjects)]
    details = [recording.detail_of(code.read_text()) for code in codes]
    cases = [case_of(script, data, detail) for subject, code, detail in zip(subjects, codes, details)
             for script in (subject, code) if script.suffix == ".py"]
    results = iter([essence(result) for result in oracle.observe_all(cases, {})])
    count = 0
    for subject, code, detail in zip(subjects, codes, details):
        is_script = subject.suffix == ".py"
        before = next(results) if is_script else own_result(program, subject, data, detail)
        after = {"in TensorFlow": next(results)}
        if not is_script:
            after["read back"] = own_result(program, code, data, detail)
        if "read back" in after and "from_generator" in code.read_text():  # which only TensorFlow runs
            checked = subprocess.run([program, "check", code, "--json"], cwd=data, capture_output=True, check=True)
            after["read back"] = before | {"spec": spec_in(json.loads(checked.stdout))}
        differing = {how: result for how, result in after.items() if before["outcome"] != "ok" or not same(before, result)}
        for how, result in differing.items():
            print(f"{subject.name}\n    before: {str(before)[-300:]}\n    {how}: {str(result)[-300:]}")
        count += not differing
    return count


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("subjects", nargs="*", type=Path,
                        help="scripts that leave a working dataset in ds, pipelines, or data; by default the project's own")
    parser.add_argument("--data", type=Path, default=Path.cwd(), help="the folder for the scripts' relative paths")
    parser.add_argument("--program", type=Path, default=ROOT / "build/bin/shapescope")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        subjects = [subject.resolve() for subject in options.subjects] or own_subjects(Path(name) / "own")
        count = survivors(options.program.resolve(), subjects, options.data.resolve(), Path(name))
    print(f"{count} of {len(subjects)} survive")
    return 0 if count == len(subjects) else 1


if __name__ == "__main__":
    sys.exit(main())
