#include "core/checks/explanations/entry.h"

// Faults in the Python itself, most of them where it meets a traced tensor.

namespace shapescope::checks {
namespace {

constexpr Entry pythonTable[] = {
    {code::StaticSizeUnknown, "A size that is not known yet reads as None",
     "None values not supported|unsupported operand type(s)*NoneType|Cannot convert a partially known "
     "TensorShape|Failed to convert elements of*None|Attempt to convert a value (None)|NoneType object cannot be "
     "interpreted as an integer|Cannot convert an unknown Dimension|Cannot infer argument num from shape",
     "A function is traced once, before any data flows. `x.shape` holds what is known then, and `None` for each `?`, "
     "such as the batch size or the height of a decoded image. `tf.shape(x)` is a tensor with the real sizes of each "
     "element.",
     R"py(
ds = tf.data.Dataset.range(10).batch(4)
-ds = ds.map(lambda x: tf.range(x.shape[0]))
+ds = ds.map(lambda x: tf.range(tf.shape(x)[0]))
)py"},
    {code::TensorAsIndex, "A tensor cannot index a Python list",
     "list indices must be integers or slices, not*Tensor|tuple indices must be integers or slices, not*Tensor|Tensor "
     "object cannot be interpreted as an integer",
     "Python needs the index while the function is traced, and a tensor has no value then. Let TensorFlow do the "
     "picking, with `tf.gather`.",
     R"py(
NAMES = ["cat", "dog"]
ds = tf.data.Dataset.range(2)
-ds = ds.map(lambda label: NAMES[label])
+ds = ds.map(lambda label: tf.gather(NAMES, label))
)py"},
    {code::TensorAsKey, "A tensor cannot be the key of a Python dict", "Tensor is unhashable|unhashable type: *Tensor",
     "A dict is looked up while the function is traced, and a tensor has no value then. A `tf.lookup.StaticHashTable` "
     "looks it up for each element.",
     R"py(
IDS = {"cat": 0, "dog": 1}
+pairs = tf.lookup.KeyValueTensorInitializer(list(IDS), list(IDS.values()))
+table = tf.lookup.StaticHashTable(pairs, default_value=-1)
ds = tf.data.Dataset.from_tensor_slices(["dog", "cat"])
-ds = ds.map(lambda name: IDS[name])
+ds = ds.map(lambda name: table.lookup(name))
)py"},
    {code::TensorAsBool, "A condition needs one true or false",
     "as a Python bool is not allowed|condition of if statement expected to be tf.bool scalar|The truth value of an "
     "array with more than one element",
     "An `if` on a tensor becomes `tf.cond`, which takes one branch for the whole element, so the condition must be a "
     "single bool. To choose item by item, use `tf.where`.",
     R"py(
def rectify(x):
-    if x < 0:
-        x = -x
-    return x
+    return tf.where(x < 0, -x, x)

ds = tf.data.Dataset.from_tensor_slices([[1, -2], [-3, 4]]).map(rectify)
)py"},
    {code::TensorAsPythonValue, "Python asks a traced tensor for its value",
     "Tensor object has no attribute|Cannot convert a symbolic*to a numpy array|Iterating over a symbolic tf.Tensor is "
     "not allowed|expected str, bytes or os.PathLike object, not*Tensor|Dimension value must be integer or None|does "
     "not support item assignment|len is not well defined for a symbolic Tensor",
     "Inside `map` a tensor stands for every element at once and has no value, so `.numpy()`, NumPy's functions, "
     "`os.path` and string methods cannot work on it. Use the `tf` function for the job, such as those of "
     "`tf.strings`.",
     R"py(
ds = tf.data.Dataset.from_tensor_slices(["Cat", "Dog"])
-ds = ds.map(lambda name: name.numpy().lower())
+ds = ds.map(lambda name: tf.strings.lower(name))
)py"},
    {code::SyntaxError, "The text is not Python", "SyntaxError|IndentationError",
     "The place that is marked is where reading stopped. The fault often lies just before it: a bracket or a quote "
     "that was never closed, or a missing colon or comma. The other statements are still checked.",
     R"py(
ds = tf.data.Dataset.range(4)
-ds = ds.map(lambda n n + 1)
+ds = ds.map(lambda n: n + 1)
)py"},
    {code::UnknownName, "A name is not defined", "NameError|is not defined|referenced before assignment",
     "The name is misspelt, or is set only further down, or its import is missing.",
     R"py(
BATCH_SIZE = 2
-ds = tf.data.Dataset.range(4).batch(BATCHSIZE)
+ds = tf.data.Dataset.range(4).batch(BATCH_SIZE)
)py"},
    {code::WrongArguments, "The arguments do not fit the function's parameters",
     "got an unexpected keyword argument|required positional argument|got multiple values for argument|positional "
     "argument*given",
     "An argument is missing, is given twice, or has a name that the function does not know. Some parameters changed "
     "their names between TensorFlow 1 and 2.",
     R"py(
ds = tf.data.Dataset.range(4)
-ds = ds.batch(size=2)
+ds = ds.batch(batch_size=2)
)py"},
    {code::PythonError, "Python itself raises an error",
     "The dataset length is|must be a callable|KeyError|values to unpack|object is not callable|object is not "
     "subscriptable",
     "The code fails as plain Python would: a key that a dict lacks, too many values to unpack, or an exception that "
     "the script raises itself.",
     R"py(
ds = tf.data.Dataset.from_tensor_slices({"image": [1.0, 2.0]})
-ds = ds.map(lambda row: row["photo"])
+ds = ds.map(lambda row: row["image"])
)py"},
    {code::TensorFlow1Name, "Only TensorFlow 1 has this name", "module tensorflow has no attribute",
     "Shapescope reads both spellings, but TensorFlow 2 has moved this function. Use the name that the note gives, or "
     "import `tensorflow.compat.v1`.",
     R"py(
ds = tf.data.Dataset.from_tensor_slices(["1", "2"])
-ds = ds.map(lambda text: tf.string_to_number(text))
+ds = ds.map(lambda text: tf.strings.to_number(text))
)py"},
};

} // namespace

std::vector<Entry> pythonEntries() {
    return {std::begin(pythonTable), std::end(pythonTable)};
}

} // namespace shapescope::checks
