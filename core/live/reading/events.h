#pragma once

#include "core/live/reading/parts.h"

namespace shapescope::live {

/// Adds whole events to a recording.
class EventReader {
public:
    explicit EventReader(std::optional<Script> script) : m_script(std::move(script)) {}

    /// Throws unless `event` can be the next one. It is asked before the event's bytes are read.
    void admit(const Fields& event) const;
    /// `line` is the text of `event`.
    void add(const Fields& event, std::string_view line, const Blob& bytes);
    bool hasStarted() const { return m_hasStarted; }

    Recording recording;

private:
    void addHeader(const Fields& event);
    void addFile(const Fields& event);
    void addLoader(const Fields& event);
    void addRecord(const Fields& event, const Blob& bytes);
    void addBatch(const Fields& event, const Blob& bytes);
    void endPass(const Fields& event);
    RecordedPass& passOf(const Fields& event);

    std::optional<Script> m_script;
    PartReader m_parts{recording};
    bool m_hasStarted = false;
    /// By the id of a pass: its position, and how many record events it has had.
    std::map<Id, std::size_t> m_passes;
    std::map<Id, Index> m_written;
};

} // namespace shapescope::live
