#include "core/ops/keras/layer.h"

// keras.utils.timeseries_dataset_from_array.

namespace shapescope::keras {
namespace {

/// What is mapped over the places where sequences start.
Value sequenceAt(Call& call) {
    const Fields& series = *call[0].as<Fields>();
    const Term start(call, call.tensor("start"));
    const Value sequence =
        call.use("tf.gather", {series["data"], start.apply("tf.range", {start + series["reach"], series["rate"]})});
    return series["targets"].isNone() ? sequence
                                      : Value::tuple({sequence, call.use("tf.gather", {series["targets"], start})});
}

/// A number from `least` up to, but without, the length of the data.
Index within(const Call& call, const char* parameter, Index least, Index length, Index otherwise = 0) {
    const Index number = call.optionalInteger(parameter).value_or(otherwise);
    if (call.has(parameter) && (number < least || number >= length))
        throw Error(code::InvalidArgument, "{} must be at least {} and below the {} rows of the data, but is {}",
                    parameter, least, length, number)
            .blaming(valueOf(parameter));
    return number;
}

Value timeseries(Call& call) {
    const Symbol data = call.tensor("data"), targets = call.has("targets") ? call.tensor("targets") : data;
    call.requireRank("data", data, 1, -1);
    call.requireRank("targets", targets, 1, -1);
    // Data whose length is not known is taken to be long enough.
    const bool isCounted = data.shape()[0].known() && targets.shape()[0].known();
    const Index rows = isCounted ? data.shape()[0].size : INT32_MAX, length = call.integer("sequence_length");
    const Index first = within(call, "start_index", 0, rows), end = within(call, "end_index", first + 1, rows, rows);
    const Index rate = within(call, "sampling_rate", 1, rows), stride = within(call, "sequence_stride", 1, rows);
    const auto rowsOf = [&](const Symbol& x) {
        return Term(call, call.use("tf.shape", {x, DType::Int64})).apply("Tensor.__getitem__", {0});
    };
    const Term count = (rowsOf(data).apply("tf.minimum", {end}) - (first + (length - 1) * rate))
                           .apply("tf.minimum", {rowsOf(targets)});

    Term dataset(call, call.use("tf.data.Dataset.range", {first, count + first, stride}));
    if (call.flag("shuffle"))
        dataset = dataset.apply("Dataset.shuffle", {count.apply("tf.maximum", {1}), call["seed"]});
    dataset = dataset.apply("Dataset.map",
                            {Fields::make("Timeseries", {{"data", data},
                                                         {"targets", call.has("targets") ? Value(targets) : Value()},
                                                         {"reach", length * rate},
                                                         {"rate", rate}})});
    return call.has("batch_size") ? dataset.apply("Dataset.batch", {call["batch_size"]}) : dataset;
}

} // namespace

void defineTimeseries(const Definer& define) {
    define.function("Timeseries.__call__", "self, start", "The sequence that starts at that row, and its target.",
                    sequenceAt);
    define.with(Trait::LoadsBatches)
        .function(namesUnder("tf.keras.utils. tf.keras.preprocessing.", "timeseries_dataset_from_array"),
                  "data, targets, sequence_length, sequence_stride=1, sampling_rate=1, batch_size=128, "
                  "shuffle=False, seed=None, start_index=None, end_index=None",
                  "Batches of windows that slide over an array, each with the target at its start.", timeseries);
}

} // namespace shapescope::keras
