from torch.utils.data import DataLoader
from torchvision import datasets, transforms

transform = transforms.Compose([
    transforms.CenterCrop(8),
    transforms.ToTensor(),
])
loader = DataLoader(datasets.ImageFolder("damaged", transform), batch_size=4)
for images, _labels in loader:
    print(images.shape)
