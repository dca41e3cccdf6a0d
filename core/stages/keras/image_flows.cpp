#include "core/stages/keras/image_flows.h"

#include "core/base/text.h"
#include "core/ops/keras/feeding/arrays.h"
#include "core/ops/keras/feeding/stage_calls.h"
#include "core/stages/keras/image_preparation.h"
#include "core/stages/keras/keras_sources.h"
#include "core/trace/needs_opaque.h"

// The stages of an ImageDataGenerator, and its flow of arrays.

namespace shapescope::sources {
namespace {

std::vector<Symbol> flowArrays(Call& call) {
    if (const Value* opaque = call["x"].findOpaque() ? call["x"].findOpaque() : call["subset"].findOpaque())
        throw NeedsOpaque(*opaque);
    if (call["x"].isSequence() && !keras::isListOfScalars(call["x"]))
        throw unsupported("A flow of several arrays");
    std::vector<Symbol> arrays;
    for (const char* parameter : {"x", "y", "sample_weight"}) {
        if (const Value* opaque = call[parameter].findOpaque()) {
            doubtStage(call, opaque->opaque());
            keras::noteUnknownLabels(call, *opaque);
        }
        if (call[parameter].findOpaque() || (!arrays.empty() && !call.has(parameter)))
            break;
        const Symbol array = arrays.emplace_back(call.convert(call.use("np.asarray", {call[parameter]}), parameter));
        if (array.shape()[0].is(0))
            throw Error(code::Unsupported, "The arrays are empty, as when their files are not there");
        call.requireRank(parameter, array, 1, -1);
        if (!array.shape()[0].compatibleWith(arrays[0].shape()[0]))
            throw Error(code::SliceSizesDiffer, "x has {}, but {} has {}", counted(arrays[0].shape()[0].size, "image"),
                        parameter, grouped(array.shape()[0].size))
                .blaming(axisOf(parameter, 0))
                .blaming(axisOf("x", 0));
    }
    if (arrays[0].shape().hasRank() && arrays[0].rank() != 4)
        throw Error(code::RankMismatch,
                    "A flow needs images with 4 axes, for the examples, rows, columns and channels, but gets {}",
                    arrays[0].shape().text())
            .blaming(rankOf("x"));
    return arrays;
}

Value traceArrayFlow(Call& call) {
    const ImagePreparation preparation(call);
    const std::vector<Symbol> arrays = flowArrays(call);
    Dim count = arrays[0].shape()[0];
    Values columns(arrays.begin(), arrays.end());
    if (call.has("subset") && !count.known()) {
        doubtStage(call, {call.site().span, "The arrays cannot be split, for their length is not known"});
    } else if (call.has("subset")) {
        const auto [from, to] = preparation.subsetOf(count.size);
        count = to - from;
        for (Value& column : columns)
            column = call.use("tf.gather", {column, call.use("tf.range", {from, to})});
    }
    const Structure structure =
        arrays.size() == 1 ? Structure() : Structure::flatTuple(static_cast<int>(arrays.size()));
    const Value rows = call.use("tf.data.Dataset.from_tensor_slices", {Value::tuple(columns)});
    const Value batches = sequenceBatches(call, rows, structure, [&](Values row) {
        row[0] = call.use("tf.cast", {row[0], DType::Float32});
        for (std::size_t i = 0; i < row.size(); ++i) {
            TensorType type = arrays[i].type();
            type.dtype = row[i].symbol().dtype();
            type.shape = type.shape.slice(1);
            type.shape.rankOrigin = arrays[i].shape().rankOrigin;
            row[i] = row[i].symbol().withType(std::move(type));
        }
        row[0] = preparation.prepared(row[0].symbol());
        return row;
    });
    const Value number =
        count.known() ? Value(count.size) : Opaque{call.site().span, "The number of images is not known"};
    return Value::list(Values{batches, Fields::make("Attributes", {{"n", number}})});
}

} // namespace

void registerImageFlows(Registry& registry) {
    using enum Field::Kind;
    const auto add = [&](StageRecord record, TraceFunction trace) {
        const std::string parameters = fmt::format("{}, settings=None", record.parameters);
        record.parameters = parameters;
        record.fields.push_back({"batch_size", Integer, "The images in each batch."});
        record.fields.push_back({"shuffle", Flag, "Mixes the images."});
        record.fields.push_back({"settings", Expression, "An ImageDataGenerator."});
        addKerasSource(registry, record, std::move(trace));
    };
    const Field size{"target_size", Expression, "The height and width to which every image is resized."};
    const Field colours{"color_mode", Choice, "3, 1 or 4 channels.", "", {"rgb", "grayscale", "rgba"}};
    const Field labels{"class_mode",
                       Choice,
                       "A one-hot vector, 0 or 1, a number, or the image.",
                       "",
                       {"categorical", "binary", "sparse", "input"}};
    add({"keras_flow",
         "Image flow",
         StageInfo::Group::Source,
         keras::flowParameters,
         "The batches that an ImageDataGenerator makes of arrays.",
         {{"x", Expression, "An array of images.", "[[[[0.]]]]"}, {"y", Expression, "Their labels."}}},
        traceArrayFlow);
    add({"keras_flow_from_directory",
         "Folder flow",
         StageInfo::Group::Source,
         keras::directoryFlowParameters,
         "The batches that an ImageDataGenerator makes of one folder for each class.",
         {{"directory", Path, "A folder that holds one folder for each class.", "'.'"}, size, colours, labels}},
        traceDirectoryFlow);
    add({"keras_flow_from_dataframe",
         "Table flow",
         StageInfo::Group::Source,
         keras::tableFlowParameters,
         "The shapes of the batches that an ImageDataGenerator makes of a table.",
         {{"dataframe", Expression, "A table of file names and labels. It is not read.", "None"},
          size,
          colours,
          labels}},
        traceTableFlow);
}

} // namespace shapescope::sources
