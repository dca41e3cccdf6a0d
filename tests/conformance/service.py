#!/usr/bin/env python3
"""Runs what `convert --service` writes on a real dispatcher with two workers, reached over loopback. See README.md."""
import argparse
import contextlib
import os
import runpy
import subprocess
import sys
import tempfile
from pathlib import Path

os.environ["TF_CPP_MIN_LOG_LEVEL"] = "3"
import tensorflow as tf

ROOT = Path(__file__).resolve().parents[2]
FILES, LINES = 6, 50
# Each script with the numbers that it must give, once each.
SCRIPTS = {
    "ds = tf.data.Dataset.range(1000).map(lambda n: 3 * n).filter(lambda n: n % 2 == 0).batch(16)": range(0, 3000, 6),
    "ds = tf.data.Dataset.from_tensor_slices(np.arange(500)).shuffle(64).batch(7).prefetch(1)": range(500),
    "ds = tf.data.Dataset.list_files('part*.txt').interleave(tf.data.TextLineDataset)"
    ".map(lambda line: tf.strings.to_number(line, tf.int64)).batch(8)": range(FILES * LINES),
    "ds = tf.data.experimental.CsvDataset('part0.txt', [0]).map(lambda n: n).batch(8)": range(LINES),
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=ROOT / "build/bin/shapescope")
    program = parser.parse_args().program.resolve()

    service = tf.data.experimental.service
    dispatcher = service.DispatchServer()
    address = dispatcher.target.removeprefix("grpc://")
    workers = [service.WorkerServer(service.WorkerConfig(dispatcher_address=address)) for _ in range(2)]
    failures = 0
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for part in range(FILES):
            (folder / f"part{part}.txt").write_text("".join(f"{part * LINES + line}\n" for line in range(LINES)))
        for number, (script, expected) in enumerate(SCRIPTS.items()):
            served = f"served{number}.py"  # AutoGraph remembers source code by the name of its file
            (folder / "local.py").write_text(script)
            for arguments in (["local.py", "--output", "pipeline.toml"],
                              ["pipeline.toml", "--output", served, "--service", address]):
                subprocess.run([program, "convert", *arguments], cwd=folder, check=True, capture_output=True)
            with contextlib.chdir(folder):
                numbers = [int(n) for batch in runpy.run_path(served)["ds"] for n in batch]
            agrees = sorted(numbers) == list(expected)
            failures += not agrees
            print(f"{'each once' if agrees else 'DIFFERS'}: {len(numbers)} elements from {len(workers)} workers: {script}")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
