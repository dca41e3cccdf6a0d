"""Prints the records per second of a torchvision DataLoader that does the work of each image pipeline, as JSON."""
import json
import os
import time
from pathlib import Path

import numpy as np
import torch
from torch.utils.data import DataLoader, Dataset
from torchvision.io import ImageReadMode, decode_image
from torchvision.transforms import v2

SECONDS = 2
FLOATS = v2.ToDtype(torch.float32, scale=True)
NORMALISED = v2.Normalize([0.5, 0.49, 0.44], [0.27, 0.26, 0.28])


class Cifar(Dataset):
    def __init__(self, *transforms):
        self.records = np.memmap("cifar.bin", np.uint8, "r").reshape(-1, 3074)
        self.transform = v2.Compose(transforms)

    def __len__(self):
        return len(self.records)

    def __getitem__(self, index):
        record = torch.tensor(self.records[index])
        return self.transform(record[2:].view(3, 32, 32)), int(record[1])


class Photos(Dataset):
    def __init__(self, *transforms):
        self.names = sorted(map(str, Path("photos").glob("*.jpg"))) * 10_000
        self.transform = v2.Compose(transforms)

    def __len__(self):
        return len(self.names)

    def __getitem__(self, index):
        return self.transform(decode_image(self.names[index], ImageReadMode.RGB))


def standardised(image):
    return (image - image.mean()) / image.std().clamp(min=image.numel() ** -0.5)


def masked(image):
    return image * (torch.rand(1, 32, 32) >= 0.25) * (torch.rand_like(image) > 0.05), image


def resized(side):
    return v2.Resize((side, side), antialias=False)


def rate_of(dataset, batch_size):
    """From the first batch on, so that starting the workers is left out."""
    batches = iter(DataLoader(dataset, batch_size, shuffle=True, num_workers=len(os.sched_getaffinity(0))))
    next(batches)
    start, count = time.perf_counter(), 0
    while time.perf_counter() - start < SECONDS and next(batches, None) is not None:
        count += batch_size
    return count / (time.perf_counter() - start)


LOADERS = {
    "batch_arithmetic": (Cifar(FLOATS, NORMALISED, lambda image: image.clamp(-2, 2)), 256),
    "cifar_colours": (Cifar(FLOATS, v2.ColorJitter(0.2, 0.2), NORMALISED), 64),
    "cifar_denoise": (Cifar(FLOATS, lambda image: ((image + 0.1 * torch.randn_like(image)).clamp(0, 1), image)), 64),
    "cifar_enlarge": (Cifar(resized(128), lambda image: image / 127.5 - 1), 32),
    "cifar_hues": (Cifar(FLOATS, v2.ColorJitter(0.2, 0.3, 0.3, 0.1),
                         lambda image: (image, v2.functional.rgb_to_grayscale(image))), 64),
    "cifar_masking": (Cifar(FLOATS, masked), 64),
    "cifar_train": (Cifar(v2.RandomCrop(32, padding=4), v2.RandomHorizontalFlip(), FLOATS, standardised), 128),
    "jpeg_crop": (Photos(v2.CenterCrop((232, 308)), resized(160), FLOATS, v2.ColorJitter(0, 0.2, 0.2, 0.05)), 32),
    "jpeg_resize": (Photos(resized(224), FLOATS), 32),
    "keras_augment": (Cifar(FLOATS, v2.RandomHorizontalFlip(),
                            v2.RandomAffine(36, scale=(0.8, 1.2), interpolation=v2.InterpolationMode.BILINEAR)), 128),
}
print(json.dumps({name: rate_of(*loader) for name, loader in LOADERS.items()}))
