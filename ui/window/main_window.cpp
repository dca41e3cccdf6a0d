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
#include "ui/look/dialogs.h"
#include "ui/look/text.h"
#include "ui/views/inspector.h"
#include "ui/window/dialogs/paste_dialog.h"
#include "ui/window/panes/code_tab.h"
#include "ui/window/panes/problems_pane.h"
#include "ui/window/panes/status_bar.h"

#include <QCloseEvent>
#include <QFileInfo>
#include <QMimeData>
#include <QScreen>
#include <QScrollArea>
#include <QSplitter>

#include <algorithm>

namespace shapescope::ui {
namespace {

QList<int> usualPanes(int width) {
    const int left = std::min(px(356), width * 3 / 10);
    const int right = std::min(px(320), width / 4);
    return {left, width - left - right, right};
}

} // namespace

MainWindow::MainWindow()
    : m_flow(new FlowView(m_inspection)), m_inspector(new Inspector(m_inspection)), m_code(new CodeTab(m_inspection)) {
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
    connect(&m_files, &Files::saved, this, [this] {
        refresh();
        statusBar()->showMessage("   Saved " + m_document.file(), 3000);
    });
    connect(&m_document, &Document::subjectChanged, statusBar(), &QStatusBar::clearMessage);

    if (!restoreGeometry(preference("window/geometry").toByteArray()))
        resize(QSize(1440, 880).boundedTo(screen()->availableSize().expandedTo({1280, 720})));
    if (!m_splitter->restoreState(preference("window/panes").toByteArray()))
        m_splitter->setSizes(usualPanes(width()));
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
    auto* problems = new ProblemsPane(m_inspection);
    auto* part = new PartPane(m_inspection);
    auto* middle = new QWidget;
    QVBoxLayout* stack = column(middle, 0, 0);
    stack->addWidget(m_inspector, 1);
    stack->addWidget(problems);
    m_inspector->addTab(m_code, "Code");
    m_stagePane = new StagePane(m_inspection, {command("bypass"), command("duplicate"), command("remove")});

    auto* side = new QWidget;
    QVBoxLayout* sideStack = column(side, 0, 0);
    sideStack->addWidget(lesson);
    sideStack->addWidget(new QuestionsPane(m_inspection));
    sideStack->addWidget(m_stagePane, 1);
    sideStack->addWidget(part, 1);

    m_splitter = new QSplitter;
    m_splitter->setChildrenCollapsible(false);
    m_splitter->setHandleWidth(1);
    for (QWidget* pane : std::initializer_list<QWidget*>{scrolling(m_flow), middle, scrolling(side)}) {
        pane->setMinimumWidth(pane == middle ? 400 : 260);
        m_splitter->addWidget(pane);
    }
    m_splitter->widget(0)->setObjectName("flowScroll");
    m_splitter->setStretchFactor(1, 1);
    setCentralWidget(new QWidget);
    QVBoxLayout* page = column(centralWidget(), 0, 0);
    page->addWidget(m_notices);
    page->addWidget(m_splitter, 1);

    connect(lesson, &LessonPane::chosen, this, open);
    connect(problems, &ProblemsPane::explanationWanted, this, &MainWindow::showHelp);
    connect(problems, &ProblemsPane::lineWanted, this, &MainWindow::showLine);
    connect(problems, &ProblemsPane::recordsWanted, this, [this] { m_inspector->showTab(Inspector::Tab::BadRecords); });
    connect(m_stagePane, &StagePane::definitionsWanted, this, &MainWindow::showLine);
    connect(m_flow, &FlowView::insertionWanted, this, &MainWindow::showPalette);
    connect(m_flow, &FlowView::editingWanted, this,
            [this, part] { m_flow->selectedPart() ? part->showLine() : m_stagePane->focusForm(); });
    connect(m_flow, &FlowView::partChanged, this, [this, part, problems] {
        const Card* card = m_flow->selectedPart();
        m_stagePane->setVisible(!card);
        part->setCard(card);
        problems->setSelectedPart(card ? card->part : ModelPart());
        refresh();
    });
    connect(part, &PartPane::lineWanted, this, &MainWindow::showLine);
    connect(part, &PartPane::stageWanted, m_flow, &FlowView::selectCard);
    connect(problems, &ProblemsPane::stageWanted, m_flow, &FlowView::selectCard);
    connect(problems, &ProblemsPane::partWanted, m_flow, &FlowView::selectPart);
    connect(&Theme::instance(), &Theme::changed, this, [this, size = Theme::instance().textSize()]() mutable {
        if (std::exchange(size, Theme::instance().textSize()) != Theme::instance().textSize())
            m_splitter->setSizes(usualPanes(width()));
    });
}

void MainWindow::refresh() {
    const QString name = m_document.file().isEmpty() ? "Untitled" : QFileInfo(m_document.file()).fileName();
    setWindowTitle(name + "[*] – Shapescope");
    setWindowModified(m_document.isModified());
    for (const auto& [action, isPossible] : m_conditions)
        action->setEnabled(isPossible());
    const Stage* stage = selectedStage();
    command("bypass")->setChecked(stage && !stage->enabled);
    command("run")->setVisible(!m_inspection.isRunningAll());
    command("stop")->setVisible(m_inspection.isRunningAll());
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
    if (!m_document.pipeline())
        return;
    auto* palette = new Palette(this, m_inspection, after);
    connect(palette, &Palette::inserted, m_flow, qOverload<>(&QWidget::setFocus));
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

void MainWindow::showLine(int line) {
    m_inspector->setCurrentWidget(m_code);
    m_code->showLine(line);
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
    setPreference("window/panes", m_splitter->saveState());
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
