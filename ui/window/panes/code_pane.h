#pragma once

#include "ui/editor/find_bar.h"
#include "ui/editor/script_editor.h"
#include "ui/look/widgets.h"

class QComboBox;
class QStackedWidget;

namespace shapescope::ui {

/// The document as text: a script and its modules, or a pipeline's definitions; and of both the tf.data code and the
/// pipeline file that they make.
class CodePane : public LazyPane {
    Q_OBJECT

public:
    struct Commands {
        QAction* showChanges = nullptr;
        QAction* exportCode = nullptr;
        /// Each gets a button with its icon.
        QList<QAction*> tools;
    };

    CodePane(Inspection& inspection, const Commands& commands);

    /// Turns to the text that it lies in, and puts the keyboard there. Nowhere stands for the script, or else for the
    /// definitions.
    void goTo(const Span& span);
    /// Marks its code, and turns to it unless the person is working in this pane.
    void setSelectedCard(int stage, const ModelPart& part);
    void setShapesShown(bool areShown);
    FindBar& findBar();

signals:
    void cardReached(int stage, const shapescope::ModelPart& part);

protected:
    void refresh() override;

private:
    void listPages();
    /// By the data of its item in the list: the name of a page, or the path of a module.
    CodeEditor* editorFor(const QString& page);
    CodeEditor* addEditor(const QString& page);
    CodeEditor* turnTo(const QString& page);
    void showSpan(const Span& span);
    void showGenerated(const QString& page);
    void followReport();
    void followModules();

    Inspection& m_inspection;
    Document& m_document;
    QComboBox* m_choice;
    QLabel* m_hint = label({}, "muted");
    QPushButton* m_changes;
    QWidget* m_generatedTools = new QWidget;
    FindBar* m_find = new FindBar;
    QStackedWidget* m_pages;
    std::map<QString, CodeEditor*> m_editors;
    std::vector<EditedModule> m_modules;
    CardCode m_selected;
    bool m_showsShapes = true;
    /// The script has just been opened, and its first problem has not been shown.
    bool m_isFresh = false;
    /// What to scroll to once the pane can be seen.
    Span m_wanted;
    Job m_writing;
};

} // namespace shapescope::ui
