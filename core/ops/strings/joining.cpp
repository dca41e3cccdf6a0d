#include "core/base/text.h"
#include "core/ops/strings/strings.h"
#include "core/tensor/composite.h"

namespace shapescope::strings {
namespace {

std::string joinedItems(const Tensor& row, std::string_view separator) {
    std::string text;
    for (Index i = 0; i < row.size(); ++i)
        text.append(i > 0 ? separator : "").append(row.stringAt(i));
    return text;
}

template <typename AnyShape>
Error shapesDiffer(const AnyShape& first, const AnyShape& second, int item) {
    return Error(code::ShapeMismatch, "join needs single strings or tensors of one shape, but gets {} and {}",
                 first.text(), second.text())
        .blaming(axisOf("inputs", -1, item));
}

Value join(Call& call) {
    if (!call["inputs"].isSequence() || call["inputs"].items().empty())
        throw Error(code::InvalidArgument, "join needs a list of tensors, but gets {}", call["inputs"].description())
            .blaming(structureOf("inputs"))
            .helping("To join the items of one tensor, use tf.strings.reduce_join");
    if (std::ranges::count(call["inputs"].items(), "RaggedTensor", &Value::typeName) > 0)
        return call.use("tf.ragged.map_flat_values",
                        {Value::name("tf.strings.join"), call["inputs"], call["separator"]});
    std::vector<Symbol> parts;
    std::optional<StaticShape> shape;
    bool allScalar = true;
    for (const Value& item : call["inputs"].items()) {
        const Symbol& part = parts.emplace_back(call.convert(item, "inputs", DType::String));
        allScalar &= part.rank() == 0;
        if (part.rank() > 0 && shape && !shape->compatibleWith(part.shape()))
            throw shapesDiffer(*shape, part.shape(), static_cast<int>(parts.size()) - 1);
        if (part.rank() > 0)
            shape = shape ? shape->merged(part.shape()) : part.shape();
    }
    return call.emit(
        parts, {DType::String, shape.value_or(allScalar ? StaticShape() : StaticShape::unknownRank())},
        [separator = call.text("separator")](Frame& in) {
            Shape common;
            for (int part = 0; part < in.size(); ++part) {
                if (in[part].rank() > 0 && common.rank() > 0 && common != in[part].shape())
                    throw shapesDiffer(common, in[part].shape(), part);
                common = in[part].rank() > 0 ? in[part].shape() : common;
            }
            Tensor result = Tensor::allocate(DType::String, common);
            for (Index i = 0; i < result.size(); ++i) {
                std::string text;
                for (int part = 0; part < in.size(); ++part)
                    text.append(part > 0 ? separator : "").append(in[part].stringAt(in[part].rank() > 0 ? i : 0));
                result.mutableData<Bytes>()[i] = Bytes(text);
            }
            return result;
        });
}

/// The first of them varies fastest in the joined text.
std::vector<int> joinedAxes(const Tensor* written, int rank) {
    std::vector<int> axes;
    for (Index i = 0; i < (written ? written->size() : rank); ++i)
        axes.push_back(checkedAxis(written ? written->integerAt(i) : rank - 1 - i, rank, "axis", "inputs"));
    return axes;
}

Tensor joinAlong(const Tensor& strings, const std::vector<int>& axes, bool keepsAxes, std::string_view separator) {
    Shape kept;
    std::vector<int> order = axes;
    Index each = 1;
    for (int axis = strings.rank() - 1; axis >= 0; --axis) {
        const auto times = std::ranges::count(axes, axis);
        if (times > 1)
            throw Error(code::InvalidArgument, "axis names axis {} twice", axis).blaming(valueOf("axis"));
        if (times == 0)
            order.push_back(axis);
        if (times == 0 || keepsAxes)
            kept = kept.inserted(0, times == 0 ? strings.dim(axis) : 1);
        each *= times == 0 ? 1 : strings.dim(axis);
    }
    Tensor result = Tensor::allocate(DType::String, kept);
    for (Index i = 0; i < result.size(); ++i) {
        std::string text;
        for (Index k = 0; k < each; ++k) {
            Index at = 0, rest = i * each + k;
            for (const int axis : order) {
                at += rest % strings.dim(axis) * strings.shape().count(axis + 1, strings.rank());
                rest /= strings.dim(axis);
            }
            text.append(k > 0 ? separator : "").append(strings.stringAt(at));
        }
        result.mutableData<Bytes>()[i] = Bytes(text);
    }
    return result;
}

Value reduceRagged(Call& call, const Symbol& strings) {
    const std::string separator = call.text("separator");
    if (call.flag("keepdims") ||
        (call.has("axis") && checkedAxis(call.integer("axis"), strings.rank(), "axis", "inputs") != strings.rank() - 1))
        throw unsupported("reduce_join on a ragged tensor, other than along its last axis or all");
    if (call.has("axis"))
        return emitJoinedRows(call, strings, [separator](const Tensor& row) {
            // TensorFlow puts no separator after the empty strings at the start of a row.
            Index first = 0;
            while (first < row.size() && row.stringAt(first).empty())
                ++first;
            return joinedItems(row.rows(first, row.size()), separator);
        });
    return call.emit({strings}, {DType::String, {}},
                     [separator](Frame& in) { return Tensor::string(joinedItems(storedValues(in[0]), separator)); });
}

Value reduceJoin(Call& call) {
    const Symbol strings = denseOrRagged(call, "inputs", DType::String);
    if (strings.kind() == TensorKind::Ragged)
        return reduceRagged(call, strings);
    const bool keepsAxes = call.flag("keepdims");
    std::vector<Symbol> inputs{strings};
    if (call.has("axis"))
        inputs.push_back(call.tensor("axis", DType::Int32));
    const bool areKnown = !call.has("axis") || inputs[1].constant();
    StaticShape shape =
        keepsAxes && strings.shape().hasRank() ? StaticShape::ofRank(strings.rank()) : StaticShape::unknownRank();
    if (areKnown && strings.shape().hasRank()) {
        const std::vector<int> axes = joinedAxes(call.has("axis") ? inputs[1].constant() : nullptr, strings.rank());
        shape = strings.shape();
        for (int axis = strings.rank() - 1; axis >= 0; --axis)
            if (std::ranges::count(axes, axis) > 0)
                shape = keepsAxes ? shape.replaced(axis, 1) : shape.removed(axis);
    }
    return call.emit(inputs, {DType::String, shape}, [keepsAxes, separator = call.text("separator")](Frame& in) {
        return joinAlong(in[0], joinedAxes(in.size() > 1 ? &in[1] : nullptr, in[0].rank()), keepsAxes, separator);
    });
}

} // namespace

Value emitJoinedRows(Call& call, const Symbol& input, std::function<std::string(const Tensor&)> joinRow) {
    const int raggedRank = std::min(input.type().raggedRank, input.rank() - 2);
    const StaticShape shape = input.shape().slice(0, input.rank() - 1);
    TensorType type =
        raggedRank > 0 ? TensorType::ragged(DType::String, shape, raggedRank) : TensorType{DType::String, shape};
    type.splitsDType = input.type().splitsDType;
    return call.emit({input}, type, [raggedRank, joinRow = std::move(joinRow)](Frame& in) {
        Rows rows(in[0]);
        if (rows.splits.empty())
            return Tensor::string(joinRow(rows.items));
        const Tensor starts = rows.splits.back();
        Tensor texts = Tensor::allocate(DType::String, {starts.size() - 1});
        for (Index i = 0; i < texts.size(); ++i)
            texts.mutableData<Bytes>()[i] =
                Bytes(joinRow(rows.items.rows(starts.integerAt(i), starts.integerAt(i + 1))));
        const Tensor& values = storedValues(in[0]);
        rows.splits.resize(std::max(raggedRank, 0));
        return rows.over(values.rank() > 1 ? texts.reshaped(values.shape().slice(0, values.rank() - 1)) : texts);
    });
}

void defineJoining(const Definer& define) {
    define.as(OpKind::JoinText)
        .function("tf.strings.join tf.compat.v1.string_join", "inputs, separator='', name=None",
                  "Joins the strings of several tensors, item by item.", join);
    define.as(OpKind::JoinText)
        .function("tf.strings.reduce_join tf.compat.v1.reduce_join",
                  "inputs, axis=None, keepdims=False, separator='', name=None", "Joins the strings along some axes.",
                  reduceJoin);
}

} // namespace shapescope::strings
