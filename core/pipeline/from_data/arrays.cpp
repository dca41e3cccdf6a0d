#include "core/base/text.h"
#include "core/formats/array_file.h"
#include "core/ops/keras/public_datasets.h"
#include "core/pipeline/from_data/names.h"
#include "core/pipeline/from_data/proposals.h"

#include <climits>

namespace shapescope::proposals {
namespace {

std::optional<int> labelRankOfArray(const StoredArray& array) {
    std::optional<int> best;
    for (const std::string& word : wordsOf(array.name()))
        if (const std::optional<int> rank = labelRank(word); rank && (!best || rank < best))
            best = rank;
    return best;
}

/// An array that is called `val` or `valid` and no more is values or a mask, unless there is one for training.
Split splitOfArray(const StoredArray& array, bool hasTraining) {
    const Split split = splitOf(array.name());
    return split == Split::Validation && !hasTraining && wordsOf(array.name()).size() == 1 ? Split::None : split;
}

/// Leaves the arrays that are read side by side: those of one split, and those of none that have as many rows.
std::vector<std::string> leaveOutOthers(std::vector<StoredArray>& arrays) {
    const bool hasTraining =
        std::ranges::any_of(arrays, [](const StoredArray& array) { return splitOf(array.name()) == Split::Train; });
    const auto split = [&](const StoredArray& array) { return splitOfArray(array, hasTraining); };
    const auto weight = [&](const StoredArray& array) { return std::pair(array.layout.byteSize(), split(array)); };
    const bool isMainlyUnsplit = !hasTraining && split(std::ranges::max(arrays, {}, weight)) == Split::None;
    const Split chosen = isMainlyUnsplit ? Split::None : split(std::ranges::min(arrays, {}, split));
    const Index rows = std::ranges::max(arrays, {}, [&](const StoredArray& array) {
                           return std::pair(split(array) == chosen, array.layout.byteSize());
                       }).rows();
    std::vector<std::string> others;
    std::erase_if(arrays, [&](const StoredArray& array) {
        const bool isOther = array.rows() != rows || (split(array) != chosen && split(array) != Split::None);
        if (isOther)
            others.push_back(array.name());
        return isOther;
    });
    return others;
}

/// Sets `names` and `labels` for a .npz.
void chooseAmong(StoredArrays stored, Stage& source) {
    std::vector<StoredArray>& arrays = stored.arrays;
    const std::vector<std::string> others = leaveOutOthers(arrays);
    auto labels = std::ranges::min_element(
        arrays, {}, [](const StoredArray& array) { return labelRankOfArray(array).value_or(INT_MAX); });
    if (!labelRankOfArray(*labels))
        labels = arrays.end();
    if (labels == arrays.end() && arrays.size() == 2 && arrays[0].layout.shape.rank() > 1 &&
        arrays[1].layout.shape.rank() == 1)
        --labels;
    if (arrays.size() == 1)
        labels = arrays.end();
    std::vector<std::string> names;
    for (auto array = arrays.begin(); array != arrays.end(); ++array)
        if (array != labels)
            names.push_back(array->name());
    source.arguments.set("names", names.size() == 1 ? pythonQuoted(names[0]) : listCode(names));
    if (labels != arrays.end())
        source.arguments.set("labels", pythonQuoted(labels->name()));
    if (!others.empty())
        addNote(source, Error(code::SkippedInput, "Not read, for being of another split or length: {}", joined(others))
                            .helping("The arguments names and labels choose the arrays"));
    for (const UnreadMember& member : stored.unread)
        (member.hasRows ? addWarning : addNote)(source, member.error);
}

} // namespace

bool namesLabelsOf(const Path& labels, const Path& data) {
    constexpr std::string_view dataWords[] = {"image", "images", "x", "data", "features", "inputs"};
    const auto words = [](const Path& file) {
        std::vector<std::string> all = wordsOf(file.filename().string());
        std::erase(all, "gz");
        // The number after "idx" is the rank.
        if (const auto idx = std::ranges::find(all, "idx"); all.end() - idx > 1)
            all.erase(idx + 1);
        return all;
    };
    const auto isLabelName = [](const std::string& word) { return labelRank(word).has_value(); };
    const auto correspond = [&](const std::string& label, const std::string& word) {
        return label == word || (isLabelName(label) && std::ranges::count(dataWords, word) > 0);
    };
    const std::vector<std::string> ofLabels = words(labels);
    if (std::ranges::none_of(ofLabels, isLabelName))
        return false;
    const std::vector<std::string> ofData = words(data);
    return ofLabels != ofData && std::ranges::equal(ofLabels, ofData, correspond);
}

Pipeline forArrays(const Path& file) {
    const StoredArrays stored = arraysIn(file);
    Stage source{.op = "arrays", .arguments = {{"path", nameCode(file)}}};
    if (!stored.arrays[0].name().empty()) {
        chooseAmong(stored, source);
    } else {
        for (const Path& other : filesIn(file.parent_path()))
            if (namesLabelsOf(other, file) && !source.arguments.find("labels"))
                source.arguments.set("labels", nameCode(other));
    }
    // Fashion-MNIST has the file names of MNIST, so only its folder tells them apart.
    const std::vector<std::string> places = {lowered(file.filename().string()),
                                             lowered(file.parent_path().filename().string()),
                                             lowered(file.parent_path().parent_path().filename().string())};
    const auto isFashion = [](const std::string& name) {
        return name.find("fashion") < name.find("mnist") && name.find("mnist") != std::string::npos;
    };
    if (source.arguments.find("labels") && std::ranges::any_of(places, isFashion))
        source.arguments.set("class_names", listCode(keras::mnistClassNames(true)));
    return {.base = file.parent_path(), .stages = {source}};
}

} // namespace shapescope::proposals
