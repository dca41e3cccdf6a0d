#include "core/checks/blame.h"
#include "core/checks/warnings/warnings.h"

// Batches that do not suit what a recorded loop does with them.

namespace shapescope::checks {
namespace {

void neverShuffled(const Facts& facts, Warnings& warnings, const FlowFeed& feed) {
    constexpr Index recordsRead = 20'000;
    if (feed.purpose != FeedPurpose::Training || !feed.changesWeights || facts.orderOf(*feed.stage).shuffle ||
        facts.countOf(*feed.stage) == 1)
        return;
    // A model that never gets the labels, such as a generator, leans to no class.
    const auto isUsed = [&](const FlowValue* component) { return !facts.usersOf(*component).empty(); };
    if (feed.input && std::ranges::count_if(feed.stage->components, isUsed) == 1)
        return;
    if (sortedClasses(facts.classesOf(feed.stage->source(), recordsRead)) > 1)
        warnings.add(code::NeverShuffled, *feed.stage,
                     "The data is sorted by class and never shuffled, so the model trains on one class after another");
}

void augmentedValidation(const Facts& facts, Warnings& warnings, const FlowFeed& feed) {
    const auto isImage = [&](const FlowValue* one) { return facts.roleOf(*one) == Role::Image; };
    // Several views of an image are the task itself.
    if (feed.purpose != FeedPurpose::Validation || std::ranges::count_if(feed.stage->components, isImage) != 1)
        return;
    for (const FlowValue* draw : facts.freshDrawsOf(*feed.stage)) {
        if (!draw->is({Trait::OnImages, Trait::MovesPixels}))
            continue;
        warnings.add(code::ValidationAugmented, *feed.stage,
                     fmt::format("The validation images are changed at random, by {}, so the score is not that of the "
                                 "real ones, and differs from run to run",
                                 whereIs(facts.flow, draw->step)));
        return;
    }
}

/// The examples of a batch are taken for the steps of one sequence, or for the classes of one example.
void examplesMixed(const Facts& facts, Warnings& warnings) {
    for (const FlowValue* op : facts.values({OpKind::Recurrent, OpKind::Layer, OpKind::Softmax, OpKind::LogSoftmax})) {
        if (!op->data || op->output != 0 || !isBatched(op->data->type) || op->data->type.shape[0].is(1))
            continue;
        const StaticShape& shape = op->data->type.shape;
        const auto isScored = [&](const FlowValue* user) { return user->is(OpKind::Loss); };
        if (op->number(Attr::BatchDims) == 0.0 && shape.rank() == 3 && !shape[1].sameAs(shape[0]) &&
            shape[0].size != shape[1].size)
            warnings.add(code::BatchAxisLost, *op,
                         fmt::format("{} is {} with the examples first, but {} takes the first axis for the steps of a "
                                     "sequence, and so mixes the examples",
                                     labelOf(*op), shape.text(), spellingOf(*op->step)));
        else if (op->is({OpKind::Softmax, OpKind::LogSoftmax}) && op->number(Attr::Axis) == 0.0 && shape.rank() > 1 &&
                 std::ranges::any_of(facts.usersOf(*op), isScored))
            warnings.add(code::BatchAxisLost, *op,
                         fmt::format("{} works along the first axis of {}, which counts the examples and not the "
                                     "classes",
                                     spellingOf(*op->step), shape.text()));
    }
}

} // namespace

void checkLoaders(const Facts& facts, Warnings& warnings) {
    for (const FlowFeed& feed : facts.flow.feeds) {
        neverShuffled(facts, warnings, feed);
        augmentedValidation(facts, warnings, feed);
    }
    examplesMixed(facts, warnings);
}

} // namespace shapescope::checks
