#include "core/checks/explanations/entry.h"

// Models that train well, and are measured wrongly.

namespace shapescope::checks {
namespace {

constexpr Entry evaluationTable[] = {
    {code::PreparedDifferently, "A model is tried on data that is prepared in another way", "",
     "A model knows only the range, the order of channels and the class numbers that it was trained with. If "
     "validation, "
     "evaluation or prediction gets others, the scores say nothing about it. Only augmentation belongs to training "
     "alone.",
     R"py(
images = (np.arange(8 * 8 * 8 * 3) % 256).reshape(8, 8, 8, 3).astype("float32")
pairs = tf.data.Dataset.from_tensor_slices((images, np.arange(8) % 2)).batch(4)
scaled = pairs.map(lambda image, label: (image / 255, label))
model = tf.keras.Sequential([tf.keras.layers.Flatten(), tf.keras.layers.Dense(2, activation="softmax")])
model.compile("adam", "sparse_categorical_crossentropy")
-model.fit(scaled, validation_data=pairs)
+model.fit(scaled, validation_data=scaled)
)py"},
    {code::PredictionsShuffled, "Predictions are compared with the labels of other examples", "",
     "`predict` goes through a dataset once, and a loop that gathers its labels goes through it again. If it is "
     "shuffled, the two orders differ, and a good model scores no better than chance. The `classes` of a generator are "
     "in the order of its files, whatever order it gives them in.",
     R"py(
ds = tf.data.Dataset.from_tensor_slices((np.eye(8), np.arange(8) % 2))
-ds = ds.shuffle(8)
ds = ds.batch(4)
model = tf.keras.Sequential([tf.keras.layers.Dense(2)])
guesses = np.argmax(model.predict(ds), axis=1)
labels = np.concatenate([label for _, label in ds])
accuracy = np.mean(guesses == labels)
)py"}};

} // namespace

std::vector<Entry> evaluationEntries() {
    return {std::begin(evaluationTable), std::end(evaluationTable)};
}

} // namespace shapescope::checks
