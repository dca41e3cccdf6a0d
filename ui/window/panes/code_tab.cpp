#include "ui/window/panes/code_tab.h"

#include "core/base/files.h"
#include "core/inspect/save.h"
#include "ui/editor/live_editor.h"
#include "ui/look/dialogs.h"
#include "ui/look/text.h"

#include <QApplication>
#include <QClipboard>
#include <QComboBox>
#include <QStackedWidget>

namespace shapescope::ui {

CodeTab::CodeTab(Inspection& inspection)
    : m_document(inspection.document()), m_choice(comboBox("Which code")), m_pages(new QStackedWidget),
      m_writing([this](const QString& failure) {
          if (!failure.isEmpty())
              m_hint->setText(failure);
      }),
      m_saving([this](const QString& failure) {
          if (!failure.isEmpty())
              showFailure(this, "The script was not saved.", failure);
      }) {
    const auto addLive = [&](SourcePlace::Kind kind, const QString& name, const QString& placeholder) {
        auto* live = new LiveEditor(inspection, {.kind = kind}, name, CodeEditor::Form::Page);
        live->setPlaceholderText(placeholder);
        m_pages->addWidget(withRemarks(live));
    };
    const auto addFixed = [&](const QString& name) {
        auto* fixed = new CodeEditor(name, CodeEditor::Form::Page);
        fixed->setReadOnly(true);
        fixed->setTextInteractionFlags(Qt::TextSelectableByMouse | Qt::TextSelectableByKeyboard);
        m_pages->addWidget(fixed);
    };
    addLive(SourcePlace::Kind::Script, "Script", "ds = tf.data.Dataset.range(10)");
    addFixed("tf.data code");
    addLive(SourcePlace::Kind::Definitions, "Definitions", "def augment(image, label):\n    return image, label");
    addFixed("Pipeline file");

    m_choice->setMinimumContentsLength(11);
    QHBoxLayout* bar = row({m_choice}, 10);
    bar->addStretch();
    bar->addWidget(button("Copy", [this] { QApplication::clipboard()->setText(editor()->code()); }));
    bar->addWidget(button("Save as .py", [this] { saveScript(); }));
    QVBoxLayout* layout = column(this, 16, 10);
    layout->addLayout(bar);
    layout->addWidget(m_hint);
    layout->addWidget(m_pages, 1);
    connect(m_choice, &QComboBox::activated, this, &CodeTab::invalidate);
    connect(&m_document, &Document::pipelineChanged, this, &CodeTab::invalidate);
}

CodeTab::Page CodeTab::page() const {
    return static_cast<Page>(m_choice->currentData().toInt());
}

CodeEditor* CodeTab::editor() const {
    QWidget* shown = m_pages->currentWidget();
    return static_cast<CodeEditor*>(shown->focusProxy() ? shown->focusProxy() : shown);
}

void CodeTab::showLine(int line) {
    refresh();
    m_choice->setCurrentIndex(
        m_choice->findData(static_cast<int>(m_document.script() ? Page::Script : Page::Definitions)));
    refresh();
    editor()->setFocus();
    editor()->goToLine(line);
}

void CodeTab::saveScript() {
    askForTarget(this, "Save as a script", "Python scripts (*.py)", "pipeline.py", [this](const QString& path) {
        m_saving.start([subject = m_document.subject(), file = path.toStdString()](const Job::Context& job) {
            if (extensionOf(file) != ".py")
                throw Error(code::InvalidArgument, "The name of a script must end in .py");
            saveEdited(subject, file, {.cancel = job.cancel});
        });
    });
}

void CodeTab::refresh() {
    const bool isScript = m_document.script() != nullptr;
    if (m_choice->count() == 0 || isScript != (m_choice->findData(static_cast<int>(Page::Script)) >= 0)) {
        m_choice->clear();
        for (const Page offered : isScript ? std::vector{Page::Script, Page::Python, Page::File}
                                           : std::vector{Page::Python, Page::Definitions, Page::File}) {
            m_pages->setCurrentIndex(static_cast<int>(offered));
            m_choice->addItem(editor()->accessibleName(), static_cast<int>(offered));
        }
    }
    m_pages->setCurrentIndex(static_cast<int>(page()));
    m_writing.cancel();
    switch (page()) {
    case Page::Script: return m_hint->setText("Point at an expression to see its shape.");
    case Page::Definitions: return m_hint->setText("Python that every stage can use.");
    case Page::Python: m_hint->setText("Needs only TensorFlow and NumPy."); break;
    case Page::File: m_hint->setText("What Save writes."); break;
    }
    if (!m_document.pipeline()) {
        m_hint->setText(m_document.whyNoPipeline());
        return editor()->showCode({});
    }
    m_writing.start([shown = editor(), contents = m_document.contents(), asPython = page() == Page::Python,
                     file = m_document.file().toStdString()](const Job::Context& job) {
        const std::string text = asPython ? contents.pythonCode() : contents.pipelineText(file);
        job.deliver([shown, text] { shown->showCode(qs(text)); });
    });
}

} // namespace shapescope::ui
