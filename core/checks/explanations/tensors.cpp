#include "core/checks/explanations/entry.h"

// Faults in the shapes, dtypes and values that an op is given.

namespace shapescope::checks {
namespace {

constexpr Entry tensorsTable[] = {
    {code::RankMismatch, "A tensor has too many axes, or too few",
     "Dimension must be*but is|Can't concatenate scalars|Cannot unbatch an input with scalar|Shape must be rank|must "
     "be equal rank|must have either 3 or 4 dimensions|Shape must be at least rank|Shape must "
     "be at most rank|only supported for rank >= 1|Index out of range using input dim|must have rank|must be a "
     "scalar|should be a scalar|must be at least three-dimensional",
     "The rank is the number of axes. Axes come from `batch`, from `tf.expand_dims`, from `tf.one_hot`, and from "
     "brackets around a value; they go with `unbatch`, an index or a reduction. A function that was written for one "
     "example gets an axis too many once it stands after `batch`.",
     R"py(
ds = tf.data.Dataset.from_tensor_slices(tf.zeros([4, 28, 28]))
-ds = ds.map(lambda image: tf.image.resize(image, [14, 14]))
+ds = ds.map(lambda image: tf.image.resize(image[..., tf.newaxis], [14, 14]))
)py"},
    {code::UnknownRank, "The number of axes is not known",
     "images contains no shape|as_list() is not defined on an unknown TensorShape|Cannot take the length of shape with "
     "unknown rank|Cannot iterate over a shape with unknown rank|unknown rank|with unknown rank",
     "Some calls cannot tell, before running, how many axes their result has: `decode_image` (a GIF has four), "
     "`parse_tensor`, `py_function`, and `squeeze` without an axis. Others need to know it while the function is "
     "traced.\n\nPass `expand_animations=False` to `decode_image`, or state the shape with `tf.ensure_shape`.",
     R"py(
png = tf.io.encode_png(tf.zeros([8, 8, 3], tf.uint8))
ds = tf.data.Dataset.from_tensors(png)
-ds = ds.map(lambda data: tf.io.decode_image(data))
+ds = ds.map(lambda data: tf.io.decode_image(data, expand_animations=False))
ds = ds.map(lambda image: tf.image.resize(image, [4, 4]))
)py"},
    {code::ShapeMismatch, "Two sizes that must agree do not",
     "Last dimension of a grayscale image|must have 3 channels|in both shapes must be equal|Shapes of all inputs must "
     "match|is not compatible with expected shape|Dimensions of "
     "inputs should match|Can not squeeze dim|Can't convert non-rectangular Python sequence|Matrix "
     "size-incompatible|ConcatOp*must be equal|Shapes*are incompatible",
     "`tf.stack` needs equal shapes, `tf.concat` needs them equal but for one axis, and `tf.ensure_shape` and "
     "`set_shape` only assert a shape: they never change it. The diagnostic names the call that set the size which "
     "does not fit.",
     R"py(
ds = tf.data.Dataset.from_tensor_slices(tf.zeros([4, 3, 8, 8]))
+ds = ds.map(lambda image: tf.transpose(image, [1, 2, 0]))
ds = ds.map(lambda image: tf.ensure_shape(image, [8, 8, 3]))
)py"},
    {code::BroadcastMismatch, "Two shapes cannot be broadcast together",
     "Dimensions must be equal, but are|Incompatible shapes:|required broadcastable shapes|must be broadcastable|could "
     "not be broadcast together",
     "An operation on two tensors lines their axes up from the right. Each pair must be equal, or one of them 1. To "
     "combine a value for each row with all of that row, give it a last axis of size 1.",
     R"py(
ds = tf.data.Dataset.from_tensors(tf.ones([4, 3]))
-ds = ds.map(lambda x: x / tf.reduce_sum(x, axis=1))
+ds = ds.map(lambda x: x / tf.reduce_sum(x, axis=1, keepdims=True))
)py"},
    {code::ReshapeMismatch, "The new shape holds another number of items",
     "Input to reshape is a tensor with|Cannot reshape a tensor with|Dimension size must be evenly divisible|cannot "
     "reshape array of size",
     "`tf.reshape` keeps every item, so the sizes of both shapes must have the same product. If the count is off by a "
     "factor of 4 or 8, the bytes were decoded as the wrong dtype. If only the last batch fails, it is shorter than "
     "the others: write -1 for the batch size.",
     R"py(
ds = tf.data.Dataset.from_tensor_slices(tf.zeros([10, 2, 3])).batch(4)
-ds = ds.map(lambda x: tf.reshape(x, [4, 6]))
+ds = ds.map(lambda x: tf.reshape(x, [-1, 6]))
)py"},
    {code::NegativeSize, "A size is negative",
     "Paddings must be non-negative|Dimension*must be >= 0|Negative dimension size|Only one input size may be -1",
     "A size that is computed as a difference, such as a limit minus a length, turns negative for data that is longer "
     "than expected. Cut the data to the limit first, or raise the limit.",
     R"py(
ds = tf.data.Dataset.range(1, 6).map(tf.range)
+ds = ds.map(lambda row: row[:3])
ds = ds.map(lambda row: tf.pad(row, [[0, 3 - tf.shape(row)[0]]]))
)py"},
    {code::AxisOutOfRange, "There is no such axis",
     "Invalid reduction dimension|Expected dimension in the range|Expected concatenating dimensions in the range|not "
     "in the interval|axis*not in range|is out of bounds for array of dimension",
     "A tensor of rank n has the axes 0 to n - 1. An axis number that was written for a batch is one too high for a "
     "single example. Negative numbers count from the end, and mean the same before and after `batch`.",
     R"py(
ds = tf.data.Dataset.from_tensor_slices(tf.ones([4, 3]))
-ds = ds.map(lambda row: tf.reduce_sum(row, axis=1))
+ds = ds.map(lambda row: tf.reduce_sum(row, axis=-1))
)py"},
    {code::IndexOutOfRange, "An index lies beyond the end",
     "must have at least k columns|slice index*of dimension*out of bounds|indices*is not in [0,|list index out of "
     "range|tuple index out of "
     "range|Expected size[*] in|Expected begin[*] in|does not index into",
     "An axis of size n has the positions 0 to n - 1. Where the size depends on the data, the fault is often in what "
     "made the tensor: a split on a separator that the text does not hold gives one piece, and a misspelt feature "
     "gives none.",
     R"py(
ds = tf.data.Dataset.from_tensor_slices(["cats/1.png", "dogs/2.png"])
-ds = ds.map(lambda path: tf.strings.split(path, "\\")[-2])
+ds = ds.map(lambda path: tf.strings.split(path, "/")[-2])
)py"},
    {code::DTypeMismatch, "Two dtypes that must agree do not",
     "Dtype of argument*must be|must be scalar tf.int64 tensors|Invalid data types; op elements|must have compatible "
     "element specs|that does not match type*of argument|does not match expected type|Tensor conversion requested "
     "dtype|was expected "
     "to be a*tensor but is a|must have the same dtype|Incompatible dataset elements|that don't all match|Expected*but "
     "got*of type|Padding value should be|Can't convert Python sequence with mixed types|Cannot convert*to EagerTensor "
     "of dtype|Type mismatch between parsed tensor",
     "TensorFlow never converts between dtypes by itself. Images are decoded as uint8, `Dataset.range` and parsed "
     "integers are int64, `tf.shape` and Python's integers are int32, and NumPy's floats are float64. Use `tf.cast` on "
     "one side.",
     R"py(
ds = tf.data.Dataset.from_tensor_slices(tf.ones([4, 2], tf.uint8))
-ds = ds.map(lambda pixels: pixels * 0.5)
+ds = ds.map(lambda pixels: tf.cast(pixels, tf.float32) * 0.5)
)py"},
    {code::DTypeNotAllowed, "The op does not work on this dtype",
     "must be a 1-D int32 Tensor|not in list of allowed values|Cast string to*is not supported|Could not find device "
     "for node|is not in the list "
     "of allowed values",
     "Many ops take only some dtypes: indices are integers, and roots and logarithms need floats. `tf.cast` converts "
     "between numbers; text becomes a number with `tf.strings.to_number`.",
     R"py(
ds = tf.data.Dataset.from_tensor_slices([0.0, 2.0, 1.0])
-ds = ds.map(lambda label: tf.one_hot(label, 3))
+ds = ds.map(lambda label: tf.one_hot(tf.cast(label, tf.int32), 3))
)py"},
    {code::KindMismatch, "A ragged or sparse tensor, or a dataset, stands where a dense tensor is needed",
     "got <_VariantDataset|_VariantDataset object is not subscriptable|Failed to convert elements of "
     "SparseTensor|Failed to convert elements of tf.RaggedTensor|padded_batch is only "
     "supported for datasets that produce tensor elements|Failed to convert*_VariantDataset|_VariantDataset "
     "object|Input must be a SparseTensor|Expected*but got SparseTensor",
     "`VarLenFeature` gives a sparse tensor, splitting a batch of strings gives a ragged one, and `window` gives "
     "datasets. Most ops take none of these. Use `tf.sparse.to_dense`, `.to_tensor()`, or for windows `flat_map(lambda "
     "w: w.batch(size))`.",
     R"py(
ds = tf.data.Dataset.range(6).window(3, drop_remainder=True)
+ds = ds.flat_map(lambda window: window.batch(3))
ds = ds.map(lambda window: tf.reduce_sum(window))
)py"},
    {code::StructureMismatch, "Two nests of tuples and dicts differ",
     "The two structures don't have the same|If shallow structure is a sequence, input must also be|Unsupported return "
     "value from function passed to",
     "Datasets that are joined need elements of one structure, and arguments such as `padded_shapes` mirror the "
     "element: a tuple for a tuple, and a dict with the same keys for a dict. A list counts as one tensor, not as a "
     "structure.",
     R"py(
first = tf.data.Dataset.from_tensors((1.0, 0))
-second = tf.data.Dataset.from_tensors(2.0)
+second = tf.data.Dataset.from_tensors((2.0, 1))
ds = first.concatenate(second)
)py"},
    {code::BranchMismatch, "The branches of a condition give different things",
     "true_fn and false_fn arguments to tf.cond must have the same|in the main branch, but*in the else branch|must "
     "also be initialized in the else branch|must have the same nested structure in the main and else",
     "Both branches of `tf.cond`, or of an `if` on a tensor, are traced, and the result has one type whichever runs. "
     "They must give the same structure and dtypes, and a variable that is read afterwards must be set in both.",
     R"py(
def halve_if_even(n):
-    return tf.cond(n % 2 == 0, lambda: n / 2, lambda: n)
+    return tf.cond(n % 2 == 0, lambda: n // 2, lambda: n)

ds = tf.data.Dataset.range(4).map(halve_if_even)
)py"},
    {code::LoopShapeChanges, "A loop's variable changes its shape",
     "enters the loop with shape|before the loop, but*after one iteration",
     "The body of a loop over tensors is traced once, so each variable must leave it with the shape that it came in "
     "with. Declare the sizes that change with `shape_invariants`, or collect the pieces in a `tf.TensorArray`.",
     R"py(
def ones(n):
    grow = lambda i, row: (i + 1, tf.concat([row, [1]], 0))
-    return tf.while_loop(lambda i, row: i < n, grow, [0, tf.ones([1], tf.int32)])[1]
+    shapes = [tf.TensorShape([]), tf.TensorShape([None])]
+    return tf.while_loop(lambda i, row: i < n, grow, [0, tf.ones([1], tf.int32)], shapes)[1]

ds = tf.data.Dataset.from_tensor_slices([1, 2]).map(ones)
)py"},
    {code::CropTooLarge, "The crop is larger than the image",
     "Need value.shape >= size|must be >= target + offset|target_height must be <=|Invalid crop window",
     "A crop must lie inside the image, in every axis. Where images differ in size, the smallest decides. Resize "
     "or pad them first.",
     R"py(
ds = tf.data.Dataset.from_tensor_slices(tf.zeros([4, 28, 28, 3]))
+ds = ds.map(lambda image: tf.image.resize_with_crop_or_pad(image, 36, 36))
ds = ds.map(lambda image: tf.image.random_crop(image, [32, 32, 3]))
)py"},
    {code::EmptyInput, "There is nothing to work on",
     "Reduction axis*is empty|Tried to stack elements of an empty list|input image must be of non-zero size",
     "Some results do not exist for no items: the position of the largest, or the shape of a stack of nothing. One "
     "record with an empty list is enough. Filter such records out, or give them a value of their own.",
     R"py(
ds = tf.data.Dataset.range(3).map(tf.range)
+ds = ds.filter(lambda row: tf.size(row) > 0)
ds = ds.map(lambda row: tf.argmax(row))
)py"},
    {code::DivisionByZero, "An integer is divided by zero", "Integer division by zero|division by zero|modulo by zero",
     "Dividing floats by zero gives infinity or NaN, but for integers it is an error. Guard the divisor, for example "
     "with `tf.maximum`.",
     R"py(
ds = tf.data.Dataset.range(3)
-ds = ds.map(lambda n: 12 // n)
+ds = ds.map(lambda n: 12 // tf.maximum(n, 1))
)py"},
    {code::AssertionFailed, "An assertion does not hold",
     "assertion failed|Condition x*did not hold|The test dataset was expected to contain|was expected to "
     "contain*elements but contained",
     "A check in the pipeline, such as `tf.debugging.assert_less` or `assert_cardinality`, met data that breaks it. "
     "The diagnostic names the record. Either that record or the assumption is wrong.",
     R"py(
ds = tf.data.Dataset.range(5)
-ds = ds.apply(tf.data.experimental.assert_cardinality(4))
+ds = ds.apply(tf.data.experimental.assert_cardinality(5))
)py"},
    {code::InvalidArgument, "An argument has a value that the op does not take",
     "must be greater than zero|must be positive|Resize method is not implemented",
     "The message names the parameter and what it takes. Sizes and counts that are computed, such as a length divided "
     "by a number of workers, easily come out as 0.",
     R"py(
ds = tf.data.Dataset.range(6)
-ds = ds.batch(6 // 8)
+ds = ds.batch(max(1, 6 // 8))
)py"},
};

} // namespace

std::vector<Entry> tensorEntries() {
    return {std::begin(tensorsTable), std::end(tensorsTable)};
}

} // namespace shapescope::checks
