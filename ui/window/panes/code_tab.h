#pragma once

#include "ui/document/inspection.h"
#include "ui/look/widgets.h"

class QComboBox;
class QStackedWidget;

namespace shapescope::ui {

class CodeEditor;

/// The document as text: the open script, or a pipeline's tf.data code, its definitions and its file.
class CodeTab : public LazyPane {
public:
    explicit CodeTab(Inspection& inspection);

    /// Of the script, or else of the definitions.
    void showLine(int line);
    /// Asks where to write the script, or the pipeline's tf.data code.
    void saveScript();

protected:
    void refresh() override;

private:
    enum class Page { Script, Python, Definitions, File };

    Page page() const;
    CodeEditor* editor() const;

    Document& m_document;
    QComboBox* m_choice;
    QLabel* m_hint = label({}, "muted");
    QStackedWidget* m_pages;
    Job m_writing;
    Job m_saving;
};

} // namespace shapescope::ui
