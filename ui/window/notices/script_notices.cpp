#include "ui/window/notices/script_notices.h"

#include "core/base/cells.h"
#include "ui/look/dialogs.h"
#include "ui/look/text.h"
#include "ui/look/widgets.h"
#include "ui/window/dialogs/download_dialog.h"

#include <QComboBox>

namespace shapescope::ui {

ScriptNotices::ScriptNotices(Inspection& inspection, Files& files, Notices& notices)
    : m_document(inspection.document()), m_files(files), m_notices(notices), m_copying([this](const QString& failure) {
          if (!failure.isEmpty())
              showFailure(m_notices.window(), "The dataset cannot be copied into a pipeline.", failure);
      }) {
    connect(&inspection, &Inspection::reportChanged, this, [this, &inspection] {
        if (inspection.depth() == Inspection::Depth::Checked)
            offerDownload(inspection.report());
        if (inspection.depth() != Inspection::Depth::Shapes)
            return;
        offerPipelines(inspection.report(), inspection.inspected().options().output);
        offerModel(inspection.report());
    });
    connect(&m_document, &Document::opened, this, [this] {
        m_pipelines.clear();
        m_model.reset();
        m_missing.clear();
        m_copying.cancel();
        using enum Notices::Topic;
        for (const auto topic : {Pipelines, Model, Download})
            m_notices.dismiss(topic);
    });
}

void ScriptNotices::offerPipelines(const Report& report, const std::string& chosen) {
    const std::vector<FoundPipeline>& found = report.pipelines;
    // The chosen one may have been deleted from the text.
    const bool isNumber = report.stage(qs(chosen).toInt()) != nullptr;
    if (!chosen.empty() && !isNumber && !found.empty() && std::ranges::count(found, chosen, &FoundPipeline::name) == 0)
        QMetaObject::invokeMethod(
            this, [this] { m_document.chooseOutput({}); }, Qt::QueuedConnection);
    QStringList titles;
    for (const FoundPipeline& pipeline : found)
        titles << qs(pipeline.name) + ", " +
                      (report.source ? qs(placeWords(*report.source, pipeline.line)) : QString());
    if (std::exchange(m_pipelines, titles) == titles)
        return;
    if (found.size() < 2)
        return m_notices.dismiss(Notices::Topic::Pipelines);
    QComboBox* choice = comboBox("Pipeline", titles);
    choice->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    for (int i = 0; i < std::ssize(found); ++i)
        if (chosen.empty() ? found[i].stage == report.output : found[i].name == chosen)
            choice->setCurrentIndex(i);
    connect(choice, &QComboBox::activated, this, [this, found](int i) { m_document.chooseOutput(found[i].name); });
    m_notices.post(Notices::Topic::Pipelines, amount(std::ssize(found), "pipeline") + " found. Inspect", {}, choice);
}

void ScriptNotices::offerModel(const Report& report) {
    const auto isBroken = [](const ModelReport& one) {
        return std::ranges::any_of(one.layers, &LayerReport::hasFailed);
    };
    const bool isOfUse = !report.feedsModel() && std::ranges::none_of(report.models, isBroken);
    const std::optional<Stage> model = m_document.script() && isOfUse ? report.modelStage : std::nullopt;
    if (std::exchange(m_model, model) == model)
        return;
    if (!model)
        return m_notices.dismiss(Notices::Topic::Model);
    m_notices.post(Notices::Topic::Model, "No dataset reaches the script's model.", {},
                   button(
                       "Check a copy of this dataset against it", [this, model] { checkCopy(*model); }, "link"));
}

/// A script has no call for what its model expects, so that stage goes into a pipeline of its own.
void ScriptNotices::checkCopy(const Stage& model) {
    m_copying.start([this, model, file = m_document.contents()](const Job::Context& job) {
        const OpenFile copy(file.pipeline());
        const OpenFile checked = copy.edited(edit::InsertStages{copy.pipeline().outputPosition() + 1, {model}});
        job.deliver([this, checked] { m_files.openUntitled(checked.subject()); });
    });
}

void ScriptNotices::offerDownload(const Report& report) {
    QString missing;
    for (const Diagnostic& diagnostic : report.diagnostics)
        if (!diagnostic.download.empty())
            missing = qs(publicDataset(diagnostic.download).title);
    if (std::exchange(m_missing, missing) == missing)
        return;
    if (missing.isEmpty())
        return m_notices.dismiss(Notices::Topic::Download);
    const auto inspectAgain = [this](const QString&) { m_document.inspectAgain(); };
    m_notices.post(
        Notices::Topic::Download, missing + " is not on this computer.", {},
        button(
            "Download it", [=, this] { (new DownloadDialog(m_notices.window(), inspectAgain))->open(); }, "link"));
}

} // namespace shapescope::ui
