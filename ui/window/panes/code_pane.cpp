#include "ui/window/panes/code_pane.h"

#include "ui/look/text.h"

#include <QApplication>
#include <QClipboard>
#include <QComboBox>
#include <QDir>
#include <QRegularExpression>
#include <QStackedWidget>

namespace shapescope::ui {
namespace {

const QString scriptPage = "Script";
const QString pythonPage = "tf.data code";
const QString definitionsPage = "Definitions";
const QString filePage = "Pipeline file";

/// Empty if it lies in none.
QString pageOf(const Span& span) {
    switch (span ? span.source->place().kind : SourcePlace::Kind::Argument) {
    case SourcePlace::Kind::Script: return scriptPage;
    case SourcePlace::Kind::ImportedModule: return qs(span.source->place().file);
    case SourcePlace::Kind::Definitions: return definitionsPage;
    default: return {};
    }
}

/// What the code imports beyond TensorFlow and NumPy.
QString needsOf(const QString& code) {
    static const QRegularExpression import(R"(^\s*(?:from\s+(\w+)\S*\s+import\b|import\s+([^#;\n]+)))",
                                           QRegularExpression::MultilineOption);
    QStringList others;
    for (const QRegularExpressionMatch& match : import.globalMatch(code))
        for (const QString& module : (match.captured(1) + match.captured(2)).split(','))
            others << module.trimmed().section(' ', 0, 0).section('.', 0, 0);
    others.removeDuplicates();
    others.removeIf([](const QString& name) { return name == "tensorflow" || name == "numpy"; });
    return others.isEmpty() ? "Needs only TensorFlow and NumPy."
                            : "Needs TensorFlow, and also imports " + others.join(", ") + ".";
}

} // namespace

CodePane::CodePane(Inspection& inspection, const Commands& commands)
    : m_inspection(inspection), m_document(inspection.document()), m_choice(comboBox("Which code")),
      m_changes(button(
          "Unsaved changes", [show = commands.showChanges] { show->trigger(); }, "link")),
      m_pages(new QStackedWidget), m_writing([this](const QString& failure) {
          if (failure.isEmpty())
              return;
          m_hint->setText(failure);
          editorFor(m_choice->currentData().toString())->showCode({});
      }) {
    setAccessibleName("Code");
    m_choice->setMinimumContentsLength(12);
    m_changes->setToolTip(commands.showChanges->toolTip());
    m_changes->hide();
    connect(commands.showChanges, &QAction::changed, this,
            [this, show = commands.showChanges] { m_changes->setVisible(show->isEnabled() && m_document.script()); });
    QHBoxLayout* bar = row({m_choice}, 2);
    bar->addSpacing(10);
    bar->addWidget(m_changes);
    bar->addStretch();
    for (QAction* action : commands.tools) {
        auto* tool = new QToolButton;
        tool->setDefaultAction(action);
        tool->setFocusPolicy(Qt::NoFocus);
        bar->addWidget(tool);
    }
    const auto copy = [this] {
        QApplication::clipboard()->setText(editorFor(m_choice->currentData().toString())->code());
    };
    QHBoxLayout* generated = row({m_hint, button("Copy", copy, "link"),
                                  button(
                                      "Save as .py", [save = commands.exportCode] { save->trigger(); }, "link")},
                                 12);
    generated->setContentsMargins({});
    generated->setStretch(0, 1);
    m_generatedTools->setLayout(generated);
    QVBoxLayout* layout = column(this, 8, 6);
    layout->addLayout(bar);
    layout->addWidget(m_generatedTools);
    layout->addWidget(m_find);
    layout->addWidget(m_pages, 1);
    connect(m_choice, &QComboBox::activated, this, &CodePane::invalidate);
    connect(&m_document, &Document::pipelineChanged, this, &CodePane::invalidate);
    connect(&m_document, &Document::subjectChanged, this, &CodePane::followModules);
    connect(&inspection, &Inspection::reportChanged, this, &CodePane::followReport);
    connect(&m_document, &Document::opened, this, [this] {
        m_choice->clear();
        m_find->hide();
        m_selected = {};
        m_wanted = {};
        m_isFresh = true;
        std::erase_if(m_editors, [](const auto& entry) {
            const bool isModule = QDir::isAbsolutePath(entry.first);
            if (isModule)
                delete entry.second->parentWidget();
            return isModule;
        });
    });
}

CodeEditor* CodePane::editorFor(const QString& page) {
    CodeEditor*& editor = m_editors[page];
    return editor ? editor : editor = addEditor(page);
}

CodeEditor* CodePane::addEditor(const QString& page) {
    using Kind = SourcePlace::Kind;
    if (page == pythonPage || page == filePage) {
        auto* fixed = new CodeEditor(page, CodeEditor::Form::Page);
        fixed->setReadOnly(true);
        fixed->setUndoRedoEnabled(false);
        fixed->setTextInteractionFlags(Qt::TextSelectableByMouse | Qt::TextSelectableByKeyboard);
        auto* holder = new QWidget;
        column(holder, 0, 0)->addWidget(fixed);
        m_pages->addWidget(holder);
        return fixed;
    }
    if (page == definitionsPage) {
        auto* live = new LiveEditor(m_inspection, {.kind = Kind::Definitions}, page, CodeEditor::Form::Page);
        live->setPlaceholderText("def augment(image, label):\n    return image, label");
        m_pages->addWidget(withRemarks(live));
        return live;
    }
    const SourcePlace place =
        page == scriptPage ? SourcePlace() : SourcePlace{Kind::ImportedModule, page.toStdString()};
    auto* script = new ScriptEditor(m_inspection, place, QFileInfo(page).fileName());
    script->setPlaceholderText(page == scriptPage ? "ds = tf.data.Dataset.range(10)" : "");
    script->setShapesShown(m_showsShapes);
    script->setSelectedCard(m_selected);
    connect(script, &ScriptEditor::cardReached, this, &CodePane::cardReached);
    m_pages->addWidget(withRemarks(script));
    return script;
}

void CodePane::listPages() {
    const QFileInfo file(m_document.file());
    QStringList pages{pythonPage, definitionsPage, filePage};
    if (const Script* script = m_document.script()) {
        pages = QStringList{scriptPage};
        for (const SourcePlace& module : m_document.listed().modules())
            pages << qs(module.file);
        // One that is no longer imported still has edits to save.
        for (const EditedModule& module : script->modules)
            pages << qs(module.file);
        pages << pythonPage << filePage;
        pages.removeDuplicates();
    }
    const QVariant current = m_choice->currentData();
    for (int i = 0; i < pages.size(); ++i) {
        if (i == m_choice->count())
            m_choice->addItem({});
        const bool isNamed = pages[i] == scriptPage && !m_document.file().isEmpty();
        m_choice->setItemData(i, pages[i]);
        m_choice->setItemText(i, isNamed ? file.fileName()
                                 : QDir::isAbsolutePath(pages[i])
                                     ? QDir(file.canonicalPath()).relativeFilePath(pages[i])
                                     : pages[i]);
    }
    while (m_choice->count() > pages.size())
        m_choice->removeItem(m_choice->count() - 1);
    m_choice->setCurrentIndex(std::max(m_choice->findData(current), 0));
}

CodeEditor* CodePane::turnTo(const QString& page) {
    listPages();
    if (m_choice->findData(page) < 0)
        m_choice->addItem(QFileInfo(page).fileName(), page);
    m_choice->setCurrentIndex(m_choice->findData(page));
    CodeEditor* editor = editorFor(page);
    m_pages->setCurrentWidget(editor->parentWidget());
    m_find->setEditor(editor);
    m_generatedTools->setVisible(page == pythonPage || page == filePage || page == definitionsPage);
    if (page == definitionsPage)
        m_hint->setText("Python that every stage can use.");
    return editor;
}

void CodePane::refresh() {
    listPages();
    const Span wanted = std::exchange(m_wanted, {});
    const QString page = wanted ? pageOf(wanted) : m_choice->currentData().toString();
    auto* script = qobject_cast<ScriptEditor*>(turnTo(page));
    m_writing.cancel();
    if (page == pythonPage || page == filePage)
        showGenerated(page);
    else if (script)
        script->showSpan(wanted, false);
}

void CodePane::showGenerated(const QString& page) {
    const QString aboutFile = m_document.script() ? "What Save as pipeline writes." : "What Save writes.";
    m_writing.start([this, page, aboutFile, contents = m_document.contents(),
                     file = m_document.file().toStdString()](const Job::Context& job) {
        const QString text = qs(page == pythonPage ? contents.pythonCode() : contents.pipelineText(file));
        job.deliver([this, page, aboutFile, text] {
            m_hint->setText(page == pythonPage ? needsOf(text) : aboutFile);
            editorFor(page)->showCode(text);
        });
    });
}

void CodePane::goTo(const Span& span) {
    const QString page = !pageOf(span).isEmpty() ? pageOf(span) : m_document.script() ? scriptPage : definitionsPage;
    m_wanted = {};
    m_writing.cancel();
    CodeEditor* editor = turnTo(page);
    if (auto* script = qobject_cast<ScriptEditor*>(editor))
        script->showSpan(span, true);
    else if (span)
        editor->goToLine(span.line() - span.source->place().firstLine + 1);
    editor->setFocus();
}

void CodePane::showSpan(const Span& span) {
    const QString shown = m_choice->currentData().toString();
    if (!m_document.script() || pageOf(span).isEmpty() || shown == pythonPage || shown == filePage ||
        isAncestorOf(QApplication::focusWidget()))
        return;
    m_wanted = span;
    invalidate();
}

void CodePane::setSelectedCard(int stage, const ModelPart& part) {
    if (m_inspection.depth() == Inspection::Depth::Stale)
        return;
    const CardCode card{stage, part, codeOfCard(m_inspection.report(), stage, part)};
    const CardCode before = std::exchange(m_selected, card);
    if (!before.isOfSameCard(card))
        showSpan(card.span);
    if (!before.isOfSameCard(card) || before.span != card.span)
        for (ScriptEditor* editor : findChildren<ScriptEditor*>())
            editor->setSelectedCard(card);
}

void CodePane::followReport() {
    if (m_inspection.depth() < Inspection::Depth::Checked || !std::exchange(m_isFresh, false))
        return;
    const std::vector<Diagnostic>& all = m_inspection.report().diagnostics;
    if (const auto first = std::ranges::min_element(all, {}, &Diagnostic::severity);
        first != all.end() && first->severity <= Severity::Warning)
        showSpan(first->cause && first->cause->place.span ? first->cause->place.span : first->underlined);
}

/// An edit from elsewhere in the window brings up the module that it has changed.
void CodePane::followModules() {
    const Script* script = m_document.script();
    const auto before = std::exchange(m_modules, script ? script->modules : std::vector<EditedModule>());
    m_wanted = {};
    for (const EditedModule& module : m_modules) {
        const auto known = std::ranges::find(before, module.file, &EditedModule::file);
        const std::string& earlier = known == before.end() ? module.original : known->text;
        if (earlier == module.text)
            continue;
        const auto at =
            static_cast<std::uint32_t>(std::ranges::mismatch(module.text, earlier).in1 - module.text.begin());
        showSpan({std::make_shared<Source>(module.text, SourcePlace{SourcePlace::Kind::ImportedModule, module.file}),
                  at, at});
    }
}

void CodePane::setShapesShown(bool areShown) {
    m_showsShapes = areShown;
    for (ScriptEditor* editor : findChildren<ScriptEditor*>())
        editor->setShapesShown(areShown);
}

FindBar& CodePane::findBar() {
    refresh();
    return *m_find;
}

} // namespace shapescope::ui
