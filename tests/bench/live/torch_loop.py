import numpy as np
import torch
from PIL import Image
from torch import nn
from torchvision import transforms as T


class Pictures(torch.utils.data.Dataset):
    def __init__(self):
        self.images = np.random.default_rng(0).integers(0, 256, (200, 32, 32, 3), "uint8")
        self.transform = T.Compose([T.RandomCrop(32, padding=4), T.RandomHorizontalFlip(), T.ToTensor()])

    def __len__(self):
        return len(self.images)

    def __getitem__(self, index):
        return self.transform(Image.fromarray(self.images[index])), index % 10


loader = torch.utils.data.DataLoader(Pictures(), batch_size=32, shuffle=True)
model = nn.Sequential(nn.Conv2d(3, 8, 3), nn.ReLU(), nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(8, 10))
optimizer = torch.optim.Adam(model.parameters())
for _epoch in range(100):
    for images, labels in loader:
        optimizer.zero_grad()
        nn.functional.cross_entropy(model(images), labels).backward()
        optimizer.step()
