#include "core/base/text.h"
#include "core/ops/keras/feeding/arrays.h"
#include "core/ops/keras/feeding/stage_calls.h"
#include "core/stages/keras/keras_sources.h"
#include "core/stages/sources/sources.h"
#include "core/trace/control_flow.h"
#include "core/trace/needs_opaque.h"
#include "core/trace/tracer.h"

#include <cmath>

// The batches that Keras makes of arrays.

namespace shapescope::sources {
namespace {

/// No model has more inputs.
constexpr std::size_t mostArrays = 1'000;

/// One array, and the argument that holds it.
struct Column {
    Symbol whole;
    const char* parameter;
    /// Its position in the argument; -1 if it is all of that.
    int item;
};

class ArrayBatches {
public:
    explicit ArrayBatches(Call& call) : m_call(call) {
        if (const Value* opaque = call["x"].findOpaque())
            throw NeedsOpaque(*opaque);
        Values parts;
        for (const char* parameter : {"x", "y", "sample_weight"}) {
            if (!isKnown(parameter) || (!parts.empty() && !call.has(parameter)))
                break;
            const Value& nest = parts.emplace_back(keras::asArrays(call, call[parameter], parameter));
            int item = nest.hasSymbol() ? -1 : 0;
            for (const Value& leaf : flatten(nest, Lists::AreTuples).leaves)
                m_columns.push_back({leaf.symbol(), parameter, item++});
        }
        m_structure =
            flatten(parts.size() == 1 && !parts[0].isSequence() ? parts[0] : Value::tuple(parts), Lists::AreTuples)
                .structure;
    }

    Value asOneBatch() {
        Values tensors;
        std::vector<TensorType> types;
        for (const Column& column : m_columns) {
            tensors.emplace_back(narrowed(column.whole));
            types.push_back(column.whole.type().withDType(tensors.back().symbol().dtype()));
        }
        return withComponents(m_call, m_call.use("tf.data.Dataset.from_tensors", {pack(m_structure, tensors)}), types);
    }

    Value inBatches() {
        Dim count = commonLength();
        if (count.is(0))
            throw Error(code::Unsupported, "The arrays are empty, as when their files are not there");
        if (m_columns.size() > mostArrays)
            throw unsupported(fmt::format("A list of {} arrays for a model", grouped(std::ssize(m_columns))));
        const Value picked = pickedRows(count);
        const std::optional<Index> size = batchSize(count);
        const Dim axis = m_call.stamped({DType::Int64, {batchAxisOf(size, count)}}).shape[0];
        Values tensors;
        std::vector<TensorType> types;
        for (const Column& column : m_columns) {
            const Symbol rows =
                narrowed(picked.isNone() ? column.whole : m_call.apply("tf.gather", {column.whole, picked}));
            tensors.emplace_back(rows);
            TensorType& type = types.emplace_back(column.whole.type());
            type.dtype = rows.dtype();
            if (type.shape.hasRank())
                type.shape.dims()[0] = axis;
        }
        Value rows = m_call.use("tf.data.Dataset.from_tensor_slices", {pack(m_structure, tensors)});
        if (isKnown("shuffle") && m_call["shuffle"].equals(true) && count.size > 1)
            rows = m_call.use("Dataset.shuffle", {rows, count.size});
        const Value batches = withComponents(m_call, m_call.use("Dataset.batch", {rows, size.value_or(1)}), types);
        return size && m_isCounted ? batches : uncounted(m_call, batches);
    }

private:
    bool isKnown(const char* parameter) {
        const Value* opaque = m_call[parameter].findOpaque();
        if (opaque)
            doubtStage(m_call, opaque->opaque());
        if (opaque && parameter == std::string_view("y"))
            keras::noteUnknownLabels(m_call, *opaque);
        return !opaque;
    }

    Symbol narrowed(const Symbol& array) {
        const bool isOtherFloat = isFloating(array.dtype()) && array.dtype() != DType::Float32;
        return isOtherFloat ? m_call.apply("tf.cast", {array, DType::Float32}) : array;
    }

    std::optional<Index> batchSize(const Dim& count) {
        if (!isKnown("batch_size"))
            return std::nullopt;
        const Index size = m_call.optionalInteger("batch_size").value_or(0);
        if (size < 0)
            throw Error(code::InvalidArgument, "batch_size must be positive, but is {}", size)
                .blaming(valueOf("batch_size"));
        if (size != 0 || !m_call.has("steps"))
            return size == 0 ? 32 : size;
        const Index steps = isKnown("steps") && count.known() ? m_call.optionalInteger("steps").value_or(0) : 0;
        return steps > 0 ? std::optional((count.size - 1) / steps + 1) : std::nullopt;
    }

