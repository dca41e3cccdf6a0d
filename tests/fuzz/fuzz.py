#!/usr/bin/python3
"""Fuzzes the parsers, and checking and running, under the address and undefined-behaviour sanitizers.

First: ./bootstrap install clang libclang-rt-14-dev libjpeg-turbo-progs python3-pil
       cmake --preset address && cmake --build --preset address --target shapescope-fuzz
An input that fails is left in build-address/TARGET/. Once the fault is mended, make a test of it.
"""
import argparse
import gzip
import io
import os
import pickle
import re
import struct
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
from PIL import Image

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "tests/conformance"))
import generator
import sample_files


def scripts() -> list[bytes]:
    return [case.script.encode() for case in generator.pipelines(0)][::4]


def python() -> list[bytes]:
    return [(ROOT / "tests/core/syntax/every_construct.txt").read_bytes(), *scripts()[::3]]


def pipelines() -> list[bytes]:
    paths = [*ROOT.glob("resources/*/*.toml"), ROOT / "tests/core/pipeline/format_1.toml"]
    return [path.read_bytes() for path in paths]


def pickles() -> list[bytes]:
    batch = {b"data": np.zeros((1, 3072), np.uint8), b"labels": [3], b"filenames": [b"a.png"], "name": ("x", 1.5, None)}
    return [pickle.dumps(batch, protocol) for protocol in range(2, 6)]


def arrays() -> list[bytes]:
    values = [np.arange(6, dtype=">i2").reshape(2, 3).T, np.ones((2, 2, 2, 3), np.float16), np.array(["a", "bé"])]
    archives = []
    for save in (np.savez, np.savez_compressed):
        archives.append(io.BytesIO())
        save(archives[-1], x=np.zeros((2, 3)), y=np.arange(2))
    return [*map(sample_files.npy, values), *(archive.getvalue() for archive in archives)]


def idx() -> list[bytes]:
    plain = [struct.pack(">4I", 0x803, 2, 3, 3) + bytes(18), struct.pack(">2I2f", 0xD01, 2, 0.5, 1.5)]
    return [*plain, sample_files.gzipped(plain[0])]


def tfrecords() -> list[bytes]:
    image = sample_files.png(sample_files.picture(2, 2, 3))
    examples = [sample_files.example(id=[i], score=[0.5] * i, image=[image]) for i in range(3)]
    sequence = sample_files.sequence_example({"id": [1]}, {"steps": [[1.0, 2.0], [3.0, 4.0]]})
    plain = [sample_files.tfrecord(examples), sample_files.tfrecord([sequence])]
    return [*plain, sample_files.gzipped(plain[0])]


def tables() -> list[bytes]:
    return [b'a,b,label\n1,2.5,"x ""y"""\n3,,z\n', b"\xef\xbb\xbfTitle\r\n\r\nA;B\r\n1,5;2\r\n", b"path\tlabel\na.png\t1\n"]


def images() -> list[bytes]:
    """Noise, so that the JPEGs are long enough for Shapescope's own part in decoding them."""
    random = np.random.default_rng(0)

    def saved(mode: str, kind: str, **options: int) -> bytes:
        file = io.BytesIO()
        side = 56 if kind == "JPEG" else 9
        Image.fromarray(random.integers(0, 256, (side, side + 3, 3), np.uint8)).convert(mode).save(file, kind, **options)
        return file.getvalue()

    jpegs = [saved(mode, "JPEG", quality=92, subsampling=halving, optimize=halving % 2)
             for mode in ("L", "RGB", "CMYK") for halving in range(3)]
    restarting = [subprocess.check_output(["jpegtran", "-restart", "3B"], input=jpeg) for jpeg in jpegs[:6]]
    pngs = [saved(mode, "PNG") for mode in ("L", "LA", "RGB", "RGBA", "P")]
    return [*jpegs, *restarting, saved("RGB", "JPEG", progressive=1), *pngs, saved("P", "GIF"), saved("RGB", "BMP")]


def recordings() -> list[bytes]:
    return [gzip.decompress(path.read_bytes()) for path in ROOT.glob("tests/recordings/tiny*.rec.gz")]


SEEDS: dict[str, Callable[[], list[bytes]]] = {
    "python": python, "script": scripts, "pipeline": pipelines, "pickle": pickles, "numpy": arrays, "idx": idx,
    "tfrecord": tfrecords, "csv": tables, "image": images, "recording": recordings,
}


def fuzz(program: Path, target: str, seconds: int) -> bool:
    folder = program.parents[1] / target
    (folder / "corpus").mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(SEEDS[target]()):
        (folder / "corpus" / f"seed-{number}").write_bytes(seed)
    longest = 32768 if target == "recording" else 8192
    with (folder / "log").open("w") as log:
        # With this much code, the default "entropic" schedule spends nine tenths of the time on its own books.
        done = subprocess.run([program, "corpus", f"-max_total_time={seconds}", f"-max_len={longest}", "-timeout=60",
                               "-rss_limit_mb=6000", "-malloc_limit_mb=6000", "-entropic=0"],
                              cwd=folder, env=os.environ | {"FUZZ_TARGET": target}, stdout=log, stderr=log)
    summary = re.findall(r"(?m)^(?:Done \d+ runs|SUMMARY).*", (folder / "log").read_text(errors="replace"))
    print(f"{target}: {'; '.join(summary)}", flush=True)
    return done.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("targets", nargs="*", default=list(SEEDS), help=f"by default, all: {', '.join(SEEDS)}")
    parser.add_argument("--seconds", type=int, default=300, help="for each target")
    parser.add_argument("--program", type=Path, default=ROOT / "build-address/bin/shapescope-fuzz")
    options = parser.parse_args()
    results = [fuzz(options.program.resolve(), target, options.seconds) for target in options.targets]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
