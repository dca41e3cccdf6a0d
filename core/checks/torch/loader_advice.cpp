#include "core/checks/fixes/links.h"
#include "core/checks/torch/causes/origins.h"
#include "core/checks/torch/torch_checks.h"
#include "core/facts/preparation.h"

#include <algorithm>

// What to do about a warning at a loader or its dataset.

namespace shapescope::checks {
namespace {

/// What takes the place of a random transform, so that the sizes stay; empty if nothing need.
std::string steadyTwinOf(const FlowValue& draw) {
    const StepPtr made = draw.is({OpKind::Resize, OpKind::Crop}) ? constructionOf(draw.step) : nullptr;
    const std::vector<Index> size = made ? integersOf(made->operand("size")) : std::vector<Index>();
    if (size.empty())
        return {};
    return fmt::format("{}(({}, {}))", draw.is(OpKind::Resize) ? "Resize" : "CenterCrop", size.front(), size.back());
}

/// The Compose once more, without what is random in it.
std::string steadyCompose(const Inquiry& inquiry, const live::RecordedObject& list, const FlowValues& draws) {
    const std::string_view prefix = list.nameAt ? spanIn(list.at, list.at.begin, list.nameAt.begin).text() : "";
    std::vector<std::string> items;
    for (const live::Item& item : list.attribute("transforms")->items) {
        const live::RecordedObject* transform = inquiry.recorded.recording.object(item.object);
        const auto draw = std::ranges::find_if(
            draws, [&](const FlowValue* one) { return inquiry.recorded.objectOf(*one) == transform; });
        if (draw != draws.end() && !steadyTwinOf(**draw).empty())
            items.push_back(std::string(prefix) + steadyTwinOf(**draw));
        else if (draw == draws.end() && transform && !live::shortNameOf(transform->className).starts_with("Random"))
            items.emplace_back(listedAt(inquiry, &list, transform).text());
    }
    return fmt::format("{}Compose([{}])", prefix, joined(items));
}

void onAugmentation(Inquiry& inquiry, const Lane& lane) {
    constexpr auto title = "Validate without augmentation";
    const RecordedFlow& recorded = inquiry.recorded;
    FlowValues draws = inquiry.facts.freshDrawsOf(*lane.batches);
    std::erase_if(draws, [](const FlowValue* draw) { return !draw->is({Trait::OnImages, Trait::MovesPixels}); });
    const bool sharesDataset = std::ranges::any_of(
        recorded.lanes, [&](const Lane& other) { return &other != &lane && other.dataset == lane.dataset; });
    const auto isUsedElsewhere = [&](const FlowValue& other) {
        return other.step && other.stage != lane.source->id && other.step->span == draws[0]->step->span;
    };
    const live::RecordedObject* list = listAround(recorded, *draws.at(0));
    if (!sharesDataset && std::ranges::none_of(inquiry.facts.flow.values(), isUsedElsewhere)) {
        inquiry.blame(*draws[0], "draws at random");
        std::vector<Edit> edits;
        for (const FlowValue* draw : draws)
            edits.push_back(
                steadyTwinOf(*draw).empty()
                    ? unlisted(inquiry, listedAt(inquiry, listAround(recorded, *draw), recorded.objectOf(*draw)))
                    : listedInPlaceOf(*draw, steadyTwinOf(*draw)));
        return inquiry.offer(title, allOf(edits));
    }
    if (sharesDataset && lane.subset) {
        inquiry.found.help = "The parts of a split share one dataset, and so its transform";
        if (!lane.batches->step->span.contains(lane.subset->step->span))
            inquiry.blame(lane.subset->step->span, "the split", "gives parts of a dataset that augments");
    }
    if (!constructionOf(draws[0]->step) && !sharesDataset)
        inquiry.blame(*draws[0], "is applied to every part");
    inquiry.blame(lane.source->step, "has the training data's transform");
    if (!list || !list->attribute("transforms") || !lane.dataset)
        return;
    const std::string steady = steadyCompose(inquiry, *list, draws);
    const auto isList = [&](const live::Item& item) { return item.object == list->id; };
    if (const auto argument = std::ranges::find_if(lane.dataset->arguments, isList);
        !sharesDataset && argument != lane.dataset->arguments.end())
        return inquiry.offer(title, wrapped(argument->at, steady));
    const Operand* part = lane.batches->step->operand(0);
    const syntax::Expression* loader = inquiry.expressionAt(lane.batches->step->span);
    for (const auto& [name, item] : lane.dataset->attributes) {
        if (!isList(item) || !loader || !part || !lane.subset)
            continue;
        const syntax::CodeIndex& code = inquiry.codeOf(loader->span);
        const syntax::Statement& statement = code.lineStatementOf(*loader);
        const Patch patch =
            statementBefore(code, statement,
                            fmt::format("{0}.dataset = copy.copy({0}.dataset)\n{3}{0}.dataset.{1} = {2}",
                                        part->span.text(), name, steady, syntax::leadOf(statement.span)));
        inquiry.offer(title, wrapped(patch.span, patch.text));
    }
}

void onPreparation(Inquiry& inquiry, const Lane& lane) {
    const RecordedFlow& recorded = inquiry.recorded;
    const auto lastScaling = [&](const FlowFeed& feed) {
        const FlowValues scalings =
            preparationOf(inquiry.facts, feed.input ? *feed.input : *feed.stage->components.at(0)).scalings;
        return scalings.empty() ? nullptr : scalings.back();
    };
    const std::deque<FlowFeed>& feeds = inquiry.facts.flow.feeds;
    const auto own = std::ranges::find(feeds, lane.batches, &FlowFeed::stage),
               training = std::ranges::find(feeds, FeedPurpose::Training, &FlowFeed::purpose);
    if (own == feeds.end() || training == feeds.end() || inquiry.found.message.find(" spans ") == std::string::npos)
        return;
    const FlowValue *usual = lastScaling(*training), *last = lastScaling(*own);
    const StepPtr made = usual && usual->step->is(OpKind::Standardize) ? constructionOf(usual->step) : nullptr;
    if (!made || !made->name) {
        // The loop that trains scales its batches, and this one does not.
        if (usual && usual->stage == 0 && own->input && (!last || last->stage != 0))
            for (const FlowValue* user : inquiry.facts.usersOf(*own->input))
                if (const live::RecordedStep* call = outermostCallOf(recorded, *user))
                    inquiry.blame(call->at, "the call", "gets the batch unscaled");
        return;
    }
    const std::string normalising(spanIn(made->span, made->name.begin, made->span.end).text());
    if (last && last->step->is(OpKind::Standardize)) {
        inquiry.blame(*last, "has other statistics");
        inquiry.offer("Normalise it as the training data is", listedInPlaceOf(*last, normalising));
    } else {
        blameLack(inquiry, *lane.source->components.at(0), "does not normalise");
        inquiry.offer("Normalise it as the training data is",
                      listedAfter(inquiry, madeForm(*lane.source->components.at(0)), normalising));
    }
}

} // namespace

void adviseOnLoader(Inquiry& inquiry, const Lane& lane) {
    const Code code = inquiry.found.code;
    if (code == code::NeverShuffled) {
        const bool isIterable = lane.dataset && lane.dataset->isIterable;
        inquiry.found.help = isIterable ? "An IterableDataset has to shuffle its records itself" : "";
        inquiry.offer("Shuffle the examples",
                      isIterable ? Edit() : withArgument(lane.batches->step, "shuffle", "True"));
    } else if (code == code::ValidationAugmented) {
        onAugmentation(inquiry, lane);
    } else if (code == code::PreparedDifferently) {
        onPreparation(inquiry, lane);
    } else if (code == code::SplitOverlaps) {
        inquiry.found.help = "Take both parts from one split, or give each random_split a generator with the same seed";
    } else if (code == code::LabelLeaks) {
        inquiry.found.help = "Leave the label's column out of the features";
        if (const FlowValue* cut = nearestForm(*lane.source->components.at(0), {OpKind::Subscript, OpKind::Load});
            cut && conversionOf(inquiry.recorded, *lane.source->components[0]))
            inquiry.blame(*conversionOf(inquiry.recorded, *lane.source->components[0]),
                          "gives the features with the label among them");
    }
}

} // namespace shapescope::checks
