#include "core/ops/keras/public_datasets.h"
#include "core/ops/version1/support.h"

// MNIST as the tutorials of TensorFlow 1 load it.

namespace shapescope::version1 {
namespace {

/// It gives flat images from 0 to 1, and keeps the first ones for validation.
Value tutorialMnist(Call& call) {
    using namespace keras;
    for (const char* parameter : {"one_hot", "reshape", "validation_size", "dtype"})
        if (const Value* opaque = call[parameter].findOpaque())
            return *opaque;
    noteAssumed(call, "mnist");
    const auto part = [&](const SplitPart& rows) {
        const Feature feature = imageFeature(call.flag("reshape") ? StaticShape{28, 28} : StaticShape{28, 28, 1});
        Feature label = labelFeature(mnistClassNames(false));
        label.dtype = DType::UInt8;
        Term images(call, emitFeature(call, "mnist", feature, {rows})),
            labels(call, emitFeature(call, "mnist", label, {rows}));
        if (call.dtype("dtype") != DType::UInt8)
            images = images.cast(DType::Float32) / 255.0;
        if (call.flag("reshape"))
            images = images.apply("tf.reshape", {Value::list(Values{-1, 784})});
        if (call.flag("one_hot"))
            labels = labels.apply("tf.one_hot", {10}).cast(DType::Float64);
        return Fields::make("DataSet", {{"images", Value::array(images.symbol())},
                                        {"labels", Value::array(labels.symbol())},
                                        {"num_examples", rows.to - rows.from}});
    };
    const Index kept = std::clamp<Index>(call.integer("validation_size"), 0, 60'000);
    return Fields::make("Datasets", {{"train", part({"train", kept, 60'000})},
                                     {"validation", part({"train", 0, kept})},
                                     {"test", part({"test", 0, 10'000})}});
}

/// The end of one epoch is filled up from the next.
Value nextBatch(Call& call) {
    const Dim size = call["batch_size"].findOpaque() ? Dim() : sizeArgument(call, "batch_size");
    Values pair;
    for (const char* name : {"images", "labels"}) {
        const Value all = (*call[0].as<Fields>())[name];
        if (!all.hasSymbol() || all.symbol().rank() < 1)
            throw unsupported("A batch of " + all.description());
        pair.push_back(
            Value::array(shaped(call, {all.symbol()}, all.symbol().dtype(), all.symbol().shape().replaced(0, size))));
    }
    return Value::tuple(std::move(pair));
}

} // namespace

void defineTutorialData(const Definer& define) {
    define.tolerant("tf.examples.tutorials.mnist.input_data.read_data_sets input_data.read_data_sets",
                    "train_dir, fake_data=False, one_hot=False, dtype=tf.float32, reshape=True, validation_size=5000, "
                    "seed=None, source_url=None",
                    "MNIST as TensorFlow 1's tutorials load it, with assumed shapes.", tutorialMnist);
    define.tolerant("DataSet.next_batch", "self, batch_size, fake_data=False, shuffle=True",
                    "That many images and labels (shape only).", nextBatch);
}

} // namespace shapescope::version1
