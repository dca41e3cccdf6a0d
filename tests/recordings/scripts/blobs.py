from pathlib import Path

from PIL import Image
from torch.utils.data import Dataset


class Blobs(Dataset):
    def __init__(self, root, transform):
        self.files = sorted(Path(root).glob("*/*.png"))
        self.classes = sorted({file.parent.name for file in self.files})
        self.transform = transform

    def __len__(self):
        return len(self.files)

    def __getitem__(self, index):
        image = Image.open(self.files[index])
        image = image.convert("RGB")
        return self.transform(image), self.classes.index(self.files[index].parent.name)
