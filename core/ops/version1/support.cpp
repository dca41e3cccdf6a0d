#include "core/ops/version1/support.h"

#include "core/ops/array/support.h"
#include "core/ops/keras/layer.h"
#include "core/ops/ops.h"
#include "core/trace/control_flow.h"
#include "core/trace/needs_opaque.h"

#include <algorithm>

namespace shapescope::version1 {
namespace {

/// Larger sizes could overflow where they are multiplied.
constexpr Index largestSize = Index{1} << 30;

void requireKnownSetting(std::string_view name, const Value& value) {
    for (const std::string_view ending : {"initializer", "regularizer", "constraint", "_params", "_prob", "training"})
        if (name.ends_with(ending))
            return;
    if (const Value* opaque =
            isAmong(name, "kwargs name scope reuse trainable rate seed") ? nullptr : value.findOpaque())
        throw NeedsOpaque(*opaque);
}

} // namespace

std::string inVersion1(std::string_view names) {
    return namesUnder("tf.compat.v1.", names);
}

Symbol shaped(Call& call, const std::vector<Symbol>& inputs, DType dtype, StaticShape shape) {
    return keras::emitWithoutValues(call, inputs, {{dtype, std::move(shape)}})[0];
}

Value operationOn(const Value& needs) {
    return Fields::make("Operation", {{"_needs", Value::tuple(leavesOf(needs))}});
}

std::vector<Symbol> tensorsAmong(const Call& call) {
    std::vector<Symbol> tensors;
    for (const Argument& argument : call.arguments())
        for (const Value& leaf : leavesOf(argument.value))
            if (leaf.is(Kind::Tensor))
                tensors.push_back(leaf.symbol());
    return tensors;
}

void requireKnownShapes(const Call& call) {
    for (const Argument& argument : call.arguments()) {
        requireKnownSetting(argument.keyword, argument.value);
        if (argument.keyword == "kwargs")
            for (const auto& [key, value] : argument.value.entries())
                requireKnownSetting(key.text(), value);
    }
}

Value settingOf(const Call& call, std::string_view name) {
    for (const Argument& argument : call.arguments()) {
        if (argument.keyword == name)
            return argument.value;
        if (const Value* extra = argument.keyword == "kwargs" ? argument.value.find(std::string(name)) : nullptr)
            return *extra;
    }
    return {};
}

Dim sizeArgument(const Call& call, const ParameterRef& parameter) {
    // Python 2 divides whole numbers to a whole number.
    const double size =
        call[parameter].is(Kind::Float) ? call.real(parameter) : static_cast<double>(call.integer(parameter));
    if (!(size >= 1 && size <= largestSize))
        throw Error(code::InvalidArgument, "{} cannot be {}", call.argument(parameter).keyword, size)
            .blaming(valueOf(parameter));
    return call.stamped({DType::Float32, {Dim(static_cast<Index>(size))}}).shape[0];
}

std::vector<Index> windowArgument(const Call& call, const char* parameter, int axes) {
    const std::vector<Index> given = call.integers(parameter);
    const auto isOdd = [](Index size) { return size < 1 || size > largestSize; };
    if ((given.size() != 1 && std::ssize(given) != axes) || std::ranges::any_of(given, isOdd))
        throw Error(code::InvalidArgument, "{} needs {} for {}, but gets {}", call.title(),
                    counted(axes, "positive number"), parameter, call[parameter].repr())
            .blaming(valueOf(parameter));
    return given.size() == 1 ? std::vector(axes, given[0]) : given;
}

void requireSameShape(std::string_view need, const ParameterRef& first, const Symbol& a, const ParameterRef& second,
                      const Symbol& b) {
    if (!a.shape().compatibleWith(b.shape()))
        throw array::shapesDiffer(need, a.shape(), valueOf(first), b.shape(), valueOf(second));
}

Dim commonSize(const Call& call, std::string_view what, const Suspect& first, const Symbol& a, const Suspect& second,
               const Symbol& b) {
    const Dim one = a.shape()[first.axis], other = b.shape()[second.axis];
    if (one.compatibleWith(other))
        return one.known() || !other.known() ? one : other;
    const auto fromFront = [](Suspect suspect, const Symbol& symbol) {
        suspect.axis += suspect.axis < 0 ? symbol.rank() : 0;
        return suspect;
    };
    throw Error(code::ShapeMismatch, "{} cannot combine {} and {}: {}", call.title(), a.shape().text(),
                b.shape().text(), fmt::format(fmt::runtime(what), one.size, other.size))
        .blaming(fromFront(second, b))
        .blaming(fromFront(first, a));
}

void requireIdsBelow(const ParameterRef& parameter, const Symbol& ids, const Suspect& limit, const Dim& count) {
    const Tensor* values = count.known() && isInteger(ids.dtype()) ? ids.computed() : nullptr;
    if (!values || values->size() == 0)
        return;
    const auto [least, most] = std::ranges::minmax(values->integers());
    if (least < 0 || most >= count.size)
        throw Error(code::IndexOutOfRange, "{} must lie from 0 to {}, but one is {}", parameter.name, count.size - 1,
                    least < 0 ? least : most)
            .blaming(limit)
            .blaming(valueOf(parameter));
}

Dim slidSize(const Dim& size, Index reach, Index stride, bool pads, const Suspect& axis) {
    reach = pads ? 1 : reach;
    if (reach == 1 && stride == 1)
        return size;
    if (!size.known() || reach < 1)
        return {};
    if (reach > size.size)
        throw Error(code::NegativeSize, "A window of {} does not fit into an axis of {}", reach, size.size)
            .blaming(axis);
    return (size.size - reach + stride) / stride;
}

} // namespace shapescope::version1

namespace shapescope {

void registerVersion1Ops(Registry& registry) {
    using namespace version1;
    for (const auto group : {defineGraphs, defineSessions, defineScopes, defineNetworkOps, defineEntropies,
                             defineScores, defineLayerFunctions, defineContribHelpers, defineCells, defineRecurrences,
                             defineTrainingOps, defineQueues, defineTutorialData})
        group(Definer(registry));
}

} // namespace shapescope
