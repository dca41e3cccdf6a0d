"""Records entries of the tables in tests/core/checks/torch into faults/, for a test that runs without PyTorch.

Run it with a Python that has PyTorch, torchvision and pandas. It renews the recordings that are there, and adds those
that are named as arguments: `a_sampler_beside_shuffle`, or `a_sampler_beside_shuffle.corrected` for its twin.
"""
import gc
import gzip
import os
import re
import runpy
import sys
import tempfile
from pathlib import Path

import pandas  # noqa: F401 (imported once, before the forks)
import torch._dynamo  # noqa: F401
import torchvision.transforms.v2  # noqa: F401
from renew import HERE, Options, record

TABLES = HERE.parent / "core/checks/torch"


def scripts() -> dict[str, str]:
    found = {}
    for table in TABLES.glob("*.txt"):
        for entry in table.read_text().split("## ")[1:]:
            name, *lines = [line for line in entry.split("\n=> ")[0].split("\n") if line]
            for ending, own, other in (("", "-", "+"), (".corrected", "+", "-")):
                text = "".join(line.removeprefix(own) + "\n" for line in lines if not line.startswith(other))
                found[re.sub(r"\W+", "_", name) + ending] = (TABLES / "prelude.py").read_text() + text
    return found


def main() -> None:
    texts = scripts()
    names = {path.name.removesuffix(".rec.gz") for path in HERE.glob("faults/*")} | set(sys.argv[1:])
    gc.freeze()
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary).resolve()
        os.chdir(folder)
        runpy.run_path(str(TABLES / "make_data.py"))
        for name in sorted(names):
            (folder / "train.py").write_text(texts[name])
            written = record(folder, "train", Options("look"))
            (HERE / "faults" / f"{name}.rec.gz").write_bytes(gzip.compress(written, mtime=0))


if __name__ == "__main__":
    main()
