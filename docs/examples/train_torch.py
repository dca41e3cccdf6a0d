"""Trains a small PyTorch network on the batches of cifar.toml: python train_torch.py ~/.cache/shapescope/cifar-100"""

import os
import sys
from pathlib import Path

import shapescope
import torch
from torch import nn

batches = shapescope.load(Path(__file__).with_name("cifar.toml"), set={"DATA": os.path.abspath(sys.argv[1])})

torch.manual_seed(0)
features = nn.Sequential(nn.Conv2d(3, 16, 3, stride=2), nn.ReLU(), nn.Conv2d(16, 32, 3, stride=2), nn.ReLU())
model = nn.Sequential(features, nn.Flatten(), nn.Linear(32 * 7 * 7, 100))
optimizer = torch.optim.Adam(model.parameters())

for epoch in range(3):
    total = 0.0
    for images, labels in batches:
        scores = model(torch.from_numpy(images).permute(0, 3, 1, 2))
        loss = nn.functional.cross_entropy(scores, torch.from_numpy(labels))
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        total += loss.item()
    print(f"Epoch {epoch + 1}, loss: {total / len(batches):.3f}")
