"""The recording: one line of JSON with the files and limits that its cases share, then one line per case."""
import base64
import enum
import json
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

PRELUDE = "import numpy as np\nimport tensorflow as tf\n"
LIMIT = 40  # elements drawn from a pipeline
SHOWN = 6  # leading elements whose values are kept
VALUES = 64  # values kept of one tensor

Json = dict[str, Any]


class Detail(enum.Enum):
    """How much of the elements is compared. Random streams differ by design."""
    VALUES = "values"
    SHAPES = "shapes"
    COUNT = "count"


@dataclass(frozen=True)
class Case:
    name: str
    script: str
    detail: Detail
    differs: Json | None = None  # what the program does where it departs from TensorFlow: see difference_in


def difference_in(comment: str) -> Json:
    """Reads `REASON; gives ELEMENTS` or `REASON; reports CODE`. Each element is the flat list of its values."""
    match = re.fullmatch(r"(.+); (?:gives (\[.*\])|reports ([a-z-]+))", comment)
    if not match:
        raise SyntaxError("a difference must end with '; gives [[VALUE, ...], ...]' or '; reports CODE'")
    return {"reason": match[1]} | ({"gives": json.loads(match[2])} if match[2] else {"reports": match[3]})


def detail_of(script: str) -> Detail:
    ordered = "shuffle=False" in script
    if re.search(r"(?<!random)\.shuffle\w*\(|sample_from|rejection_resample", script) or (
            re.search(r"list_files|make_csv_dataset|_from_directory", script) and not ordered):
        return Detail.COUNT
    return Detail.SHAPES if re.search(r"[Rr]andom|sample_distorted", script) else Detail.VALUES


def read(path: Path) -> list[Json]:
    return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else [{}]


def header_of(files: dict[str, bytes]) -> Json:
    return {"prelude": PRELUDE, "limit": LIMIT, "shown": SHOWN, "values": VALUES,
            "files": {name: base64.b64encode(content).decode() for name, content in sorted(files.items())}}


def write(path: Path, header: Json, rows: Sequence[Json]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(f".{os.getpid()}")
    partial.write_text("".join(json.dumps(row, separators=(",", ":")) + "\n" for row in [header, *rows]))
    partial.replace(path)


def record(path: Path, cases: Sequence[Case], files: dict[str, bytes]) -> list[Json]:
    """Writes the recording. TensorFlow is asked only about what the file does not answer already."""
    scripts = "".join(case.script for case in cases)
    files = {name: content for name, content in files.items() if name.split("/")[0] in scripts}
    header = header_of(files)
    old_header, *old_rows = read(path)
    changed = [name.split("/")[0] for name in header["files"].keys() | old_header.get("files", {}).keys()
               if header["files"].get(name) != old_header.get("files", {}).get(name)]
    known = {(row["script"], row["detail"]): row["tensorflow"] for row in old_rows
             if not any(name in row["script"] for name in changed)}

    def save() -> list[Json]:
        rows = [{"name": case.name, "script": case.script, "detail": case.detail.value,
                 "tensorflow": known[case.script, case.detail.value]}
                | ({"differs": case.differs} if case.differs else {})
                for case in cases if (case.script, case.detail.value) in known]
        if [header, *rows] != [old_header, *old_rows]:
            write(path, header, rows)
        return rows

    if missing := [case for case in cases if (case.script, case.detail.value) not in known]:
        import oracle  # takes seconds, so only when needed
        try:
            for case, result in zip(missing, oracle.observe_all(missing, files)):
                known[case.script, case.detail.value] = result
        finally:
            save()
    return save()
