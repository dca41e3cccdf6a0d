#include "core/checks/blame.h"
#include "core/checks/warnings/warnings.h"

#include <filesystem>
#include <set>

// Subsets of files or of rows that separate calls cut, each from an order of its own.

namespace shapescope::checks {
namespace {

std::string_view textArgument(const FlowStage& stage, const char* parameter) {
    const Operand* given = stage.step ? stage.step->operand(parameter) : nullptr;
    const Tensor* text = given && given->constant ? &*given->constant : nullptr;
    return text && text->dtype() == DType::String && text->size() == 1 ? text->stringAt() : std::string_view();
}

/// Empty if the folder is not known.
std::string folderOf(const FlowStage& loader) {
    const Operand* folder = loader.step->operand("directory");
    // The first field of a pathlib.Path is its text.
    const std::optional<Tensor>& path =
        (folder->isObject && !folder->items.empty() ? folder->items[0] : *folder).constant;
    const bool isText = path && path->dtype() == DType::String && path->size() == 1;
    return isText ? std::filesystem::path(path->stringAt()).append("").lexically_normal() : "";
}

/// Gives the call the other one's argument: as that is written, or else by its value.
void copyArgument(Rewrite& edit, const Step& from, const Step& to, const char* parameter) {
    const Operand& given = *from.operand(parameter);
    const bool isPlain = from.span.contains(given.span) && from.span.text().find("**") == std::string_view::npos;
    if (given.text != to.operand(parameter)->text)
        edit.setArgument(to, parameter, isPlain ? std::string(given.span.text()) : given.text);
}

/// Empty if the two are cut from one order, and do not reach into each other.
std::string whyTheyOverlap(const FlowStage& training, const FlowStage& validation) {
    const auto share = [](const FlowStage& one) { return numberOf(one.step->operand("validation_split")); };
    if (shuffles(training) != shuffles(validation))
        return fmt::format("only {} shuffled before the cut",
                           shuffles(training) ? "the one for training is" : "this one is");
    if (shuffles(training) && training.number(Attr::Seed) != validation.number(Attr::Seed))
        return "they are shuffled with different seeds";
    return share(validation) > share(training) ? "this one is a larger share than training leaves" : "";
}

void loadersOfSubsets(const Facts& facts, Warnings& warnings) {
    const auto loaders = [&](std::string_view subset) {
        FlowStages found;
        for (const FlowStage& stage : facts.flow.stages())
            if (textArgument(stage, "subset") == subset && stage.step->operand("directory") &&
                !stage.is(OpKind::Feed) && numberOf(stage.step->operand("validation_split")) > 0.0 &&
                !folderOf(stage).empty())
                found.push_back(&stage);
        return found;
    };
    for (const FlowStage* validation : loaders("validation")) {
        FlowStages partners = loaders("training");
        std::erase_if(partners, [&](const FlowStage* one) { return folderOf(*one) != folderOf(*validation); });
        const auto fits = [&](const FlowStage* one) { return whyTheyOverlap(*one, *validation).empty(); };
        if (partners.empty() || std::ranges::any_of(partners, fits))
            continue;
        warnings
            .add(code::SplitOverlaps, *validation,
                 "The subsets for training and validation overlap, since " +
                     whyTheyOverlap(*partners.back(), *validation))
            .helping("Give both calls the same shuffle, seed and validation_split, or make one with subset='both'")
            .fixedBy("Cut it as the training subset is cut",
                     [from = partners.back()->step, to = validation->step](Rewrite& edit) {
                         for (const char* parameter : {"shuffle", "seed", "validation_split"})
                             copyArgument(edit, *from, *to, parameter);
                     });
    }
}

/// The rows of an array that a value holds, or the texts of a list.
struct PickedRows {
    /// Equal for parts of one array; 0 for texts.
    std::uint64_t whole = 0;
    Index wholeCount = 0;
    std::vector<Index> rows;
    /// The last call that picked them; null for texts.
    StepPtr pick;
};

PickedRows rowsBehind(const Facts& facts, const FlowValue& value) {
    const FlowValue* form = &value;
    const auto keepsRows = [](const FlowValue& one) {
        return one.is({OpKind::Component, Trait::Elementwise, OpKind::AssertShape}) ||
               (one.is({OpKind::Reshape, OpKind::ExpandDims, OpKind::OneHot}) && one.type.rank() > 0 &&
                one.data->type.rank() > 0 && one.type.shape[0].size == one.data->type.shape[0].size);
    };
    while (form->data && keepsRows(*form))
        form = form->data;
    const FlowValue* key = form->is(OpKind::Subscript) && form->data ? form->attribute(Attr::Key) : nullptr;
    if (!key || !key->constant || key->constant->rank() != 1 || !isInteger(key->constant->dtype()) ||
        form->integers(Attr::Axis) != std::vector<Index>{0}) {
        PickedRows all{facts.fingerprintOf(*form), form->type.rank() > 0 ? form->type.shape[0].size : 0};
        const Tensor* texts = form->constant && form->constant->dtype() == DType::String ? &*form->constant : nullptr;
        for (Index i = 0; texts && texts->rank() == 1 && i < texts->size(); ++i)
            all.rows.push_back(static_cast<Index>(std::hash<std::string_view>()(texts->stringAt(i))));
        all.whole = all.rows.empty() ? all.whole : 0;
        return all;
    }
    PickedRows picked = rowsBehind(facts, *form->data);
    std::vector<Index> rows = key->constant->integers();
    for (Index& row : rows)
        row = row >= 0 && row < std::ssize(picked.rows) && picked.pick ? picked.rows[row] : row;
    picked.whole = picked.pick || picked.whole != 0 ? picked.whole : facts.fingerprintOf(*form->data);
    return {picked.whole, picked.wholeCount, std::move(rows), form->step};
}

PickedRows rowsOfSubset(const Facts& facts, const FlowStage& subset) {
    return {facts.fingerprintOf(*subset.source().operands.at(0)), facts.countOf(subset.source()).value_or(0),
            subset.integers(Attr::Key), subset.step};
}

struct RowSubset {
    const FlowStage* source = nullptr;
    PickedRows held;
    std::set<Index> distinct;