    Dim commonLength() const {
        const Column* counter = nullptr;
        for (const Column& column : m_columns) {
            if (column.whole.rank() == 0)
                throw Error(code::RankMismatch, "Keras takes examples along the first axis, but {} has no axes",
                            column.parameter)
                    .blaming(rankOf(column.parameter, column.item));
            if (!column.whole.shape()[0].known())
                continue;
            if (counter && !column.whole.shape()[0].is(counter->whole.shape()[0].size))
                throw lengthsDiffer(*counter, column);
            counter = counter ? counter : &column;
        }
        return counter ? counter->whole.shape()[0] : Dim();
    }

    Error lengthsDiffer(const Column& first, const Column& other) const {
        const auto name = [](const Column& column) {
            return column.item < 0 ? std::string(column.parameter)
                                   : fmt::format("{}[{}]", column.parameter, column.item);
        };
        Error error(code::SliceSizesDiffer, "All arrays need the same number of examples, but {} has {} and {} has {}",
                    name(first), grouped(first.whole.shape()[0].size), name(other),
                    grouped(other.whole.shape()[0].size));
        const Value& features = m_call["x"];
        if (features.is(Value::Kind::List) && other.whole.shape()[0].is(std::ssize(features.items())))
            return std::move(error)
                .helping("A list stands for several inputs: stack its examples with np.array")
                .blaming(structureOf("x"));
        // A reshape or a transposition more often spoils the features than the labels.
        const OriginPtr& origin = first.whole.shape()[0].origin;
        const bool isReshaped = origin && origin->step &&
                                origin->step->written().is({OpKind::Reshape, OpKind::ExpandDims, OpKind::Transpose});
        error.suspects = {axisOf(other.parameter, 0, other.item), axisOf(first.parameter, 0, first.item)};
        if (isReshaped)
            std::swap(error.suspects[0], error.suspects[1]);
        return error;
    }

    /// The positions of the subset's rows, or None for all. `count` becomes their number.
    Value pickedRows(Dim& count) {
        const bool validates = choiceOf(m_call, "subset", {"training", "validation"}) == "validation";
        m_isCounted = isKnown("validation_split");
        const double share = m_isCounted && m_call.has("validation_split") ? m_call.real("validation_split") : 0;
        if (share != 0 && !count.known())
            doubtStage(m_call, {m_call.site().span, "The arrays cannot be split, for their length is not known"});
        count = m_isCounted ? count : Dim();
        if (share == 0 || !count.known())
            return {};
        const double at = std::floor(static_cast<double>(count.size) * (1.0 - share));
        if (!(share > 0 && share < 1))
            throw unsupported("A validation_split that is not between 0 and 1");
        if (at == 0 || at == static_cast<double>(count.size))
            throw Error(code::EmptyInput, "A validation_split of {} leaves no {} data from {}", share,
                        at == 0 ? "training" : "validation", counted(count.size, "example"))
                .blaming(axisOf("x", 0))
                .blaming(valueOf("validation_split"));
        const Index from = validates ? static_cast<Index>(at) : 0, to = validates ? count.size : static_cast<Index>(at);
        count = to - from;
        return m_call.use("tf.range", {from, to});
    }

    Call& m_call;
    std::vector<Column> m_columns;
    Structure m_structure;
    bool m_isCounted = true;
};

Value traceKerasArrays(Call& call) {
    // An answer may say that what was not known is a dataset.
    if (call["x"].isDataset())
        return call["x"];
    ArrayBatches batches(call);
    return call.flag("one_batch") ? batches.asOneBatch() : batches.inBatches();
}

} // namespace

void registerKerasArrays(Registry& registry) {
    using enum Field::Kind;
    addKerasSource(
        registry,
        {"keras_arrays",
         "Array batches",
         StageInfo::Group::Source,
         "x, y=None, sample_weight=None, batch_size=None, shuffle=False, validation_split=None, "
         "subset='training', one_batch=False, steps=None",
         "Makes batches of arrays, as Keras's fit does.",
         {{"x", Expression, "An array of features, or a list or dict of them.", "[[1., 2.], [3., 4.], [5., 6.]]"},
          {"y", Expression, "The labels."},
          {"batch_size", Integer, "How many examples go into each batch: 32, unless it is given."},
          {"shuffle", Flag, "Mixes the examples."}}},
        traceKerasArrays);
}

} // namespace shapescope::sources
