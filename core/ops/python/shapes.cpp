#include "core/ops/python/support.h"
#include "core/trace/plugins/version1.h"

// tf.TensorShape.

namespace shapescope::python {
namespace {

const StaticShape& ranked(Call& call) {
    if (!call[0].shape().hasRank())
        throw Error(code::UnknownRank,
                    "The rank of this shape is not known before running, so its sizes cannot be listed")
            .helping("State the shape with tf.ensure_shape, or use tf.shape for the sizes while running")
            .blaming(rankOf(0));
    return call[0].shape();
}

Value sizes(Call& call) {
    Values all;
    for (const Dim& dim : ranked(call).dims())
        all.push_back(Value::size(dim));
    return Value::list(std::move(all));
}

StaticShape mergedWith(Call& call, const StaticShape& other) {
    const StaticShape& own = call[0].shape();
    if (own.compatibleWith(other))
        return own.merged(other);
    const bool isRank = own.rank() != other.rank();
    throw Error(isRank ? code::RankMismatch : code::ShapeMismatch, "The shape {} does not fit {}", own.text(),
                other.text())
        .blaming(isRank ? rankOf(0) : axisOf(0, -1));
}

StaticShape withRank(Call& call) {
    if (call.integer(1) < 0 || call.integer(1) > Shape::maxRank)
        throw unsupported("That rank");
    return mergedWith(call, StaticShape::ofRank(static_cast<int>(call.integer(1))));
}

Value dimensionValue(Call& call) {
    if (!interpreterOf(call).version1().isActive())
        throw Error(code::PythonError, "In TensorFlow 2 a size is a plain int or None, and has no attribute value")
            .helping("Leave out `.value`");
    return call[0];
}

} // namespace

void defineShapes(const Definer& define) {
    define.function("tf.TensorShape", "dims",
                    "A static shape: None for an unknown size, or as a whole for an unknown rank.",
                    [](Call& call) { return call.shape(0); });
    define.property("TensorShape.rank TensorShape.ndims", "The number of axes, or None.", [](Call& call) {
        const StaticShape& shape = call[0].shape();
        Value rank = shape.hasRank() ? Value(shape.rank()) : Value();
        rank.sizeOrigin = shape.rankOrigin;
        return rank;
    });
    define.function("TensorShape.as_list TensorShape.__iter__", "self", "The sizes as a list.", sizes);
    define.function("TensorShape.__str__", "self", "The sizes, written as a tuple.", [](Call& call) {
        return call.shape(0).hasRank() ? Value::tuple(sizes(call).items()).repr() : "<unknown>";
    });
    define.function("TensorShape.__len__", "self", "The number of axes.",
                    [](Call& call) { return ranked(call).rank(); });
    define.property("TensorShape.dims", "The sizes, each as an object with a value.", [](Call& call) {
        Value all = call[0].shape().hasRank() ? sizes(call) : Value();
        for (int axis = 0; axis < call[0].shape().rank(); ++axis)
            all.items()[axis] = Fields::make("Dimension", {{"value", all.items()[axis]}});
        return all;
    });
    define.property("int.value NoneType.value", "In TensorFlow 1, the number that a size stands for.", dimensionValue);
    define.function("tf.compat.dimension_value tf.compat.v1.Dimension", "value", "A size as an int or None.",
                    [](Call& call) { return call[0].as<Fields>() ? (*call[0].as<Fields>())["value"] : call[0]; });
    define.function("TensorShape.num_elements", "self", "The number of items, or None.", [](Call& call) {
        const std::optional<Index> count = call[0].shape().count();
        return count ? Value(*count) : Value();
    });
    define.function("TensorShape.is_fully_defined", "self", "Whether every size is known.",
                    [](Call& call) { return call[0].shape().isFull(); });
    define.function("TensorShape.is_compatible_with", "self, other", "Whether one tensor could have both shapes.",
                    [](Call& call) { return call[0].shape().compatibleWith(call.shape(1)); });
    define.function("TensorShape.merge_with TensorShape.assert_is_compatible_with", "self, other",
                    "All that two shapes know; they must fit.",
                    [](Call& call) { return mergedWith(call, call.shape(1)); });
    define.function("TensorShape.with_rank TensorShape.assert_has_rank", "self, rank",
                    "The shape, which must have that rank.", withRank);
    define.function("TensorShape.concatenate TensorShape.__add__", "self, other", "One shape after another.",
                    [](Call& call) { return call[0].shape() + call.shape(1); });
    define.function("TensorShape.__radd__", "self, other", "One shape before another.",
                    [](Call& call) { return call.shape(1) + call[0].shape(); });
    define.function("TensorShape.__eq__", "self, other", "Whether the sizes are the same.", [](Call& call) {
        return (call[1].isSequence() || call[1].isInteger() || call[1].is(Kind::Shape)) &&
               call[0].shape() == call.shape(1);
    });
}

} // namespace shapescope::python
