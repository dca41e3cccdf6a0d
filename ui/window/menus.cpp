#include "ui/base/preferences.h"
#include "ui/document/commands.h"
#include "ui/flow/flow_export.h"
#include "ui/flow/flow_view.h"
#include "ui/forms/stage_pane.h"
#include "ui/learn/lesson_maker.h"
#include "ui/live/live_bar.h"
#include "ui/look/dialogs.h"
#include "ui/look/text.h"
#include "ui/views/inspector.h"
#include "ui/window/dialogs/download_dialog.h"
#include "ui/window/dialogs/export_dialog.h"
#include "ui/window/dialogs/paste_dialog.h"
#include "ui/window/main_window.h"
#include "ui/window/panes/code_pane.h"
#include "ui/window/panes/problems_pane.h"
#include "ui/window/workspace.h"

#include <QApplication>
#include <QClipboard>
#include <QFile>
#include <QMenuBar>
#include <QMessageBox>
#include <QToolBar>

#include <algorithm>

namespace shapescope::ui {
namespace {

using Keys = QKeySequence;

} // namespace

QAction* MainWindow::addCommand(QMenu* menu, const QString& name, const QString& text, const QList<QKeySequence>& keys,
                                std::function<void()> run, std::function<bool()> isPossible) {
    auto* action = new QAction(text, this);
    action->setObjectName(name);
    action->setShortcuts(keys);
    action->setIconVisibleInMenu(false);
    if (QFile::exists(":/icons/" + name + ".svg"))
        action->setIcon(icon(name));
    if (!keys.isEmpty())
        action->setToolTip(action->toolTip() + " (" + keys.front().toString(Keys::NativeText) + ")");
    connect(action, &QAction::triggered, this, std::move(run));
    if (isPossible)
        m_conditions.emplace_back(action, std::move(isPossible));
    menu->addAction(action);
    return action;
}

QAction* MainWindow::command(const QString& name) const {
    return findChild<QAction*>(name, Qt::FindDirectChildrenOnly);
}

void MainWindow::addFileMenu() {
    QMenu* menu = menuBar()->addMenu("&File");
    addCommand(menu, "new", "&New", {Keys::New}, [this] { m_files.openUntitled(Pipeline()); });
    addCommand(menu, "open", "&Open…", {Keys::Open}, [this] { m_files.askToOpen(); })->setIconText("Open");
    addCommand(menu, "folder", "Open a &folder…", {Keys("Ctrl+Shift+O")}, [this] { m_files.askToOpenFolder(); });
    QMenu* recent = menu->addMenu("Open &recent");
    connect(menu, &QMenu::aboutToShow, recent, [this, recent] {
        recent->clear();
        for (const QString& file : m_files.recent())
            recent->addAction(QString(file).replace("&", "&&"), [this, file] { m_files.open(file); });
        recent->setEnabled(!recent->isEmpty());
    });
    addCommand(menu, "code", "&Paste tf.data code…", {Keys("Ctrl+Shift+V")}, [this] {
        askForCode(this, [this](const Script& script) { m_files.openUntitled(script); });
    })->setIconText("Paste tf.data code");
    addCommand(menu, "download", "&Download CIFAR or MNIST…", {},
               [this] { (new DownloadDialog(this, [this](const QString& path) { m_files.open(path); }))->open(); });
    menu->addSeparator();
    addCommand(menu, "reload", "Re&load", {Keys("Ctrl+R")}, [this] { m_files.reload(); });
    addCommand(menu, "save", "&Save", {Keys::Save}, [this] { m_files.save(); });
    addCommand(menu, "saveAs", "Save &as…", {Keys("Ctrl+Shift+S")}, [this] { m_files.saveAs(); });
    addCommand(menu, "saveAsPipeline", "Save as p&ipeline…", {}, [this] { m_files.saveAsPipeline(); });
    addCommand(
        menu, "changes", "&What Save will change…", {Keys("Ctrl+Alt+S")}, [this] { m_files.showChanges(); },
        [this] { return m_files.hasOwnFile() && m_document.isModified(); });

    QMenu* exports = menu->addMenu("&Export");
    exports->setObjectName("exports");
    const auto exportData = [this] { (new ExportDialog(this, m_inspection))->open(); };
    const auto exportImage = [this] {
        askForTarget(this, "Export the flow", "PNG image (*.png);;SVG drawing (*.svg);;PDF (*.pdf)", "flow",
                     [this](const QString& path) {
                         attempt(this, "The flow was not exported.", [&] { exportFlow(m_flow->cards(), path); });
                     });
    };
    addCommand(exports, "data", "The &data…", {Keys("Ctrl+E")}, exportData,
               [this] { return m_inspection.canRunAll() || m_inspection.isUnfollowed(); });
    addCommand(exports, "script", "A tf.data &script…", {}, [this] { m_files.exportCode(); });
    addCommand(exports, "image", "An &image of the flow…", {}, exportImage,
               [this] { return !m_flow->cards().empty(); });
    menu->addSeparator();
    addCommand(menu, "quit", "&Quit", {Keys("Ctrl+Q")}, [this] { close(); });
}

void MainWindow::addEditMenu() {
    QMenu* menu = menuBar()->addMenu("&Edit");
    QUndoStack& history = m_document.history();
    QAction* undo = addCommand(
        menu, "undo", "&Undo", {Keys::Undo},
        [this, &history] { m_document.afterEdits([&history] { history.undo(); }); },
        [&history] { return history.canUndo(); });
    QAction* redo = addCommand(
        menu, "redo", "&Redo", {Keys("Ctrl+Shift+Z"), Keys("Ctrl+Y")}, [&history] { history.redo(); },
        [&history] { return history.canRedo(); });
    for (const auto& [action, signal] :
         {std::pair(undo, &QUndoStack::undoTextChanged), std::pair(redo, &QUndoStack::redoTextChanged)}) {
        action->setIconText(action->iconText());
        connect(&history, signal, action, [action = action, name = action->text()](QString step) {
            action->setText(step.isEmpty() ? name : name + ": " + step.replace("&", "&&"));
        });
    }
    menu->addSeparator();
    const auto hasStage = [this] { return selectedStage() != nullptr; };
    const auto copy = [this] { copyStage(m_document, m_document.selected()); };
    const auto cut = [this, copy] {
        copy();
        removeStage(m_document, m_document.selected());
    };
    for (QAction* action : {addCommand(menu, "cut", "Cu&t the stage", {Keys::Cut}, cut, hasStage),
                            addCommand(menu, "copy", "&Copy the stage", {Keys::Copy}, copy, hasStage)})
        action->setShortcutContext(Qt::WidgetShortcut);
    addCommand(menu, "paste", "&Paste", {Keys::Paste}, [this] { pasteText(QApplication::clipboard()->text()); });
    menu->addSeparator();
    addCommand(menu, "definitions", "&Shared Python", {}, [this] { showCode({}); });
    addFindCommands(menu);
}

void MainWindow::addFindCommands(QMenu* menu) {
    const auto inCode = [this](auto use, auto argument) {
        return [this, use, argument] {
            m_workspace->showCode();
            (m_code->findBar().*use)(argument);
        };
    };
    using Mode = FindBar::Mode;
    addCommand(menu, "search", "&Find…", {Keys("Ctrl+F")}, inCode(&FindBar::open, Mode::Find));
    addCommand(menu, "findNext", "Find the &next", {Keys(Qt::Key_F3)}, inCode(&FindBar::step, 1));
    addCommand(menu, "findPrevious", "Find the pre&vious", {Keys("Shift+F3")}, inCode(&FindBar::step, -1));
    addCommand(menu, "replace", "R&eplace…", {Keys("Ctrl+H")}, inCode(&FindBar::open, Mode::Replace));
    addCommand(menu, "line", "&Go to line…", {Keys("Ctrl+G")}, inCode(&FindBar::open, Mode::GoToLine));
}

void MainWindow::addStageMenu() {
    QMenu* menu = menuBar()->addMenu("&Stage");
    const auto has = [this](int offset) {
        return [this, offset] { return selectedStage() && m_document.stage(m_document.selected() + offset); };
    };
    const auto onSelected = [this](void (*change)(Document&, int)) {
        return [this, change] { change(m_document, m_document.selected()); };
    };
    const auto move = [this](int offset) {
        return [this, offset] { moveStage(m_document, m_document.selected(), m_document.selected() + offset); };
    };
    addCommand(
        menu, "add", "&Add a stage below…", {Keys("Ctrl+K"), Keys(Qt::Key_Insert)},
        [this] { showPalette(m_document.selected()); }, [this] { return m_inspection.takesStages(); })
        ->setIconText("Add stage");
    addCommand(
        menu, "addAbove", "Add a stage a&bove…", {Keys("Ctrl+Shift+K")},
        [this] { showPalette(m_document.selected() - 1); }, has(0));
    addCommand(
        menu, "form", "&Edit", {Keys(Qt::Key_F2)}, [this] { m_stagePane->focusForm(); }, has(0));
    menu->addSeparator();
    addCommand(menu, "up", "Move &up", {Keys("Alt+Up")}, move(-1), has(-1));
    addCommand(menu, "down", "Move do&wn", {Keys("Alt+Down")}, move(1), has(1));
    addCommand(menu, "duplicate", "Du&plicate", {Keys("Ctrl+D")}, onSelected(duplicateStage), has(0));
    addCommand(menu, "bypass", "B&ypass", {Keys("Ctrl+B")}, onSelected(toggleStage), has(0))->setCheckable(true);
    addCommand(menu, "output", "Make it the &output", {}, onSelected(makeOutput),
               [this, has] { return has(0)() && m_inspection.report().output != m_document.selected(); });
    menu->addSeparator();
    addCommand(menu, "remove", "&Delete", {Keys::Delete}, onSelected(removeStage), has(0))
        ->setShortcutContext(Qt::WidgetShortcut);
    m_flow->addActions(menu->actions());
    m_flow->insertActions(command("remove"), {command("cut"), command("copy"), command("paste")});
}

void MainWindow::addRunMenu() {
    QMenu* menu = menuBar()->addMenu("&Run");
    const auto hasData = [this] { return m_inspection.preview() && m_inspection.preview()->stage > 0; };
    connect(&m_inspection, &Inspection::previewChanged, this, &MainWindow::refresh);
    addCommand(
        menu, "run", "&Run all", {Keys(Qt::Key_F5)}, [this] { m_inspection.runAll(); },
        [this] { return m_inspection.canRunAll(); });
    addCommand(menu, "stop", "&Cancel the run", {Keys("Shift+F5")}, [this] {
        m_inspection.cancelRun();
    })->setIconText("Cancel");
    menu->addSeparator();
    const auto isScript = [this] { return m_document.script() != nullptr; };
    addCommand(
        menu, "live", "Run &live", {Keys("Ctrl+F5")}, [this] { m_liveBar->runOrAsk(); }, isScript);
    addCommand(
        menu, "liveOptions", "&Options of the live run…", {}, [this] { m_liveBar->showOptions(); }, isScript);
    menu->addSeparator();
    addCommand(
        menu, "step", "&Step to the next element", {Keys(Qt::Key_F10)}, [this] { m_inspector->step(1); }, hasData)
        ->setIconText("Step");
    addCommand(
        menu, "previous", "Step &back", {Keys(Qt::Key_F9)}, [this] { m_inspector->step(-1); }, hasData);
    addCommand(
        menu, "failure", "Step to the first &failure", {Keys(Qt::Key_F8)}, [this] { m_inspector->stepToFailure(); },
        hasData);
    menu->addSeparator();
    addCommand(
        menu, "fix", "&Apply the first fix", {Keys("Ctrl+.")},
        [this] { applyFix(m_inspection, Fix(*m_problems->firstFix())); },
        [this] { return m_problems->firstFix() != nullptr; });
}

void MainWindow::addViewMenu() {
    QMenu* menu = menuBar()->addMenu("&View");
    Theme& theme = Theme::instance();
    const auto grow = [&theme](int percent) {
        return [&theme, percent] { theme.setTextSize(theme.textSize() + percent); };
    };
    const auto turn = [this](int tabs) {
        return [this, tabs] {
            int tab = m_inspector->currentIndex();
            do
                tab = (tab + tabs + m_inspector->count()) % m_inspector->count();
            while (!m_inspector->isTabVisible(tab));
            m_inspector->setCurrentIndex(tab);
        };
    };
    addCommand(menu, "flow", "Go to the &stages", {Keys(Qt::Key_F6)}, [this] { m_flow->setFocus(); });
    addCommand(menu, "problems", "Go to the p&roblems", {Keys(Qt::Key_F7)}, [this] { m_problems->focusFirst(); });
    addCommand(menu, "nextTab", "&Next tab", {Keys("Ctrl+PgDown")}, turn(1));
    addCommand(menu, "previousTab", "&Previous tab", {Keys("Ctrl+PgUp")}, turn(-1));
    menu->addSeparator();
    addCommand(menu, "beside", "&Code beside the data", {Keys("Ctrl+Shift+C")}, [this] {
        m_workspace->setCodeBeside(!m_workspace->isCodeBeside());
    })->setCheckable(true);
    QAction* shapes = addCommand(menu, "lineShapes", "Shapes at the &ends of lines", {}, [this] {
        setPreference("window/lineShapes", command("lineShapes")->isChecked());
        m_code->setShapesShown(command("lineShapes")->isChecked());
    });
    shapes->setCheckable(true);
    shapes->setChecked(preference("window/lineShapes", true).toBool());
    menu->addSeparator();
    addCommand(menu, "larger", "&Larger text", {Keys("Ctrl++"), Keys("Ctrl+=")}, grow(10));
    addCommand(menu, "smaller", "S&maller text", {Keys("Ctrl+-")}, grow(-10));
    addCommand(menu, "normal", "N&ormal text", {Keys("Ctrl+0")}, [&theme] { theme.setTextSize(100); });
    menu->addSeparator();
    QAction* dark =
        addCommand(menu, "dark", "&Dark theme", {Keys("Ctrl+Shift+D")}, [&theme] { theme.setDark(!theme.isDark()); });
    dark->setCheckable(true);
    dark->setChecked(theme.isDark());
}

void MainWindow::addHelpMenu() {
    QMenu* menu = menuBar()->addMenu("&Help");
    addCommand(menu, "lessons", "&Lessons and examples…", {Keys("Ctrl+L")}, [this] {
        showLessons();
    })->setIconText("Lessons");
    auto* maker = new LessonMaker(*this, m_document);
    connect(maker, &LessonMaker::madeOfScript, &m_files, &Files::openUntitled);
    addCommand(menu, "make-lesson", "&Make a lesson from this pipeline…", {}, [maker] { maker->start(); });
    addCommand(menu, "help", "&Explain an error message…", {Keys(Qt::Key_F1)}, [this] { showHelp({}); });
    menu->addSeparator();
    addCommand(menu, "about", "&About Shapescope", {}, [this] {
        QMessageBox::about(this, "About Shapescope",
                           "<b>Shapescope " + QApplication::applicationVersion() +
                               "</b><p>An inspector for machine-learning input pipelines.<p>The window uses Qt and "
                               "QCustomPlot, and comes under the GNU General Public License, version 3 or later.");
    });
}

void MainWindow::addTools() {
    QToolBar* bar = addToolBar("Tools");
    bar->setMovable(false);
    bar->toggleViewAction()->setVisible(false);
    bar->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    // With large text, the buttons that everyone knows keep only their icons.
    const auto fit = [this, bar] {
        bar->setIconSize({px(20), px(16)});
        for (const char* name : {"open", "save", "undo", "redo"})
            command(name)->setPriority(px(100) > 120 ? QAction::LowPriority : QAction::NormalPriority);
    };
    connect(&Theme::instance(), &Theme::changed, bar, fit);
    fit();
    const auto add = [&](const QStringList& names) {
        for (const QString& name : names)
            bar->addAction(command(name));
    };
    add({"open", "save"});
    bar->addSeparator();
    add({"undo", "redo"});
    bar->addSeparator();
    command("add")->setIcon(icon("add", nullptr));
    add({"add", "run", "stop", "step"});
    bar->widgetForAction(command("add"))->setProperty("role", "primary");
    auto* gap = new QWidget;
    gap->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Preferred);
    bar->addWidget(gap);
    add({"code"});
    QAction* exports = findChild<QMenu*>("exports")->menuAction();
    exports->setIcon(icon("export"));
    exports->setIconVisibleInMenu(false);
    bar->addAction(exports);
    static_cast<QToolButton*>(bar->widgetForAction(exports))->setPopupMode(QToolButton::InstantPopup);
    add({"lessons"});
}

} // namespace shapescope::ui
