#include "core/base/text.h"
#include "core/formats/cifar.h"
#include "core/formats/image_folder.h"
#include "core/formats/listing.h"
#include "core/pipeline/from_data/proposals.h"

#include <map>

namespace shapescope::proposals {
namespace {

constexpr std::size_t mostSniffedFiles = 5'000;

using FilesByKind = std::map<DataKind, std::vector<Path>>;

bool isForTraining(const Path& path) {
    return lowered(path.filename().string()).find("train") != std::string::npos;
}

/// The data files that lie in the folder itself: those for training if there are any, and without files of labels.
FilesByKind dataFilesIn(const Path& folder) {
    std::vector<Path> files = filesIn(folder);
    std::erase_if(files, [](const Path& file) { return hasEnding(file.native(), imageEndings); });
    if (files.size() > mostSniffedFiles)
        throw Error(code::LimitExceeded, "{} holds more than {} that are no images", folder.string(),
                    counted(mostSniffedFiles, "file"))
            .helping("Open one of them, or read them with the stage list_files");
    FilesByKind found;
    for (const Path& file : files) {
        try {
            found[kindOf(file)].push_back(file);
        } catch (const Error&) {
            // What cannot be read is a stray file.
        }
    }
    found.erase(DataKind::Unknown);
    for (auto& entry : found) {
        const std::vector<Path> all = entry.second;
        const bool isArrays = entry.first == DataKind::Arrays, hasTraining = std::ranges::any_of(all, isForTraining);
        std::erase_if(entry.second, [&](const Path& file) {
            const auto isItsData = [&](const Path& data) { return namesLabelsOf(file, data); };
            const bool isAlsoUnpacked =
                file.extension() == ".gz" && std::ranges::binary_search(all, Path(file).replace_extension());
            return (hasTraining && !isForTraining(file)) || isAlsoUnpacked ||
                   (isArrays && std::ranges::any_of(all, isItsData));
        });
    }
    return found;
}

/// The folder for training, if all the folders in `folder` are named after splits.
std::optional<std::string> splitFolder(const std::vector<std::string>& folders) {
    constexpr std::string_view splits[] = {"train", "training", "test", "testing", "val", "valid", "validation", "dev"};
    const auto rank = [&](const std::string& name) { return std::ranges::find(splits, lowered(name)); };
    if (folders.empty() || std::ranges::count(folders, std::end(splits), rank) > 0)
        return std::nullopt;
    return std::ranges::min(folders, {}, rank);
}

Pipeline forImages(const Path& folder, const ImageFolder& found) {
    // One folder that holds all the images is where they were unpacked to, and no class.
    const std::optional<std::string> inner =
        found.classNames.size() == 1 ? found.classNames[0] : splitFolder(found.classNames);
    if (inner && (found.classNames.size() > 1 || !subfoldersOf(folder / *inner).empty()))
        return forImages(folder / *inner, ImageFolder::find(folder / *inner, {}));
    Pipeline pipeline{.base = folder.parent_path(),
                      .stages = {{.op = "picture_files", .arguments = {{"path", nameCode(folder)}}}}};
    addLoading(pipeline, "path", "path", !found.labels.empty());
    return pipeline;
}

Pipeline forTexts(const Path& folder, bool isLabelled) {
    Stage source{.op = "text_dataset_from_directory",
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

/// It lists images with their labels.
bool labelsImages(const Pipeline& ofTable) {
    return ofTable.stages.size() > 1 && ofTable.stages[0].arguments.find("label");
}

} // namespace

Pipeline forFolder(const Path& folder) {
    const std::vector<std::string> folders = subfoldersOf(folder);
    if (isCifarFolder(folder))
        return forCifar(folder);
    FilesByKind files = dataFilesIn(folder);
    const std::vector<Path> texts = files[DataKind::Text];
    files.erase(DataKind::Text);
    if (files.size() > 1)
        throw severalDatasets(folder, files);
    const auto [kind, data] = files.empty() ? FilesByKind::value_type(DataKind::Unknown, {}) : *files.begin();
    if (kind == DataKind::Records)
        return forRecords(data);
    const ImageFolder found = ImageFolder::find(folder, {});
    if (found.images.size() > data.size()) {
        // Folders that are classes need no list to label their images.
        if (kind == DataKind::Table && (found.classNames.size() < 2 || splitFolder(found.classNames)))
            if (Pipeline listed = forTable(data[0]); labelsImages(listed))
                return listed;
        return forImages(folder, found);
    }
    if (data.size() > 1)
        throw severalDatasets(folder, files);
    if (data.size() == 1)
        return forFile(data[0]);
    if (const auto inner = folders.size() == 1 && texts.empty() ? folders[0] : splitFolder(folders))
        return forFolder(folder / *inner);
    const auto isText = [](const std::string& file) { return hasEnding(file, textEndings); };
    const auto isClassText = [&](const std::string& file) {
        return isText(file) && file.find('/') != std::string::npos;
    };
    if (std::ranges::any_of(found.strays, isClassText))
        return forTexts(folder, true);
    if (texts.size() == 1)
        return forText(texts[0]);
    if (std::ranges::any_of(found.strays, isText))
        return forTexts(folder, false);
    throw Error(code::FileMissing, "{} holds no data that Shapescope knows", folder.string())
        .helping("It opens folders of CIFAR, IDX, NumPy, TFRecord or CSV files, and folders of images or texts");
}

} // namespace shapescope::proposals
