#include "core/pipeline/from_data/proposals.h"

#include "core/base/text.h"

namespace shapescope::proposals {
namespace {

void addRemark(Stage& stage, Remark remark) {
    constexpr std::size_t mostRemarks = 50;
    const Error& finding = remark.finding;
    stage.note +=
        (stage.note.empty() ? "" : "\n") + finding.message + (finding.help.empty() ? "" : ". " + finding.help);
    if (stage.remarks.size() == mostRemarks)
        remark.finding = {finding.code, "The note of this stage lists more that is left out or left open"};
    if (stage.remarks.size() <= mostRemarks)
        stage.remarks.push_back(std::move(remark));
}

} // namespace

std::string nameCode(const Path& path) {
    return pythonQuoted(path.filename().string());
}

std::string listCode(const std::vector<std::string>& texts) {
    std::vector<std::string> items;
    for (const std::string& text : texts)
        items.push_back(pythonQuoted(text));
    return "[" + joined(items) + "]";
}

std::string decodingCode(std::string_view bytes) {
    return fmt::format("tf.io.decode_image({}, channels=3, expand_animations=False)", bytes);
}

Stage mapStage(std::string function) {
    return {.op = "map", .arguments = {{"map_func", std::move(function)}}};
}

void addLoading(Pipeline& pipeline, std::string_view parameter, std::string_view path, bool isLabelled,
                bool hasOtherFormats) {
    if (hasOtherFormats) {
        if (path != parameter)
            pipeline.stages.push_back(mapStage(isLabelled
                                                   ? fmt::format("lambda {}, label: ({}, label)", parameter, path)
                                                   : fmt::format("lambda {}: {}", parameter, path)));
        pipeline.stages.push_back({.op = "load_pictures"});
        return;
    }
    pipeline.definitions = fmt::format("def load({0}{1}):\n    encoded = tf.io.read_file({2})\n    return {3}{1}\n",
                                       parameter, isLabelled ? ", label" : "", path, decodingCode("encoded"));
    pipeline.stages.push_back(mapStage("load"));
}

void addNote(Stage& stage, Error note) {
    addRemark(stage, {.finding = std::move(note)});
}

void addWarning(Stage& stage, Error warning) {
    addRemark(stage, {.finding = std::move(warning), .isWarning = true});
}

std::vector<Path> filesIn(const Path& folder) {
    namespace fs = std::filesystem;
    std::vector<Path> files;
    std::error_code error, ignored;
    for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator();
         entry.increment(error))
        if (entry->is_regular_file(ignored) && !entry->path().filename().string().starts_with('.'))
            files.push_back(entry->path());
    std::ranges::sort(files);
    return files;
}

} // namespace shapescope::proposals
