import torch
from torch import nn
from torch.utils.data import DataLoader, Subset


class Rows:
    def __len__(self):
        return 3

    def __getitem__(self, index):
        return torch.ones(3) * index, index % 2


loader = DataLoader(Subset(Rows(), [2, 1, 0]), batch_size=2)
model = nn.Sequential(
    nn.ReLU(),
    nn.Linear(4, 2),
)
for rows, labels in loader:
    nn.functional.cross_entropy(model(rows), labels).backward()
