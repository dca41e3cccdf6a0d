#include "core/base/text.h"
#include "core/ops/keras/layers/layer_call.h"
#include "core/trace/convert.h"

#include <algorithm>
#include <cmath>

// The sizes that constructors are given, and those that follow from them.

namespace shapescope::keras {
namespace {

constexpr Index largestSize = Index{1} << 31;

Index wholeNumber(const Call& call, const char* parameter, const Value& given, Index least) {
    const Value number = plainValue(given);
    if (number.hasSymbol() || number.is(Value::Kind::Object) || (number.isNone() && given.sizeOrigin))
        throw unsupported(fmt::format("{} whose {} is not known", call.title(), parameter));
    // Python 2 divided whole numbers without a rest, and Keras 2 rounded down.
    if (!number.isNumber() || !(number.real() >= static_cast<double>(least)))
        throw Error(code::ModelSetup, "{} needs {} or more for {}, but gets {}", call.title(), least, parameter,
                    excerpt(call[parameter].repr()))
            .blaming(valueOf(parameter));
    if (number.real() > static_cast<double>(largestSize))
        throw unsupported(fmt::format("{} with so large a value for {}", call.title(), parameter));
    return static_cast<Index>(number.real());
}

/// Unknown as the first of them that is, or one that the script leaves open.
std::optional<Dim> unknownAmong(const std::vector<Dim>& dims) {
    const Dim* found = nullptr;
    for (const Dim& dim : dims)
        if (!dim.known() && (!found || (dim.origin && dim.origin->reason == leftOpen)))
            found = &dim;
    if (!found)
        return std::nullopt;
    Dim size;
    if (found->origin)
        size.origin = std::make_shared<Origin>(Origin{found->origin->step, found->origin->reason});
    return size;
}

} // namespace

Dim countOf(const Call& call, const char* parameter) {
    const Value count = plainValue(call[parameter]);
    if (count.findOpaque() || (count.hasSymbol() && count.symbol().rank() < 1) || (count.isNone() && count.sizeOrigin))
        return Dim::unknown("The script states it by code that is not followed");
    return wholeNumber(call, parameter, count, 1);
}

std::vector<Index> sizesOf(const Call& call, const char* parameter, int rank, Index least) {
    const Value given = plainValue(call[parameter]);
    if (given.is(Value::Kind::Shape))
        throw unsupported(fmt::format("{} with a shape for {}", call.title(), parameter));
    if (given.isSequence() && std::ssize(given.items()) != rank)
        throw Error(code::ModelSetup, "{} needs {} for {}, but gets {}", call.title(),
                    rank == 1 ? "one number" : fmt::format("one number or {}", rank), parameter, given.repr())
            .blaming(valueOf(parameter));
    std::vector<Index> sizes;
    for (const Value& size : given.isSequence() ? given.items() : Values(rank, given))
        sizes.push_back(wholeNumber(call, parameter, size, least));
    return sizes;
}

std::string choiceOf(const Call& call, const char* parameter, std::string_view choices) {
    const Value& given = call[parameter];
    if (given.isText() && isAmong(lowered(given.text()), choices))
        return lowered(given.text());
    if (!given.isText() || Session::of(call).version() == KerasVersion::One)
        throw unsupported(fmt::format("{} with {} for {}", call.title(), given.description(), parameter));
    const std::vector<std::string_view> all = split(choices, ' ');
    throw Error(code::ModelSetup, "{} cannot have {} for {}", call.title(), given.repr(), parameter)
        .helping("The choices are " + joined({all.begin(), all.end()}))
        .blaming(valueOf(parameter));
}

bool hasChannelsFirst(const Call& call) {
    return call.has("data_format") ? choiceOf(call, "data_format", "channels_first channels_last") == "channels_first"
                                   : Session::of(call).hasChannelsFirst;
}

Dim resized(const Dim& from, const std::function<Index(Index)>& rule) {
    if (from.known())
        return rule(from.size) == from.size ? from : Dim(rule(from.size));
    const bool keepsAny = rule(largestSize) == largestSize && rule(largestSize + 1) == largestSize + 1;
    return keepsAny ? from : *unknownAmong({from});
}

Dim productOf(const std::vector<Dim>& dims) {
    if (dims.size() == 1)
        return dims[0];
    if (const std::optional<Dim> unknown = unknownAmong(dims))
        return *unknown;
    Index product = 1;
    for (const Dim& dim : dims)
        if (__builtin_mul_overflow(product, dim.size, &product))
            throw Error(code::LimitExceeded, "A layer's shape holds more items than can be counted");
    return product;
}

Dim sumOf(const std::vector<Dim>& dims) {
    if (dims.size() == 1)
        return dims[0];
    Index sum = 0;
    for (const Dim& dim : dims)
        sum += dim.size;
    return unknownAmong(dims).value_or(sum);
}

std::string Layout::text() const {
    constexpr const char* names[][2] = {
        {"sequences", "steps"}, {"images", "height, width"}, {"volumes", "depth, height, width"}};
    const auto& [things, axes] = names[rank - 1];
    return channelsFirst ? fmt::format("{} [batch, channels, {}]", things, axes)
                         : fmt::format("{} [batch, {}, channels]", things, axes);
}

StaticShape Window::slidOver(const LayerCall& use, const Symbol& x) const {
    StaticShape shape = x.shape();
    for (int i = 0; i < layout.rank; ++i) {
        const int axis = use.axis(x, layout.spatialAxis(i));
        const Index extent = isPadded ? 1 : (sizes[i] - 1) * dilations[i] + 1;
        if (shape[axis].known() && shape[axis].size < extent)
            throw use
                .error(fmt::format("has a window of {}, but axis {} of {} has only {}", extent, axis, x.shape().text(),
                                   shape[axis].size))
                .blaming(axisOf(1, axis));
        shape.dims()[axis] = resized(shape[axis], [&](Index size) { return (size - extent) / strides[i] + 1; });
    }
    return shape;
}

Window kernelOf(const Call& call, int rank) {
    return {{rank, hasChannelsFirst(call)},
            sizesOf(call, "kernel_size", rank),
            sizesOf(call, "strides", rank),
            sizesOf(call, "dilation_rate", rank),
            choiceOf(call, "padding", rank == 1 ? "valid same causal" : "valid same") != "valid"};
}

} // namespace shapescope::keras
