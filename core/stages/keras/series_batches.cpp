#include "core/base/text.h"
#include "core/ops/common/term.h"
#include "core/ops/keras/feeding/batch_sequence.h"
#include "core/stages/keras/keras_sources.h"
#include "core/trace/needs_opaque.h"

// keras.preprocessing.sequence.TimeseriesGenerator.

namespace shapescope::sources {
namespace {

Value traceKerasTimeseries(Call& call) {
    for (const Argument& argument : call.arguments())
        if (const Value* opaque = argument.value.findOpaque(); opaque && argument.keyword != "batch_size")
            throw NeedsOpaque(*opaque);
    const auto array = [&](const char* parameter) {
        Symbol symbol = call.convert(call.use("np.asarray", {call[parameter]}), parameter);
        call.requireRank(parameter, symbol, 1, -1);
        return symbol;
    };
    const Symbol data = array("data"), targets = array("targets");
    const Dim rows = data.shape()[0];
    if (!rows.compatibleWith(targets.shape()[0]))
        throw Error(code::SliceSizesDiffer, "The data has {}, but the targets have {}", counted(rows.size, "row"),
                    grouped(targets.shape()[0].size))
            .blaming(axisOf("targets", 0))
            .blaming(axisOf("data", 0));
    const Index length = call.integer("length"), rate = call.integer("sampling_rate"), stride = call.integer("stride");
    if (std::min({length, rate, stride}) < 1 || length > 1'000'000)
        throw unsupported("Such a length, sampling_rate or stride");
    const Index first = call.integer("start_index") + length;
    const std::optional<Index> last = call.has("end_index") ? call.optionalInteger("end_index")
                                      : rows.known()        ? std::optional(rows.size - 1)
                                                            : std::nullopt;
    if (last && first > *last)
        throw Error(code::EmptyInput, "Windows of {} leave no target in {}", counted(length, "step"),
                    counted(*last + 1, "row"))
            .blaming(valueOf("length"))
            .blaming(axisOf("data", 0));
    const Value end = last ? Value(*last + 1)
                           : Term(call, call.use("tf.shape", {data, DType::Int64})).apply("Tensor.__getitem__", {0});
    std::vector<Index> offsets;
    for (Index offset = -length; offset < 0; offset += rate)
        offsets.push_back(offset);
    if (call.flag("reverse"))
        std::ranges::reverse(offsets);
    const auto picked = [&](const Symbol& from, const Value& places) {
        const Symbol rowsAt = call.apply("tf.gather", {from, places});
        TensorType type = from.type();
        type.shape = rowsAt.shape();
        type.shape.rankOrigin = from.shape().rankOrigin;
        return rowsAt.withType(std::move(type));
    };
    const Value batches = sequenceBatches(
        call, call.use("tf.data.Dataset.range", {first, end, stride}), Structure::flatTuple(2), [&](const Values& row) {
            return Values{picked(data, Term(call, row[0]) + call.constant(Tensor::vector(offsets))),
                          picked(targets, row[0])};
        });
    return Value::list(
        Values{batches,
               Fields::make("Attributes", {{"length", length}, {"data", call["data"]}, {"targets", call["targets"]}})});
}

} // namespace

void registerKerasTimeseries(Registry& registry) {
    using enum Field::Kind;
    addKerasSource(registry,
                   {"keras_timeseries",
                    "Series windows",
                    StageInfo::Group::Source,
                    keras::seriesParameters,
                    "The batches of a TimeseriesGenerator: windows, each with the target that follows it.",
                    {{"data", Expression, "An array with a row for each step.", "[[1.], [2.], [3.], [4.]]"},
                     {"targets", Expression, "An array with as many rows.", "[1., 2., 3., 4.]"},
                     {"length", Integer, "The steps in each window.", "2"},
                     {"batch_size", Integer, "The windows in each batch."}}},
                   traceKerasTimeseries);
}

} // namespace shapescope::sources
