#pragma once

#include "ui/document/inspection.h"
#include "ui/window/files/files.h"

namespace shapescope::ui {

/// Offers what an open script has beside the pipeline that is shown: its other pipelines, a model that it never
/// feeds, and the download of a dataset that it loads.
class ScriptNotices : public QObject {
public:
    ScriptNotices(Inspection& inspection, Files& files, Notices& notices);

private:
    void offerPipelines(const Report& report, const std::string& chosen);
    void offerModel(const Report& report);
    void checkCopy(const Stage& model);
    void offerDownload(const Report& report);

    Document& m_document;
    Files& m_files;
    Notices& m_notices;
    /// What has been offered, so that a notice that was closed stays closed.
    QStringList m_pipelines;
    std::optional<Stage> m_model;
    QString m_missing;
    Job m_copying;
};

} // namespace shapescope::ui
