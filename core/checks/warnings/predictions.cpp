#include "core/base/cells.h"
#include "core/checks/blame.h"
#include "core/checks/warnings/warnings.h"
#include "core/syntax/meetings.h"
#include "core/syntax/parse.h"
#include "core/syntax/walk.h"

// Predictions that are compared with labels which come in another order.

namespace shapescope::checks {
namespace {

/// Labels that do not come with the predictions.
struct OtherLabels {
    syntax::ExpressionTest isThem;
    /// The shuffle that parts them.
    const FlowStage* shuffle = nullptr;
    /// Completes "labels".
    const char* source = "";
};

/// Those of the stage's records, in the order in which they are stored: the array, or what a generator lists.
OtherLabels storedLabels(const Facts& facts, const FlowFeed& feed) {
    const FlowStage& source = feed.stage->source();
    const Operand* arrays = source.is(OpKind::FromSlices) ? source.step->operand(0) : nullptr;
    std::vector<std::string> texts = arrays ? itemTexts(*arrays) : std::vector<std::string>();
    if (!texts.empty())
        texts.erase(texts.begin());
    if (const Operand* given = feed.step->operand(1); given && given->span && feed.stage == &source)
        for (const char* list : {"classes", "labels", "filenames", "filepaths", "file_paths"})
            texts.push_back(fmt::format("{}.{}", given->span.text(), list));
    const auto isThem = [texts](const syntax::Expression& one) {
        // A generator's index_array is the order of its last pass.
        return std::ranges::count(texts, one.span.text()) > 0 &&
               one.span.source->text().find("index_array") == std::string::npos;
    };
    return {isThem, facts.orderOf(*feed.stage).shuffle, "that are not shuffled with them"};
}

std::vector<OtherLabels> labelsBeside(const Facts& facts, const FlowFeed& feed) {
    const Ordering& own = facts.orderOf(*feed.stage);
    std::vector<OtherLabels> found;
    for (const FlowPass& pass : facts.flow.passes) {
        const Ordering& other = facts.orderOf(*pass.stage);
        const bool isOneShuffle = own.shuffle == other.shuffle;
        // Two loaders with one seed agree on their first passes.
        if (!facts.haveSameRecords(*feed.stage, *pass.stage) || own.records.begin != other.records.begin ||
            (isOneShuffle ? !own.reshuffle && !other.reshuffle : own.shuffle && other.shuffle))
            continue;
        const FlowStage* shuffle =
            isOneShuffle ? (own.reshuffle ? own : other).reshuffle : (own.shuffle ? own : other).shuffle;
        found.push_back({[span = pass.span](const syntax::Expression& one) { return one.span == span; }, shuffle,
                         "from another pass, which come in another order"});
    }
    if (own.shuffle)
        found.push_back(storedLabels(facts, feed));
    return found;
}

void proposeOneOrder(const Facts& facts, Warning& warning, const FlowFeed& feed, const FlowStage& shuffle) {
    const auto trainsOnIt = [&](const FlowFeed& other) {
        return other.purpose == FeedPurpose::Training && other.stage->reads(shuffle);
    };
    // A subset's files change with its shuffle.
    const bool isNeeded =
        std::ranges::any_of(facts.flow.feeds, trainsOnIt) ||
        firstMatching(facts.flow.downstreamOf(shuffle), OpKind::Skip) ||
        (shuffle.is(Trait::LoadsBatches) && numberOf(shuffle.step->operand("validation_split")) > 0.0);
    if (!isNeeded && shuffle.is(OpKind::Shuffle))
        warning.fixedBy("Do not shuffle this data", [id = shuffle.id](Rewrite& edit) { edit.remove(id); });
    else if (!isNeeded)
        warning.setting("Do not shuffle this data", shuffle, "shuffle", "False");
    if (!feed.stage->is(OpKind::Feed) && std::ranges::none_of(facts.flow.feeds, trainsOnIt))
        warning.fixedBy(
            "Keep the order of the first pass",
            [id = feed.stage->id](Rewrite& edit) { edit.insertAfter(id, "cache", {}); }, "The data stays in memory");
}

} // namespace

void checkPredictions(const Facts& facts, Warnings& warnings) {
    for (const FlowFeed& feed : facts.flow.feeds) {
        if (feed.purpose != FeedPurpose::Prediction || !feed.step->is(OpKind::Feed) || !feed.step->span ||
            !feed.stage->isBuilt)
            continue;
        const std::vector<OtherLabels> candidates = labelsBeside(facts, feed);
        if (candidates.empty())
            continue;
        const syntax::Module module = syntax::parseModule(feed.step->span.source);
        const auto isPrediction = [&](const syntax::Expression& one) { return one.span == feed.step->span; };
        for (const OtherLabels& labels : candidates) {
            const Span meeting = syntax::meetingOf(module.body, isPrediction, labels.isThem);
            if (!meeting)
                continue;
            Warning warning = warnings.add(
                code::PredictionsShuffled, {.step = feed.step},
                fmt::format("On {}, these predictions meet labels {}", placeWords(meeting), labels.source));
            warning.blaming(labels.shuffle->step, "shuffles the examples")
                .helping("Predict from data that is not shuffled, or gather predictions and labels in one loop");
            proposeOneOrder(facts, warning, feed, *labels.shuffle);
            break;
        }
    }
}

} // namespace shapescope::checks
