#include "core/stages/emit_dataset.h"
#include "core/stages/sources/sources.h"
#include "core/trace/convert.h"

namespace shapescope::sources {
namespace {

Value traceGiven(Call& call) {
    const Value& value = call["value"];
    if (value.isDataset())
        return value;
    const bool isWhole = value.typeName() == "DatasetSpec";
    const std::optional<TensorType> type =
        fromSpec(isWhole ? value : Fields::make("DatasetSpec", {{"element_spec", value}}));
    if (!type)
        throw Error(code::NotADataset, "This needs a dataset, or the type of its elements, but gets {}",
                    value.description())
            .helping("A type is written as (tf.TensorSpec([28, 28], tf.uint8), tf.TensorSpec([], tf.int64))")
            .blaming(valueOf("value"));
    return emitDataset(call, {}, *type->dataset, [](Frame&) -> DatasetPtr {
        throw Error(code::NeedsInput, "Only the type of this dataset's elements is known")
            .helping("Give a dataset in its place, such as tf.data.TFRecordDataset('file.tfrecord')");
    });
}

} // namespace

void registerGiven(Registry& registry) {
    registry.add(
        {.name = "shapescope.dataset",
         .parameters = "value",
         .help = "A dataset that other Python code makes, or just the type of one.",
         .trace = traceGiven,
         .stage = StageInfo{"dataset",
                            "Other dataset",
                            StageInfo::Group::Source,
                            {{"value", Field::Kind::Expression,
                              "A dataset, or a TensorSpec or a tuple or dict of them, for shapes without data.",
                              "tf.TensorSpec([28, 28], tf.uint8)"}}}});
}

} // namespace shapescope::sources
