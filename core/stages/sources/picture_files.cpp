#include "core/base/text.h"
#include "core/formats/picture_folder.h"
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

Value tracePictureFiles(Call& call) {
    std::filesystem::path written;
    PictureFolder folder;
    try {
        written = chosenPath(call);
        folder = PictureFolder::find(call.environment().resolve(written.string()), call.environment().cancel);
        if (folder.pictures.empty())
            throw Error(code::FileMissing, "{} holds no JPEG, PNG, GIF or BMP files", written.string());
    } catch (Error& error) {
        blameSource(error, "path");
        return emitUnreadable(call, elementOf(true, {}), Finding::Kind::Foreseen, error);
    }
    if (!folder.strays.empty())
        call.note(code::SkippedInput,
                  fmt::format("Skipped {}, such as {}", counted(std::ssize(folder.strays), "stray file"),
                              excerpt(folder.strays[0], 120)));
    FileSource source{.step = call.step(), .parameter = "path", .unit = RecordPlace::Unit::File};
    for (const std::string& picture : folder.pictures)
        source.names.push_back(written / picture);
    source.open = [labels = folder.labels](const SourceFile& file) {
        std::vector<Tensor> components{Tensor::string(file.name)};
        if (!labels.empty())
            components.push_back(Tensor::scalar(labels[file.index]));
        return std::make_unique<SingleRecord>(std::move(components));
    };
    return emitSource(
        call, {elementOf(!folder.labels.empty(), folder.classNames), Cardinality::exactly(std::ssize(folder.pictures))},
        std::move(source));
}

} // namespace

void registerPictureFiles(Registry& registry) {
    registry.add(
        {.name = "shapescope.picture_files",
         .parameters = "path",
         .help = "The paths of the pictures in a folder, each with a label if they lie in a folder for each class.",
         .trace = tracePictureFiles,
         .stage = StageInfo{"picture_files",
                            "Picture files",
                            StageInfo::Group::Source,
                            {{"path", Field::Kind::Path, "The folder.", "''"}}}});
}

} // namespace shapescope::sources
