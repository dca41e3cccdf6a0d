#pragma once

#include "core/live/recording.h"

namespace shapescope::live {

/// Reads a recording piece by piece, as it is written. Raw bytes go to a temporary file, so memory stays bounded.
class RecordingReader {
public:
    static constexpr int version = 1;
    static constexpr std::size_t longestLine = std::size_t{16} << 20;
    static constexpr Index mostEventBytes = Index{256} << 20;
    /// Of all events, unless every batch was asked for.
    static constexpr Index mostBytes = Index{1} << 30;
    /// Items, values, steps, objects and events in all.
    static constexpr Index mostEntries = 4'000'000;
    /// Of one pass, so many records that fail are kept, and so many others. The rest are only counted, or in an
    /// export kept without their values.
    static constexpr Index mostRecords = 20'000;

    /// Places in the script then lie in this very text, and have its name.
    explicit RecordingReader(std::optional<Script> script = {});
    ~RecordingReader();

    /// Throws Error for damage, another version or what is past a limit. What came before it is kept, and the rest is
    /// passed over.
    void add(std::string_view bytes);
    /// The whole events so far.
    const Recording& recording() const;
    /// How many records the latest pass has read.
    Index progress() const;
    /// Drops an incomplete last event.
    Recording finish() &&;

private:
    struct State;
    std::unique_ptr<State> m_state;
};

/// All at once. Throws as `add` does, and for bytes without a first event.
RecordingPtr readRecording(std::string_view bytes, std::optional<Script> script = {});

} // namespace shapescope::live
