#pragma once

#include "core/live/reading/fields.h"
#include "core/live/recording.h"

namespace shapescope::live {

/// Reads what events are made of: places, items, traces, objects and errors.
class PartReader {
public:
    explicit PartReader(Recording& recording) : m_recording(recording) {}

    void addFile(Id id, SourcePtr source);
    /// Nowhere for a place that its file does not have.
    Span place(const Fields& fields, const char* key) const;
    Item item(const Fields& fields, const char* key);
    /// Its values and steps join those of the recording. `bytes` are those of its event.
    RecordedTrace trace(const Fields& event, const Blob& bytes);
    RecordedObject object(const Fields& fields);
    RecordedError error(const Fields& fields);
    std::optional<RecordedError> errorIn(const Fields& event);
    /// Throws once there are more than RecordingReader::mostEntries.
    void countEntry();

private:
    Item itemOf(const Fields& fields, int depth);
    RecordedArguments arguments(const Fields& fields);
    RecordedStep step(const Fields& fields);

    Recording& m_recording;
    std::map<Id, std::vector<std::uint32_t>> m_lineStarts;
    Index m_entries = 0;
};

Draws drawsIn(const Fields& fields);

} // namespace shapescope::live
