#pragma once

#include "core/engine/run.h"
#include "core/inspect/auditing/targets.h"

#include <mutex>
#include <set>

namespace shapescope::auditing {

/// One element seen as its examples, with every component.
class ExampleSplitter {
public:
    /// Both must outlive this.
    ExampleSplitter(const DatasetSpec& type, const Element& element);

    Index count() const { return m_count; }
    void get(Index i, std::vector<Tensor>& components) const;
    RecordId record(Index i) const;
    /// No other of its examples has that record.
    bool ownsRecord(Index i) const;

private:
    const Element& m_element;
    int m_axes = 0;
    Shape m_leading;
    Index m_count = 1;
};

/// Once through the elements of a stage, past failures.
class Pass {
public:
    Pass(const Report& report, int stage, const Course& course, const AuditOptions& options);

    /// `take` returns whether to go on. `fail` gets each failed element, be it dropped on the way or not. True if the
    /// data came to its end.
    bool read(const std::function<bool(Element&)>& take, const std::function<void(const Element&)>& fail = {});
    Run& run() { return m_run; }
    std::set<std::string> filesOpened() {
        const std::scoped_lock lock(m_mutex);
        return std::move(m_filesOpened);
    }
    /// Of the element at hand, among those that leave the stage, failed ones too.
    Index position() const { return m_position; }

private:
    const Report& m_report;
    int m_stage;
    bool m_isDealtAgain;
    Index m_position = -1;
    std::function<void(const Element&)> m_fail;
    std::mutex m_mutex;
    std::set<std::string> m_filesOpened;
    Run m_run;
};

/// A record's place, for looking it up in another pass.
using PlaceKey = std::tuple<int, std::string, Index>;
inline PlaceKey keyOf(const RecordPlace& place) {
    return {place.stage, place.file, place.index};
}

} // namespace shapescope::auditing
