#include "core/base/text.h"
#include "core/formats/array_file.h"
#include "core/ops/keras/public_datasets.h"
#include "core/pipeline/from_data/proposals.h"

namespace shapescope::proposals {
namespace {

/// The words and numbers in a name, in lower case: "x", "train".
std::vector<std::string> wordsOf(std::string_view name) {
    std::vector<std::string> words(1);
    for (const char c : lowered(name)) {
        if (c == '_' || c == '-' || c == '.' || c == ' ')
            words.emplace_back();
        else
            words.back() += c;
    }
    std::erase(words, "gz");
    return words;
}

bool isLabels(const StoredArray& array) {
    return std::ranges::any_of(wordsOf(array.name()), isLabelName);
}

bool isTraining(const StoredArray& array) {
    return lowered(array.name()).find("train") != std::string::npos;
}

/// Sets `names` and `labels` for a .npz.
void chooseAmong(std::vector<StoredArray> arrays, Stage& source) {
    std::vector<std::string> others;
    const auto leaveOut = [&](const auto& isOther) {
        for (const StoredArray& array : arrays)
            if (isOther(array))
                others.push_back(array.name());
        std::erase_if(arrays, isOther);
    };
    if (std::ranges::any_of(arrays, isTraining))
        leaveOut(std::not_fn(isTraining));
    const Index rows =
        std::ranges::max(arrays, {}, [](const StoredArray& array) { return array.layout.byteSize(); }).rows();
    leaveOut([&](const StoredArray& array) { return array.rows() != rows; });
    auto labels = std::ranges::find_if(arrays, isLabels);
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
        source.note = "The file also holds " + joined(others);
}

} // namespace

bool namesLabelsOf(const Path& labels, const Path& data) {
    constexpr std::string_view dataWords[] = {"image", "images", "x", "data", "features", "inputs"};
    const std::vector<std::string> ofLabels = wordsOf(labels.filename().string()),
                                   ofData = wordsOf(data.filename().string());
    return ofLabels != ofData &&
           std::ranges::equal(ofLabels, ofData,
                              [&](const std::string& label, const std::string& word) {
                                  return label == word ||
                                         (isLabelName(label) && std::ranges::count(dataWords, word) > 0) ||
                                         (label.starts_with("idx") && word.starts_with("idx"));
                              }) &&
           std::ranges::any_of(ofLabels, isLabelName);
}

Pipeline forArrays(const Path& file) {
    const std::vector<StoredArray> arrays = arraysIn(file);
    Stage source{.op = "arrays", .arguments = {{"path", nameCode(file)}}};
    if (!arrays[0].name().empty()) {
        chooseAmong(arrays, source);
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
