#include "ui/forms/fields.h"

#include "core/base/text.h"
#include "core/inspect/python_text.h"
#include "ui/document/commands.h"
#include "ui/editor/live_editor.h"
#include "ui/look/dialogs.h"
#include "ui/look/text.h"
#include "ui/look/theme.h"
#include "ui/look/widgets.h"

#include <QCheckBox>
#include <QComboBox>
#include <QLineEdit>
#include <QMenu>
#include <QShortcut>

#include <algorithm>

namespace shapescope::ui {
namespace {

/// A field may list a choice as Python, or as a bare word that stands for a string.
std::string choiceCode(std::string_view choice) {
    const PythonLiteral literal = literalIn(choice);
    const bool isPython =
        literal.text || literal.flag || literal.integer || choice == "None" || choice.starts_with("tf.");
    return isPython ? std::string(choice) : pythonQuoted(choice);
}

/// Without its quotes, if it is a string.
QString shown(std::string_view code) {
    return qs(literalIn(code).text.value_or(std::string(code)));
}

class FieldMaker {
public:
    FieldMaker(Document& document, SourcePlace place, std::string_view fallback)
        : m_document(&document), m_place(std::move(place)), m_fallback(fallback) {}

    QWidget* flag() const {
        auto* box = new QCheckBox(qs(m_place.key));
        follow(box, [box, fallback = m_fallback](const std::string& code) {
            box->setChecked(literalIn(code.empty() ? fallback : code).flag.value_or(false));
        });
        QObject::connect(box, &QCheckBox::clicked, box, [*this](bool on) {
            write(on == literalIn(m_fallback).flag ? "" : on ? "True" : "False");
        });
        return box;
    }

    QWidget* choice(const std::vector<std::string>& choices) const {
        QComboBox* box = comboBox({});
        if (std::ranges::count(choices, shown(m_fallback), shown) == 0)
            box->addItem("automatic", QString());
        for (const std::string_view choice : choices)
            box->addItem(shown(choice), qs(choiceCode(choice)));
        follow(box, [box, fallback = m_fallback](const std::string& code) {
            box->setCurrentIndex(std::max(0, box->findText(shown(code.empty() ? fallback : code))));
        });
        QObject::connect(box, &QComboBox::activated, box, [*this, box] { write(box->currentData().toString()); });
        return box;
    }

    QWidget* integer() const {
        QLineEdit* edit = line(false);
        for (const auto& [key, change] : {std::pair(Qt::Key_Up, 1), std::pair(Qt::Key_Down, -1)}) {
            const auto step = [*this, edit, change = change] {
                if (const auto value = literalIn(edit->text().toStdString()).integer)
                    write(QString::number(*value + change), true);
            };
            new QShortcut(key, edit, step, Qt::WidgetShortcut);
        }
        return edit;
    }

    QWidget* path() const {
        QLineEdit* edit = line(true);
        const auto take = [*this](const QString& path) { write(qs(pythonQuoted(path.toStdString()))); };
        auto* menu = new QMenu(edit);
        menu->addAction("Choose a file…", [=] { askForFile(edit, "Choose a data file", {}, take); });
        menu->addAction("Choose a folder…", [=] { askForFolder(edit, "Choose a data folder", take); });
        QAction* browse = edit->addAction(icon("open", &Colours::muted), QLineEdit::TrailingPosition);
        browse->setText("Browse");
        QObject::connect(browse, &QAction::triggered, edit,
                         [=] { menu->popup(edit->mapToGlobal(edit->rect().bottomLeft())); });
        return edit;
    }

    QLineEdit* line(bool isText) const {
        auto* edit = new QLineEdit;
        edit->setFont(codeFont());
        edit->setPlaceholderText(shown(m_fallback));
        leaveUndoToWindow(edit);
        follow(edit, [=](const std::string& code) {
            if (const QString text = isText ? shown(code) : qs(code); text != edit->text())
                edit->setText(text);
        });
        QObject::connect(edit, &QLineEdit::textEdited, edit, [*this, isText](const QString& text) {
            write(isText && !text.isEmpty() ? qs(pythonQuoted(text.toStdString())) : text, true);
        });
        return edit;
    }

private:
    void follow(QWidget* widget, const std::function<void(const std::string&)>& show) const {
        const auto update = [*this, show] { show(codeAt(*m_document, m_place)); };
        QObject::connect(m_document, &Document::pipelineChanged, widget, update);
        update();
    }

    void write(const QString& code, bool typing = false) const {
        setCodeAt(*m_document, m_place, code.toStdString(), typing);
    }

    Document* m_document;
    SourcePlace m_place;
    std::string m_fallback;
};

} // namespace

ParameterInfo::Kind editorKind(const ParameterInfo& field, std::string_view code) {
    bool fits = true;
    if (field.kind == ParameterInfo::Kind::Flag)
        fits = literalIn(code).flag.has_value();
    if (field.kind == ParameterInfo::Kind::Text || field.kind == ParameterInfo::Kind::Path)
        fits = literalIn(code).text && std::ranges::all_of(shown(code), [](QChar c) { return c.isPrint(); });
    if (field.kind == ParameterInfo::Kind::Choice)
        fits = std::ranges::count(field.choices, shown(code), shown) > 0;
    return fits || code.empty() ? field.kind : ParameterInfo::Kind::Expression;
}

QWidget* fieldEditor(Inspection& inspection, const SourcePlace& place, const ParameterInfo& field) {
    const FieldMaker maker(inspection.document(), place, field.fallback);
    QWidget* editor = nullptr;
    switch (editorKind(field, codeAt(inspection.document(), place))) {
    case ParameterInfo::Kind::Flag: editor = maker.flag(); break;
    case ParameterInfo::Kind::Choice: editor = maker.choice(field.choices); break;
    case ParameterInfo::Kind::Integer: editor = maker.integer(); break;
    case ParameterInfo::Kind::Text: editor = maker.line(true); break;
    case ParameterInfo::Kind::Path: editor = maker.path(); break;
    default: {
        auto* code = new LiveEditor(inspection, place, qs(place.key), CodeEditor::Form::Expression);
        code->setPlaceholderText(qs(field.fallback));
        return withRemarks(code);
    }
    }
    editor->setAccessibleName(qs(place.key));
    editor->setToolTip(proseHtml(qs(field.help)));
    return editor;
}

} // namespace shapescope::ui
