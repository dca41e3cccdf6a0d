#pragma once

#include "ui/document/inspection.h"
#include "ui/window/notices.h"

namespace shapescope::ui {

/// Offers what an open script has beside the pipeline that is shown: its other pipelines, and its model's input.
class ScriptNotices : public QObject {
public:
    ScriptNotices(Inspection& inspection, Notices& notices);

private:
    void offerPipelines(const Plan& plan);
    void offerModel(const Plan& plan);

    Document& m_document;
    Notices& m_notices;
    /// What has been offered, so that a notice that was closed stays closed.
    QStringList m_pipelines;
    std::optional<Stage> m_model;
};

} // namespace shapescope::ui