    Index shared(const RowSubset& other) const {
        const auto isShared = [&](Index row) { return other.distinct.contains(row); };
        return held.whole == other.held.whole ? std::ranges::count_if(distinct, isShared) : -1;
    }
};

void proposeOneSeed(Warning& warning, const StepPtr& first, const StepPtr& second) {
    if (first->operand("random_state") && second->operand("random_state"))
        warning.fixedBy("Give both splits one seed", [first, second](Rewrite& edit) {
            const std::optional<double> seed = numberOf(first->operand("random_state"));
            for (const StepPtr& split : {first, second})
                if (!seed || split == second)
                    edit.setArgument(*split, "random_state", fmt::format("{}", seed.value_or(0)));
        });
}

/// Features and labels that are split by a call each.
void splitApart(const Facts& facts, Warnings& warnings, const RowSubset& subset) {
    for (const FlowValue* component : std::span(subset.source->components).subspan(1)) {
        const PickedRows &first = subset.held, other = rowsBehind(facts, *component);
        if (!first.pick || !other.pick || first.pick->span == other.pick->span || first.whole == other.whole ||
            first.wholeCount != other.wholeCount || first.rows == other.rows || !first.pick->operand("random_state") ||
            !other.pick->operand("random_state"))
            continue;
        Warning warning =
            warnings.add(code::ShuffledApart, *subset.source,
                         "The components are split by separate calls, so each example gets another's label");
        warning.blaming(other.pick, "draws an order of its own").helping("Pass all the arrays to one call");
        return proposeOneSeed(warning, first.pick, other.pick);
    }
}

/// With no model to tell by, the smaller of two parts is for validation, unless it has another partner.
bool areMeantApart(const Facts& facts, const std::vector<RowSubset>& all, const RowSubset& large,
                   const RowSubset& small) {
    const auto isFed = [&](const RowSubset& part, const FlowFeed& feed) { return feed.stage->reads(*part.source); };
    const auto isPartner = [&](const RowSubset& other) {
        return small.shared(other) == 0 && 2 * other.distinct.size() > large.distinct.size() + small.distinct.size();
    };
    // The folds of a cross-validation may take turns with one model.
    const auto isOwnFold = [&](const RowSubset& other) {
        return small.shared(other) == 0 && std::ranges::any_of(facts.flow.feeds, [&](const FlowFeed& feed) {
                   return feed.purpose == FeedPurpose::Training && isFed(other, feed);
               });
    };
    if (facts.flow.isOfPyTorch() && std::ranges::any_of(all, isOwnFold))
        return false;
    bool isSmallFed = false;
    for (const FlowFeed& tried : facts.flow.feeds) {
        isSmallFed = isSmallFed || isFed(small, tried);
        for (const FlowFeed& trained : facts.flow.feeds)
            if (trained.model == tried.model && trained.purpose == FeedPurpose::Training && isFed(large, trained) &&
                (tried.purpose == FeedPurpose::Validation || tried.purpose == FeedPurpose::Evaluation) &&
                isFed(small, tried) && !isFed(large, tried))
                return true;
    }
    const auto readsBoth = [&](const FlowStage& one) { return one.reads(*large.source) && one.reads(*small.source); };
    return !isSmallFed && large.distinct.size() > small.distinct.size() && std::ranges::none_of(all, isPartner) &&
           std::ranges::none_of(facts.flow.stages(), readsBoth);
}

void subsetsOfRows(const Facts& facts, Warnings& warnings) {
    constexpr std::size_t mostCompared = 24;
    std::vector<RowSubset> all;
    for (const FlowStage* source : facts.stages({OpKind::FromSlices, OpKind::Feed, OpKind::Subset})) {
        if (source->components.empty() || all.size() == mostCompared ||
            firstMatching(facts.flow.downstreamOf(*source), OpKind::Subset))
            continue;
        RowSubset subset{source, source->is(OpKind::Subset) ? rowsOfSubset(facts, *source)
                                                            : rowsBehind(facts, *source->components[0])};
        subset.distinct.insert(subset.held.rows.begin(), subset.held.rows.end());
        splitApart(facts, warnings, subset);
        // Texts that come again are no names of examples.
        if (subset.distinct.size() > 3 && subset.distinct.size() == subset.held.rows.size())
            all.push_back(std::move(subset));
    }
    for (const RowSubset& small : all) {
        for (const RowSubset& large : all) {
            const Index shared = small.shared(large), count = std::ssize(small.distinct);
            const StepPtr &first = large.held.pick, &second = small.held.pick;
            const auto validates = [&](const FlowFeed& feed) {
                return feed.purpose == FeedPurpose::Validation && feed.stage->reads(*small.source);
            };
            const bool isNamedApart = &small != &large && small.source->is(OpKind::Subset) &&
                                      std::ranges::any_of(facts.flow.feeds, validates);
            // All of them are there if the one is a sample of the other, as for a quick look.
            if (5 * shared < count ||
                (!isNamedApart && (shared == count || (first && second && first->span == second->span))) ||
                !areMeantApart(facts, all, large, small))
                continue;
            Warning warning =
                warnings.add(code::SplitOverlaps, *small.source,
                             fmt::format("{} of these {} examples are in the training part too", shared, count));
            warning.helping("Take both parts from one split, and split the training part again for a third");
            if (first && second) {
                const bool isLater = first->span.begin < second->span.begin;
                warning.blaming(isLater ? second : first, "splits the same rows anew");
                proposeOneSeed(warning, isLater ? first : second, isLater ? second : first);
            } else if (const Operand* list = small.source->step->operand(0)) {
                const Span& made = list->items.empty() || list->constant ? list->made : list->items[0].made;
                if (made && made.line() != small.source->line)
                    warning->cause = Cause{{0, made.line(), made}, "they are chosen here", "chooses them"};
            }
            break;
        }
    }
}

} // namespace

void checkSubsets(const Facts& facts, Warnings& warnings) {
    loadersOfSubsets(facts, warnings);
    subsetsOfRows(facts, warnings);
}

} // namespace shapescope::checks
