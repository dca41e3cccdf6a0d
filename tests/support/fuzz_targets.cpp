#include "tests/support/fuzz_targets.h"

#include "core/formats/byte_reader.h"
#include "core/inspect/recorded.h"
#include "core/inspect/report_json.h"
#include "core/inspect/report_text.h"
#include "core/live/recording_reader.h"
#include "core/pipeline/pipeline_file.h"
#include "core/syntax/parse.h"
#include "tests/support/image_oracle.h"

#include <zlib.h>

#include <cstring>
#include <filesystem>
#include <fstream>
#include <map>
#include <stdexcept>

namespace shapescope::testing {
namespace {

void checkAndRun(Subject subject) {
    Report report = check(std::move(subject));
    if (!stopsBeforeRunning(report))
        report = run(std::move(report), {.limit = 20, .show = 1, .settings = {.threads = 1, .recordBudget = 100}});
    reportText(report);
}

/// What a file can hold, saving must keep.
void saveAndReopen(const Pipeline& pipeline) {
    const std::string text = pipelineText(pipeline, pipeline.file);
    try {
        if (parsePipeline(text, pipeline.file) == pipeline)
            return;
    } catch (const Error& error) {
        throw std::logic_error("The saved pipeline does not open: " + error.message + "\n" + text);
    }
    throw std::logic_error("The saved pipeline is another one:\n" + text);
}

void replay(std::string_view bytes) {
    const OpenFile file(Script{"train.py"}, {.recording = live::readRecording(bytes)});
    const Report report = file.sample();
    reportText(report);
    reportJson(report);
    file.lineShapes({});
    if (report.recorded)
        oddRecordsOf(report);
    for (const StageReport& stage : report.stages) {
        file.preview({stage.number, true});
        if (const std::optional<RecordPlace> record = file.element(stage.number, {}).record)
            file.follow(*record, stage.number);
    }
}

/// A PNG with the checksums of its chunks put right, as no mutation would. One of an odd length stays as it is.
std::string withSoundChunks(std::string file) {
    constexpr std::size_t signature = 8, framing = 12;
    if (!file.starts_with("\x89PNG") || file.size() % 2 == 1)
        return file;
    for (std::size_t at = signature, length = 0; at + framing <= file.size(); at += framing + length) {
        length = __builtin_bswap32(littleEndian<std::uint32_t>(&file[at]));
        if (length > file.size() - at - framing)
            break;
        const std::uint32_t sum = __builtin_bswap32(crc32_z(0, reinterpret_cast<Bytef*>(&file[at + 4]), 4 + length));
        std::memcpy(&file[at + 8 + length], &sum, sizeof sum);
    }
    return file;
}

std::string fileFor(std::string_view target, std::string_view bytes, const std::string& folder) {
    static const std::map<std::string_view, std::string_view> names{{"pickle", "data_batch_1"},
                                                                    {"numpy", "a.npy"},
                                                                    {"idx", "images-idx3-ubyte"},
                                                                    {"tfrecord", "a.tfrecord"},
                                                                    {"csv", "a.csv"}};
    const bool isZip = target == "numpy" && bytes.starts_with("PK");
    const std::string path = folder + "/" + std::string(isZip ? "a.npz" : names.at(target));
    std::ofstream(path, std::ios::binary) << bytes;
    // Readers remember a file by its size and time, and inputs come faster than the clock ticks.
    static std::int64_t inputs = 0;
    std::filesystem::last_write_time(path, std::filesystem::file_time_type(std::chrono::seconds(++inputs)));
    return path;
}

} // namespace

void feed(std::string_view target, std::string_view bytes, const std::string& folder) try {
    if (target == "python") {
        syntax::parseModule(std::make_shared<Source>(std::string(bytes)));
    } else if (target == "script") {
        checkAndRun(Script{folder + "/a.py", std::string(bytes), folder});
    } else if (target == "recording") {
        replay(bytes);
    } else if (target == "image") {
        compareWithCodec(withSoundChunks(std::string(bytes)));
    } else if (target == "pipeline") {
        const Pipeline pipeline = parsePipeline(std::string(bytes), folder + "/a.toml");
        saveAndReopen(pipeline);
        checkAndRun(pipeline);
    } else {
        checkAndRun(openSubject(fileFor(target, bytes, folder)));
    }
} catch (const Error&) {
    return;
}

} // namespace shapescope::testing
