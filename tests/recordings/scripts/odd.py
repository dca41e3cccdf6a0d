import torch
from torch.utils.data import DataLoader


class Strips:
    def __len__(self):
        return 40

    def __getitem__(self, index):
        return torch.ones(3 if index in (21, 34) else 2, 4), index % 2


class Boxes:
    def __len__(self):
        return 6

    def __getitem__(self, index):
        boxes = torch.rand(index % 3 + 1, 4)
        return torch.rand(3, 8, 8), {"boxes": boxes * torch.tensor([8, 8, 8, 8])}


loader = DataLoader(Strips(), batch_size=4)
scenes = DataLoader(Boxes(), batch_size=3, collate_fn=lambda records: tuple(zip(*records, strict=True)))
next(iter(loader))
for _images, _targets in scenes:
    pass
