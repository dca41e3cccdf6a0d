import torch
from torch.utils.data import ConcatDataset, DataLoader, Dataset, IterableDataset, TensorDataset


class Scenes(Dataset):
    def __len__(self):
        return 6

    def __getitem__(self, index):
        image = torch.full((3, 200, 300), index / 8)
        mask = torch.zeros(200, 300, dtype=torch.uint8)
        image = image.flip(2)
        return {"mask": mask, "image": image, "name": f"scene {index}"}


class Ticks(IterableDataset):
    def __iter__(self):
        for start in range(5):
            yield torch.arange(start, start + 3)


rows = torch.arange(4000.0).reshape(2000, 2)
both = ConcatDataset([TensorDataset(rows[:3]), TensorDataset(rows[3:])])
loader = DataLoader(both, batch_size=16)
scenes = DataLoader(Scenes(), batch_size=1)
ticks = DataLoader(Ticks(), batch_size=2)
for each in (loader, scenes, ticks):
    for _batch in each:
        pass
