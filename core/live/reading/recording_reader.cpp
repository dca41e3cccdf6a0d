#include "core/live/recording_reader.h"

#include "core/live/reading/events.h"
#include "core/live/reading/spool.h"

namespace shapescope::live {

struct RecordingReader::State {
    explicit State(std::optional<Script> script) : events(std::move(script)) {}

    void takeLine(std::string_view& bytes) {
        const std::size_t end = bytes.find('\n');
        if (line.size() + std::min(end, bytes.size()) > longestLine)
            throw Error(code::LimitExceeded, "The recording has a line of more than {} MiB", longestLine >> 20);
        line += bytes.substr(0, end);
        bytes.remove_prefix(end == std::string_view::npos ? bytes.size() : end + 1);
        if (end == std::string_view::npos)
            return;
        nlohmann::json parsed = nlohmann::json::parse(line, nullptr, false);
        if (!parsed.is_object())
            throw events.hasStarted() ? damagedRecording("a line is no JSON object")
                                      : Error(code::FileCorrupt, "This is no recording of a live run");
        events.admit(Fields(parsed));
        blob = {spool, spool->size(), Fields(parsed).count("bytes")};
        if (blob.size > mostEventBytes)
            throw Error(code::LimitExceeded, "The recording has an event of more than {} MiB", mostEventBytes >> 20);
        total += std::ssize(line) + blob.size;
        if (total > mostBytes && events.recording.mode != Recording::Mode::Export)
            throw Error(code::LimitExceeded, "The recording is larger than {} MiB", mostBytes >> 20);
        pending = std::move(parsed);
    }

    void takeBytes(std::string_view& bytes) {
        const std::string_view part = bytes.substr(0, blob.offset + blob.size - spool->size());
        spool->append(part);
        bytes.remove_prefix(part.size());
        if (spool->size() < blob.offset + blob.size)
            return;
        events.add(Fields(pending), line, blob);
        pending = nullptr;
        line.clear();
    }

    EventReader events;
    std::shared_ptr<Spool> spool = std::make_shared<Spool>();
    std::string line;
    /// The event whose bytes are coming; null between events.
    nlohmann::json pending;
    Blob blob;
    Index total = 0;
    bool isBroken = false;
};

RecordingReader::RecordingReader(std::optional<Script> script) : m_state(std::make_unique<State>(std::move(script))) {}

RecordingReader::~RecordingReader() = default;

void RecordingReader::add(std::string_view bytes) {
    if (std::exchange(m_state->isBroken, true))
        return;
    while (!bytes.empty()) {
        if (m_state->pending.is_null())
            m_state->takeLine(bytes);
        if (!m_state->pending.is_null())
            m_state->takeBytes(bytes);
    }
    m_state->isBroken = false;
}

const Recording& RecordingReader::recording() const {
    return m_state->events.recording;
}

Index RecordingReader::progress() const {
    return recording().passes.empty() ? 0 : recording().passes.back().recordCount;
}

Recording RecordingReader::finish() && {
    return std::move(m_state->events.recording);
}

RecordingPtr readRecording(std::string_view bytes, std::optional<Script> script) {
    if (bytes.find('\n') == std::string_view::npos)
        throw Error(code::FileCorrupt, "This is no recording of a live run");
    RecordingReader reader(std::move(script));
    reader.add(bytes);
    return std::make_shared<const Recording>(std::move(reader).finish());
}

} // namespace shapescope::live
