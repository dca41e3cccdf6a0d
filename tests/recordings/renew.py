"""Records the scripts beside this file on drawn images, for the tests that run without PyTorch.

Run it with a Python that has PyTorch and torchvision.
"""
import gzip
import os
import shutil
import sys
import tempfile
from pathlib import Path

import torchvision  # noqa: F401 (imported once, before the forks)
from PIL import Image, ImageDraw

HERE = Path(__file__).resolve().parent
PROBE = HERE.parents[1] / "app/probe"
sys.dont_write_bytecode = True
sys.path.insert(0, str(PROBE))
from shapescope_probe.options import Options  # noqa: E402
from shapescope_probe.recorder import Recorder  # noqa: E402
from shapescope_probe.session import Session  # noqa: E402

RUNS = {
    "train": Options("look"),
    "train.export": Options("export"),
    "train.follow": Options("follow", loader=1, index=3, draws=3),
    "broken": Options("look"),
    "broken.scan": Options("scan"),
    "odd.scan": Options("scan"),
    "tables": Options("look"),
    "tiny": Options("look"),
}


def draw_images(folder: Path) -> None:
    for colour in ("blue", "green", "red"):
        (folder / "blobs" / colour).mkdir(parents=True)
        for number in range(4):
            image = Image.new("RGB", (16 + 2 * number, 16), "white")
            ImageDraw.Draw(image).ellipse((number, 2, 10 + number, 12), colour)
            image.save(folder / "blobs" / colour / f"{number}.png")
    shutil.copytree(folder / "blobs", folder / "damaged")
    for name in ("green/1.png", "red/3.png"):
        (folder / "damaged" / name).write_text("no image")


def record(folder: Path, name: str, options: Options) -> bytes:
    script, recording = folder / f"{name.split('.')[0]}.py", folder / "recording"
    if os.fork() == 0:
        os.chdir(folder)
        sys.argv, sys.path[0] = [str(script)], str(folder)
        Session(Recorder(recording.open("wb")), str(script), options, {}).run()
    os.wait()
    written = recording.read_bytes()
    for place, stand_in in ((folder, "/project"), (PROBE, "/probe"), (sys.prefix, "/env"), (sys.base_prefix, "/python")):
        written = written.replace(os.fsencode(place), stand_in.encode())
    return written


def main() -> None:
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary).resolve() / "project"
        shutil.copytree(HERE / "scripts", folder)
        draw_images(folder)
        for name in sys.argv[1:] or RUNS:
            (HERE / f"{name}.rec.gz").write_bytes(gzip.compress(record(folder, name, RUNS[name]), mtime=0))


if __name__ == "__main__":
    main()
