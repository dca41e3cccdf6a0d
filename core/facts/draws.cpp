#include "core/base/random.h"
#include "core/facts/facts.h"

#include <algorithm>
#include <bit>

// The random draws and the geometric changes that a value has been through.

namespace shapescope {
namespace {

/// Longer lists are cut, so that a long loop of draws costs no more than its length.
constexpr std::size_t mostKept = 64;
/// Of a larger constant, only its place in the dataflow counts.
constexpr Index mostHashedItems = 4'096;

template <typename T>
void unite(std::vector<T>& all, const std::vector<T>& more) {
    for (const T& one : more)
        if (all.size() < mostKept && std::ranges::find(all, one) == all.end())
            all.push_back(one);
}

/// A sum, so that a list and the tensor which is stacked from it agree.
std::uint64_t hashOf(const Tensor& constant) {
    std::uint64_t sum = 0;
    for (Index i = 0; i < constant.size(); ++i)
        sum += mixed(1, constant.dtype() == DType::String ? std::hash<std::string_view>()(constant.stringAt(i))
                                                          : std::bit_cast<std::uint64_t>(constant.realAt(i)));
    return sum;
}

bool isHashable(const Tensor& constant) {
    const DType dtype = constant.dtype();
    return constant.size() <= mostHashedItems && (isReal(dtype) || dtype == DType::Bool || dtype == DType::String);
}

/// It changes where the pixels lie even if nothing about it is random.
bool alwaysMoves(const FlowValue& value) {
    const Axes axes(*value.data);
    const auto isSide = [&](Index axis) {
        return axes.roleOf(axis) == AxisRole::Height || axes.roleOf(axis) == AxisRole::Width;
    };
    if (value.is(OpKind::Reverse))
        return std::ranges::any_of(value.integers(Attr::Axis), isSide);
    if (value.is(OpKind::Transpose)) {
        const std::vector<Index> order = value.integers(Attr::Permutation);
        return order.empty() || std::ranges::find(order, axes.width()) < std::ranges::find(order, axes.height);
    }
    return value.is({OpKind::Flip, OpKind::Rotate, OpKind::Warp}) ||
           (value.semantics.kind == OpKind::Other && value.is(Trait::MovesPixels));
}

} // namespace

void Facts::inferDraws(const FlowValue& value) {
    ValueFacts& facts = m_values[value.id];
    for (const FlowValue* argument : value.arguments()) {
        facts.fingerprint += fingerprintOf(*argument);
        if (!value.is(OpKind::ShapeOf))
            unite(facts.draws, drawsOf(*argument));
    }
    if (value.is(Trait::Random))
        unite(facts.draws, {&value});

    if (value.constant && isHashable(*value.constant))
        facts.fingerprint = hashOf(*value.constant);
    else if (value.is(Trait::Random))
        facts.fingerprint = mixed(streamOf(value), value.output);
    else if (value.operands.empty() || (value.is(OpKind::Component) && flow.stage(value.stage).inputs.empty()))
        facts.fingerprint = mixed(2, value.id);
    else if (!value.is({OpKind::Component, OpKind::Identity, OpKind::Cast, OpKind::AssertShape, OpKind::Stack}))
        facts.fingerprint = mixed(facts.fingerprint, static_cast<int>(value.semantics.kind) * 1'024 + value.output);
}

std::uint64_t Facts::streamOf(const FlowValue& draw) const {
    const FlowValue* seed = draw.attribute(Attr::Seed);
    // The results of one call share its draw.
    const std::uint64_t call = draw.step ? std::hash<StepPtr>()(draw.step) : draw.id;
    return (draw.stream ? mixed(5, *draw.stream) : seed ? mixed(3, fingerprintOf(*seed)) : mixed(4, call)) | 1U;
}

FlowValues Facts::freshDrawsOf(const FlowStage& stage) const {
    const FlowStage* cache = orderOf(stage).cache;
    FlowValues draws;
    for (const FlowValue* component : stage.components)
        unite(draws, drawsOf(*component));
    std::erase_if(draws, [&](const FlowValue* draw) {
        return !draw->inFunction || draw->is(Trait::Eager) || (cache && draw->stage < cache->id);
    });
    std::ranges::sort(draws, {}, &FlowValue::id);
    return draws;
}

void Facts::inferMoves(const FlowValue& value) {
    if (!value.data)
        return;
    std::vector<Move>& moves = m_values[value.id].moves;
    const auto addMoves = [&](const FlowValue* op, const FlowValues& draws) {
        for (const FlowValue* draw : draws)
            if (draw->inFunction && !draw->is(Trait::Eager))
                unite(moves, {{op, streamOf(*draw)}});
    };
    if (value.is({OpKind::Branch, OpKind::Where}) && value.operands.size() > 1) {
        const auto choices = std::span(value.operands).subspan(1);
        for (const FlowValue* choice : choices) {
            for (const Move& move : movesOf(*choice)) {
                const auto has = [&](const FlowValue* other) { return std::ranges::count(movesOf(*other), move) > 0; };
                const std::size_t before = moves.size();
                if (!std::ranges::all_of(choices, has))
                    addMoves(move.op, drawsOf(*value.operands[0]));
                if (move.draw != 0 || moves.size() == before)
                    unite(moves, {move});
            }
        }
        return;
    }
    for (const FlowValue* operand : value.operands)
        if (operand == value.data || Axes(*operand).isSpatial())
            unite(moves, movesOf(*operand));
    const bool mayMove = value.is({Trait::MovesPixels, OpKind::Slice, OpKind::Subscript});
    if (!mayMove || !value.inFunction || (!Axes(*value.data).isSpatial() && !value.is(Trait::OnImages)))
        return;
    const std::size_t before = moves.size();
    for (const FlowValue* argument : value.is(Trait::Random) ? FlowValues() : value.arguments())
        if (argument != value.data)
            addMoves(&value, drawsOf(*argument));
    if (value.is(Trait::Random))
        addMoves(&value, {&value});
    if (moves.size() == before && alwaysMoves(value))
        unite(moves, {{&value, 0}});
}

FlowValues Facts::permutationsOf(const FlowValue& value) const {
    FlowValues found;
    for (const FlowValue* form = &value; form; form = form->data) {
        if (form->is(OpKind::Permute) && form->data && form->data->type.rank() != 0)
            found.push_back(form);
        for (const FlowValue* index : form->is({OpKind::Subscript, OpKind::Gather}) ? form->arguments() : FlowValues())
            if (index != form->data)
                std::ranges::copy_if(drawsOf(*index), std::back_inserter(found),
                                     [](const FlowValue* draw) { return draw->is(OpKind::Permute); });
    }
    return found;
}

} // namespace shapescope
