#include "core/stages/sources/labelled_files.h"

#include "core/base/text.h"
#include "core/formats/listing.h"
#include "core/ops/python/support.h"

#include <bit>
#include <filesystem>
#include <random>
#include <set>

namespace shapescope::sources {
namespace {

std::vector<std::string> chosenClasses(Call& call, const std::vector<std::string>& folders) {
    if (!call.has("class_names"))
        return folders;
    std::vector<std::string> chosen;
    for (const Value& name : python::itemsOf(call, call["class_names"])) {
        if (!name.isText() || std::ranges::count(folders, name.text()) == 0)
            throw Error(code::InvalidArgument, "class_names has {}, but the folders are {}", name.repr(),
                        joined(folders))
                .blaming(valueOf("class_names"));
        chosen.push_back(name.text());
    }
    return chosen;
}

void assignLabels(const Call& call, LabelledFiles& files) {
    const std::vector<Index> labels = call.integers("labels");
    if (labels.size() != files.entries.size())
        throw Error(code::SliceSizesDiffer, "There are {}, but {}", counted(std::ssize(files.entries), "file"),
                    counted(std::ssize(labels), "label"))
            .blaming(valueOf("labels"));
    for (std::size_t i = 0; i < labels.size(); ++i)
        files.entries[i].label = labels[i];
    for (const Index label : std::set(labels.begin(), labels.end()))
        files.classNames.push_back(std::to_string(label));
}

} // namespace

LabelledFiles LabelledFiles::find(Call& call, std::span<const std::string_view> endings, bool isLabelled) {
    const std::filesystem::path directory = python::pythonText(call, call["directory"]);
    const bool isInferred = isLabelled && call["labels"].equals("inferred");
    if (call.has("labels") && !call["labels"].equals("inferred") && !call["labels"].isSequence())
        throw Error(code::InvalidArgument, "labels must be 'inferred', a list or None, but is {}",
                    call["labels"].description())
            .blaming(valueOf("labels"));
    if (!isInferred && call.has("class_names"))
        throw Error(code::InvalidArgument, "class_names can be given only with labels='inferred'")
            .blaming(valueOf("class_names"));
    const Environment& environment = call.environment();
    LabelledFiles files;
    if (isInferred)
        files.classNames = chosenClasses(call, subfoldersOf(environment.resolve(directory.string())));
    Index label = 0;
    for (const std::string& name : isInferred ? files.classNames : std::vector<std::string>{""}) {
        const std::filesystem::path folder = directory / name;
        for (const std::string& file :
             filesBelow(environment.resolve(folder.string()), call.flag("follow_links"), environment.cancel)) {
            if (hasEnding(file, endings))
                files.entries.push_back({folder / file, label});
            else
                files.strays.push_back(folder / file);
        }
        ++label;
    }
    if (isLabelled && !isInferred)
        assignLabels(call, files);
    return files;
}

void LabelledFiles::shuffle(std::uint32_t seed) {
    std::mt19937 generator(seed);
    for (std::size_t count = entries.size(); count > 1; --count) {
        std::size_t other = count;
        while (other >= count)
            other = generator() & (std::bit_ceil(count) - 1);
        std::swap(entries[count - 1], entries[other]);
    }
}

LabelledFiles LabelledFiles::subset(double share, bool isValidation) const {
    // Keras slices from the end, so a share too small for one file leaves all to validation.
    const auto kept = static_cast<std::ptrdiff_t>(share * static_cast<double>(entries.size()));
    const auto cut = kept == 0 ? entries.begin() : entries.end() - kept;
    return {isValidation ? std::vector(cut, entries.end()) : std::vector(entries.begin(), cut), classNames};
}

} // namespace shapescope::sources
