#include "core/checks/explanations/entry.h"

// Faults that a stage finds in its function or its input.

namespace shapescope::checks {
namespace {

constexpr Entry stagesTable[] = {
    {code::PredicateNotScalar, "A filter's function must give one answer for each element",
     "predicate must return a tf.bool scalar|Invalid predicate*scalar|predicate must return a scalar boolean|Filter "
     "predicate*must return a scalar bool",
     "A filter keeps or drops whole elements, so its function must return a single true or false. After `batch` an "
     "element is a whole batch, and comparing its labels gives one answer for each example in it.\n\nFilter before "
     "batching. If the condition is really about all the items of one example, combine them with `tf.reduce_all` or "
     "`tf.reduce_any`.",
     R"py(
ds = tf.data.Dataset.range(10)
-ds = ds.batch(4)
ds = ds.filter(lambda label: label % 2 == 0)
+ds = ds.batch(4)
)py"},
    {code::PredicateNotBool, "A filter's function must return a bool",
     "predicate must return a tf.bool scalar tensor*dtype=tf.int|predicate must return a tf.bool scalar "
     "tensor*dtype=tf.float",
     "Python takes any number that is not zero as true. A filter does not: its function must return a bool. Write the "
     "comparison out.",
     R"py(
ds = tf.data.Dataset.range(10)
-ds = ds.filter(lambda n: n % 2)
+ds = ds.filter(lambda n: n % 2 == 1)
)py"},
    {code::FunctionArguments, "The function's parameters do not fit the element",
     "<lambda>() takes*positional argument|<lambda>() missing*required positional|tf__*() takes*positional "
     "argument|tf__*() missing*required positional",
     "An element that is a tuple is spread over the function's parameters, one for each item. Any other element, a "
     "dict too, arrives as one argument.",
     R"py(
ds = tf.data.Dataset.from_tensor_slices({"x": [1.0, 2.0], "y": [0, 1]})
-ds = ds.map(lambda x, y: (x * 2, y))
+ds = ds.map(lambda row: (row["x"] * 2, row["y"]))
)py"},
    {code::NotADataset, "A dataset is needed here",
     "map_func must return a Dataset|argument must return a Dataset|Invalid input to zip|must be an (nested) structure "
     "of Dataset|Function must return a Dataset",
     "The functions of `flat_map` and `interleave` return a dataset for each element, and the stage joins those. A "
     "function that returns tensors belongs in `map`. `zip` takes datasets, in a tuple or a dict but not in a list.",
     R"py(
ds = tf.data.Dataset.from_tensor_slices([[1, 2], [3, 4]])
-ds = ds.flat_map(lambda row: row)
+ds = ds.flat_map(tf.data.Dataset.from_tensor_slices)
)py"},
    {code::BatchShapesDiffer, "The examples of a batch differ in shape",
     "Cannot batch tensors with different shapes|Cannot add tensor to the batch: number of elements does not match",
     "`batch` stacks examples into one tensor, so they all need the same shape. A `?` in an example's shape is a size "
     "that may vary: the length of a list, or the height, width or channels of an image.\n\nResize images and "
     "decode them with `channels=3`. For sequences use `padded_batch`, which fills the short ones up, or "
     "`ragged_batch`, which keeps their lengths.",
     R"py(
ds = tf.data.Dataset.range(1, 5).map(tf.range)
-ds = ds.batch(2)
+ds = ds.padded_batch(2)
)py"},
    {code::PaddedShapeMismatch, "An example does not fit its padded shape",
     "padded shape*is not compatible with|Attempted to pad to a smaller size|All elements in a batch must have the "
     "same rank as the padded shape",
     "`padded_shapes` gives the shape of one example, without the batch axis, for each component. It needs as many "
     "axes as the component has, and no size may be smaller than an example's, since padding never cuts. `None` pads "
     "to the longest in the batch, and is the default.",
     R"py(
ds = tf.data.Dataset.range(1, 5).map(tf.range)
-ds = ds.padded_batch(2, padded_shapes=[3])
+ds = ds.padded_batch(2, padded_shapes=[None])
)py"},
    {code::SliceSizesDiffer, "The components have different numbers of rows",
     "Dimensions*and*are not compatible|All components must have the same size in the 0th dimension|Unbatching*same "
     "batch size|Data cardinality is ambiguous|Input arrays should have the same number of samples as target arrays",
     "`from_tensor_slices` and `unbatch` cut every component along its first axis, and pair row i of one with row i of "
     "the others. That needs as many labels as there are examples, as `fit` does. An array that lies on its side, with "
     "the features "
     "first, is a common reason.",
     R"py(
features = [[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]]
-labels = [0, 1]
+labels = [0, 1, 0]
ds = tf.data.Dataset.from_tensor_slices((features, labels))
)py"},
};

} // namespace

std::vector<Entry> stageEntries() {
    return {std::begin(stagesTable), std::end(stagesTable)};
}

} // namespace shapescope::checks
