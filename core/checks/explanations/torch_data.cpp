#include "core/checks/explanations/entry.h"

// What PyTorch's datasets, transforms and loaders refuse, or get wrong in silence.

namespace shapescope::checks {
namespace {

constexpr Entry torchDataTable[] = {
    {code::BatchShapesDiffer, "The examples of a batch differ in shape",
     "stack expects each tensor to be equal size|each element in list of batch should be of equal size|Trying to "
     "resize storage that is not resizable|expected sequence of length*at dim|all input arrays must have the same "
     "shape|The requested array has an inhomogeneous shape",
     "A DataLoader stacks its examples, so all need one shape. `Resize(64)` sets only the shorter side, and "
     "`Resize((64, 64))` both. `Image.open` keeps a grey or transparent file as it is, until `convert(\"RGB\")`. "
     "Sequences and boxes need a `collate_fn` that pads them, or keeps them in a list.",
     R"py(
pictures = [torch.rand(3, 20, 30), torch.rand(3, 40, 20)]
-resize = transforms.Resize(16)
+resize = transforms.Resize((16, 16))
images = next(iter(DataLoader([resize(picture) for picture in pictures], batch_size=2)))
)py"},
    {code::KindMismatch, "A PIL image, an array or None stands where a tensor is needed",
     "default_collate: batch must contain tensors|should be Tensor Image. Got|should be a torch tensor. Got|pic should "
     "be PIL Image or ndarray|pic should be Tensor or ndarray|img should be PIL Image|Unexpected type <class|does not "
     "support PIL images|must be Tensor, not|must be a Tensor, not|expected Tensor as element|expected np.ndarray "
     "(got|can't convert np.ndarray of type|Tensor is not a torch image|invalid combination of arguments - got "
     "(numpy.ndarray|invalid combination of arguments - got (tuple|invalid combination of arguments - got (list|"
     "tuple object has no attribute to|tuple object has no attribute size|tuple object has no attribute cuda|list "
     "object has no attribute to|Image object has no attribute shape|Image object has no attribute to|ndarray object "
     "has "
     "no attribute to|ndarray object has no attribute permute|too many dimensions str|At least one stride in the given "
     "numpy array is negative",
     "An image is a PIL image or an array until `ToTensor`, and a tensor after it. `Normalize` and a DataLoader's "
     "batches need a tensor. Resizing, cropping and flipping take a PIL image or a tensor, but no array. `__getitem__` "
     "must return something for every index: `None` cannot be batched, and labels that are text stay a tuple.",
     R"py(
pictures = datasets.FakeData(8, (3, 16, 16), transform=transforms.Compose([
-    transforms.Normalize([0.5], [0.5]),
    transforms.ToTensor(),
+    transforms.Normalize([0.5], [0.5]),
]))
images, labels = next(iter(DataLoader(pictures, batch_size=4)))
)py"},
    {code::CropTooLarge, "The crop is larger than the image",
     "Required crop size*is larger th*input image size|Requested crop size*is bigger than input size|is larger than "
     "(padded) input image size|Crop size*exceeds image dimensions",
     "`RandomCrop` fails on the first image that is smaller than the crop, which may come late. Resize first, or pass "
     "`pad_if_needed=True`.",
     R"py(
pictures = datasets.FakeData(8, (3, 16, 16), transform=transforms.Compose([
+    transforms.Resize(32),
    transforms.RandomCrop(24),
    transforms.ToTensor(),
]))
images, labels = next(iter(DataLoader(pictures, batch_size=4)))
)py"},
    {code::SliceSizesDiffer, "The parts of a dataset do not add up",
     "Size mismatch between tensors|Sum of input lengths does not equal the length of the input dataset",
     "The tensors of a TensorDataset need one row for each example. The lengths of `random_split` must add up to the "
     "dataset's, so compute the last as the rest, or give fractions.",
     R"py(
rows = TensorDataset(torch.randn(11, 4))
-train, test = random_split(rows, [int(0.8 * len(rows)), int(0.2 * len(rows))])
+train, test = random_split(rows, [0.8, 0.2])
features = next(iter(DataLoader(train, batch_size=4)))
)py"},
    {code::IndexOutOfRange, "An index lies beyond the end",
     "is out of bounds for dimension|single positional indexer is out-of-bounds|index out of range in self",
     "A DataLoader asks for the indices from 0 to `len(dataset) - 1`. So `__len__` must count the examples, and a "
     "DataFrame that was split or filtered needs `iloc`, or `reset_index(drop=True)`. An Embedding needs one more row "
     "than the greatest id.",
     R"py(
-embedding = nn.Embedding(9, 4)
+embedding = nn.Embedding(10, 4)
for ids in DataLoader(torch.arange(10), batch_size=5):
    embedding(ids)
)py"},
    {code::WrongArguments, "A loader, a transform or a loss gets arguments that it does not take",
     "sampler option is mutually exclusive|expected unspecified shuffle option|array must be sorted in decreasing "
     "order",
     "A sampler or an IterableDataset decides the order itself, so `shuffle=True` cannot go with either. Transforms "
     "and losses are classes, which are made first and called then. A size of two sides is one pair.",
     R"py(
rows = TensorDataset(torch.randn(8, 4))
-loader = DataLoader(rows, batch_size=4, sampler=range(8), shuffle=True)
+loader = DataLoader(rows, batch_size=4, sampler=range(8))
features = next(iter(loader))
)py"},
    {code::NothingLeft, "A loader gives no batch", "num_samples should be a positive integer value",
     "The dataset's length is 0, most often because a pattern or a folder matches no file. With `drop_last=True`, a "
     "dataset that is smaller than one batch gives none either.",
     R"py(
-loader = DataLoader(TensorDataset(torch.randn(6, 4)), batch_size=8, drop_last=True)
+loader = DataLoader(TensorDataset(torch.randn(6, 4)), batch_size=8)
for (features,) in loader:
    print(features.shape)
)py"},
    {code::SamplerTooShort, "A sampler has fewer weights than there are records", "",
     "`WeightedRandomSampler` takes a weight for each record, and draws only the indices that have one. With a weight "
     "for each class, the model sees the first few records again and again.",
     R"py(
labels = torch.tensor([0] * 14 + [1] * 2)
weights = 1 / torch.bincount(labels)
-sampler = torch.utils.data.WeightedRandomSampler(weights, 16)
+sampler = torch.utils.data.WeightedRandomSampler(weights[labels], 16)
batches = list(DataLoader(TensorDataset(torch.randn(16, 4), labels), batch_size=4, sampler=sampler))
)py"},
    {code::NeverShuffled, "Data that is sorted by class is trained on in that order", "",
     "`ImageFolder` and many files list one class after another. Without `shuffle=True` nearly every batch holds a "
     "single class, and the model leans to whichever came last.",
     R"py(
rows = TensorDataset(torch.randn(32, 4), torch.arange(32) // 16)
-loader = DataLoader(rows, batch_size=4)
+loader = DataLoader(rows, batch_size=4, shuffle=True)
model = nn.Linear(4, 2)
optimizer = torch.optim.SGD(model.parameters())
for features, labels in loader:
    optimizer.zero_grad()
    nn.functional.cross_entropy(model(features), labels).backward()
    optimizer.step()
)py"},
    {code::ValidationAugmented, "The validation data is augmented", "",
     "Random crops and flips make the score differ from one run to the next, and measure other images than the model "
     "will meet. The parts that `random_split` gives share one dataset, and so one transform. Make a second dataset "
     "without augmentation, and take the same indices of it with `Subset`.",
     R"py(
plain = transforms.ToTensor()
augment = transforms.Compose([transforms.RandomRotation(20), plain])
train, val = random_split(datasets.FakeData(16, (3, 16, 16), transform=augment), [12, 4])
+val = Subset(datasets.FakeData(16, (3, 16, 16), transform=plain), val.indices)
model = nn.Conv2d(3, 1, 3)
for images, labels in DataLoader(train, batch_size=4, shuffle=True):
    model(images).mean().backward()
with torch.no_grad():
    for images, labels in DataLoader(val, batch_size=4):
        model(images)
)py"},
    {code::WorkersRepeat, "Each worker gives the same records, or draws the same numbers", "",
     "Each worker of a DataLoader has a copy of the dataset. An IterableDataset is gone through in full by each, "
     "unless it takes its share by `get_worker_info()`. A generator that the dataset holds is copied with its state, "
     "whereas those of `torch`, `random` and `np.random` are seeded anew in each worker.",
     R"py(
class Numbers(IterableDataset):
    def __iter__(self):
-        yield from torch.arange(16)
+        worker = torch.utils.data.get_worker_info()
+        yield from torch.arange(16)[worker.id :: worker.num_workers]

if __name__ == "__main__":
    batches = list(DataLoader(Numbers(), batch_size=4, num_workers=2))
)py"}};

} // namespace

std::vector<Entry> torchDataEntries() {
    return {std::begin(torchDataTable), std::end(torchDataTable)};
}

} // namespace shapescope::checks
