#include "core/stages/batching/padding.h"

#include "core/stages/declared.h"
#include "core/stages/rows.h"
#include "core/tensor/loops.h"
#include "core/trace/convert.h"

namespace shapescope {
namespace {

Error misfit(const std::string& example, const std::string& padded, Suspect ofExample) {
    return Error(code::PaddedShapeMismatch, "An example of shape {} cannot be padded to {}", example, padded)
        .blaming(valueOf("padded_shapes"))
        .blaming(std::move(ofExample));
}

/// A vector of sizes that also knows itself as a shape.
Symbol sizesOf(const StaticShape& shape) {
    const Shape sizes = shape.sizes();
    return Symbol::of(integerVector({sizes.begin(), sizes.end()}, DType::Int64)).withSizes(shape.dims());
}

Symbol paddedShape(Call& call, const Value& given, const TensorType& type, int component) {
    if (!call.has("padded_shapes")) {
        if (!type.shape.hasRank())
            throw Error(code::UnknownRank, "{} cannot pad {}, whose number of axes is unknown", call.title(),
                        type.text())
                .helping("Give it a shape with tf.ensure_shape, or pass padded_shapes")
                .blaming(rankOf("self", component));
        return sizesOf(type.shape);
    }
    const auto isSize = [](const Value& item) { return item.isNone() || (item.isInteger() && item.integer() >= 0); };
    const bool isShape = given.isSequence()             ? std::ranges::all_of(given.items(), isSize)
                         : given.is(Value::Kind::Shape) ? given.shape().hasRank()
                                                        : !given.isNone() && isSize(given);
    Symbol sizes = isShape ? sizesOf(toStaticShape(given)) : call.convert(given, "padded_shapes", DType::Int64);
    call.requireRank("padded_shapes", sizes, 1);
    const StaticShape shape = sizes.asShape();
    const auto holds = [](const Dim& padded, const Dim& own) { return !padded.known() || padded.size >= own.size; };
    if (shape.hasRank() && type.shape.hasRank() && !std::ranges::equal(shape.dims(), type.shape.dims(), holds))
        throw misfit(type.shape.text(), shape.text(),
                     shape.rank() == type.rank() ? axisOf("self", -1, component) : rankOf("self", component));
    return sizes;
}

Symbol paddingValue(Call& call, const Value& given, const TensorType& type, int component) {
    if (given.isNone())
        return Symbol::of(Tensor::zeros(type.dtype, {}));
    Symbol value = call.convert(given, "padding_values");
    call.requireRank("padding_values", value, 0);
    if (value.dtype() != type.dtype)
        throw Error(code::DTypeMismatch, "The padding value is {}, but is to pad {}", nameOf(value.dtype()),
                    type.text())
            .helping(fmt::format("Write it as tf.constant(..., tf.{})", nameOf(type.dtype)))
            .blaming(dtypeOf("padding_values"))
            .blaming(dtypeOf("self", component));
    return value;
}

/// Copies `part` into the corner of the block of shape `padded` that starts at `at`.
void copyIntoCorner(Tensor& batch, Index at, const Shape& padded, const Tensor& part, Index from, int axis) {
    const int rank = padded.rank();
    const Index inner = part.shape().count(axis + 1, rank), paddedInner = padded.count(axis + 1, rank);
    if (inner == paddedInner)
        return copyItems(batch, at, part, from, part.shape().count(axis, rank));
    for (Index i = 0; i < part.dim(axis); ++i)
        copyIntoCorner(batch, at + i * paddedInner, padded, part, from + i * inner, axis + 1);
}

Tensor paddedStack(std::span<const Tensor> parts, const Shape& limits, const Tensor& value) {
    Shape padded = limits;
    for (std::size_t i = 0; i < parts.size(); ++i) {
        const Shape& shape = parts[i].shape();
        const auto refuse = [&](Suspect suspect) {
            return Clash(misfit(shape.text(), StaticShape(limits).text(), std::move(suspect)), {i});
        };
        if (shape.rank() != limits.rank())
            throw refuse(rankOf("self"));
        for (int axis = 0; axis < shape.rank(); ++axis) {
            if (limits[axis] >= 0 && shape[axis] > limits[axis])
                throw refuse(axisOf("self", axis));
            padded[axis] = std::max(padded[axis], shape[axis]);
        }
    }
    const Shape shape = padded.inserted(0, std::ssize(parts));
    const bool fillsAround = checkedByteSize(value.dtype(), shape) >= leastFilledAround * parts.size();
    Tensor batch = fillsAround ? Tensor::allocate(value.dtype(), shape) : filled(shape, value);
    const Index each = padded.count();
    for (Index i = 0; i < std::ssize(parts); ++i) {
        if (fillsAround) {
            Tensor block = batch.row(i);
            fillAround(block, Shape(std::vector<Index>(padded.rank())), parts[i].shape(), value);
        }
        if (parts[i].size() > 0)
            copyIntoCorner(batch, i * each, padded, parts[i], 0, 0);
    }
    return batch;
}

Value paddedBatch(Call& call) {
    BatchCall batches(call);
    const Padding padding(call, batches.input.type.element);
    return batches.emit(padding.examples, padding.inputs,
                        [isWhole = padding.isWhole](auto inputs) { return paddingJoiners(inputs, isWhole); });
}

} // namespace

Padding::Padding(Call& call, const ElementType& element) : examples(element) {
    const int count = static_cast<int>(element.components.size());
    for (int i = 0; i < count; ++i)
        if (!element.components[i].isDense())
            throw Error(code::KindMismatch, "{} pads only dense tensors, but gets {}", call.title(),
                        element.components[i].text())
                .helping("batch takes ragged and sparse tensors as they are")
                .blaming(structureOf("self", i));
    const Values shapes = leavesUpTo(call, "padded_shapes", element.structure);
    const Value& given = call["padding_values"];
    const bool isNest = given.is(Value::Kind::Tuple) || given.is(Value::Kind::Dict);
    const Values values = isNest ? leavesUpTo(call, "padding_values", element.structure) : Values(count, given);
    for (int i = 0; i < count; ++i) {
        TensorType& type = examples.components[i];
        inputs.push_back(paddedShape(call, shapes[i], type, i));
        StaticShape padded = inputs.back().asShape();
        inputs.push_back(paddingValue(call, values[i], type, i));
        isWhole.push_back(padded.isFull() && padded == type.shape);
        for (int axis = 0; axis < padded.rank(); ++axis) {
            Dim& dim = padded.dims()[axis];
            if (!dim.known())
                dim = Dim::unknown("Each batch is padded to the size of its own largest example");
            else if (type.shape[axis].is(dim.size))
                dim = type.shape[axis];
        }
        type.shape = std::move(padded);
    }
}

std::vector<Joiner> paddingJoiners(std::span<const Tensor> inputs, const std::vector<bool>& isWhole, Index filler) {
    std::vector<Joiner> joiners(isWhole.size());
    for (std::size_t i = 0; i < joiners.size(); ++i) {
        requireRank("padded_shapes", inputs[2 * i], 1);
        requireRank("padding_values", inputs[2 * i + 1], 0);
        Shape limits;
        for (const Index size : inputs[2 * i].values<Index>()) {
            if (size < -1)
                throw Error(code::NegativeSize, "A padded size cannot be {}", size).blaming(valueOf("padded_shapes"));
            limits.append(size < 0 ? filler : size);
        }
        if (!isWhole[i])
            joiners[i] = [limits, value = inputs[2 * i + 1]](auto parts) { return paddedStack(parts, limits, value); };
    }
    return joiners;
}

std::vector<Field> paddingFields() {
    return {{"padded_shapes", Field::Kind::Expression,
             "The shape to pad each component to, without the batch axis; None pads to the batch's largest example."},
            {"padding_values", Field::Kind::Expression, "What to pad each component with; by default 0 or ''."},
            dropRemainderField()};
}

void registerPadding(Registry& registry) {
    std::vector<Field> fields = paddingFields();
    fields.insert(fields.begin(), batchSizeField());
    addStage(registry, OpKind::PaddedBatch,
             {"padded_batch", "Padded batch", StageInfo::Group::Batch,
              "self, batch_size, padded_shapes=None, padding_values=None, drop_remainder=False, name=None",
              "Pads examples of differing sizes at their ends, and stacks them along a new first axis.", fields},
             paddedBatch);
}

} // namespace shapescope
