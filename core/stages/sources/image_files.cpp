#include "core/base/text.h"
#include "core/formats/image_folder.h"
#include "core/formats/listing.h"
#include "core/stages/sources/file_source.h"
#include "core/stages/sources/sources.h"

#include <filesystem>

namespace shapescope::sources {
namespace {

ElementType elementOf(bool isLabelled, std::vector<std::string> classNames) {
    const TensorType path{DType::String, {}};
    return isLabelled ? ElementType::tuple({path, asLabel({DType::Int64, {}}, std::move(classNames))})
                      : ElementType::single(path);
}

Value traceImageFiles(Call& call) {
    std::filesystem::path written;
    ImageFolder folder;
    const bool allFormats = call.flag("all_formats");
    try {
        written = chosenPath(call);
        folder = ImageFolder::find(call.environment().resolve(written.string()), call.environment().cancel, allFormats);
        if (folder.images.empty())
            throw Error(code::FileMissing, "{} holds no JPEG, PNG, GIF{} files", written.string(),
                        allFormats ? ", BMP, WebP or TIFF" : " or BMP");
    } catch (Error& error) {
        blameSource(error, "path");
        return emitUnreadable(call, elementOf(true, {}), Finding::Kind::Foreseen, error);
    }
    if (!folder.strays.empty())
        call.note(code::SkippedInput, fmt::format("Skipped {}: {}", counted(std::ssize(folder.strays), "stray file"),
                                                  namesText(folder.strays)));
    if (!folder.emptyClasses.empty())
        noteOnData(call, {code::SkippedInput, "These class folders are empty of images, and keep their numbers: {}",
                          namesText(folder.emptyClasses)});
    FileSource source{.step = call.step(), .parameter = "path", .unit = RecordPlace::Unit::File};
    for (const std::string& image : folder.images)
        source.names.push_back(written / image);
    source.open = [labels = folder.labels](const SourceFile& file) {
        std::vector<Tensor> components{Tensor::string(file.name)};
        if (!labels.empty())
            components.push_back(Tensor::scalar(labels[file.index]));
        return std::make_unique<SingleRecord>(std::move(components));
    };
    return emitSource(
        call, {elementOf(!folder.labels.empty(), folder.classNames), Cardinality::exactly(std::ssize(folder.images))},
        std::move(source));
}

} // namespace

void registerImageFiles(Registry& registry) {
    registry.add(
        {.name = "shapescope.picture_files",
         .parameters = "path, all_formats=False",
         .help = "The paths of the images in a folder, each with a label if they lie in a folder for each class.",
         .trace = traceImageFiles,
         .stage = StageInfo{"picture_files",
                            "Image files",
                            StageInfo::Group::Source,
                            {{"path", Field::Kind::Path, "The folder.", "''"},
                             {"all_formats", Field::Kind::Flag,
                              "Lists WebP and TIFF files too, which only the stage load_pictures decodes."}}}});
}

} // namespace shapescope::sources
