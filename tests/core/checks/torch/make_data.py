"""Writes the data that the tables' scripts read into the working folder. All of it is generated."""

from pathlib import Path

import numpy as np
from PIL import Image

CLASSES = ["ash", "elm", "oak"]
random = np.random.default_rng(0)


def picture(height: int, width: int) -> np.ndarray:
    """Smooth waves, other ones in each channel."""
    rows, columns = np.mgrid[:height, :width]
    waves = [np.sin(rows * a + columns * b + c) for a, b, c in random.uniform([0.05, 0.05, 0], [0.2, 0.2, 6], (3, 3))]
    return (np.stack(waves, -1) * 125 + 128).astype(np.uint8)


def save(image: Image.Image, path: str) -> None:
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    image.save(path)


listed = ["file,label,name"]
for number in range(24):
    label = number // 8
    name = f"{CLASSES[label]}/{number:02}.png"
    photo = picture(*random.integers(36, 72, 2))
    save(Image.fromarray(photo), f"photos/{name}")
    save(Image.fromarray(photo[..., 0] // 86), f"masks/{name}")
    save(Image.fromarray(picture(32, 32)).convert({10: "L", 21: "RGBA"}.get(number, "RGB")), f"mixed/{name}")
    listed.append(f"photos/{name},{label},{CLASSES[label]}")
Path("labels.csv").write_text("\n".join(listed) + "\n")
np.save("images.npy", np.stack([picture(32, 32) for _ in range(36)]))
np.save("labels.npy", random.permutation(36) % 3)
rows = [",".join([*(f"{x:.2f}" for x in random.normal(size=4)), str(random.integers(3))]) for _ in range(50)]
Path("numbers.csv").write_text("\n".join(rows) + "\n")
Path("table.csv").write_text("\n".join(["a,b,c,d,kind", *rows]) + "\n")
Path("gaps.csv").write_text("\n".join(["a,b,c,d,kind", *rows[:30], "0.5,,1,2,0", *rows[30:]]) + "\n")
words = "a the film plot was is not very good dull long fine".split()
Path("sentences.txt").write_text("".join(" ".join(random.choice(words, 3 + n % 7)) + "\n" for n in range(20)))
