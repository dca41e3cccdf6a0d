#pragma once

#include "ui/window/files/recovery.h"
#include "ui/window/notices/script_notices.h"

#include <QMainWindow>

namespace shapescope::ui {

class CodePane;
class FlowView;
class Inspector;
class LiveBar;
class ProblemsPane;
class StagePane;
class Workspace;

class MainWindow : public QMainWindow {
    Q_OBJECT

public:
    /// It starts with the first example.
    MainWindow();
    ~MainWindow() override;

    Document& document() { return m_document; }
    Inspection& inspection() { return m_inspection; }
    Files& files() { return m_files; }
    void offerRecovery() { m_recovery.offer(); }
    /// Nothing is being read or computed.
    bool isIdle() const { return !m_files.isReading() && m_inspection.isIdle(); }

protected:
    void closeEvent(QCloseEvent* event) override;
    void dragEnterEvent(QDragEnterEvent* event) override;
    void dropEvent(QDropEvent* event) override;

private:
    // menus.cpp
    void addFileMenu();
    void addEditMenu();
    void addFindCommands(QMenu* menu);
    void addStageMenu();
    void addRunMenu();
    void addViewMenu();
    void addHelpMenu();
    void addTools();
    /// `name` is its object name and, if there is an icon of that name, its icon.
    QAction* addCommand(QMenu* menu, const QString& name, const QString& text, const QList<QKeySequence>& keys,
                        std::function<void()> run, std::function<bool()> isPossible = {});
    QAction* command(const QString& name) const;

    void addPanes();
    void refresh();
    /// Null unless the selected card is a stage that can be edited.
    const Stage* selectedStage() const;
    void noticeSample();
    void showPalette(int after);
    void showHelp(const QString& query);
    void showLessons();
    void showCode(const Span& span);
    void showRefusal(const QString& title, const QString& reason);
    void pasteText(const QString& text);

    Document m_document;
    Inspection m_inspection{m_document};
    Notices* m_notices = new Notices;
    Files m_files{*this, m_document, *m_notices};
    Recovery m_recovery{m_document, m_files, *m_notices};
    ScriptNotices m_scriptNotices{m_inspection, m_files, *m_notices};
    FlowView* m_flow;
    Inspector* m_inspector;
    ProblemsPane* m_problems;
    LiveBar* m_liveBar = nullptr;
    CodePane* m_code = nullptr;
    StagePane* m_stagePane = nullptr;
    Workspace* m_workspace = nullptr;
    std::vector<std::pair<QAction*, std::function<bool()>>> m_conditions;
    bool m_mayClose = false;
};

} // namespace shapescope::ui
