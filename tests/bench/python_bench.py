#!/usr/bin/env python3
"""Measures the Python package on generated data, as bench.py does the command. Needs PyTorch and torchvision."""
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from bench import HERE, TRAINING, Bench, Finding, rounded

BUILD = HERE.parents[1] / "build"
RECORDS = 100_000
IMPORT = "import time, numpy; start = time.perf_counter(); import shapescope; print(time.perf_counter() - start)"
OURS = f"""import shapescope, time
batches = shapescope.load({str(TRAINING)!r})
for epoch in range(2):
    start = time.perf_counter()
    for _ in batches: pass
    print(time.perf_counter() - start)"""
MEMORY = f"""import resource, shapescope
batches = shapescope.load({str(TRAINING)!r})
for epoch in range(1, 101):
    for _ in batches: pass
    if epoch in (10, 100): print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6)"""
THEIRS = """import time, numpy, torch
from PIL import Image
from torchvision import transforms as T

class Cifar(torch.utils.data.Dataset):
    records = numpy.fromfile("cifar.bin", numpy.uint8).reshape(-1, 3074)
    images = records[:, 2:].reshape(-1, 3, 32, 32).transpose(0, 2, 3, 1).copy()
    augment = T.Compose([T.RandomCrop(32, padding=4), T.RandomHorizontalFlip(), T.ToTensor()])

    def __len__(self): return len(self.records)

    def __getitem__(self, index):
        image = self.augment(Image.fromarray(self.images[index]))
        return (image - image.mean()) / image.std(), int(self.records[index, 1])

loader = torch.utils.data.DataLoader(Cifar(), 128, shuffle=True, num_workers=2, multiprocessing_context="fork")
start = time.perf_counter()
for _ in loader: pass
print(time.perf_counter() - start)"""


def figures_of(code: str) -> list[float]:
    environment = {**os.environ, "PYTHONPATH": str(BUILD / "python")}
    return [float(word) for word in subprocess.check_output([sys.executable, "-c", code], env=environment).split()]


def median_of(code: str, runs: int) -> float:
    return statistics.median(figures_of(code)[0] for _ in range(runs))


def findings() -> Iterator[Finding]:
    importing = median_of(IMPORT, 7)
    yield Finding("`import shapescope`, beyond NumPy", f"{importing * 1000:.0f} ms", "200 ms", importing < 0.2)
    once = Bench(BUILD / "bin/shapescope", Path(sys.executable), 1)
    rounds = [(once.passes(TRAINING, [])[0].seconds, *figures_of(OURS)) for _ in range(15)]
    command, ours, again = map(statistics.median, zip(*rounds))
    for epoch, seconds in (("first", ours), ("second", again)):
        yield Finding(f"`cifar_train` from Python, records per second in the {epoch} epoch",
                      f"{rounded(RECORDS / seconds)}: {command / seconds:.0%} of `run`'s", "80%", command / seconds >= 0.8)
    theirs = median_of(THEIRS, 3)
    yield Finding("Beside torchvision's `DataLoader` with two workers",
                  f"{theirs / ours:.0f} times its {rounded(RECORDS / theirs)}", "20 times", theirs / ours >= 20)
    early, late = figures_of(MEMORY)
    yield Finding("Its memory after 10 and 100 epochs", f"{early:.0f} MB and {late:.0f} MB", "a tenth more",
                  late <= 1.1 * early)


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        with open("cifar.bin", "wb") as records:
            records.writelines(os.urandom(3074) for _ in range(RECORDS))
        rows = list(findings())
    print("| Measure | Figure | Target |\n|---|---|---|", *[row.row() for row in rows], sep="\n")
    return 0 if all(row.meets_target for row in rows) else 1


if __name__ == "__main__":
    sys.exit(main())
