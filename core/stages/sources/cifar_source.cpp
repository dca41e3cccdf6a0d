#include "core/base/text.h"
#include "core/formats/cifar.h"
#include "core/stages/sources/file_source.h"
#include "core/stages/sources/sources.h"

namespace shapescope::sources {
namespace {

class CifarRecords : public RecordReader {
public:
    CifarRecords(const CifarFile& file, bool coarse) : m_reader(file), m_coarse(coarse) {}

    bool next(Element& element) override {
        std::optional<CifarRecord> record = m_reader.next();
        if (!record)
            return false;
        element.components.reserve(2);
        element.components.push_back(std::move(record->image));
        element.components.push_back(m_labels.make(m_coarse ? record->coarse : record->fine));
        return true;
    }

private:
    CifarReader m_reader;
    bool m_coarse;
    ScalarSupply m_labels;
};

Value traceCifar(Call& call) {
    const std::string written = call.text("path");
    const std::string path = call.environment().resolve(written);
    const bool coarse = choiceOf(call, "label", {"fine", "coarse"}) == "coarse";
    const std::string split = call.has("split") ? choiceOf(call, "split", {"train", "test"}) : "";
    FileSource source{.step = call.step(), .parameter = "path"};
    CifarSet set;
    try {
        if (written.empty())
            throw Error(code::FileMissing, "No CIFAR file has been chosen yet");
        set = findCifar(path, split);
    } catch (Error& error) {
        blameSource(error, "path");
        return emitUnreadable(call, cifarElement({}), Finding::Kind::Foreseen, error);
    }
    if (coarse && set.coarseNames.empty())
        throw Error(code::InvalidArgument, "{} is CIFAR-10, which has no coarse labels", written)
            .blaming(valueOf("label"));

    Index count = 0;
    for (const CifarFile& file : set.files) {
        count += file.count;
        source.names.push_back(written + file.stored.name().substr(path.size()));
        if (file.flaw)
            call.foresee(Error(*file.flaw).blaming(valueOf("path")));
    }
    source.open = [files = set.files, coarse](const SourceFile& file) {
        return std::make_unique<CifarRecords>(files[file.index], coarse);
    };
    const bool isWhole = std::ranges::none_of(set.files, [](const CifarFile& file) { return file.flaw.has_value(); });
    return emitSource(
        call,
        {cifarElement(coarse ? set.coarseNames : set.fineNames), isWhole ? Cardinality::exactly(count) : Cardinality()},
        std::move(source));
}

} // namespace

void registerCifar(Registry& registry) {
    using enum Field::Kind;
    registry.add({.name = "shapescope.cifar",
                  .parameters = "path, label='fine', split=None",
                  .help = "Reads the images and labels of CIFAR-10 or CIFAR-100.",
                  .trace = traceCifar,
                  .stage = StageInfo{
                      "cifar",
                      "CIFAR",
                      StageInfo::Group::Source,
                      {{"path", Path, "A file of the binary or the Python edition, its folder, or the archive.", "''"},
                       {"label", Choice, "CIFAR-100 has 100 fine classes in 20 coarse ones.", "", {"fine", "coarse"}},
                       {"split",
                        Choice,
                        "Of a folder or an archive: by default train, if it is there.",
                        "",
                        {"train", "test"}}}}});
}

} // namespace shapescope::sources
