#include "core/live/snapshot.h"

#include "core/live/recording_reader.h"
#include "core/live/tensorflow/failures.h"
#include "core/live/tensorflow/run.h"

#include <filesystem>
#include <fstream>

namespace shapescope::live {
namespace {

/// Gives the answers that were written down beforehand.
class SnapshotDialogue : public Dialogue {
public:
    explicit SnapshotDialogue(const Recording& recording) {
        for (const OtherEvent& event : recording.others)
            if (event.kind == "answer")
                m_answers.emplace(keyOf(event.json), event);
    }

    std::string exchange(const std::string& question, const Cancel&) override {
        const auto answer = m_answers.find(keyOf(question.substr(0, question.find('\n'))));
        if (answer == m_answers.end())
            throw Error(code::Unsupported, "There was no time to read the elements of this stage");
        return answer->second.json + "\n" += answer->second.bytes.read().view();
    }

private:
    static std::pair<std::string, int> keyOf(const std::string& line) {
        return readingAnswer([&] {
            const nlohmann::json fields = nlohmann::json::parse(line);
            return std::pair(fields.value("ask", ""), fields.value("dataset", -1));
        });
    }

    std::map<std::pair<std::string, int>, OtherEvent> m_answers;
};

/// Without a script, it stops once it has that of the snapshot.
Recording snapshotIn(const std::string& path, const std::optional<Script>& script, const Cancel& cancel) {
    std::ifstream file(path, std::ios::binary);
    if (!file)
        throw Error(code::FileMissing, "Cannot read {}", path);
    RecordingReader reader(script);
    std::string piece(1 << 16, '\0');
    while (file && (script || !reader.recording().files.contains(1))) {
        cancel.check();
        file.read(piece.data(), std::ssize(piece));
        reader.add(std::string_view(piece).substr(0, file.gcount()));
    }
    if (!reader.recording().files.contains(1))
        throw Error(code::FileCorrupt, "Nothing has been recorded in {}", path);
    return std::move(reader).finish();
}

} // namespace

std::pair<Script, RecordingPtr> readSnapshotFile(const std::string& path, const Cancel& cancel) {
    const Recording start = snapshotIn(path, std::nullopt, cancel);
    Script script{std::filesystem::path(start.script).filename(), start.files.at(1)->text(), start.folder};
    const auto recording = std::make_shared<Recording>(snapshotIn(path, script, cancel));
    // A notebook's cells are in no file.
    for (const auto& [id, file] : recording->files)
        if (std::error_code absent; id != 1 && !std::filesystem::exists(file->place().file, absent))
            script.modules.push_back({file->place().file, file->text(), file->text()});
    if (!recording->isOfPyTorch()) {
        recording->tensorFlow =
            std::make_shared<TensorFlowRun>(script, std::make_unique<SnapshotDialogue>(*recording), cancel);
        for (RealCall& call : recording->tensorFlow->calls)
            get<0>(call.end) = pathOf({recording->files.at(1)});
    }
    return {script, recording};
}

void addSnapshotLimits(Coverage& coverage, const Recording& recording) {
    for (const OtherEvent& event : recording.others) {
        if (event.kind != "unseen" && event.kind != "extent")
            continue;
        const nlohmann::json fields = nlohmann::json::parse(event.json);
        const auto text = [&](const char* key) {
            return fields.contains(key) && fields[key].is_string() ? fields[key].get<std::string>() : "";
        };
        if (event.kind == "extent") {
            coverage.extent = text("text");
            continue;
        }
        Unchecked part{.what = text("what"), .reason = text("reason")};
        part.line = fields.contains("line") && fields["line"].is_number_integer() ? fields["line"].get<int>() : 0;
        for (const auto kind : {Unchecked::Kind::Dataset, Unchecked::Kind::Function, Unchecked::Kind::Model})
            if (nameOf(kind) == text("kind"))
                part.kind = kind;
        coverage.unchecked.push_back(std::move(part));
    }
}

} // namespace shapescope::live
