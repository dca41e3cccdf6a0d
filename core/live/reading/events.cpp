#include "core/live/reading/events.h"

#include "core/base/text.h"
#include "core/live/recording_reader.h"

namespace shapescope::live {

void EventReader::admit(const Fields& event) const {
    if (m_hasStarted)
        return;
    if (event.text("event") != "recording" || !event.integer("version"))
        throw Error(code::FileCorrupt, "This is no recording of a live run");
    if (event.integer("version") != RecordingReader::version)
        throw Error(code::FileCorrupt, "This recording has version {}, and this Shapescope reads only version {}",
                    event.integer("version").value_or(0), RecordingReader::version)
            .helping("Run the script live again with this Shapescope");
}

void EventReader::add(const Fields& event, std::string_view line, const Blob& bytes) {
    const std::string kind = event.text("event");
    if (kind == "record")
        return addRecord(event, bytes);
    if (kind == "progress") {
        RecordedPass& pass = passOf(event);
        pass.recordCount = std::max(pass.recordCount, event.count("records"));
        return;
    }
    m_parts.countEntry();
    if (!std::exchange(m_hasStarted, true)) {
        addHeader(event);
    } else if (kind == "library") {
        recording.libraries[event.text("name")] = event.text("version");
        recording.hasGpu |= event.flag("gpu");
    } else if (kind == "file") {
        addFile(event);
    } else if (kind == "object") {
        if (const Id id = event.count("id"); id != 0)
            recording.objects.insert_or_assign(id, m_parts.object(event));
    } else if (kind == "setup") {
        recording.setups.push_back(m_parts.trace(event, bytes));
    } else if (kind == "loader") {
        addLoader(event);
    } else if (kind == "pass") {
        RecordedPass pass{event.count("id"), event.count("loader"), m_parts.place(event, "at"),
                          event.text("by") == "probe"};
        if (m_passes.emplace(pass.id, recording.passes.size()).second)
            recording.passes.push_back(std::move(pass));
    } else if (kind == "batch") {
        addBatch(event, bytes);
    } else if (kind == "loop") {
        recording.loops.push_back({m_parts.trace(event, bytes), event.integers("batches"), event.flag("backward"),
                                   event.flag("optimized"), event.seconds()});
    } else if (kind == "pass_end") {
        endPass(event);
    } else if (kind == "failure") {
        recording.failure = {m_parts.errorIn(event).value_or(m_parts.error(event)), event.integers("batches"),
                             event.count("record"), event.count("batch"), event.flag("after_skip")};
    } else if (kind == "note") {
        recording.notes.push_back(event.text("text"));
    } else if (kind == "end") {
        recording.reason = event.choice("reason", "finished seen enough failed", Recording::Reason::CutOff);
        recording.seconds = event.seconds();
        recording.status = event.integer("status").value_or(0);
        if (!event.list("unmade").empty())
            recording.others.push_back({"unmade", std::string(line), bytes});
    } else {
        recording.others.push_back({kind, std::string(line), bytes});
    }
}

void EventReader::addHeader(const Fields& event) {
    recording.python = event.text("python");
    recording.script = event.text("script");
    recording.folder = event.text("folder");
    recording.mode = event.choice("mode", "look scan follow export", Recording::Mode::Look);
}

void EventReader::addFile(const Fields& event) {
    const Id id = event.count("id");
    const bool isGiven = id == 1 && m_script;
    SourcePlace place{id == 1 ? SourcePlace::Kind::Script : SourcePlace::Kind::ImportedModule,
                      isGiven ? m_script->file : event.text("path")};
    m_parts.addFile(id,
                    std::make_shared<const Source>(isGiven ? m_script->text : event.text("text"), std::move(place)));
}

void EventReader::addLoader(const Fields& event) {
    const auto countIfAny = [&](const char* key) {
        return event.find(key) ? std::optional(event.count(key)) : std::nullopt;
    };
    recording.loaders.push_back({.id = event.count("id"),
                                 .name = event.text("name"),
                                 .at = m_parts.place(event, "at"),
                                 .object = event.count("object"),
                                 .dataset = event.count("dataset"),
                                 .sampler = event.count("sampler"),
                                 .batchSampler = event.count("batch_sampler"),
                                 .collate = event.count("collate"),
                                 .batchSize = countIfAny("batch_size"),
                                 .shuffles = event.flag("shuffle"),
                                 .dropsLast = event.flag("drop_last"),
                                 .workers = event.count("workers"),
                                 .batches = countIfAny("batches"),
                                 .made = event.count("made")});
}

RecordedPass& EventReader::passOf(const Fields& event) {
    const auto found = m_passes.find(event.count("pass"));
    if (found == m_passes.end())
        throw damagedRecording("an event names a pass that has not started");
    return recording.passes[found->second];
}

void EventReader::addRecord(const Fields& event, const Blob& bytes) {
    RecordedPass& pass = passOf(event);
    const bool hasFailed = event.find("error") != nullptr;
    const Index written = ++m_written[pass.id];
    pass.recordCount = std::max(pass.recordCount, written);
    pass.failedCount += hasFailed ? 1 : 0;
    const Id id = event.count("id");
    const bool isKept = (hasFailed ? pass.failedCount : written - pass.failedCount) <= RecordingReader::mostRecords;
    // Each example of an export must still be able to name its file.
    if ((!isKept && recording.mode != Recording::Mode::Export) || id == 0 || recording.record(id))
        return;
    m_parts.countEntry();
    RecordedRecord record{isKept ? m_parts.trace(event, bytes) : RecordedTrace(), id, pass.id,
                          m_parts.item(event, "index"), event.integer("worker")};
    if (const nlohmann::json::array_t& source = event.list("source"); source.size() == 2) {
        record.source = integerIn(source[0]).value_or(0);
        record.sourceIndex = integerIn(source[1]);
    }
    record.files = event.texts("files");
    record.seconds = event.seconds();
    record.draws = drawsIn(event);
    record.digest = event.text("digest");
    record.output = isKept ? m_parts.item(event, "output") : Item();
    record.error = m_parts.errorIn(event);
    pass.records.push_back(&recording.records.emplace(id, std::move(record)).first->second);
}

void EventReader::addBatch(const Fields& event, const Blob& bytes) {
    RecordedPass& pass = passOf(event);
    RecordedBatch batch{m_parts.trace(event, bytes),
                        event.count("id"),
                        pass.id,
                        event.count("position"),
                        event.integers("records"),
                        event.count("size"),
                        event.integer("worker"),
                        event.flag("last"),
                        event.flag("given"),
                        event.seconds(),
                        m_parts.item(event, "output"),
                        m_parts.errorIn(event)};
    if (const Id id = batch.id; id != 0 && !recording.batch(id)) {
        ++pass.batchCount;
        pass.hasLast |= batch.isLast;
        pass.batches.push_back(&recording.batches.emplace(id, std::move(batch)).first->second);
    }
}

void EventReader::endPass(const Fields& event) {
    RecordedPass& pass = passOf(event);
    pass.ending = event.choice("reason", "complete shortened abandoned failed", RecordedPass::Ending::CutOff);
    pass.recordCount = event.count("records");
    pass.batchCount = event.count("batches");
    pass.failedCount = event.count("failed");
    pass.givenCount = event.count("given");
    pass.hasLast = event.flag("last");
    pass.feedsModel = event.flag("model");
    for (const nlohmann::json& json : event.list("kinds"))
        pass.kinds.push_back({m_parts.item(Fields(json), "output"), Fields(json).count("count")});
}

} // namespace shapescope::live
