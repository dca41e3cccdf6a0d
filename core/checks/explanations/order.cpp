#include "core/checks/explanations/entry.h"

// Pipelines that run, with their elements in the wrong order or number.

namespace shapescope::checks {
namespace {

constexpr Entry orderTable[] = {
    {code::ShuffleAfterBatch, "The shuffle comes after the batch", "",
     "After `batch` an element is a whole batch, so a shuffle changes only the order of the batches. The same examples "
     "travel together in every epoch, and in sorted data each batch has one class.",
     R"py(
ds = tf.data.Dataset.range(100)
+ds = ds.shuffle(100)
ds = ds.batch(10)
-ds = ds.shuffle(100)
)py"},
    {code::WeakShuffle, "The buffer is too small to mix the classes", "",
     "A shuffle picks each element from a buffer of the next few. If the data is sorted by class and the buffer is "
     "shorter than a class, the first batches hold one class only. Use a buffer as large as the data; for images, "
     "shuffle the names before reading the files.",
     R"py(
labels = tf.range(300) // 100
ds = tf.data.Dataset.from_tensor_slices((tf.zeros([300, 2]), labels))
-ds = ds.shuffle(10)
+ds = ds.shuffle(300)
)py"},
    {code::CacheFreezesRandomness, "The cache comes after something random", "",
     "A cache stores the first pass and replays it, with every random choice that was made above it. Augmentation and "
     "shuffling then do the same in each epoch. Cache first.",
     R"py(
ds = tf.data.Dataset.from_tensor_slices(tf.ones([8, 2]))
+ds = ds.cache()
ds = ds.map(lambda x: x + tf.random.normal([2]))
-ds = ds.cache()
)py"},
    {code::SplitOverlaps, "The parts of a split overlap", "",
     "`take` and `skip` each start a pass of their own. If a shuffle above them deals anew for each pass, they cut "
     "different orders, and validation examples turn up in training. The scores then look better than the model is. "
     "`list_files` shuffles too, unless it is told not to.",
     R"py(
-data = tf.data.Dataset.range(100).shuffle(100)
+data = tf.data.Dataset.range(100).shuffle(100, seed=1, reshuffle_each_iteration=False)
validation = data.take(20)
ds = data.skip(20)
)py"},
    {code::ShuffleAfterRepeat, "The shuffle mixes the epochs", "",
     "After `repeat` the buffer holds the end of one epoch and the start of the next, so an example can come twice "
     "before another has come once. A shuffle before `repeat` deals anew for each epoch.",
     R"py(
ds = tf.data.Dataset.range(100)
-ds = ds.repeat(3).shuffle(100)
+ds = ds.shuffle(100).repeat(3)
)py"},
    {code::ShuffleBeforeWindow, "The steps of a series are shuffled", "",
     "A window is a run of neighbours. After a shuffle the neighbours are strangers, and the sequences mean nothing. "
     "Cut the windows first, and shuffle them whole.",
     R"py(
ds = tf.data.Dataset.range(100)
-ds = ds.shuffle(100)
ds = ds.window(5, shift=1, drop_remainder=True).flat_map(lambda window: window.batch(5))
+ds = ds.shuffle(100)
)py"},
    {code::ShuffledOnce, "Every epoch has the same order", "",
     "`reshuffle_each_iteration=False` is for a shuffle that a split or a zip relies on. Before `repeat` alone, it "
     "gives the same batches in every epoch.",
     R"py(
-ds = tf.data.Dataset.range(100).shuffle(100, reshuffle_each_iteration=False)
+ds = tf.data.Dataset.range(100).shuffle(100)
ds = ds.batch(10).repeat(3)
)py"},
    {code::ShuffledApart, "Features and labels are shuffled separately", "",
     "Each call of a shuffle draws an order of its own, so the rows of two arrays no longer belong together.",
     R"py(
features, labels = tf.ones([20, 3]), tf.range(20)
-ds = tf.data.Dataset.from_tensor_slices((tf.random.shuffle(features), tf.random.shuffle(labels)))
+ds = tf.data.Dataset.from_tensor_slices((features, labels)).shuffle(20)
)py"},
    {code::CutByClass, "take cuts data that is sorted by class", "",
     "The first part of sorted data holds the first classes, and the rest holds the others. A model is then tested on "
     "classes that it has never seen. Shuffle in one fixed order before the cut.",
     R"py(
data = tf.data.Dataset.from_tensor_slices((tf.ones([60, 2]), tf.range(60) // 20 + 2))
+data = data.shuffle(60, seed=1, reshuffle_each_iteration=False)
validation = data.take(20)
ds = data.skip(20)
)py"},
    {code::CountsBatches, "take counts batches, and was given a number of examples", "",
     "After `batch` an element is a whole batch. A count that is larger than the number of batches takes everything, "
     "and leaves nothing for the other part of a split.",
     R"py(
ds = tf.data.Dataset.range(100)
-ds = ds.batch(10).take(80)
+ds = ds.take(80).batch(10)
)py"},
    {code::PythonRunsOnce, "Python in a function runs only once", "",
     "A stage's function is traced once, and only its tensor operations run for each element. A counter that Python "
     "keeps goes up once, and is a constant from then on.",
     R"py(
-count = 0
-def numbered(x):
-    global count
-    count += 1
-    return count, x
-
-ds = tf.data.Dataset.range(5).map(numbered)
+ds = tf.data.Dataset.range(5).enumerate(1)
)py"},
    {code::EndlessInput, "A stage waits for the end of an endless dataset",
     "The calling iterator did not fully read the dataset being cached|When passing an infinitely repeating "
     "dataset|When providing an infinite dataset",
     "`repeat()` without a count never ends. A cache after it fills the memory and is never read, and a dataset that "
     "is concatenated to it is never reached. Given to `fit`, such a dataset or an endless generator needs "
     "`steps_per_epoch`.",
     R"py(
ds = tf.data.Dataset.range(5)
-ds = ds.repeat().cache()
+ds = ds.cache().repeat()
ds = ds.take(12)
)py"},
    {code::StepsOutrunData, "The steps outrun the data",
     "Your input ran out of data|Your dataset iterator ran out of data",
     "With `steps_per_epoch`, an epoch goes on where the last one stopped. When the batches run out, Keras 3 cuts that "
     "epoch short and Keras 2 stops training. Without it, each epoch is one pass over the data.",
     R"py(
ds = tf.data.Dataset.from_tensor_slices((tf.ones([16, 3]), tf.ones([16, 1]))).batch(4)
model = tf.keras.Sequential([tf.keras.layers.Dense(1)])
model.compile(loss="mse")
-model.fit(ds, steps_per_epoch=16)
+model.fit(ds)
)py"},
    {code::BatchedTwice, "The examples are batched twice", "",
     "A second `batch` makes batches of batches, with two leading axes. Keras's folder loaders and `make_csv_dataset` "
     "batch by themselves. To change the size, use `unbatch` first.",
     R"py(
ds = tf.data.Dataset.from_tensor_slices((tf.ones([16, 3]), tf.range(16))).batch(2)
+ds = ds.unbatch()
ds = ds.batch(4)
)py"},
    {code::SingleElement, "All the data is one element", "",
     "`from_tensors` makes a dataset of one element, which is the whole array. `from_tensor_slices` makes one element "
     "of each row.",
     R"py(
data = (tf.ones([20, 3]), tf.range(20))
-ds = tf.data.Dataset.from_tensors(data)
+ds = tf.data.Dataset.from_tensor_slices(data)
ds = ds.batch(5)
)py"},
    {code::ZipMisaligned, "The sides of a zip are out of step", "",
     "`zip` pairs elements by position. A shuffle or a filter on one side gives each example the label of another. So "
     "does a shuffle that both sides share, since each side starts a pass of its own; `list_files` is such a shuffle "
     "by default. Zip first, and shuffle the pairs.",
     R"py(
features = tf.data.Dataset.from_tensor_slices(tf.ones([10, 3]))
labels = tf.data.Dataset.from_tensor_slices(tf.range(10))
-ds = tf.data.Dataset.zip((features.shuffle(10), labels))
+ds = tf.data.Dataset.zip((features, labels)).shuffle(10)
)py"},
    {code::ZipLengthsDiffer, "The sides of a zip differ in length", "",
     "`zip` ends with its shortest side and drops the rest without a word. Features and labels that belong together "
     "have one length; if not, one side has a header, a gap, or a batch that the other lacks.",
     R"py(
features = tf.data.Dataset.from_tensor_slices(tf.ones([10, 3]))
labels = tf.data.Dataset.from_tensor_slices(tf.range(10))
-ds = tf.data.Dataset.zip((features.batch(5), labels))
+ds = tf.data.Dataset.zip((features, labels)).batch(5)
)py"},
    {code::FilterKeepsNothing, "The filter keeps no element",
     "Unexpected result of train_function (Empty logs)|Expected input data to be non-empty",
     "No element meets the condition, so the pipeline is empty. The message shows which values the filter saw. Often "
     "the label is of another data set, or the values have been scaled before the comparison.",
     R"py(
ds = tf.data.Dataset.range(10)
-ds = ds.filter(lambda label: label == 15)
+ds = ds.filter(lambda label: label == 5)
)py"},
    {code::FilterKeepsAll, "The filter's condition never looks at the element", "",
     "The condition was decided in Python, once, while the function was traced. That happens with `is`, and with sizes "
     "from `x.shape`, which are `None` where they vary. Use `tf.shape` and comparisons of tensors.",
     R"py(
ds = tf.data.Dataset.range(4).map(tf.range)
-ds = ds.filter(lambda row: row.shape[0] != 0)
+ds = ds.filter(lambda row: tf.shape(row)[0] != 0)
)py"},
    {code::NothingLeft, "A stage leaves no element", "Your input ran out of data|End of sequence",
     "`skip` drops as many elements as it is told, and after `batch` those are batches. `drop_remainder` drops "
     "everything if there is less than one full batch.",
     R"py(
ds = tf.data.Dataset.range(100)
-ds = ds.batch(10).skip(20)
+ds = ds.skip(20).batch(10)
)py"},
    {code::RemainderDropped, "drop_remainder drops more than a third of the data", "",
     "The examples that fill no whole batch are dropped, and without a shuffle they are the same ones in every pass. "
     "An evaluation then leaves them out.",
     R"py(
-ds = tf.data.Dataset.range(100).batch(64, drop_remainder=True)
+ds = tf.data.Dataset.range(100).batch(64)
)py"},
    {code::ErrorsIgnored, "ignore_errors dropped elements", "",
     "`ignore_errors` drops every element that fails, for whatever reason. The diagnostic lists their records. It is a "
     "note for a few, and a warning from a third of the data on, when the fault is more likely in the pipeline than in "
     "the records.",
     R"py(
ds = tf.data.Dataset.from_tensor_slices(["1.5", "2.5", "3"])
-ds = ds.map(lambda text: tf.strings.to_number(text, tf.int32))
+ds = ds.map(lambda text: tf.strings.to_number(text, tf.float32))
ds = ds.ignore_errors()
)py"},
    {code::ResultUnused, "A result is thrown away", "",
     "Datasets and tensors never change. A method such as `shuffle`, or a function such as `tf.reshape`, returns a new "
     "one, and does nothing unless that result is used.",
     R"py(
ds = tf.data.Dataset.range(10)
-ds.shuffle(10)
+ds = ds.shuffle(10)
ds = ds.batch(2)
)py"},
};

} // namespace

std::vector<Entry> orderEntries() {
    return {std::begin(orderTable), std::end(orderTable)};
}

} // namespace shapescope::checks
