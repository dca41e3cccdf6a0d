#include "core/checks/explanations/entry.h"

// What PyTorch's modules, losses and tensors refuse.

namespace shapescope::checks {
namespace {

constexpr Entry torchModelsTable[] = {
    {code::LayerInput, "A module cannot work on what it gets",
     "mat1 and mat2 shapes cannot be multiplied|size mismatch, m1:|Given groups=*weight of size|(batched) input to "
     "conv|-dimensional input for*-dimensional weight|Kernel size can't be greater than actual input size|Output size "
     "is too small|Expected more than 1 value per channel when training|running_mean should contain|expected 4D input "
     "(got|or 3D input (got|input.size(-1) must be equal to input_size|Expected hidden*size (|Expected input to be 2D "
     "or 3D|input, hx*should also be|Given normalized_shape=|was expecting embedding dimension of",
     "A convolution takes `[N, channels, height, width]`, so an array with its channels last needs `permute`. A "
     "Linear's `in_features` is the size of the last axis that it gets, which after a flatten changes with the size of "
     "the image. A recurrent layer takes the steps first, unless it has `batch_first=True`.\n\nThe last batch is "
     "shorter than the others. A state made for `batch_size` does not fit it, and BatchNorm cannot train on one "
     "example.",
     R"py(
-model = nn.Sequential(nn.Conv2d(3, 4, 3), nn.Flatten(), nn.Linear(4 * 16 * 16, 2))
+model = nn.Sequential(nn.Conv2d(3, 4, 3), nn.Flatten(), nn.Linear(4 * 14 * 14, 2))
for images in DataLoader(torch.rand(8, 3, 16, 16), batch_size=4):
    model(images)
)py"},
    {code::ModelLabels, "The labels do not fit the loss",
     "Target size (*must be the same as input size|Using a target size (*that is different to the input size|Expected "
     "input batch_size (*to match target batch_size|multi-target not supported|only batches of spatial targets "
     "supported|Expected target size|size mismatch (got input:|input and target batch or spatial sizes don't match|"
     "Expected floating point type for target with class probabilities|weight tensor should be defined either for all|"
     "all elements of input should be between 0 and 1",
     "`CrossEntropyLoss` and `NLLLoss` take `[N, classes]` and class numbers `[N]`; further axes follow the classes. "
     "`BCELoss`, `BCEWithLogitsLoss` and `MSELoss` take labels of the predictions' own shape, so `[N, 1]` beside "
     "`[N, 1]`. If the two differ in their number of examples, a `view(-1, n)` in the model has the wrong `n`.",
     R"py(
model = nn.Linear(4, 1)
for features, labels in DataLoader(TensorDataset(torch.randn(8, 4), torch.ones(8)), batch_size=4):
-    nn.functional.binary_cross_entropy_with_logits(model(features), labels)
+    nn.functional.binary_cross_entropy_with_logits(model(features), labels.unsqueeze(1))
)py"},
    {code::LabelOutOfRange, "A label is beyond the number of classes",
     "Target * is out of bounds|Assertion t >= 0 && t < n_classes|Assertion cur_target >= 0|device-side assert "
     "triggered|Class values must be smaller than num_classes|all elements of target should be between 0 and 1",
     "Class numbers run from 0 to one less than the last layer's outputs. On a GPU the same fault is a device-side "
     "assert, some lines later. A mask that is saved with 0 and 255 needs `mask > 0`, or `ignore_index=255`.",
     R"py(
model = nn.Linear(4, 3)
-rows = TensorDataset(torch.randn(6, 4), torch.tensor([1, 2, 3, 1, 2, 3]))
+rows = TensorDataset(torch.randn(6, 4), torch.tensor([1, 2, 3, 1, 2, 3]) - 1)
for features, labels in DataLoader(rows, batch_size=3):
    nn.functional.cross_entropy(model(features), labels)
)py"},
    {code::DTypeMismatch, "A tensor has another dtype than the module or the loss takes",
     "expected scalar type*but found|mat1 and mat2 must have the same dtype|Input type (*) and bias type (|Input type "
     "(*) and weight type (|Found dtype*but expected|Expected object of scalar type|result type*can't be cast to the "
     "desired output type|to have one of the following scalar types|Input tensor should be a float tensor|expected "
     "target dtype to be|not implemented for Long|not implemented for Byte|not implemented for Float|not implemented "
     "for Int|not implemented for Double|input must have the type torch.|one_hot is only applicable to index tensor|"
     "expected m1 and m2 to have the same dtype|input dtype*does not match weight dtype|mixed dtype (CPU)",
     "Weights are float32, which PyTorch calls Float. NumPy and pandas give float64, or Double, and image files uint8, "
     "or Byte; `from_numpy` keeps either. Class numbers and an Embedding's ids are int64, or Long. The labels of "
     "`BCELoss` and `MSELoss` are float32.",
     R"py(
-features = torch.from_numpy(np.ones((8, 4)))
+features = torch.from_numpy(np.ones((8, 4))).float()
model = nn.Linear(4, 2)
for batch in DataLoader(features, batch_size=4):
    model(batch)
)py"},
    {code::NoGradient, "The gradient of the loss cannot be computed",
     "does not require grad and does not have a grad_fn|grad can be implicitly created only for scalar outputs|Trying "
     "to backward through the graph a second time|Can't call numpy() on Tensor that requires grad",
     "`backward` follows one number back to the weights. `argmax`, a comparison, `detach`, `item` and `torch.tensor` "
     "cut that way. It can be gone only once, so a state that is carried to the next batch must be detached.",
     R"py(
model = nn.Linear(4, 1)
for features in DataLoader(torch.randn(8, 4), batch_size=4):
-    loss = model(features).detach().mean()
+    loss = model(features).mean()
    loss.backward()
)py"},
    {code::TrainingMode, "The model is validated in training mode", "",
     "Until `model.eval()`, Dropout drops units, and BatchNorm uses and learns the statistics of each batch. "
     "`torch.no_grad()` changes neither. The score is then not that of the model which will be used.",
     R"py(
model = nn.Sequential(nn.Dropout(), nn.Linear(4, 2))
train, val = random_split(TensorDataset(torch.randn(16, 4), torch.arange(16) % 2), [12, 4])
for features, labels in DataLoader(train, batch_size=4, shuffle=True):
    nn.functional.cross_entropy(model(features), labels).backward()
+model.eval()
with torch.no_grad():
    for features, labels in DataLoader(val, batch_size=4):
        nn.functional.cross_entropy(model(features), labels)
)py"},
    {code::ReshapeMismatch, "The new shape does not fit the tensor",
     "shape [*] is invalid for input of size|view size is not compatible with input tensor's size and stride",
     "`view` and `reshape` keep the number of items. Take the batch's size from the tensor, since the last batch is "
     "shorter, or use `flatten(1)`. After `permute` or `transpose`, only `reshape` works.",
     R"py(
for images in DataLoader(torch.rand(10, 1, 5, 5), batch_size=4):
-    rows = images.view(4, 25)
+    rows = images.flatten(1)
)py"},
    {code::BroadcastMismatch, "Two shapes cannot be broadcast together",
     "The size of tensor a (*must match the size of tensor b|doesn't match the broadcast shape|The expanded size of "
     "the tensor (",
     "Axes are lined up from the right, and each pair must be equal or have a 1. In `Normalize`, the message means "
     "that an image has another number of channels than there are means: it is grey, has transparency, or has its "
     "channels last.",
     R"py(
-normalize = transforms.Normalize([0.5, 0.5, 0.5], [0.5, 0.5, 0.5])
+normalize = transforms.Normalize([0.5], [0.5])
grey = datasets.FakeData(8, (1, 16, 16), transform=transforms.Compose([transforms.ToTensor(), normalize]))
images, labels = next(iter(DataLoader(grey, batch_size=4)))
)py"},
    {code::ShapeMismatch, "Two sizes that must agree do not",
     "Sizes of tensors must match except in dimension|Tensors must have same number of dimensions|Expected size for "
     "first two dimensions of batch2 tensor",
     "`torch.cat` needs all other axes equal. In a U-Net, a side that is odd before a pooling comes back one short, so "
     "give the images sides that each pooling can halve.",
     R"py(
-for images in DataLoader(torch.rand(4, 3, 15, 15), batch_size=2):
+for images in DataLoader(torch.rand(4, 3, 16, 16), batch_size=2):
    back = nn.functional.interpolate(nn.functional.max_pool2d(images, 2), scale_factor=2)
    torch.cat([images, back], dim=1)
)py"},
    {code::AxisOutOfRange, "There is no such axis",
     "Dimension out of range (expected to be in range of|too many indices for tensor of dimension|number of "
     "dimensions in the tensor input does not match the length of the desired ordering|number of dims don't match in "
     "permute",
     "The tensor has fewer axes than the call counts on. A grey image has none for its channels, and a `squeeze()` "
     "without an axis also drops that of a last batch of one example.",
     R"py(
for scores in DataLoader(torch.rand(5, 1, 3), batch_size=4):
-    scores.squeeze().argmax(dim=1)
+    scores.squeeze(1).argmax(dim=1)
)py"}};

} // namespace

std::vector<Entry> torchModelEntries() {
    return {std::begin(torchModelsTable), std::end(torchModelsTable)};
}

} // namespace shapescope::checks
