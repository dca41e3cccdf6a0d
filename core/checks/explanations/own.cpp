#include "core/checks/explanations/entry.h"

// What is about Shapescope itself, and not about TensorFlow.

namespace shapescope::checks {
namespace {

constexpr Entry ownTable[] = {
    {code::PipelineFile, "The pipeline file cannot be understood", "",
     "A pipeline file is TOML, with one `[[stage]]` table for each stage. Each names an `op`, and gives that op's "
     "parameters under their tf.data names. `shapescope reference` lists them.",
     R"py(
format = 1

[[stage]]
op = "sample"

[[stage]]
-op = "bacth"
+op = "batch"
batch_size = 32
)py"},
    {code::LessonMistake, "No answer can solve this lesson", "",
     "The `[lesson]` table has a condition that nothing meets: `keeps` names no op, `yields` names no type, or a count "
     "is negative. It is for the teacher to mend.",
     R"py(
format = 1

[lesson]
title = "Pairs"
-keeps = ["bacth"]
+keeps = ["batch"]

[[stage]]
op = "sample"
)py"},
    {code::NeedsInput, "Only the type of some data is known", "You must feed a value for placeholder",
     "The shapes can be checked, but there is nothing to run: a placeholder has no value, or a data set is not on this "
     "computer. Put data in its place.",
     R"py(
import tensorflow.compat.v1 as tf

tf.disable_eager_execution()
-rows = tf.placeholder(tf.float32, [None, 3])
+rows = tf.ones([4, 3])
ds = tf.data.Dataset.from_tensor_slices(rows)
)py"},
    {code::Unsupported, "Shapescope cannot follow this", "",
     "This is no fault of the pipeline. Shapescope runs neither Python nor TensorFlow, so it cannot see into other "
     "libraries. It goes on with what it knows, and never guesses the rest. State the "
     "shape of the result, or write the step with `tf` functions.",
     R"py(
-import librosa
ds = tf.data.Dataset.from_tensor_slices(tf.ones([4, 100]))
-ds = ds.map(lambda sound: librosa.util.normalize(sound))
+ds = ds.map(lambda sound: sound / tf.reduce_max(tf.abs(sound)))
)py"},
    {code::LimitExceeded, "Something is larger than Shapescope takes", "OOM when allocating tensor",
     "A tensor, a loop or a file is past a limit that keeps Shapescope quick and within memory. A size of this order "
     "is usually a mistake in the numbers that it was computed from.",
     R"py(
ds = tf.data.Dataset.range(1, 3)
-ds = ds.map(lambda n: tf.zeros([n * 100000, 100000, 100000]))
+ds = ds.map(lambda n: tf.zeros([n * 100, 100]))
)py"},
    {code::WriteFailed, "The output cannot be written", "",
     "The folder does not exist or may not be written to, the disk is full, or the elements do not fit the format. A "
     "file appears under its name only once it is complete, so an earlier one is left as it was.",
     R"py(
-# shapescope run example.py --output nowhere/numbers.npz
+# shapescope run example.py --output numbers.npz
ds = tf.data.Dataset.range(4)
)py"},
    {code::FormulaGuarded, "Some text got an apostrophe in front", "",
     "A spreadsheet runs a cell that starts with `=`, `+`, `-` or `@` as a formula, so CSV output puts an apostrophe "
     "before such text. The `table` stage takes it off again; other programs see it. The other formats keep text as "
     "it is.",
     R"py(
-# shapescope run example.py --output posts.csv
+# shapescope run example.py --output posts.jsonl
ds = tf.data.Dataset.from_tensor_slices(["@anna thanks", "see you"])
)py"},
    {code::AssumedSpec, "The type of a source is taken on trust", "",
     "Shapescope does not fetch data sets. It takes the elements to be what a well-known data set holds, or what the "
     "code "
     "that makes a list suggests. The shapes below are right if that is.",
     R"py(
-from sklearn.datasets import load_iris
-ds = tf.data.Dataset.from_tensor_slices(load_iris().data)
+ds = tf.data.Dataset.from_tensor_slices([[1, 2], [3, 4]])
)py"},
    {code::SkippedInput, "Some of the data is not read", "",
     "A folder loader reads only files with the endings that it knows, and passes over the others, as Keras does. "
     "Opening "
     "data may also leave out other splits, arrays or features that do not fit the rest, and a table's title, totals "
     "or row numbers. The message names them, in case they were meant to be read.",
     R"py(
-ds = tf.keras.utils.image_dataset_from_directory("downloads")
+ds = tf.keras.utils.image_dataset_from_directory("photos")
)py"},
};

} // namespace

std::vector<Entry> ownEntries() {
    return {std::begin(ownTable), std::end(ownTable)};
}

} // namespace shapescope::checks
