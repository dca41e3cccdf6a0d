#include "ui/flow/palette/entries.h"

#include "core/inspect/catalogue.h"
#include "ui/forms/recipes/recipes.h"
#include "ui/look/text.h"

#include <algorithm>

namespace shapescope::ui {
namespace {

/// The ops that usually come next after such elements, the likeliest first.
std::vector<std::string_view> likelyAfter(const DatasetSpec* input, bool hasLooseLane) {
    const auto any = [&](auto predicate) { return input && std::ranges::any_of(input->element.components, predicate); };
    std::vector<std::string_view> ops;
    const auto add = [&](bool fits, std::initializer_list<std::string_view> more) {
        if (fits)
            ops.insert(ops.end(), more);
    };
    const bool isBatched = input && input->batchAxes > 0;
    add(hasLooseLane, {"zip", "concatenate"});
    add(any([](const TensorSpec& type) { return type.kind == TensorKind::Dataset; }), {"flat_map", "interleave"});
    add(true, {"map", "filter"});
    add(!isBatched, {"batch", "shuffle"});
    add(!isBatched && any([](const TensorSpec& type) { return !type.shape.isFull(); }),
        {"padded_batch", "ragged_batch"});
    add(isBatched, {"unbatch", "prefetch"});
    add(true, {"take", "skip", "repeat"});
    for (const StageEntry& stageEntry : stageCatalogue())
        add(isBatched && stageEntry.role == StageEntry::Role::Check, {stageEntry.op});
    return ops;
}

/// A start for the person to correct: the shape that the features have now, and the number of classes.
void describeModel(Stage& stage, const DatasetSpec& input) {
    if (input.element.components.empty())
        return;
    const ShapeSpec& shape = input.element.components[std::max(input.image, 0)].shape;
    QStringList sizes{"None"};
    for (int axis = std::min(input.batchAxes, 1); axis < shape.rank(); ++axis)
        sizes << qs(shape.axes[axis].text()).replace("?", "None");
    stage.arguments.set("input_shape", "[" + sizes.join(", ").toStdString() + "]");
    if (const ClassNames classes = input.classNames())
        stage.arguments.set("num_classes", std::to_string(classes->size()));
}

bool hasLooseLaneAbove(const Report& report, int after) {
    std::vector<bool> isRead(report.stages.size() + 1);
    for (const StageReport& stage : report.stages)
        for (const int input : stage.inputs)
            isRead.at(std::max(input, 0)) = true;
    for (int stage = 1; stage < std::min<int>(after, std::ssize(isRead)); ++stage)
        if (!isRead[stage])
            return true;
    return false;
}

} // namespace

std::vector<PaletteEntry> paletteEntriesAfter(const Inspection& inspection, int after) {
    const DatasetSpec* input = inspection.typeOf(after);
    const std::vector<std::string_view> likely = likelyAfter(input, hasLooseLaneAbove(inspection.report(), after));
    std::vector<PaletteEntry> entries;
    for (const StageEntry& stageEntry : stageCatalogue()) {
        // These stand for what a script gives its model.
        if (stageEntry.op.starts_with("keras_"))
            continue;
        // And tf.data has no call for these.
        if (inspection.document().script() && (stageEntry.role == StageEntry::Role::Check || stageEntry.op == "sample"))
            continue;
        PaletteEntry entry{
            .title = qs(stageEntry.title), .help = proseText(stageEntry.help), .stage = stageEntry.initial};
        if (stageEntry.role == StageEntry::Role::Source)
            entry.section = PaletteEntry::Section::Source;
        else if (after > 0 && std::ranges::count(likely, stageEntry.op) > 0)
            entry.section = PaletteEntry::Section::Fitting;
        if (input && stageEntry.op == "model_expects")
            describeModel(entry.stage, *input);
        const std::vector<RecipeUse> uses = input ? recipesFor(stageEntry.op, *input) : std::vector<RecipeUse>();
        for (const RecipeUse& use : uses) {
            const Stage stage = stageOf(use, *input);
            if (&use == &uses.front())
                entry.stage = stage;
            else
                entries.push_back(
                    {PaletteEntry::Section::ReadyMade, (stage.op == "filter" ? "Keep if " : "") + use.title,
                     qs(stageEntry.title) + ": " + qs(stage.arguments.front().code).section(": ", 1), stage});
        }
        entries.push_back(std::move(entry));
    }
    std::ranges::stable_sort(entries, {}, [&](const PaletteEntry& entry) {
        return std::pair(entry.section, std::ranges::find(likely, entry.stage.op) - likely.begin());
    });
    return entries;
}

std::vector<PaletteEntry> matching(const std::vector<PaletteEntry>& entries, const QString& query) {
    const QString wanted = searchText(query);
    const QStringList words = wanted.split(' ');
    const auto hasWords = [&](const QString& text) {
        return std::ranges::all_of(words, [&](const QString& word) { return text.contains(word); });
    };
    std::vector<PaletteEntry> found;
    std::ranges::copy_if(entries, std::back_inserter(found), [&](const PaletteEntry& entry) {
        return hasWords(searchText(entry.title + " " + qs(entry.stage.op) + " " + entry.help));
    });
    std::ranges::stable_sort(found, {}, [&](const PaletteEntry& entry) {
        const QString title = searchText(entry.title);
        return title == wanted ? 0 : title.startsWith(wanted) ? 1 : hasWords(title) ? 2 : 3;
    });
    return found;
}

} // namespace shapescope::ui
