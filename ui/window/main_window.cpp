#include "ui/window/main_window.h"

#include "ui/base/preferences.h"
#include "ui/document/commands.h"
#include "ui/flow/flow_view.h"
#include "ui/flow/models/part_pane.h"
#include "ui/flow/palette/palette.h"
#include "ui/forms/questions_pane.h"
#include "ui/forms/stage_pane.h"
#include "ui/learn/bundled.h"
#include "ui/learn/help_dialog.h"
#include "ui/learn/lesson_pane.h"
#include "ui/learn/lessons_dialog.h"
#include "ui/live/live_bar.h"
#include "ui/look/dialogs.h"
#include "ui/look/text.h"
#include "ui/views/inspector.h"
#include "ui/window/dialogs/paste_dialog.h"
#include "ui/window/panes/code_pane.h"
#include "ui/window/panes/problems_pane.h"
#include "ui/window/panes/status_bar.h"
#include "ui/window/workspace.h"

#include <QCloseEvent>
#include <QFileInfo>
#include <QMimeData>
#include <QScreen>

#include <algorithm>

namespace shapescope::ui {

MainWindow::MainWindow()
    : m_flow(new FlowView(m_inspection)), m_inspector(new Inspector(m_inspection)),
      m_problems(new ProblemsPane(m_inspection)) {
    setWindowIcon(QIcon(":/icons/shapescope.svg"));
    setAcceptDrops(true);
    addFileMenu();
    addEditMenu();
    addStageMenu();
    addRunMenu();
    addViewMenu();
    addHelpMenu();
    addTools();
    addPanes();
    setStatusBar(new StatusBar(m_inspection));

    connect(&m_document, &Document::opened, this, &MainWindow::noticeSample);
    for (const auto signal : {&Document::opened, &Document::pipelineChanged, &Document::selectionChanged})
        connect(&m_document, signal, this, &MainWindow::refresh);
    connect(&m_document.history(), &QUndoStack::indexChanged, this, &MainWindow::refresh);
    connect(&m_document.history(), &QUndoStack::cleanChanged, this, &MainWindow::refresh);
    connect(&m_inspection, &Inspection::activityChanged, this, &MainWindow::refresh);
    connect(&m_files, &Files::saved, this, [this](const QString& file) {
        refresh();
        statusBar()->showMessage("   Saved " + file, 3000);
    });
    connect(&m_document, &Document::refused, this, &MainWindow::showRefusal);
    connect(&m_document, &Document::subjectChanged, this, [this] { m_notices->dismiss(Notices::Topic::Refusal); });
    connect(&m_document, &Document::subjectChanged, statusBar(), &QStatusBar::clearMessage);

    if (!restoreGeometry(preference("window/geometry").toByteArray()))
        resize(QSize(1440, 880).boundedTo(screen()->availableSize().expandedTo({1280, 720})));
    m_files.replaceDocument(examplePipelines().front().pipeline, {});
    m_flow->setFocus();
}

MainWindow::~MainWindow() {
    // The panes read the document, which as a member would go before them.
    m_document.history().disconnect(this);
    qDeleteAll(findChildren<QDialog*>(Qt::FindDirectChildrenOnly));
    delete takeCentralWidget();
}

void MainWindow::addPanes() {
    const auto open = [this](const Subject& subject) { m_files.openUntitled(subject); };
    auto* lesson = new LessonPane(m_inspection);
    auto* part = new PartPane(m_inspection);
    m_code =
        new CodePane(m_inspection, {command("changes"), command("script"), {command("search"), command("beside")}});
    m_code->setShapesShown(command("lineShapes")->isChecked());
    m_stagePane = new StagePane(m_inspection, {command("bypass"), command("duplicate"), command("remove")});

    auto* side = new QWidget;
    QVBoxLayout* sideStack = column(side, 0, 0);
    sideStack->addWidget(lesson);
    sideStack->addWidget(new QuestionsPane(m_inspection));
    sideStack->addWidget(m_stagePane, 1);
    sideStack->addWidget(part, 1);

    m_workspace = new Workspace(m_document, {m_flow, m_code, m_inspector, m_problems, side});
    setCentralWidget(new QWidget);
    QVBoxLayout* page = column(centralWidget(), 0, 0);
    // Above the notices, which a run may bring up, so that its button stays where it is.
    m_liveBar = new LiveBar(m_inspection);
    page->addWidget(m_liveBar);
    page->addWidget(m_notices);
    page->addWidget(m_workspace, 1);

    connect(lesson, &LessonPane::chosen, this, open);
    connect(m_problems, &ProblemsPane::explanationWanted, this, &MainWindow::showHelp);
    connect(m_problems, &ProblemsPane::codeWanted, this, &MainWindow::showCode);
    connect(m_problems, &ProblemsPane::recordsWanted, this,
            [this] { m_inspector->showTab(Inspector::Tab::BadRecords); });
    connect(m_problems, &ProblemsPane::liveOptionsWanted, m_liveBar, &LiveBar::showOptions);
    connect(m_stagePane, &StagePane::codeWanted, this, &MainWindow::showCode);
    connect(m_flow, &FlowView::insertionWanted, this, &MainWindow::showPalette);
    connect(m_flow, &FlowView::editingWanted, this,
            [this, part] { m_flow->selectedPart() ? part->showLine() : m_stagePane->focusForm(); });
    connect(m_flow, &FlowView::partChanged, this, [this, part] {
        const Card* card = m_flow->selectedPart();
        m_stagePane->setVisible(!card);
        part->setCard(card);
        m_problems->setSelectedPart(card ? card->part : ModelPart());
        m_code->setSelectedCard(m_document.selected(), card ? card->part : ModelPart());
        refresh();
    });
    connect(part, &PartPane::codeWanted, this, &MainWindow::showCode);
    connect(part, &PartPane::stageWanted, m_flow, &FlowView::selectCard);
    connect(m_problems, &ProblemsPane::stageWanted, m_flow, &FlowView::selectCard);
    connect(m_problems, &ProblemsPane::partWanted, m_flow, &FlowView::selectPart);
    connect(m_code, &CodePane::cardReached, this, [this](int stage, const ModelPart& reached) {
        reached ? m_flow->selectPart(reached) : m_flow->selectCard(stage);
    });
    connect(m_stagePane, &StagePane::left, m_flow, qOverload<>(&QWidget::setFocus));
    connect(m_workspace, &Workspace::rearranged, this, &MainWindow::refresh);
}

void MainWindow::refresh() {
    const QString name = m_document.file().isEmpty() ? "Untitled" : QFileInfo(m_document.file()).fileName();
    setWindowTitle(name + "[*] – Shapescope");
    setWindowModified(m_document.isModified());
    for (const auto& [action, isPossible] : m_conditions)
        action->setEnabled(isPossible());
    const Stage* stage = selectedStage();
    command("bypass")->setChecked(stage && !stage->enabled);
    command("beside")->setChecked(m_workspace->isCodeBeside());
    command("saveAsPipeline")->setVisible(m_document.script() != nullptr);
    command("definitions")->setText(m_document.script() ? "Go to the &script" : "&Shared Python");
    command("stop")->setVisible(m_inspection.isRunningAll() || m_inspection.live().isRunning());
    command("run")->setVisible(!command("stop")->isVisible());
}

const Stage* MainWindow::selectedStage() const {
    return m_flow->selectedPart() ? nullptr : m_document.stage(m_document.selected());
}

void MainWindow::noticeSample() {
    const Pipeline* pipeline = m_document.pipeline();
    if (!pipeline || pipeline->lesson || !m_document.file().isEmpty() ||
        std::ranges::count(pipeline->stages, "sample", &Stage::op) == 0)
        return m_notices->dismiss(Notices::Topic::Sample);
    m_notices->post(Notices::Topic::Sample, "These images are a sample that Shapescope draws itself.",
                    {{"Open your own data", [this] { command("open")->trigger(); }},
                     {"Download CIFAR or MNIST", [this] { command("download")->trigger(); }}});
}

void MainWindow::showPalette(int after) {
    auto* palette = new Palette(this, m_inspection, after);
    connect(palette, &Palette::inserted, this, [this, before = m_document.stages().size()] {
        m_flow->setFocus();
        m_document.afterEdits([this, before] {
            if (m_document.stages().size() > before && focusWidget() == m_flow && m_stagePane->startsWithNumber())
                m_stagePane->focusForm();
        });
    });
    const bool isPlaced = after >= 1 && after <= std::ssize(m_flow->cards());
    palette->popUp(m_flow->mapToGlobal(isPlaced ? m_flow->placeOf(after).below.bottomLeft() : QPoint(px(14), px(14))));
}

void MainWindow::showHelp(const QString& query) {
    auto* help = new HelpDialog(this, query);
    connect(help, &HelpDialog::chosen, &m_files, &Files::openUntitled);
    help->show();
}

void MainWindow::showLessons() {
    auto* dialog = new LessonsDialog(this);
    connect(dialog, &LessonsDialog::chosen, &m_files, &Files::openUntitled);
    dialog->open();
}

void MainWindow::showCode(const Span& span) {
    m_workspace->showCode();
    m_code->goTo(span);
}

void MainWindow::showRefusal(const QString& title, const QString& reason) {
    const QString sentences = QString(reason).remove('`').replace("\n\n", ". ").simplified();
    m_notices->post(Notices::Topic::Refusal, "Not done: " + title + ". " + sentences + ".", {});
}

void MainWindow::pasteText(const QString& text) {
    attempt(this, "These stages cannot be pasted.", [&] {
        if (pasteStages(m_document, m_document.selected(), text))
            return;
        if (text.contains("tf.") && text.contains('='))
            m_files.openUntitled(pastedScript(text));
        else
            statusBar()->showMessage("   That text is neither a stage nor tf.data code.", 4000);
    });
}

void MainWindow::closeEvent(QCloseEvent* event) {
    setPreference("window/geometry", saveGeometry());
    m_workspace->rememberSizes();
    event->setAccepted(m_mayClose || !m_document.isModified());
    if (!event->isAccepted())
        m_files.guard([this] {
            m_mayClose = true;
            close();
        });
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event) {
    const QMimeData& dropped = *event->mimeData();
    if (dropped.hasUrls() ? dropped.urls().value(0).isLocalFile() : dropped.hasText())
        event->acceptProposedAction();
}

void MainWindow::dropEvent(QDropEvent* event) {
    const QMimeData& dropped = *event->mimeData();
    dropped.hasUrls() ? m_files.open(dropped.urls().value(0).toLocalFile()) : pasteText(dropped.text());
    event->acceptProposedAction();
}

} // namespace shapescope::ui
