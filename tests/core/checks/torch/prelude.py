import glob
import os
import random

import numpy as np
import pandas as pd
import torch
import torch.nn.functional as F
from PIL import Image
from torch import nn
from torch.utils.data import DataLoader, Dataset, IterableDataset, Subset, TensorDataset, random_split
from torchvision import datasets, models, transforms, tv_tensors
from torchvision.transforms import functional as TF
from torchvision.transforms import v2

torch.manual_seed(0)
random.seed(0)
np.random.seed(0)


def train(model, loader, criterion=F.cross_entropy):
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
    for inputs, targets in loader:
        optimizer.zero_grad()
        criterion(model(inputs), targets).backward()
        optimizer.step()


def classifier(classes=3):
    return nn.Sequential(nn.Conv2d(3, 4, 3), nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(4, classes))


@torch.no_grad()
def accuracy(model, loader):
    model.eval()
    return sum((model(inputs).argmax(1) == targets).sum().item() for inputs, targets in loader)


