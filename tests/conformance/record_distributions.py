#!/usr/bin/env python3
"""Records histograms of what TensorFlow draws for the cases of distributions.txt. See README.md."""
import json
import re
from pathlib import Path

import numpy as np

from record import entries, with_definitions
from recording import PRELUDE, Json

TABLE = Path(__file__).resolve().parent / "distributions.txt"
DRAWS = 20_000
SHARES = [0.003, 0.02, *np.linspace(0, 1, 16)[1:-1], 0.98, 0.997]  # the narrow bins watch the tails
FEW = 30  # up to this many distinct values get a bin each


def script_of(line: str, definitions: dict[str, str]) -> str:
    pipeline = line if line.startswith("D.") else f"D.range({DRAWS}).map(lambda _: {line})"
    return PRELUDE + with_definitions(f"ds = {pipeline}\n", definitions)


def histogram(draws: np.ndarray) -> Json:
    """The edges lie between values that were drawn, so that rounding moves no value into another bin."""
    draws = draws.round(3)
    values = np.unique(draws)
    ends = values if len(values) <= FEW else np.unique(np.quantile(draws, SHARES, method="lower"))
    ends = ends[ends < values[-1]]
    edges = (ends + values[np.searchsorted(values, ends) + 1]) / 2
    if len(values) <= FEW:
        edges = np.array([values[0] - 0.01, *edges, values[-1] + 0.01])
    return {"edges": edges.round(4).tolist(),
            "counts": np.bincount(np.searchsorted(edges, draws), minlength=len(edges) + 1).tolist()}


def histograms(script: str) -> list[Json]:
    """One for each item of an element."""
    scope: dict = {}
    exec(script, scope)
    draws = next(iter(scope["ds"].batch(DRAWS))).numpy().astype(float).reshape(DRAWS, -1)
    return [histogram(column) for column in draws.T]


def main() -> None:
    path = TABLE.with_suffix(".json")
    known = {case["script"]: case["items"] for case in json.loads(path.read_text())} if path.exists() else {}
    definitions: dict[str, str] = {}
    cases: list[Json] = []
    for _, (line,) in entries(TABLE):
        if match := re.fullmatch(r"let (\w+) = (.*)", line):
            definitions[match[1]] = match[2]
        elif line.startswith("not "):
            cases[-1]["biased"].append(script_of(line.removeprefix("not "), definitions))
        else:
            script = script_of(line, definitions)
            cases.append({"name": line, "script": script, "biased": [], "items": known.get(script) or histograms(script)})
    path.write_text("[\n" + ",\n".join(json.dumps(case, separators=(",", ":")) for case in cases) + "\n]\n")


if __name__ == "__main__":
    main()
