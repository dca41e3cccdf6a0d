#include "core/base/text.h"
#include "core/formats/array_file.h"
#include "core/formats/cifar.h"
#include "core/formats/image_folder.h"
#include "core/formats/listing.h"
#include "core/pipeline/from_data/names.h"
#include "core/pipeline/from_data/proposals.h"
#include "core/pipeline/literal.h"
#include "core/pipeline/propose.h"

#include <functional>
#include <map>

// A pipeline reads one split of the data that was opened. These are the others.

namespace shapescope {
namespace proposals {
namespace {

struct FoundSplit {
    std::string name;
    /// Empty for the one that is open.
    std::function<Pipeline()> propose;
};
using FoundSplits = std::vector<FoundSplit>;

std::string splitWord(Split split) {
    constexpr const char* words[] = {"train", "test", "validation", "dev", "eval", "train"};
    return words[static_cast<int>(split)];
}

std::string textArgument(const Stage& stage, std::string_view name) {
    const Setting* setting = stage.arguments.find(name);
    return setting ? textLiteral(setting->code).value_or("") : "";
}

bool holdsPictures(const Path& folder) {
    return !ImageFolder::find(folder, {}, true).images.empty();
}

/// Folders beside the one on the way from what was opened to what is read.
FoundSplits splitFolders(const Path& origin, const Path& read, bool readsPictures) {
    Path parent = origin;
    for (const Path& part : read.lexically_relative(origin)) {
        std::error_code missing;
        if (part == ".." || !std::filesystem::is_directory(parent / part, missing))
            break;
        FoundSplits found{{part}};
        for (const std::string& name :
             splitOf(part.native()) == Split::None ? std::vector<std::string>() : subfoldersWithoutLoops(parent))
            if (name != part && !isUnfinished(name) &&
                (splitOf(name) != Split::None || (readsPictures && holdsPictures(parent / name))))
                found.push_back({name, [path = parent / name] { return forFolder(path, Inference::Whole); }});
        if (found.size() > 1)
            return found;
        parent /= part;
    }
    return {};
}

FoundSplits splitFiles(const Path& folder, const Stage& source) {
    const DataKind kind = source.op == "table"             ? DataKind::Table
                          : source.op == "arrays"          ? DataKind::Arrays
                          : source.op == "TFRecordDataset" ? DataKind::Records
                                                           : DataKind::Text;
    std::map<Split, std::vector<Path>> bySplit;
    for (const Path& file : std::vector(dataFilesIn(folder)[kind]))
        if (const Split split = splitOf(file.filename().string()); split != Split::None || kind == DataKind::Records)
            bySplit[split].push_back(file);
    FoundSplits found;
    for (const auto& [split, files] : bySplit) {
        const auto isRead = [&](const Path& file) {
            return source.arguments[0].code.find(nameCode(file)) != std::string::npos;
        };
        if (kind == DataKind::Records && !isRead(files[0]) && split != Split::None)
            found.push_back({splitWord(split), [shards = files] { return forRecords(shards, Inference::Whole); }});
        else if (kind == DataKind::Records && isRead(files[0]))
            found.insert(found.begin(), {splitWord(split)});
        for (const Path& file : kind == DataKind::Records ? std::vector<Path>() : files) {
            const std::string name =
                files.size() == 1 && kind == DataKind::Arrays ? splitWord(split) : file.stem().string();
            if (isRead(file))
                found.insert(found.begin(), {name});
            else
                found.push_back({name, [file] { return forFile(file, Inference::Whole); }});
        }
    }
    // Competitions list the training images with their labels, and leave the test images in a bare folder.
    for (const std::string& name :
         kind == DataKind::Table && !found.empty() ? subfoldersWithoutLoops(folder) : std::vector<std::string>())
        if (const Path path = folder / name;
            splitOf(name) != Split::None && !bySplit.contains(splitOf(name)) && holdsPictures(path))
            found.push_back({name, [path] { return forFolder(path, Inference::Whole); }});
    return found;
}

FoundSplits cifarSplits(const Pipeline& opened, const Path& read) try {
    if (textArgument(opened.stages[0], "split") != "train" || findCifar(read, "test").split != "test")
        return {};
    return {{"train"}, {"test", [read] {
                            Pipeline pipeline = forCifar(read);
                            pipeline.stages[0].arguments.set("split", "'test'");
                            return pipeline;
                        }}};
} catch (const Error&) {
    return {};
}

/// `x_test` and `y_test` beside `x_train` and `y_train`, in one .npz.
FoundSplits arraySplits(const Pipeline& opened, const Path& read) {
    const std::string data = textArgument(opened.stages[0], "names"), labels = textArgument(opened.stages[0], "labels");
    if (splitOf(data) == Split::None)
        return {};
    std::map<Split, Settings> others;
    for (const StoredArray& array : arraysIn(read).arrays) {
        const SplitName name = splitNameOf(array.name());
        for (const auto& [parameter, own] : {std::pair("names", data), std::pair("labels", labels)})
            if (name.split != Split::None && name.split != splitOf(data) && !own.empty() &&
                name.rest == splitNameOf(own).rest)
                others[name.split].set(parameter, pythonQuoted(array.name()));
    }
    FoundSplits found{{splitWord(splitOf(data))}};
    for (auto& [split, arguments] : others) {
        arguments.insert(arguments.begin(), {"path", nameCode(read)});
        const Pipeline pipeline{.base = opened.base, .stages = {{.op = "arrays", .arguments = arguments}}};
        if (arguments.find("names"))
            found.push_back({splitWord(split), [pipeline] { return pipeline; }});
    }
    return found;
}

FoundSplits splitsOfData(const Pipeline& opened) {
    const Stage& source = opened.stages[0];
    const Path origin = opened.origin, read = Path(opened.base) / textLiteral(source.arguments[0].code).value_or("");
    if (FoundSplits folders = splitFolders(origin, read, source.op == "picture_files"); !folders.empty())
        return folders;
    if (source.op == "cifar")
        return cifarSplits(opened, read);
    if (source.op == "arrays" && splitOf(textArgument(source, "names")) != Split::None)
        return arraySplits(opened, read);
    const bool liesWithin = *Path(opened.base).lexically_relative(origin).begin() != "..";
    const bool readsFiles = isAmong(source.op, "table arrays TFRecordDataset TextLineDataset");
    return liesWithin && readsFiles ? splitFiles(opened.base, source) : FoundSplits();
}

/// What the person has made of `proposed`, made of `other`.
Pipeline withChangesCarried(const Pipeline& proposed, Pipeline edited, Pipeline other) {
    if (edited == proposed)
        return other;
    edited.base = other.base;
    if (edited.definitions == proposed.definitions)
        edited.definitions = other.definitions;
    for (const Setting& argument : edited.stages[0].arguments)
        if (std::ranges::count(proposed.stages[0].arguments, argument) == 0)
            other.stages[0].arguments.set(argument.name, argument.code);
    for (std::size_t i = 0; i < std::min(proposed.stages.size(), other.stages.size()); ++i) {
        const auto kept = i == 0 ? edited.stages.begin() : std::ranges::find(edited.stages, proposed.stages[i]);
        if (kept != edited.stages.end()) {
            other.stages[i].id = kept->id;
            *kept = other.stages[i];
        }
    }
    return edited;
}

} // namespace
} // namespace proposals

std::vector<DataSplit> splitsBeside(const Pipeline& opened) {
    std::error_code missing;
    if (opened.stages.empty() || opened.stages[0].arguments.empty() || !opened.file.empty() ||
        !std::filesystem::exists(opened.origin, missing) || hasEnding(opened.origin, {{".py", ".ipynb"}}))
        return {};
    const proposals::FoundSplits found = proposals::splitsOfData(opened);
    if (found.size() < 2 || found[0].propose)
        return {};
    const Pipeline proposed = proposePipeline(opened.origin, Inference::Sample);
    if (proposed.stages[0].arguments[0] != opened.stages[0].arguments[0])
        return {};
    std::vector<DataSplit> splits;
    for (const proposals::FoundSplit& split : found) {
        try {
            splits.push_back({split.name, split.propose
                                              ? proposals::withChangesCarried(proposed, opened, split.propose())
                                              : opened});
        } catch (const Error& error) {
            splits.push_back({split.name, {}, error.message});
        }
    }
    return splits;
}

} // namespace shapescope
