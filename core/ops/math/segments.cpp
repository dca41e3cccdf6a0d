#include "core/ops/common/dtypes.h"
#include "core/ops/common/term.h"
#include "core/ops/math/math_ops.h"
#include "core/ops/math/reduce.h"

#include <algorithm>
#include <map>

// Reducing and counting by id.

namespace shapescope::math {
namespace {

Error idsMisfit(const StaticShape& data, const StaticShape& ids) {
    return Error(code::ShapeMismatch, "The shape {} of data does not start with {}, that of segment_ids", data.text(),
                 ids.text())
        .blaming(axisOf("segment_ids", -1))
        .blaming(axisOf("data", 0));
}

/// `data` with one row for each id.
Tensor rowsFor(const Tensor& data, const Tensor& ids) {
    if (ids.rank() > data.rank() || data.shape().slice(0, ids.rank()) != ids.shape())
        throw idsMisfit(data.shape(), ids.shape());
    return data.reshaped(data.shape().slice(ids.rank()).inserted(0, ids.size()));
}

/// An empty list is read as floats, and so refused.
Symbol idsOf(Call& call) {
    const Symbol ids = call.tensor("segment_ids");
    dtypes::indices.require(call, "segment_ids", ids);
    return ids;
}

Value sortedSegments(Call& call, Reducer reducer) {
    const Symbol data = dtypes::reals.tensor(call, "data"), ids = idsOf(call);
    call.requireRank("data", data, 1, -1);
    call.requireRank("segment_ids", ids, 1);
    const Dim count = Dim::unknown("The number of segments depends on the ids");
    return call.emit({data, ids}, {data.dtype(), data.shape().replaced(0, count)}, [reducer](Frame& in) {
        requireRank("segment_ids", in[1], 1);
        const Tensor rows = rowsFor(in[0], in[1]);
        const std::vector<Index> targets = in[1].integers();
        if (!std::ranges::is_sorted(targets) || (!targets.empty() && targets[0] < 0))
            throw Error(code::InvalidArgument, "segment_ids must rise from 0 or more, but are {}", valuesText(in[1]))
                .blaming(valueOf("segment_ids"));
        Tensor result = reduceSegments(reducer, rows, targets, targets.empty() ? 0 : targets.back() + 1);
        const Tensor zeros = Tensor::zeros(result.dtype(), result.shape().slice(1));
        for (Index id = 0; reducer != Reducer::Product && id < result.dim(0); ++id)
            if (!std::ranges::binary_search(targets, id))
                copyItems(result, id * zeros.size(), zeros, 0, zeros.size());
        return result;
    });
}

Error negativeCount(Index count, const char* parameter) {
    return Error(code::NegativeSize, "{} cannot be {}", parameter, count).blaming(valueOf(parameter));
}

/// The type that has `count` rows in place of the axes of the ids.
TensorType segmentsType(const Call& call, const Symbol& data, const Symbol& ids, const Symbol& count) {
    call.requireRank("num_segments", count, 0);
    if (!ids.shape().hasRank())
        return {data.dtype(), StaticShape::unknownRank()};
    if (data.shape().hasRank() &&
        (ids.rank() > data.rank() || !data.shape().slice(0, ids.rank()).compatibleWith(ids.shape())))
        throw idsMisfit(data.shape(), ids.shape());
    if (count.constant() && count.constant()->integerAt() < 0)
        throw negativeCount(count.constant()->integerAt(), "num_segments");
    return {data.dtype(), data.shape().slice(ids.rank()).inserted(0, count.asShape()[0])};
}

Index segmentCount(const Tensor& count) {
    requireRank("num_segments", count, 0);
    if (count.integerAt() < 0)
        throw negativeCount(count.integerAt(), "num_segments");
    return count.integerAt();
}

Error noSegment(Index id, Index count) {
    return Error(code::IndexOutOfRange, "There is no segment {} among {}", id, count)
        .blaming(valueOf("segment_ids"))
        .blaming(valueOf("num_segments"));
}

Value unsortedSegments(Call& call, Reducer reducer) {
    const Symbol data = dtypes::reals.tensor(call, "data"), ids = idsOf(call);
    const Symbol count = call.indexTensor("num_segments");
    return call.emit({data, ids, count}, segmentsType(call, data, ids, count), [reducer](Frame& in) {
        const Index limit = segmentCount(in[2]);
        const Tensor rows = rowsFor(in[0], in[1]);
        const std::vector<Index> targets = in[1].integers();
        for (const Index id : targets)
            if (id >= limit && rows.size() > 0)
                throw noSegment(id, limit);
        return reduceSegments(reducer, rows, rows.size() > 0 ? std::span(targets) : std::span<const Index>(), limit);
    });
}

Value joinSegments(Call& call) {
    const Symbol strings = call.tensor("inputs", DType::String), ids = idsOf(call);
    const Symbol count = call.indexTensor("num_segments");
    const auto join = [separator = call.text("separator")](Frame& in) {
        requireRank("segment_ids", in[1], 1, -1);
        const Index limit = segmentCount(in[2]);
        const Tensor rows = rowsFor(in[0], in[1]);
        const Index width = rows.shape().slice(1).count();
        Tensor result = Tensor::zeros(DType::String, rows.shape().slice(1).inserted(0, limit));
        std::map<Index, std::string> texts;
        for (Index row = 0; row < rows.dim(0); ++row) {
            const Index id = in[1].integerAt(row);
            if (id < 0 || id >= limit)
                throw noSegment(id, limit);
            // TensorFlow puts no separator after the empty strings at the start of a segment.
            for (Index i = 0; i < width; ++i) {
                std::string& text = texts[id * width + i];
                text.append(text.empty() ? "" : separator).append(rows.stringAt(row * width + i));
            }
        }
        for (const auto& [at, text] : texts)
            result.mutableData<Bytes>()[at] = Bytes(text);
        return result;
    };
    return call.emit({strings, ids, count}, segmentsType(call, strings, ids, count), join);
}

/// From the numbers, the number of bins and a weight for each number.
Tensor countBins(Frame& in) {
    requireRank("arr", in[0], 1, 2);
    const Index bins = in[1].integerAt(), rows = in[0].rank() == 2 ? in[0].dim(0) : 1;
    if (bins < 0)
        throw negativeCount(bins, "maxlength");
    if (in[2].shape() != in[0].shape())
        throw Error(code::ShapeMismatch, "weights needs the shape {} of arr, but has {}", in[0].shape().text(),
                    in[2].shape().text())
            .blaming(axisOf("weights", -1));
    std::vector<Index> ids = in[0].integers();
    for (Index i = 0; i < std::ssize(ids); ++i) {
        if (ids[i] < 0)
            throw Error(code::InvalidArgument, "bincount cannot count the negative number {}", ids[i])
                .blaming(valueOf("arr"));
        ids[i] = ids[i] < bins ? i / in[0].shape().back() * bins + ids[i] : -1;
    }
    return reduceSegments(Reducer::Sum, in[2].reshaped({in[2].size()}), ids, rows * bins)
        .reshaped(in[0].rank() == 2 ? Shape{rows, bins} : Shape{bins});
}

Value bincount(Call& call) {
    Term numbers(call, call.tensor("arr"));
    numbers = numbers.cast(isInteger(numbers.dtype()) ? numbers.dtype() : DType::Int32);
    dtypes::indices.require(call, "arr", numbers.symbol());
    const Index axis = call.optionalInteger("axis").value_or(0);
    if (axis != 0 && axis != -1)
        throw Error(code::AxisOutOfRange, "bincount counts along the axis 0 or -1, not {}", axis)
            .blaming(valueOf("axis"));
    Term bins = (numbers.apply("tf.reduce_max") + 1).apply("tf.maximum", {0});
    if (call.has("minlength"))
        bins = bins.apply("tf.maximum", {call.tensor("minlength", numbers.dtype())});
    if (call.has("maxlength"))
        bins = bins.apply("tf.minimum", {call.tensor("maxlength", numbers.dtype())});
    Term weights =
        call.has("weights") ? Term(call, call.tensor("weights")) : numbers.apply("tf.ones_like", {call["dtype"]});
    for (Term* term : {&numbers, &weights})
        *term = axis == 0 ? term->apply("tf.reshape", {Value::list(Values{-1})}) : *term;
    const StaticShape& shape = numbers.symbol().shape();
    call.requireRank("arr", numbers.symbol(), 1, 2);
    const TensorType type{
        weights.dtype(),
        bins.symbol().constant()
            ? shape.replaced(shape.rank() - 1, bins.symbol().asShape()[0])
            : (shape.rank() == 2 ? StaticShape::ofRank(2) : shape)
                  .replaced(shape.rank() - 1, Dim::unknown("The number of bins depends on the largest number"))};
    const Term counts(call, call.emit({numbers.symbol(), bins.symbol(), weights.symbol()}, type, countBins));
    return call.flag("binary_output") ? counts.apply("tf.minimum", {1}) : counts;
}

} // namespace

void defineSegments(const Definer& define) {
    constexpr std::pair<std::string_view, Reducer> reducers[] = {{"sum", Reducer::Sum},
                                                                 {"prod", Reducer::Product},
                                                                 {"mean", Reducer::Mean},
                                                                 {"max", Reducer::Max},
                                                                 {"min", Reducer::Min}};
    for (const auto& entry : reducers) {
        define.function(namesUnder("tf.math.segment_ tf.compat.v1.segment_", entry.first),
                        "data, segment_ids, name=None", "Reduces the rows that share an id; the ids are in order.",
                        [entry](Call& call) { return sortedSegments(call, entry.second); });
        define.function(namesUnder("tf.math.unsorted_segment_ tf.compat.v1.unsorted_segment_", entry.first),
                        "data, segment_ids, num_segments, name=None", "Reduces the rows that share an id.",
                        [entry](Call& call) { return unsortedSegments(call, entry.second); });
    }
    define.function("tf.strings.unsorted_segment_join", "inputs, segment_ids, num_segments, separator='', name=None",
                    "Joins the strings of the rows that share an id.", joinSegments);
    define.function(
        "tf.math.bincount tf.compat.v1.bincount",
        "arr, weights=None, minlength=None, maxlength=None, dtype=tf.int32, name=None, axis=None, binary_output=False",
        "Counts how often each number occurs.", bincount);
}

} // namespace shapescope::math
