#include "ui/forms/stage_form.h"

#include "core/pipeline/edits.h"
#include "core/pipeline/inputs.h"
#include "core/pipeline/library.h"
#include "ui/document/commands.h"
#include "ui/forms/fields.h"
#include "ui/forms/recipe_form.h"
#include "ui/look/text.h"
#include "ui/look/widgets.h"

#include <QComboBox>
#include <QFormLayout>
#include <QLineEdit>

#include <algorithm>

namespace shapescope::ui {
namespace {

bool isListed(const Op* op, std::string_view parameter) {
    return op && op->stage->field(parameter);
}

Field fieldOf(const Op* op, std::string_view parameter) {
    return isListed(op, parameter) ? *op->stage->field(parameter) : Field{parameter};
}

} // namespace

StageForm::StageForm(Inspection& inspection, int number, bool showsAll)
    : m_inspection(inspection), m_document(inspection.document()), m_number(number), m_form(formLayout(this)) {
    const Stage& stage = *m_document.stage(number);
    const Op* op = library().findStage(stage.op);
    if (op)
        addArguments(*op, showsAll);
    addInputs(op, showsAll);
    for (const Setting& binding : stage.bindings)
        addField({.kind = SourcePlace::Kind::Binding, .stage = number - 1, .key = binding.name}, {});
    addNote();
    const Settings& parameters = m_document.pipeline()->parameters;
    if (!parameters.empty())
        m_form->addRow(label("Parameters of the pipeline", "heading"));
    for (const Setting& parameter : parameters)
        addField({.kind = SourcePlace::Kind::Binding, .key = parameter.name}, {.kind = Field::Kind::Integer});
}

QString StageForm::outlineOf(const Document& document, int number) {
    const Stage* stage = document.stage(number);
    if (!stage)
        return {};
    const Op* op = library().findStage(stage->op);
    QStringList parts;
    for (const Setting& argument : stage->arguments)
        if (const Field field = fieldOf(op, argument.name);
            !isListed(op, argument.name) || editorKind(field, argument.code) != field.kind)
            parts << qs(argument.name);
    for (const Settings* variables : {&stage->bindings, &document.pipeline()->parameters})
        for (const Setting& variable : *variables)
            parts << qs(variable.name);
    for (const int input : inputsOf(*document.pipeline(), number - 1))
        parts << QString::number(input);
    for (int above = 1; above <= number; ++above)
        parts << qs(document.stage(above)->op);
    return parts.join(' ');
}

void StageForm::addArguments(const Op& op, bool showsAll) {
    const Settings& arguments = m_document.stage(m_number)->arguments;
    const std::vector<Parameter> parameters = parametersOf(op);
    std::vector<std::string_view> names;
    for (const Field& field : op.stage->fields)
        names.push_back(field.parameter);
    for (const Parameter& parameter : parameters)
        if (parameter.kind <= Parameter::Kind::KeywordOnly && (showsAll || parameter.defaultText.empty()))
            names.push_back(parameter.name);
    for (const Setting& argument : arguments)
        names.push_back(argument.name);
    for (auto name = names.begin(); name != names.end(); ++name) {
        const Field field = fieldOf(&op, *name);
        if (std::find(names.begin(), name, *name) != name || *name == "self" || field.kind >= Field::Kind::Input)
            continue;
        const SourcePlace place{.kind = SourcePlace::Kind::Argument, .stage = m_number - 1, .key = std::string(*name)};
        if (field.kind == Field::Kind::Function && (op.stage->op == "map" || op.stage->op == "filter")) {
            m_form->addRow(new RecipeForm(m_inspection, place));
            setFocusProxy(m_form->itemAt(m_form->count() - 1)->widget());
        }
        const auto parameter = std::ranges::find(parameters, *name, &Parameter::name);
        addField(place, field, parameter == parameters.end() ? "" : parameter->defaultText);
    }
}

void StageForm::addField(const SourcePlace& place, const Field& field, std::string_view fallback) {
    const std::string code = codeAt(m_document, place);
    const Field::Kind kind = editorKind(field, code);
    QWidget* editor = fieldEditor(m_inspection, place, field, fallback);
    if (kind != Field::Kind::Flag) {
        QLabel* name = label(qs(place.key));
        name->setWordWrap(false);
        name->setMinimumWidth(0);
        name->setToolTip(proseHtml(qs(field.help)));
        constexpr std::size_t shortCode = 14;
        if (kind != Field::Kind::Function && kind != Field::Kind::Path && code.size() <= shortCode) {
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

void StageForm::addInputs(const Op* op, bool showsAll) {
    const std::vector<int> inputs = inputsOf(*m_document.pipeline(), m_number - 1);
    const bool joins = op && joinsLanes(*op);
    if (!joins && !showsAll && m_document.stage(m_number)->inputs.ids.empty())
        return;
    const auto rewire = [this](const std::vector<int>& wanted) {
        if (m_document.stage(m_number))
            m_document.edit("Change the inputs", withInputs(*m_document.pipeline(), m_number - 1, wanted));
    };
    const bool takesAny = joins && std::ranges::count(op->stage->fields, Field::Kind::Inputs, &Field::kind) > 0;
    for (int i = 0; i < std::ssize(inputs); ++i) {
        const QString name = inputs.size() == 1 ? "input" : QString("input %1").arg(i + 1);
        QComboBox* box = comboBox(name);
        for (int above = 1; above < m_number; ++above)
            box->addItem(QString::number(above) + " " + titleOf(*m_document.stage(above)));
        if (takesAny && inputs.size() > 1)
            box->addItem("Remove this input");
        box->setCurrentIndex(inputs[i]);
        connect(box, &QComboBox::activated, this, [=, this](int position) {
            std::vector<int> wanted = inputs;
            wanted[i] = position;
            std::erase(wanted, m_number - 1);
            rewire(wanted);
        });
        m_form->addRow(name, box);
    }
    if (joins && m_number > 1 && (takesAny || inputs.size() < 2))
        m_form->addRow(button("Add an input", [=, this] {
            std::vector<int> wanted = inputs;
            wanted.push_back(m_number - 2);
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
    connect(note, &QLineEdit::textEdited, this, [this](const QString& text) {
        changeStage(
            m_document, m_number, "Change the note", [&](Stage& stage) { stage.note = text.toStdString(); },
            QString("note %1").arg(m_number));
    });
    m_form->addRow(note);
    if (!focusProxy())
        setFocusProxy(note);
}

} // namespace shapescope::ui
