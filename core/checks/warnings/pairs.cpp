#include "core/checks/blame.h"
#include "core/checks/warnings/mirroring.h"

// Two things that belong together, of which each is moved in a way of its own.

namespace shapescope::checks {
namespace {

constexpr auto drawOnce = "Draw once and apply the choice to both, or join them along the channels first";

/// The first of a value's moves that the other has not been through, by the same draw; null if there is none.
const Move* unmatchedMove(const Facts& facts, const FlowValue& value, const FlowValue& other) {
    const std::vector<Move>&own = facts.movesOf(value), &others = facts.movesOf(other);
    const auto found = std::ranges::find_if(own, [&](const Move& move) {
        return std::ranges::count(others, move) == 0 &&
               std::ranges::count(own, move.draw, &Move::draw) > std::ranges::count(others, move.draw, &Move::draw);
    });
    return found == own.end() ? nullptr : &*found;
}

/// It has a number for each pixel of the image: a mask, or a map of depths or weights.
bool liesOver(const Facts& facts, const FlowValue& layer, const FlowValue& image) {
    const Axes own(layer), others(image);
    const auto sidesOf = [](const FlowValue& value, const Axes& axes) {
        return value.type.shape.slice(axes.height, axes.height + 2);
    };
    if (!own.isSpatial() || !others.isSpatial() || !facts.isFromSource(layer))
        return false;
    return (channelsOf(layer) == 1 && channelsOf(image) == 3 && sidesOf(layer, own) == sidesOf(image, others)) ||
           (facts.roleOf(layer) == Role::Mask && facts.roleOf(image) != Role::Mask);
}

/// What they were when they were first told apart: as components of a source, or as what is decoded or cut from one.
const FlowValue* firstForm(const FlowValue& value) {
    const FlowValue* form = &value;
    while (form->data && !form->is({OpKind::DecodeImage, OpKind::Subscript, OpKind::Split, OpKind::Slice}))
        form = form->data;
    return form;
}

void movedApart(const Facts& facts, Warnings& warnings, const FlowValue& first, const FlowValue& second) {
    const Move *one = unmatchedMove(facts, first, second), *other = unmatchedMove(facts, second, first);
    if (!one && !other)
        return;
    const bool isFirstMask = liesOver(facts, first, second);
    const bool isAligned = isFirstMask || liesOver(facts, second, first);
    if (one && other) {
        // Two views of one image are meant to differ, and so are two images of the same kind.
        const bool areAlike = first.type.dtype == second.type.dtype && first.type.shape == second.type.shape;
        const bool areViews = firstForm(first) == firstForm(second) && channelsOf(first) == channelsOf(second);
        if (!isAligned && (areViews || one->op->stage != other->op->stage || one->draw == 0 || other->draw == 0 ||
                           (areAlike && one->op->step->span == other->op->step->span)))
            return;
        const auto [earlier, later] = std::minmax({one->op, other->op}, [](auto* a, auto* b) { return a->id < b->id; });
        warnings
            .add(code::RandomPairDiffers, *later,
                 fmt::format("{} draws separately for {} and {}, so they no longer line up", spellingOf(*later->step),
                             labelOf(*earlier), labelOf(*later)))
            .helping(drawOnce);
    } else if (isAligned) {
        const FlowValue& op = *(one ? one : other)->op;
        const bool movesMask = isFirstMask == (one != nullptr);
        const Warning warning = warnings
                                    .add(code::RandomPairDiffers, op,
                                         fmt::format("{} moves the {}, so they no longer line up", titleOf(*op.step),
                                                     movesMask ? "mask and not its image" : "image and not its mask"))
                                    .helping(drawOnce);
        if (!movesMask)
            offerToMirror(facts, warning, op, isFirstMask ? first : second, Role::Mask);
    }
}

/// A later map may still move the other one, so a pair is looked at where it is last seen.
void movedPairs(const Facts& facts, Warnings& warnings) {
    const auto spatialOf = [](const FlowStage& stage) {
        FlowValues spatial = stage.isBuilt ? stage.components : FlowValues();
        std::erase_if(spatial,
                      [](const FlowValue* one) { return !Axes(*one).isSpatial() && one->type.shape.hasRank(); });
        return spatial;
    };
    const auto mayHavePair = [&](const FlowStage* stage) { return !stage->isBuilt || spatialOf(*stage).size() > 1; };
    for (const FlowStage& stage : facts.flow.stages()) {
        const FlowValues parts = spatialOf(stage);
        if (parts.size() < 2 || std::ranges::any_of(facts.flow.downstreamOf(stage), mayHavePair))
            continue;
        for (const FlowValue* first : parts) {
            for (const FlowValue* second : facts.movesOf(*first).empty() ? FlowValues() : parts)
                if (first != second && facts.roleOf(*second) != Role::Boxes)
                    movedApart(facts, warnings, *first, *second);
        }
    }
}

/// Between the two draws a stream may have been set back, or there are two streams with one seed.
bool mayDrawAlike(const Facts& facts, const FlowValue& first, const FlowValue& second) {
    const FlowValues seeds = facts.values(OpKind::Reseed);
    const auto isSetBack = [&](const FlowValue* seed) {
        const auto isTwin = [&](const FlowValue* other) {
            return other != seed && other->step->op == seed->step->op && !seed->arguments().empty() &&
                   std::ranges::equal(seed->arguments(), other->arguments(), [&](auto* a, auto* b) {
                       return facts.fingerprintOf(*a) == facts.fingerprintOf(*b);
                   });
        };
        const bool isBetween = (seed->id > first.id) != (seed->id > second.id);
        return (isBetween && seed->arguments().empty()) || std::ranges::any_of(seeds, isTwin);
    };
    return facts.streamOf(first) == facts.streamOf(second) ||
           (first.is(Trait::Eager) && std::ranges::any_of(seeds, isSetBack));
}

/// Its rows are those of a file, in the file's order.
bool isAsLoaded(const FlowValue& component) {
    const auto rowsOf = [](const FlowValue* one) { return one->type.rank() > 0 ? one->type.shape[0].size : -1; };
    for (const FlowValue* form = component.data; form && form->data; form = form->data)
        if (form->stage == 0 && rowsOf(form) != rowsOf(form->data))
            return false;
    return component.origin->is(OpKind::Load);
}

void shuffledApart(const Facts& facts, Warnings& warnings) {
    for (const FlowStage* stage : facts.stages({OpKind::FromSlices, OpKind::Map, OpKind::Zip})) {
        const bool isMap = stage->is(OpKind::Map);
        if (isMap && (stage->components.size() != 2 || !isBatched(stage->components[0]->type)))
            continue;
        const auto permutationsOf = [&](const FlowValue* component) {
            FlowValues all = facts.permutationsOf(*component);
            std::erase_if(all, [&](const FlowValue* one) { return isMap ? !one->inFunction : one->stage != 0; });
            return all;
        };
        const FlowValue* first = stage->components[0];
        for (const FlowValue* second : std::span(stage->components).subspan(1)) {
            const FlowValues own = permutationsOf(first), others = permutationsOf(second);
            const auto alike = [&](auto* a, auto* b) { return mayDrawAlike(facts, *a, *b); };
            const bool arePeers = first->type.dtype == second->type.dtype && first->type.shape == second->type.shape;
            if (std::ranges::equal(own, others, alike) ||
                (stage->is(OpKind::Zip) && (arePeers || stage->components.size() > 2)) ||
                ((own.empty() || others.empty()) && (isMap || !isAsLoaded(own.empty() ? *first : *second))))
                continue;
            if (isMap && own[0]->stage != stage->id && others[0]->stage != stage->id)
                continue;
            const StepPtr& last = (others.empty() ? own : others).front()->step;
            warnings
                .add(code::ShuffledApart, *stage,
                     "The two components are in different random orders, so each example gets another's label")
                .causedBy(last, fmt::format("{} shuffles one of them on its own", whereIs(facts.flow, last)),
                          "shuffles one component")
                .helping("Shuffle the pairs with the dataset's shuffle, or index both with one permutation");
            break;
        }
    }
}

} // namespace

void checkPairs(const Facts& facts, Warnings& warnings) {
    movedPairs(facts, warnings);
    shuffledApart(facts, warnings);
}

} // namespace shapescope::checks
