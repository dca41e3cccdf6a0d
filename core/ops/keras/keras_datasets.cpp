#include "core/formats/cifar.h"
#include "core/ops/keras/layer.h"
#include "core/ops/keras/public_datasets.h"

// keras.datasets.

namespace shapescope::keras {
namespace {

/// ((x_train, y_train), (x_test, y_test))
Value loaded(Call& call, const std::string& dataset, const Feature& x, const Feature& y, Index trainCount,
             Index testCount) {
    noteAssumed(call, dataset);
    const auto pair = [&](const SplitPart& part) {
        return Value::tuple(
            {Value::array(emitFeature(call, dataset, x, {part})), Value::array(emitFeature(call, dataset, y, {part}))});
    };
    return Value::tuple({pair({"train", 0, trainCount}), pair({"test", 0, testCount})});
}

Feature stored(Feature label, DType dtype, StaticShape shape) {
    label.dtype = dtype;
    label.shape = std::move(shape);
    return label;
}

/// Keras keeps the first of the examples for training.
Value splitByShare(Call& call, const std::string& dataset, const Feature& x, const Feature& y, Index count) {
    const double share = call.real("test_split");
    if (!(share >= 0 && share < 1))
        throw Error(code::InvalidArgument, "test_split is a share below 1, not {}", share)
            .blaming(valueOf("test_split"));
    const auto kept = static_cast<Index>(static_cast<double>(count) * (1 - share));
    return count < 0 ? loaded(call, dataset, x, y, -1, -1) : loaded(call, dataset, x, y, kept, count - kept);
}

} // namespace

void defineKerasDatasets(const Definer& define) {
    const auto add = [&](std::string_view name, std::string parameters, TraceFunction trace) {
        define.as(OpKind::Load)
            .tolerant(fmt::format("tf.keras.datasets.{}.load_data", name), std::move(parameters),
                      "The training and test arrays, with assumed shapes.", [trace](Call& call) {
                          for (const Argument& argument : call.arguments())
                              if (argument.value.findOpaque() && argument.keyword != "path" &&
                                  argument.keyword != "num_words")
                                  return *argument.value.findOpaque();
                          return trace(call);
                      });
    };
    for (const std::string name : {"mnist", "fashion_mnist"})
        add(name, name == "mnist" ? "path='mnist.npz'" : "", [name](Call& call) {
            return loaded(call, name, imageFeature({28, 28}),
                          stored(labelFeature(mnistClassNames(name != "mnist")), DType::UInt8, {}), 60'000, 10'000);
        });
    add("cifar10", "", [](Call& call) {
        return loaded(call, "cifar10", imageFeature({32, 32, 3}),
                      stored(labelFeature(usualCifar10Names()), DType::UInt8, {1}), 50'000, 10'000);
    });
    add("cifar100", "label_mode='fine'", [](Call& call) {
        const bool isCoarse = chosen(call, "label_mode", "fine coarse") == "coarse";
        const Feature label = labelFeature(usualCifar100Names(isCoarse), isCoarse ? "coarse_label" : "label");
        return loaded(call, "cifar100", imageFeature({32, 32, 3}), stored(label, DType::Int64, {1}), 50'000, 10'000);
    });
    // Each text is a Python list of word numbers, which pad_sequences takes. `maxlen` drops the longer texts.
    const Feature words{"words", DType::Variant};
    add("imdb",
        "path='imdb.npz', num_words=None, skip_top=0, maxlen=None, seed=113, start_char=1, oov_char=2, index_from=3, "
        "**kwargs",
        [words](Call& call) {
            const Index count = call.has("maxlen") ? -1 : 25'000;
            return loaded(call, "imdb", words, labelFeature({"negative", "positive"}), count, count);
        });
    add("reuters",
        "path='reuters.npz', num_words=None, skip_top=0, maxlen=None, test_split=0.2, seed=113, start_char=1, "
        "oov_char=2, index_from=3",
        [words](Call& call) {
            return splitByShare(call, "reuters", words, {.name = "label", .classCount = 46},
                                call.has("maxlen") ? -1 : 11'228);
        });
    add("boston_housing", "path='boston_housing.npz', test_split=0.2, seed=113", [](Call& call) {
        return splitByShare(call, "boston_housing", {"features", DType::Float64, {13}}, {"price", DType::Float64}, 506);
    });
}

} // namespace shapescope::keras
