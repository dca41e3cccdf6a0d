#include "core/ops/keras/feeding/batch_sequence.h"

#include "core/ops/keras/feeding/stage_calls.h"
#include "core/ops/python/support.h"
#include "core/trace/needs_opaque.h"

namespace shapescope::keras {
namespace {

const DatasetType& batchesTypeOf(const Call& call) {
    const Value dataset = datasetOfSequence(python::known(call, call[0]));
    if (!dataset.isDataset())
        throw unsupported(call.title() + " of " + call[0].description());
    return *dataset.symbol().type().dataset;
}

Value sequenceLength(Call& call) {
    const Index count = batchesTypeOf(call).cardinality.expected;
    if (count < 0)
        throw Error(code::Unsupported, "The number of batches is not known without the data");
    return count;
}

/// Its arrays have the types of the stage's components, and no values.
Value anyBatch(Call& call) {
    const ElementType type = batchesTypeOf(call).element;
    Values arrays;
    for (TensorType component : type.components) {
        if (const OriginPtr axis = component.shape[0].origin; axis && axis->most == axis->least)
            component.shape.dims()[0].size = axis->least;
        const Value array =
            arrayWithoutValues(call, component, "A batch that Python takes from a flow has no values here");
        arrays.push_back(Value::array(array.symbol().withType(component)));
    }
    return pack(type.structure, arrays);
}

Value firstBatches(Call& call) {
    return python::Iterator::make(
        {{anyBatch(call), anyBatch(call)}, Opaque{call.site().span, std::string(python::notPoured)}});
}

} // namespace

Value makeBatchSequence(Call& call, std::string_view stage) {
    Arguments arguments;
    for (const Argument& argument : call.arguments()) {
        if (argument.keyword == "self")
            arguments.emplace_back("settings", argument.value, argument.span);
        else if (argument.keyword != "kwargs" && call.wasPassed(argument.keyword))
            arguments.push_back(argument);
    }
    const Value made = callAsStage(call, stage, arguments);
    if (!made.isSequence())
        return made;
    Fields::Entries attributes = made.items()[1].as<Fields>()->entries();
    attributes.emplace_back("_batches", made.items()[0]);
    for (const char* name : {"batch_size", "shuffle", "directory", "target_size", "class_mode", "color_mode", "x", "y"})
        if (const auto given = std::ranges::find(call.arguments(), name, &Argument::keyword);
            given != call.arguments().end() && (given->keyword.size() > 1 || !call.has("subset")))
            attributes.emplace_back(name, given->value);
    return Fields::make("BatchSequence", std::move(attributes));
}

Value datasetOfSequence(const Value& value) {
    return value.as<Fields>() && value.typeName() == "BatchSequence" ? (*value.as<Fields>())["_batches"] : Value();
}

void defineBatchSequences(const Definer& define) {
    define.function("BatchSequence.__len__", "self", "The number of batches.", sequenceLength);
    define.function("BatchSequence.__next__ BatchSequence.next", "self", "Arrays of a batch's shapes.", anyBatch);
    define.function("BatchSequence.__getitem__", "self, index", "Arrays of a batch's shapes.", anyBatch);
    define.function("BatchSequence.__iter__", "self", "Goes through arrays of a batch's shapes.", firstBatches);
    define.ignored("BatchSequence.reset BatchSequence.on_epoch_end", "Starts again.");
    define.tolerant("tf.keras.preprocessing.sequence.TimeseriesGenerator", std::string(seriesParameters) + ", **kwargs",
                    "Batches of windows over an array, each with the target that follows it.",
                    [](Call& call) { return makeBatchSequence(call, "keras_timeseries"); });
    define.tolerant("tf.keras.utils.PyDataset tf.keras.utils.Sequence PyDataset.__new__", "*args, **kwargs",
                    "The part of a PyDataset or Sequence that Keras writes.",
                    [](Call&) { return Fields::make("PyDataset", {}); });
    define.ignored("PyDataset.__init__ PyDataset.on_epoch_begin PyDataset.on_epoch_end", "Does nothing.");
}

} // namespace shapescope::keras
