#include "core/base/text.h"
#include "core/stages/support.h"
#include "core/trace/definer.h"

// The stages that hand their elements on as they are.

namespace shapescope {
namespace {

using enum Field::Kind;
using enum StageInfo::Group;

Value passOn(Call& call) {
    const StageInput input(call);
    return emitDataset(call, {input.symbol}, input.type, [](Frame& in) { return datasetIn(in[0]); });
}

Value prefetch(Call& call) {
    if (const std::optional<Index> size = knownValue(countArgument(call, "buffer_size", -1)))
        checkedCount(Tensor::scalar(*size), "buffer_size", -1);
    return passOn(call);
}

Value assertCardinality(Call& call) {
    StageInput input(call);
    const Symbol count = countArgument(call, "expected_cardinality");
    input.type.cardinality = Cardinality::exactly(knownValue(count).value_or(Cardinality::unknown));
    return emitDataset(call, {input.symbol, count}, input.type, [step = call.step()](Frame& in) {
        const Index expected = checkedCount(in[1], "expected_cardinality", Cardinality::unknown);
        return datasetOf([source = datasetIn(in[0]), expected, step](Run& run) {
            return iteratorOf(run, step,
                              [&run, cursor = Cursor(source->iterate(run)), expected, seen = Index{0},
                               hasEnded = false](Element& element, std::size_t wanted) mutable {
                                  if (hasEnded)
                                      return false;
                                  hasEnded = !cursor.next(element, wanted);
                                  seen += !hasEnded && !element.failure;
                                  if (hasEnded ? seen != expected && !run.wasCutShort()
                                               : expected >= 0 && seen > expected)
                                      throw Error(code::AssertionFailed, "The dataset is said to have {}, but has {}{}",
                                                  expected < 0 ? "no end" : counted(expected, "element"),
                                                  hasEnded ? "" : "at least ", grouped(seen))
                                          .blaming(valueOf("expected_cardinality"));
                                  return !hasEnded;
                              });
        });
    });
}

/// tf.data.Options and the groups within it. They tune TensorFlow's speed, so any may be set and none is read.
class Options : public PythonObject {
public:
    std::string typeName() const override { return "Options"; }
    std::string repr() const override { return "tf.data.Options()"; }
    std::optional<Value> attribute(std::string_view /*name*/) const override { return make(); }
    bool setAttribute(std::string_view /*name*/, const Value& /*value*/) override { return true; }

    static Value make() { return Value::object(std::make_shared<Options>()); }
};

} // namespace

void registerPassing(Registry& registry) {
    addStage(registry, OpKind::Prefetch,
             {"prefetch",
              "Prefetch",
              Performance,
              "self, buffer_size, name=None",
              "Lets TensorFlow prepare the next elements while the model works; the elements stay the same.",
              {{"buffer_size", Integer, "How many elements to prepare; -1 leaves that to TensorFlow.", "-1"}}},
             prefetch);
    addStage(registry, OpKind::Prefetch,
             {"with_options",
              "Options",
              Performance,
              "self, options, name=None",
              "Tunes how TensorFlow runs the pipeline; the elements stay the same.",
              {{"options", Expression, "A tf.data.Options.", "tf.data.Options()"}}},
             passOn);
    addStage(registry, OpKind::Cache,
             {"snapshot",
              "Snapshot",
              Performance,
              "self, path, compression='AUTO', reader_func=None, shard_func=None, name=None",
              "Lets TensorFlow keep the elements on disk for later runs; here nothing is written.",
              {{"path", Path, "The folder that TensorFlow would write to.", "'snapshot'"}}},
             passOn);
    addStage(registry, OpKind::AssertCount,
             {"assert_cardinality",
              "Assert count",
              Check,
              "self, expected_cardinality",
              "States how many elements there are, and fails if a pass has more or fewer.",
              {{"expected_cardinality", Integer, "The number of elements; -1 for a dataset without end.", "100"}}},
             assertCardinality);
    addStage(registry, OpKind::ModelExpects,
             {"model_expects",
              "Model expects",
              Check,
              "self, input_shape=None, input_dtype=None, num_classes=None, loss=None, model=None",
              "States what the model takes, so that features and labels are checked against it.",
              {{"input_shape", Expression, "The shape of the model's input, with None for the batch axis.",
                "[None, 32, 32, 3]"},
               {"input_dtype", Expression, "The dtype of the model's input.", "tf.float32"},
               {"num_classes", Integer, "How many classes the model tells apart."},
               {"loss",
                Choice,
                "The loss, which decides the form that labels must have.",
                "",
                {"sparse_categorical_crossentropy", "categorical_crossentropy", "binary_crossentropy",
                 "mean_squared_error"}},
               {"model", Expression,
                "A Keras model from the definitions. It is given the elements as by fit, or by predict if it is not "
                "compiled."}}},
             passOn);

    const Definer define(registry);
    const auto options = [](Call&) { return Options::make(); };
    define.function("tf.data.Options tf.data.ThreadingOptions tf.data.experimental.OptimizationOptions", "",
                    "Settings for with_options.", options);
    define.function("Dataset.options", "self", "The dataset's settings.", options);
    define.constant(namesUnder("tf.data.experimental.AutoShardPolicy.", "AUTO DATA FILE HINT OFF"),
                    "A way to spread a dataset over workers.", options);
    define.constant("tf.data.AUTOTUNE tf.data.experimental.AUTOTUNE tf.contrib.data.AUTOTUNE",
                    "Leaves a buffer's size or a number of threads to TensorFlow.", [](Call&) { return -1; });
    define.constant("tf.data.INFINITE_CARDINALITY tf.data.experimental.INFINITE_CARDINALITY",
                    "The cardinality of a dataset without end.", [](Call&) { return Cardinality::infinite; });
    define.constant("tf.data.UNKNOWN_CARDINALITY tf.data.experimental.UNKNOWN_CARDINALITY",
                    "The cardinality of a dataset whose length is not known.",
                    [](Call&) { return Cardinality::unknown; });
}

} // namespace shapescope
