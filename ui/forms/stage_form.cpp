#include "ui/forms/stage_form.h"

#include "ui/document/commands.h"
#include "ui/forms/fields.h"
#include "ui/forms/recipes/recipe_form.h"
#include "ui/look/text.h"
#include "ui/look/widgets.h"

#include <QComboBox>
#include <QFormLayout>
#include <QLineEdit>

#include <algorithm>

namespace shapescope::ui {
namespace {

ParameterInfo parameterOf(const StageEntry* entry, const std::string& name) {
    const ParameterInfo* parameter = entry ? entry->parameter(name) : nullptr;
    return parameter ? *parameter : ParameterInfo{name};
}

} // namespace

StageForm::StageForm(Inspection& inspection, int number, bool showsAll)
    : m_inspection(inspection), m_document(inspection.document()), m_number(number), m_form(formLayout(this)) {
    const Stage& stage = *m_document.stage(number);
    const StageEntry* entry = findStageEntry(stage.op);
    if (entry)
        addArguments(*entry, showsAll);
    addInputs(entry, showsAll);
    for (const Setting& binding : stage.bindings)
        addField({.kind = SourcePlace::Kind::Binding, .stage = number - 1, .key = binding.name}, {});
    addNote();
    const Settings& parameters = m_document.pipeline()->parameters;
    if (!parameters.empty())
        m_form->addRow(label("Parameters of the pipeline", "heading"));
    for (const Setting& parameter : parameters)
        addField({.kind = SourcePlace::Kind::Binding, .key = parameter.name}, {.kind = ParameterInfo::Kind::Integer});
}

QString StageForm::outlineOf(const Document& document, int number) {
    const Stage* stage = document.stage(number);
    if (!stage)
        return {};
    const StageEntry* entry = findStageEntry(stage->op);
    QStringList parts;
    for (const Setting& argument : stage->arguments)
        if (const ParameterInfo field = parameterOf(entry, argument.name);
            !field.isCommon || editorKind(field, argument.code) != field.kind)
            parts << qs(argument.name);
    for (const Settings* variables : {&stage->bindings, &document.pipeline()->parameters})
        for (const Setting& variable : *variables)
            parts << qs(variable.name);
    for (const int input : document.contents().inputsOf(number))
        parts << QString::number(input);
    for (int above = 1; above <= number; ++above)
        parts << qs(document.stage(above)->op);
    return parts.join(' ');
}

void StageForm::addArguments(const StageEntry& entry, bool showsAll) {
    std::vector<std::string> names;
    for (const ParameterInfo& parameter : entry.parameters)
        if (parameter.isCommon || showsAll || parameter.fallback.empty())
            names.push_back(parameter.name);
    for (const Setting& argument : m_document.stage(m_number)->arguments)
        if (std::ranges::count(names, argument.name) == 0)
            names.push_back(argument.name);
    for (const std::string& name : names) {
        const ParameterInfo field = parameterOf(&entry, name);
        if (field.kind == ParameterInfo::Kind::Input)
            continue;
        const SourcePlace place{.kind = SourcePlace::Kind::Argument, .stage = m_number - 1, .key = name};
        if (field.kind == ParameterInfo::Kind::Function && (entry.op == "map" || entry.op == "filter")) {
            m_form->addRow(new RecipeForm(m_inspection, place));
            setFocusProxy(m_form->itemAt(m_form->count() - 1)->widget());
        }
        addField(place, field);
    }
}

void StageForm::addField(const SourcePlace& place, const ParameterInfo& field) {
    const std::string code = codeAt(m_document, place);
    const ParameterInfo::Kind kind = editorKind(field, code);
    QWidget* editor = fieldEditor(m_inspection, place, field);
    if (kind != ParameterInfo::Kind::Flag) {
        QLabel* name = label(qs(place.key));
        name->setWordWrap(false);
        name->setMinimumWidth(0);
        name->setToolTip(proseHtml(qs(field.help)));
        constexpr std::size_t shortCode = 14;
        if (kind != ParameterInfo::Kind::Function && kind != ParameterInfo::Kind::Path && code.size() <= shortCode) {
            editor->setSizePolicy(QSizePolicy::Expanding, editor->sizePolicy().verticalPolicy());
            m_form->addRow(name, editor);
        } else {
            m_form->addRow(name);
        }
    }
    if (!editor->parent())
        m_form->addRow(editor);
    if (!focusProxy())
        setFocusProxy(editor);
}

void StageForm::addInputs(const StageEntry* entry, bool showsAll) {
    const std::vector<int> inputs = m_document.contents().inputsOf(m_number);
    const bool joins = entry && entry->joinsLanes;
    if (!joins && !showsAll && m_document.stage(m_number)->inputs.ids.empty())
        return;
    const auto rewire = [this](const std::vector<int>& wanted) {
        if (m_document.stage(m_number))
            m_document.edit("Change the inputs", edit::SetInputs{m_number, wanted});
    };
    const bool takesAny = entry && entry->takesAnyInputs;
    for (int i = 0; i < std::ssize(inputs); ++i) {
        const QString name = inputs.size() == 1 ? "input" : QString("input %1").arg(i + 1);
        QComboBox* box = comboBox(name);
        for (int above = 1; above < m_number; ++above)
            box->addItem(QString::number(above) + " " + titleOf(*m_document.stage(above)));
        if (takesAny && inputs.size() > 1)
            box->addItem("Remove this input");
        box->setCurrentIndex(inputs[i] - 1);
        connect(box, &QComboBox::activated, this, [=, this](int position) {
            std::vector<int> wanted = inputs;
            wanted[i] = position + 1;
            std::erase(wanted, m_number);
            rewire(wanted);
        });
        m_form->addRow(name, box);
    }
    if (joins && m_number > 1 && (takesAny || inputs.size() < 2))
        m_form->addRow(button("Add an input", [=, this] {
            std::vector<int> wanted = inputs;
            wanted.push_back(m_number - 1);
            rewire(wanted);
        }));
}

void StageForm::addNote() {
    auto* note = new QLineEdit;
    note->setAccessibleName("Note");
    note->setPlaceholderText("Add a note");
    leaveUndoToWindow(note);
    const auto follow = [this, note] {
        if (const Stage* stage = m_document.stage(m_number); stage && qs(stage->note) != note->text()) {
            note->setText(qs(stage->note));
            note->setCursorPosition(0);
        }
    };
    follow();
    connect(&m_document, &Document::pipelineChanged, note, follow);
    connect(note, &QLineEdit::textEdited, this, [this](const QString& text) { setNote(m_document, m_number, text); });
    m_form->addRow(note);
    if (!focusProxy())
        setFocusProxy(note);
}

} // namespace shapescope::ui
