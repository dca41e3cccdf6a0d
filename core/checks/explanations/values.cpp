#include "core/checks/explanations/entry.h"

// Pipelines that run, with the wrong numbers in their elements.

namespace shapescope::checks {
namespace {

constexpr Entry valuesTable[] = {
    {code::RandomFrozen, "A random number is drawn only once", "",
     "A function is traced once. NumPy and Python's `random` run at that moment, and their result is a constant from "
     "then on. The functions of `tf.random` become part of the pipeline, and draw for each element. A stateless op "
     "with a constant seed repeats itself too.",
     R"py(
ds = tf.data.Dataset.from_tensor_slices(tf.ones([8, 2]))
-ds = ds.map(lambda x: x * np.random.uniform(0.5, 1.5))
+ds = ds.map(lambda x: x * tf.random.uniform([], 0.5, 1.5))
)py"},
    {code::RandomPerBatch, "One random choice serves a whole batch", "",
     "`random_brightness`, `random_contrast`, `random_saturation`, `random_hue` and `random_crop` draw once for each "
     "call. After `batch`, all images of a batch change in the same way.",
     R"py(
ds = tf.data.Dataset.from_tensor_slices(tf.ones([8, 8, 8, 3]))
-ds = ds.batch(4)
ds = ds.map(lambda image: tf.image.random_contrast(image, 0.5, 1.5))
+ds = ds.batch(4)
)py"},
    {code::RandomPairDiffers, "An image and its mask are moved by different random choices", "",
     "Each random call draws for itself, so two flips or crops disagree for many elements, and the mask no longer lies "
     "on its image. Join the two along the channels, or use stateless ops with one seed.",
     R"py(
def flip(image, mask):
-    return tf.image.random_flip_left_right(image), tf.image.random_flip_left_right(mask)
+    both = tf.image.random_flip_left_right(tf.concat([image, mask], -1))
+    return both[..., :3], both[..., 3:]

ds = tf.data.Dataset.from_tensor_slices((tf.ones([4, 8, 8, 3]), tf.ones([4, 8, 8, 1]))).map(flip)
)py"},
    {code::BoxesUnmoved, "An image is flipped, cropped or resized without its boxes", "",
     "Boxes are only numbers, and no image op changes them. Mirror them with a flip, and shift them with a crop or "
     "with "
     "padding. Boxes in pixels must be scaled with a resize; boxes in fractions of the image need not be.",
     R"py(
def flip(image, boxes):
    top, left, bottom, right = tf.unstack(boxes, axis=1)
-    return tf.image.flip_left_right(image), tf.stack([top, left, bottom, right], axis=1)
+    return tf.image.flip_left_right(image), tf.stack([top, 1 - right, bottom, 1 - left], axis=1)

ds = tf.data.Dataset.from_tensors((tf.ones([8, 8, 3]), [[0.1, 0.2, 0.5, 0.4]])).map(flip)
)py"},
    {code::BoxesInvalid, "Boxes have no area, or lie outside their image", "",
     "A box whose far edge is not beyond its near edge matches nothing, and its size gives NaN in a logarithm. A flip "
     "must swap the two edges that it mirrors. After a crop, clip the boxes and drop those that have no area left. "
     "Rows "
     "that only pad a batch do not count.",
     R"py(
boxes = np.float32([[0.1, 0.2, 0.5, 0.4], [0.5, 0.5, 0.9, 1.0], [0.6, 0.7, 0.8, 0.7]])
+boxes = boxes[(boxes[:, 2] > boxes[:, 0]) & (boxes[:, 3] > boxes[:, 1])]
ds = tf.data.Dataset.from_tensors((tf.ones([8, 8, 3]), boxes)).repeat(4)
)py"},
    {code::AccidentalBroadcast, "A column and a vector broadcast to a square", "",
     "Axes line up from the right, so `[N, 1]` with `[N]` gives `[N, N]`: every example meets every other. Give both "
     "the same shape.",
     R"py(
ds = tf.data.Dataset.from_tensor_slices((tf.ones([8, 1]), tf.ones([8]))).batch(4)
-ds = ds.map(lambda price, weight: price * weight)
+ds = ds.map(lambda price, weight: price * weight[:, tf.newaxis])
)py"},
    {code::ExtraAxis, "The result has an axis that nobody meant", "",
     "`tf.one_hot` adds an axis to whatever it gets: labels of shape `[1]` keep theirs, and labels that are one-hot "
     "already get a second. `tf.gather` without `batch_dims` applies each example's indices to the whole batch.",
     R"py(
ds = tf.data.Dataset.from_tensor_slices([[0], [2], [1]])
-ds = ds.map(lambda label: tf.one_hot(label, 3))
+ds = ds.map(lambda label: tf.one_hot(label[0], 3))
)py"},
    {code::BatchAxisLost, "The first axis no longer counts the examples", "",
     "`tf.argmax` and `tf.stack` work along axis 0 unless they are told otherwise, and after `batch` that is the axis "
     "of the examples. A reshape with -1 in front can change their number, and `tf.squeeze` without an axis drops the "
     "batch axis of a last batch of one.",
     R"py(
ds = tf.data.Dataset.from_tensor_slices((tf.ones([8]), tf.zeros([8]))).batch(4)
-ds = ds.map(lambda a, b: tf.stack([a, b]))
+ds = ds.map(lambda a, b: tf.stack([a, b], axis=-1))
)py"},
    {code::PixelsScrambled, "The pixels are read in the wrong order", "",
     "`tf.reshape` never moves a number. CIFAR stores all red values, then all green, then all blue, so it must be "
     "reshaped to `[3, 32, 32]` and then transposed. Shapescope compares how smooth the first images are in each "
     "order, and in the same way finds a swapped height and width.",
     R"py(
def parse(record):
    pixels = tf.io.decode_raw(record, tf.uint8)[1:]
-    return tf.reshape(pixels, [32, 32, 3])
+    return tf.transpose(tf.reshape(pixels, [3, 32, 32]), [1, 2, 0])

ds = tf.data.FixedLengthRecordDataset("images.bin", 3073).map(parse)
)py"},
    {code::ChannelsMisread, "An image function takes the wrong axes for the image", "",
     "The functions of `tf.image` take the last three axes as height, width and channels. With the channels first, or "
     "on a batch of grey images without a channel axis, they resize or flip something else.",
     R"py(
ds = tf.data.Dataset.from_tensor_slices(tf.ones([8, 28, 28])).batch(4)
-ds = ds.map(lambda images: tf.image.resize(images, [14, 14]))
+ds = ds.map(lambda images: tf.image.resize(images[..., tf.newaxis], [14, 14]))
)py"},
    {code::MaskInterpolated, "Resizing blends the class numbers of a mask", "",
     "Halfway between class 1 and class 3 lies class 2, which has nothing to do with either. Resize masks with "
     "`method=\"nearest\"`.",
     R"py(
ds = tf.data.Dataset.from_tensors(tf.reshape(tf.range(64) % 2 * 3, [8, 8, 1]))
-ds = ds.map(lambda mask: tf.image.resize(mask, [12, 12]))
+ds = ds.map(lambda mask: tf.image.resize(mask, [12, 12], method="nearest"))
)py"},
    {code::ScaledTwice, "The pixels are scaled twice", "",
     "`convert_image_dtype` brings bytes into the range 0 to 1, as a division by 255 or a `Rescaling` layer does. "
     "Doing two of these leaves images that are almost black.",
     R"py(
ds = tf.data.Dataset.from_tensors(tf.cast(tf.reshape(tf.range(192), [8, 8, 3]), tf.uint8))
ds = ds.map(lambda image: tf.image.convert_image_dtype(image, tf.float32))
-ds = ds.map(lambda image: image / 255)
)py"},
    {code::RangeMismatch, "A call assumes another range than the pixels have", "",
     "Pixels span 0 to 255 or 0 to 1, and nothing in a float tensor says which. `convert_image_dtype` takes every "
     "float to be in 0 to 1 already, and `resize` returns floats without scaling them, so their order matters. Means, "
     "limits and brightness deltas must be written for the range in use.",
     R"py(
def prepare(image):
-    return tf.image.convert_image_dtype(tf.image.resize(image, [8, 8]), tf.float32)
+    return tf.image.resize(tf.image.convert_image_dtype(image, tf.float32), [8, 8])

ds = tf.data.Dataset.from_tensors(tf.cast(tf.reshape(tf.range(192), [8, 8, 3]), tf.uint8)).map(prepare)
)py"},
    {code::ValuesLost, "Values do not fit their dtype", "",
     "Arithmetic on uint8 wraps around: 100 - 128 is 228. So does a cast to a dtype that is too narrow, and a cast of "
     "pixels in 0 to 1 to an integer leaves only zeros. Compute in float32.",
     R"py(
ds = tf.data.Dataset.from_tensors(tf.constant([10, 100, 200], tf.uint8))
-ds = ds.map(lambda pixels: pixels - 128)
+ds = ds.map(lambda pixels: tf.cast(pixels, tf.float32) - 128)
)py"},
    {code::NotFinite, "The result holds NaN or infinity", "Tensor had NaN values|Tensor had Inf values|loss: nan",
     "A division by zero, or the logarithm or root of a number that is too small, raises nothing for floats. One such "
     "value makes a model's loss NaN.",
     R"py(
ds = tf.data.Dataset.from_tensor_slices([2.0, 0.0, 5.0])
-ds = ds.map(lambda count: tf.math.log(count))
+ds = ds.map(lambda count: tf.math.log1p(count))
)py"},
    {code::LabelOutOfRange, "A label is beyond the number of classes",
     "Received a label value of*which is outside the valid range",
     "Classes are numbered from 0. `tf.one_hot` gives a row of zeros for any other number, without an error, so those "
     "examples belong to no class. Labels that count from 1 are the usual reason.",
     R"py(
ds = tf.data.Dataset.from_tensor_slices([1, 2, 3])
-ds = ds.map(lambda label: tf.one_hot(label, 3))
+ds = ds.map(lambda label: tf.one_hot(label - 1, 3))
)py"},
    {code::LabelScaled, "Class numbers are scaled like pixels", "",
     "A label or a mask that is divided by 255, or that goes through `convert_image_dtype`, holds fractions near 0, "
     "and every class becomes class 0. Scale the image alone.",
     R"py(
ds = tf.data.Dataset.from_tensor_slices((tf.fill([4, 8, 8, 3], 200), tf.range(4)))
-ds = ds.map(lambda image, label: (image / 255, label / 255))
+ds = ds.map(lambda image, label: (image / 255, label))
)py"},
    {code::LabelLeaks, "The label is among the features", "",
     "One feature equals the label in every example that was looked at. A model learns to copy it, scores perfectly, "
     "and is of no use on new data.",
     R"py(
ds = tf.data.Dataset.from_tensor_slices(tf.sin(tf.reshape(tf.range(120.0), [30, 4])))
-ds = ds.map(lambda row: (row, row[-1]))
+ds = ds.map(lambda row: (row[:-1], row[-1]))
)py"},
    {code::ClassesUnused, "Most classes never occur", "",
     "All labels lie in the first quarter of the places that `tf.one_hot` has. The depth is that of another data set, "
     "or another label is read, such as CIFAR-100's coarse one for its fine one.",
     R"py(
ds = tf.data.Dataset.from_tensor_slices(tf.range(600) % 10)
-ds = ds.map(lambda label: tf.one_hot(label, 100))
+ds = ds.map(lambda label: tf.one_hot(label, 10))
)py"},
    {code::LookupMisses, "Names are not found among the classes", "",
     "A table gives its default for a key that it lacks, and `tf.argmax(name == NAMES)` gives 0. The keys may differ "
     "in letter case or spaces, or the wrong part of a path is looked up.",
     R"py(
-NAMES = ["Cat", "Dog"]
+NAMES = ["cat", "dog"]
table = tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(NAMES, [0, 1]), -1)
ds = tf.data.Dataset.from_tensor_slices(["cat", "dog", "dog", "cat"])
ds = ds.map(lambda name: table.lookup(name))
)py"},
    {code::LabelConstant, "Every example gets the same label", "",
     "The label is computed from the data, and came out the same for all of it. The comparison never holds, or it "
     "looks at something that all examples share.",
     R"py(
paths = [f"pets/{kind}/{i}.png" for kind in ("cat", "dog") for i in range(8)]
ds = tf.data.Dataset.from_tensor_slices(paths)
-ds = ds.map(lambda path: (path, tf.strings.split(path, "/")[0] == "dog"))
+ds = ds.map(lambda path: (path, tf.strings.split(path, "/")[1] == "dog"))
)py"},
};

} // namespace

std::vector<Entry> valueEntries() {
    return {std::begin(valuesTable), std::end(valuesTable)};
}

} // namespace shapescope::checks
