#include "core/base/text.h"
#include "core/formats/cifar.h"
#include "core/formats/image_folder.h"
#include "core/formats/listing.h"
#include "core/pipeline/from_data/names.h"
#include "core/pipeline/from_data/proposals.h"

#include <map>

namespace shapescope::proposals {
namespace {

constexpr std::size_t mostSniffedFiles = 5'000;

Split splitOfFile(const Path& file) {
    return splitOf(file.filename().string());
}

/// Keeps the files for training, or else those of one other split. Shards that name no split are what the held-out
/// ones were kept apart from; other such files may be anything, so then all stay.
void keepOneSplit(DataKind kind, std::vector<Path>& files) {
    Split chosen = splitOfFile(std::ranges::min(files, {}, splitOfFile));
    if (chosen != Split::Train && std::ranges::count(files, Split::None, splitOfFile) > 0) {
        if (kind != DataKind::Records)
            return;
        chosen = Split::None;
    }
    std::erase_if(files, [&](const Path& file) { return splitOfFile(file) != chosen; });
}

/// The folder to open, if those in `parent` are splits. A class may be called `train` or `test_tube` too, so a split
/// needs another one that is named alike, or classes of its own.
std::optional<std::string> splitFolder(const Path& parent, const std::vector<std::string>& folders) {
    if (folders.empty())
        return std::nullopt;
    const std::string& best = *std::ranges::min_element(folders, {}, splitOf);
    const SplitName chosen = splitNameOf(best);
    const auto hasClasses = [&](const std::string& name) { return !subfoldersWithoutLoops(parent / name).empty(); };
    const auto isItsSibling = [&](const std::string& name) {
        const SplitName other = splitNameOf(name);
        return other.split != Split::None && other.split != chosen.split &&
               (other.rest == chosen.rest || (hasClasses(best) && hasClasses(name)));
    };
    const auto isPlainSplit = [](const std::string& name) {
        return splitOf(name) != Split::None && splitNameOf(name).rest.empty();
    };
    const bool aloneHasClasses = chosen.split == Split::Train && subfoldersWithoutLoops(parent / best).size() > 1 &&
                                 std::ranges::count_if(folders, hasClasses) == 1;
    const bool areSplits =
        aloneHasClasses || std::ranges::all_of(folders, isPlainSplit) || std::ranges::any_of(folders, isItsSibling);
    return areSplits ? std::optional(best) : std::nullopt;
}

/// Names the files and folders in `folder` that the pipeline does not read.
Pipeline withUnreadNamed(Pipeline pipeline, const Path& folder, std::vector<Path> read) {
    std::vector<Path> entries = filesIn(folder);
    for (const std::string& name : subfoldersWithoutLoops(folder))
        entries.push_back(folder / name);
    std::ranges::sort(read);
    std::map<Split, std::vector<std::string>> bySplit;
    std::vector<std::string> unfinished, groups;
    for (const Path& entry : entries)
        if (const std::string name = entry.filename(); !std::ranges::binary_search(read, entry))
            (isUnfinished(name) ? unfinished : bySplit[splitOf(name)]).push_back(name);
    for (const auto& entry : bySplit)
        groups.push_back(namesText(entry.second));
    const std::string name = folder.filename();
    if (!groups.empty())
        addNote(pipeline.stages[0], Error(code::SkippedInput, "Not read from {}: {}", name, joined(groups, "; "))
                                        .helping("Open one of them to read it"));
    if (!unfinished.empty())
        addNote(pipeline.stages[0],
                Error(code::SkippedInput, "Not read from {}, for being unfinished: {}", name, namesText(unfinished))
                    .helping("What an interrupted run or download leaves behind can be deleted"));
    return pipeline;
}

Pipeline forImages(const Path& folder, const ImageFolder& found) {
    std::vector<std::string> filled = found.classNames;
    std::erase_if(filled, [&](const std::string& name) { return std::ranges::count(found.emptyClasses, name) > 0; });
    // One folder that holds all the images is where they were unpacked to, and no class.
    const bool isUnpacked = filled.size() == 1 && !subfoldersWithoutLoops(folder / filled[0]).empty();
    if (const auto inner = isUnpacked ? filled[0] : filled.size() > 1 ? splitFolder(folder, filled) : std::nullopt)
        return withUnreadNamed(forImages(folder / *inner, ImageFolder::find(folder / *inner, {}, true)), folder,
                               {folder / *inner});
    Pipeline pipeline{.base = folder.parent_path(),
                      .stages = {{.op = "picture_files", .arguments = {{"path", nameCode(folder)}}}}};
    const bool hasOtherFormats =
        std::ranges::any_of(found.images, [](const std::string& image) { return hasEnding(image, otherImageEndings); });
    if (hasOtherFormats)
        pipeline.stages[0].arguments.set("all_formats", "True");
    addLoading(pipeline, "path", "path", !found.labels.empty(), hasOtherFormats);
    return pipeline;
}

Pipeline forKerasFolder(const char* op, const Path& folder, bool isLabelled) {
    Stage source{.op = op,
                 .arguments = {{"directory", nameCode(folder)}, {"batch_size", "None"}, {"shuffle", "False"}}};
    if (!isLabelled)
        source.arguments.set("labels", "None");
    return {.base = folder.parent_path(), .stages = {source}};
}

Error severalDatasets(const Path& folder, const FilesByKind& files) {
    std::vector<std::string> names;
    for (const auto& entry : files)
        for (const Path& file : entry.second)
            if (names.size() < 4)
                names.push_back(file.filename());
    return Error(code::InvalidArgument, "{} holds several datasets, such as {}", folder.string(), joined(names))
        .helping("Open one of them");
}

/// Other data is called `train` and `test` too.
bool isOnlyNamedLikeCifar(const Path& file) {
    const DataKind kind = isCifarName(file.native()) ? kindOf(file) : DataKind::Unknown;
    return kind == DataKind::Records || kind == DataKind::Table;
}

/// It lists images with their labels.
bool labelsImages(const Pipeline& ofTable) {
    return ofTable.stages.size() > 1 && ofTable.stages[0].arguments.find("label");
}

/// The file, and beside it its labels or the images that it lists.
Pipeline withUnreadBeside(Pipeline pipeline, const Path& file) {
    const Path folder = file.parent_path();
    const bool listsImages = pipeline.stages[0].op == "table" && pipeline.stages.size() > 1;
    std::vector<Path> read{file};
    for (const Path& other : filesIn(folder))
        if (listsImages ? hasEnding(other.native(), pictureEndings)
                        : pipeline.stages[0].op == "arrays" && namesLabelsOf(other, file))
            read.push_back(other);
    if (listsImages)
        for (const std::string& name : subfoldersWithoutLoops(folder))
            read.push_back(folder / name);
    return withUnreadNamed(std::move(pipeline), folder, read);
}

} // namespace

FilesByKind dataFilesIn(const Path& folder) {
    std::vector<Path> files = filesIn(folder);
    std::erase_if(files, [](const Path& file) {
        return hasEnding(file.native(), pictureEndings) || isUnfinished(file.filename().string());
    });
    if (files.size() > mostSniffedFiles)
        throw Error(code::LimitExceeded, "{} holds more than {} that are no images", folder.string(),
                    counted(mostSniffedFiles, "file"))
            .helping("Open one of them, or read them with the stage list_files");
    FilesByKind found;
    for (const Path& file : files) {
        try {
            found[kindOf(file)].push_back(file);
        } catch (const Error&) {
            // What cannot be read is named among the files that are not.
        }
    }
    found.erase(DataKind::Unknown);
    for (auto& entry : found) {
        const std::vector<Path> all = entry.second;
        std::erase_if(entry.second, [&](const Path& file) {
            const auto isItsData = [&](const Path& data) { return namesLabelsOf(file, data); };
            const bool isAlsoUnpacked =
                file.extension() == ".gz" && std::ranges::binary_search(all, Path(file).replace_extension());
            return isAlsoUnpacked || (entry.first == DataKind::Arrays && std::ranges::any_of(all, isItsData));
        });
    }
    return found;
}

Pipeline forFolder(const Path& folder, Inference extent) {
    std::vector<std::string> folders = subfoldersWithoutLoops(folder);
    std::erase_if(folders, isUnfinished);
    if (isCifarFolder(folder) && std::ranges::none_of(filesIn(folder), isOnlyNamedLikeCifar))
        return forCifar(folder);
    FilesByKind files = dataFilesIn(folder);
    for (auto& entry : files)
        if (!entry.second.empty())
            keepOneSplit(entry.first, entry.second);
    const std::vector<Path> texts = files[DataKind::Text];
    files.erase(DataKind::Text);
    if (files.size() > 1)
        throw severalDatasets(folder, files);
    const auto [kind, data] = files.empty() ? FilesByKind::value_type(DataKind::Unknown, {}) : *files.begin();
    if (kind == DataKind::Records)
        return withUnreadNamed(forRecords(data, extent), folder, data);
    const ImageFolder found = ImageFolder::find(folder, {}, true);
    if (found.images.size() > data.size()) {
        // Folders that are classes need no list to label their images.
        if (kind == DataKind::Table &&
            (found.classNames.size() - found.emptyClasses.size() < 2 || splitFolder(folder, found.classNames)))
            if (Pipeline listed = forTable(data[0]); labelsImages(listed))
                return withUnreadBeside(std::move(listed), data[0]);
        return forImages(folder, found);
    }
    if (data.size() > 1)
        throw severalDatasets(folder, files);
    if (data.size() == 1)
        return withUnreadBeside(forFile(data[0], extent), data[0]);
    if (const auto inner = folders.size() == 1 && texts.empty() ? folders[0] : splitFolder(folder, folders))
        return withUnreadNamed(forFolder(folder / *inner, extent), folder, {folder / *inner});
    const auto forStrays = [&](const char* op, std::span<const std::string_view> endings) -> std::optional<Pipeline> {
        const auto fits = [&](const std::string& file) { return hasEnding(file, endings); };
        const auto isInClass = [&](const std::string& file) {
            return fits(file) && file.find('/') != std::string::npos;
        };
        if (std::ranges::none_of(found.strays, isInClass))
            return std::ranges::any_of(found.strays, fits) ? std::optional(forKerasFolder(op, folder, false))
                                                           : std::nullopt;
        std::vector<Path> classes;
        for (const std::string& name : subfoldersWithoutLoops(folder))
            classes.push_back(folder / name);
        return withUnreadNamed(forKerasFolder(op, folder, true), folder, classes);
    };
    if (std::optional<Pipeline> sounds = forStrays("audio_dataset_from_directory", soundEndings))
        return *sounds;
    const std::optional<Pipeline> ofTexts = forStrays("text_dataset_from_directory", textEndings);
    if (texts.size() == 1 && (!ofTexts || ofTexts->stages[0].arguments.find("labels")))
        return withUnreadBeside(forText(texts[0]), texts[0]);
    if (ofTexts)
        return *ofTexts;
    const bool isUnderWay = std::ranges::any_of(found.strays, isUnfinished);
    throw Error(code::FileMissing, "{} holds no data that Shapescope knows{}", folder.string(),
                isUnderWay ? ", apart from unfinished files that an interrupted run or download left" : "")
        .helping(
            "It opens folders of CIFAR, IDX, NumPy, TFRecord or CSV files, and folders of images, texts or sounds");
}

} // namespace shapescope::proposals
