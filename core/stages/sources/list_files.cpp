#include "core/ops/records/records.h"
#include "core/stages/sources/file_source.h"
#include "core/stages/sources/sources.h"
#include "core/stages/support.h"

namespace shapescope::sources {
namespace {

Value listFiles(Call& call) {
    const Symbol patterns = records::fileNames(call, "file_pattern");
    const Symbol names = call.apply("tf.io.matching_files", {patterns});
    DatasetType type{ElementType::single({DType::String, {}})};
    if (const Tensor* known = names.constant()) {
        if (known->size() == 0)
            return emitUnreadable(call, type.element, Finding::Kind::Error, noMatch(*patterns.constant()));
        type.cardinality = Cardinality::exactly(known->size());
    }
    const Value listed = emitDataset(call, {names, patterns}, type, [step = call.step()](Frame& in) {
        if (in[0].size() == 0)
            throw noMatch(in[1]);
        FileSource source{.step = step, .parameter = "file_pattern", .unit = RecordPlace::Unit::File};
        for (const Bytes& name : in[0].values<Bytes>())
            source.names.emplace_back(name.view());
        source.open = [all = in[0]](const SourceFile& file) {
            return std::make_unique<SingleRecord>(std::vector{all.row(static_cast<Index>(file.index))});
        };
        return datasetFrom(std::move(source));
    });
    if (call.has("shuffle") && !call.flag("shuffle"))
        return listed;
    return call.use("Dataset.shuffle",
                    {listed, call.use("tf.size", {names, {"out_type", DType::Int64}}), {"seed", call["seed"]}});
}

} // namespace

void registerListFiles(Registry& registry) {
    using enum Field::Kind;
    addStage(registry, OpKind::ListFiles,
             {"list_files",
              "List files",
              StageInfo::Group::Source,
              "file_pattern, shuffle=None, seed=None, name=None",
              "The paths of the files that match a pattern, shuffled unless told otherwise.",
              {{"file_pattern", Text, "With * for any part of a name.", "'*'"},
               {"shuffle", Flag, "A new order for each pass.", "False"},
               {"seed", Integer, "Fixes the order."}}},
             listFiles);
}

} // namespace shapescope::sources
