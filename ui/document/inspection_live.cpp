#include "core/inspect/audit.h"
#include "ui/document/inspection.h"

#include <algorithm>

// What is different for stages that a live run has recorded.

namespace shapescope::ui {

Inspection::LiveNeed Inspection::liveNeed() const {
    if (!m_inspected.script())
        return LiveNeed::None;
    if (m_report.recorded ||
        std::ranges::count(m_report.coverage.unchecked, Unchecked::Kind::PyTorch, &Unchecked::kind) > 0)
        return LiveNeed::PyTorch;
    return m_report.questions.empty() ? LiveNeed::None : LiveNeed::Questions;
}

std::function<Counterpart(const Cancel&)> Inspection::redrawing(const RecordPlace& record, int stage) const {
    const bool mayRun = m_report.recorded && !m_isOutdated && m_live.mayRunUnasked();
    const std::optional<LiveRequest> request = mayRun ? followRequest(m_report, record) : std::nullopt;
    if (!request)
        return {};
    return [request, record, stage, file = m_inspected, rerun = m_live.rerunOf(m_inspected)](const Cancel& cancel) {
        LiveRequest cancellable = *request;
        cancellable.cancel = cancel;
        return counterpartIn(rerun(cancellable), file.outline(), record, stage);
    };
}

std::function<OpenFile(const Cancel&)> Inspection::withAllData(int stage) const {
    const OpenFile& file = m_document.contents();
    if (liveNeed() != LiveNeed::PyTorch)
        return [file](const Cancel&) { return file; };
    const LiveRequest request = stage == 0 ? auditRequest()
                                : m_report.recorded && m_report.stage(stage)
                                    ? exportRequest(m_report, stage)
                                    : LiveRequest{.mode = LiveRequest::Mode::Export, .loader = -1};
    return [request, rerun = m_live.rerunOf(file)](const Cancel& cancel) {
        LiveRequest cancellable = request;
        cancellable.cancel = cancel;
        return rerun(cancellable);
    };
}

bool Inspection::keepOutdated() {
    const LiveRuns::Result* result = m_live.result();
    if (!m_report.recorded || !m_live.isStale() || m_inspected.options().recording != result->run.recording)
        return false;
    m_checking.cancel();
    bool isFixed = false;
    for (Diagnostic& diagnostic : m_report.diagnostics)
        isFixed |= std::ranges::count(std::exchange(diagnostic.fixes, {}), m_document.subject(), &Fix::result) > 0;
    // That very code has been run already, to check the fix.
    if (isFixed && m_live.wasAllowed())
        m_live.start();
    if (!std::exchange(m_isOutdated, true))
        reportChanged();
    activityChanged();
    return true;
}

} // namespace shapescope::ui
