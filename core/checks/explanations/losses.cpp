#include "core/checks/explanations/entry.h"

// Models that train without complaint, and learn nothing or report the wrong thing.

namespace shapescope::checks {
namespace {

constexpr Entry lossesTable[] = {
    {code::LogitsMismatch, "A loss gets logits for probabilities, or the other way round",
     "received `from_logits=True`, but the `output` argument was produced by",
     "A cross-entropy takes probabilities, or with `from_logits=True` the numbers before the softmax or sigmoid. Taken "
     "for probabilities, logits are clipped to 0 to 1, and most of them give no gradient. Taken for logits, "
     "probabilities go through the function twice, unless Keras can still reach the numbers before it.",
     R"py(
ds = tf.data.Dataset.from_tensor_slices((tf.ones([4, 5]), [0, 1, 2, 0])).batch(2)
model = tf.keras.Sequential([tf.keras.layers.Dense(3)])
-model.compile(loss="sparse_categorical_crossentropy")
+model.compile(loss=tf.keras.losses.SparseCategoricalCrossentropy(from_logits=True))
model.fit(ds)
)py"},
    {code::SingleClass, "One unit is treated as a choice among classes",
     "You are using a softmax over axis * This axis has size 1|expected y_pred.shape to be (batch_size, num_classes)",
     "A softmax and a categorical cross-entropy share a probability of 1 among the units of the last axis. A single "
     "unit gets all of it, whatever the input. For two classes, use one unit with a sigmoid and "
     "`binary_crossentropy`, or two units with a softmax.",
     R"py(
ds = tf.data.Dataset.from_tensor_slices((tf.ones([4, 5]), [0, 1, 1, 0])).batch(2)
-model = tf.keras.Sequential([tf.keras.layers.Dense(1, activation="softmax")])
+model = tf.keras.Sequential([tf.keras.layers.Dense(1, activation="sigmoid")])
model.compile(loss="binary_crossentropy")
model.fit(ds)
)py"},
    {code::MetricUnsuited, "A metric measures something else than it seems to", "",
     "The class `Accuracy` asks whether predictions equal their labels, which probabilities hardly ever do. "
     "`categorical_accuracy` takes one-hot labels, and `sparse_categorical_accuracy` class numbers; both need a unit "
     "for each class. The string `\"accuracy\"` picks the right one from the shapes.",
     R"py(
ds = tf.data.Dataset.from_tensor_slices((tf.ones([4, 5]), [0, 1, 1, 0])).batch(2)
model = tf.keras.Sequential([tf.keras.layers.Dense(1, activation="sigmoid")])
-model.compile(loss="binary_crossentropy", metrics=[tf.keras.metrics.Accuracy()])
+model.compile(loss="binary_crossentropy", metrics=["accuracy"])
model.fit(ds)
)py"}};

} // namespace

std::vector<Entry> lossEntries() {
    return {std::begin(lossesTable), std::end(lossesTable)};
}

} // namespace shapescope::checks
