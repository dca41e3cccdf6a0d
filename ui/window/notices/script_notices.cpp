#include "ui/window/notices/script_notices.h"

#include "ui/document/commands.h"
#include "ui/look/dialogs.h"
#include "ui/look/text.h"
#include "ui/look/widgets.h"
#include "ui/window/dialogs/download_dialog.h"

#include <QComboBox>

namespace shapescope::ui {

ScriptNotices::ScriptNotices(Inspection& inspection, Notices& notices)
    : m_document(inspection.document()), m_notices(notices) {
    connect(&inspection, &Inspection::reportChanged, this, [this, &inspection] {
        if (inspection.depth() == Inspection::Depth::Checked)
            offerDownload(inspection.report());
        if (inspection.depth() != Inspection::Depth::Shapes)
            return;
        offerPipelines(inspection.report(), inspection.inspected().options().output);
        offerModel(inspection.report());
        noticeLostModel(inspection.report());
    });
    connect(&m_document, &Document::opened, this, [this] {
        m_pipelines.clear();
        m_model.reset();
        m_missing.clear();
        m_hadFedModel = false;
        using enum Notices::Topic;
        for (const auto topic : {Pipelines, Model, LostModel, Download})
            m_notices.dismiss(topic);
    });
}

void ScriptNotices::offerPipelines(const Report& report, const std::string& chosen) {
    const std::vector<FoundPipeline>& found = report.pipelines;
    // The chosen one may have been deleted from the text.
    if (!chosen.empty() && !found.empty() && std::ranges::count(found, chosen, &FoundPipeline::name) == 0)
        QMetaObject::invokeMethod(
            this, [this] { m_document.chooseOutput({}); }, Qt::QueuedConnection);
    QStringList titles;
    for (const FoundPipeline& pipeline : found)
        titles << qs(pipeline.name) + QString(", line %1").arg(pipeline.line);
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
    postModel(*model);
}

void ScriptNotices::postModel(const Stage& model) {
    const auto add = [this, model] {
        const auto insert = [&] { insertStage(m_document, m_document.requirePipeline().outputPosition() + 1, model); };
        if (!attempt(m_notices.window(), "The model was not added.", insert))
            postModel(model);
    };
    m_notices.post(Notices::Topic::Model, "No dataset reaches the script's model.",
                   {{"Check this dataset against it", add}});
}

void ScriptNotices::noticeLostModel(const Report& report) {
    const bool isScript = m_document.script() != nullptr;
    if (std::exchange(m_hadFedModel, isScript && report.feedsModel()) && !isScript && !report.feedsModel())
        m_notices.post(Notices::Topic::LostModel,
                       "The script has become a pipeline, without its model. Edits in the Code tab keep the model.",
                       {{"Back to the script", [this] {
                             while (!m_document.script() && m_document.history().canUndo())
                                 m_document.history().undo();
                         }}});
    else if (isScript)
        m_notices.dismiss(Notices::Topic::LostModel);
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
