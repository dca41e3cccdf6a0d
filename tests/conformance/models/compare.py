"""Compares `shapescope check` with recordings of Keras, and prints what differs. It needs no TensorFlow.

    python compare.py PROGRAM RECORDING.jsonl... [--show]
"""
import argparse
import json
import subprocess
import sys
import tempfile
import zlib
from collections import Counter
from pathlib import Path
from typing import Any

from programs import text_of


def checked(program: str, text: str) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        script = Path(folder, "model.py")
        script.write_text(text)
        result = subprocess.run([program, "check", "--json", script], capture_output=True, text=True, check=False)
    report: dict[str, Any] = json.loads(result.stdout or '{"crashed": true}')
    return report


def without_batch(layers: list[Any]) -> list[Any]:
    return [[name, count, (shape or [])[1:]] for name, count, shape in layers]


def difference(recorded: dict[str, Any], report: dict[str, Any]) -> tuple[str, str]:
    """The kind of the first difference and its details, or "agrees"."""
    if "crashed" in report:
        return "crash", ""
    errors = [item for item in report["diagnostics"] if item["severity"] == "error"]
    if "error" in recorded:
        return ("agrees", "") if errors else ("missed", f"line {recorded['line']}: {recorded['error']}")
    if errors:
        return "false error", f"line {errors[0]['line']}: {errors[0]['message']}"
    model = next((model for model in report["models"] if model["name"] == "model"), {"layers": []})
    ours = [[layer["class"], layer.get("parameters"), layer["shape"]] for layer in model["layers"]]
    theirs = recorded["layers"]
    # A model without an Input takes the batch size of its first data, if Keras happens to know that.
    if theirs and theirs[0][2][0] == 5:
        ours, theirs = without_batch(ours), without_batch(theirs)
    if theirs and ours != theirs:
        return "layers", f"{ours}, Keras has {theirs}"
    if model.get("parameters") != recorded["parameters"]:
        return "parameters", f"{model.get('parameters')}, Keras has {recorded['parameters']}"
    return "agrees", ""


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program")
    parser.add_argument("recordings", nargs="+", type=Path)
    parser.add_argument("--show", action="store_true", help="print the programs that differ")
    args = parser.parse_args()
    tally: Counter[str] = Counter()
    for recording in args.recordings:
        for recorded in map(json.loads, recording.read_text().splitlines()):
            text = text_of(recorded["case"])
            if zlib.crc32(text.encode()) == recorded["crc"]:
                kind, details = difference(recorded, checked(args.program, text))
            else:
                kind, details = "outdated", "record it again"
            tally[kind] += 1
            if kind != "agrees":
                print(f"{recorded['case']}: {kind}: {details}", *[text] * args.show, sep="\n", flush=True)
    print(dict(tally))
    return int(set(tally) != {"agrees"})


if __name__ == "__main__":
    sys.exit(main())
