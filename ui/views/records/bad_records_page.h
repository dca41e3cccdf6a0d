#pragma once

#include "ui/views/common/page.h"

namespace shapescope::ui {

/// The Bad records tab: the records behind each failure, and those that ignore_errors dropped.
class BadRecordsPage : public Page {
public:
    using Page::Page;

    /// The tab has something to show.
    static bool hasRecords(const Inspection& inspection);

protected:
    void build(QVBoxLayout& layout) override;

private:
    struct BadRecord {
        QString place;
        /// Null if the run did not keep it.
        FaultPtr fault;
        /// In place of the fault's message.
        QString remark;
    };

    void addDiagnostic(QVBoxLayout& layout, const Diagnostic& diagnostic);
    void addOdd(QVBoxLayout& layout, const OddRecords& odd);
    void addDropped(QVBoxLayout& layout, const Observed& seen, int stage);
    /// Choosing a row shows that record below the list.
    void addList(QVBoxLayout& layout, const std::vector<BadRecord>& records, Index total);
};

} // namespace shapescope::ui
