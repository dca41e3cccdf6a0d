#include "ui/forms/stage_form.h"

#include "core/base/cells.h"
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
        if (m_constants.insert(binding.name).second)
            addField({.kind = SourcePlace::Kind::Binding, .stage = number - 1, .key = binding.name}, {});
    addNote();
    const Settings& parameters = m_document.listed().stageList().parameters;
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
    for (const Settings* variables : {&stage->bindings, &document.listed().stageList().parameters})
        for (const Setting& variable : *variables)
            parts << qs(variable.name);
    for (const int input : document.listed().inputsOf(number))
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
        addConstant(place, field);
    }
}

void StageForm::addConstant(const SourcePlace& argument, const ParameterInfo& field) {
    const std::optional<NamedCode> named =
        m_document.script() ? m_document.listed().definitionAt(argument) : std::nullopt;
    if (!named || named->isFunction || !m_constants.insert(named->name).second)
        return;
    addField(named->place,
             {.kind = field.kind == ParameterInfo::Kind::Integer ? field.kind : ParameterInfo::Kind::Expression,
              .help = "It changes wherever it is used."});
    const auto show = [this, argument] {
        if (const std::optional<NamedCode> now = m_document.listed().definitionAt(argument))
            codeWanted(now->span);
    };
    QPushButton* link = button({}, show, "link");
    const auto follow = [this, argument, link] {
        if (const std::optional<NamedCode> now = m_document.listed().definitionAt(argument))
            link->setText("The constant at " + qs(placeWords(now->span)).replace("&", "&&"));
    };
    follow();
    connect(&m_document, &Document::pipelineChanged, link, follow);
    link->setSizePolicy(QSizePolicy::Maximum, QSizePolicy::Fixed);
    m_form->addRow(QString(), link);
}

void StageForm::addRefusal(const std::function<const Draft*()>& draft) {
    if (!m_document.script())
        return;
    QLabel* remark = label({}, "error");
    m_form->addRow(remark);
    const auto follow = [this, draft, remark] {
        const QString why = draft() ? draft()->refusal.simplified().remove('`') : QString();
        remark->setText("Not in the script yet. " + why);
        m_form->setRowVisible(remark, !why.isEmpty());
    };
    follow();
    connect(&m_document, &Document::pipelineChanged, remark, follow);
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
    addRefusal([this, place] { return draftAt(m_document, place); });
    if (!focusProxy())
        setFocusProxy(editor);
}

void StageForm::addInputs(const StageEntry* entry, bool showsAll) {
    const std::vector<int> inputs = m_document.listed().inputsOf(m_number);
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
    note->setPlaceholderText(m_document.script() ? "At the end of its line" : "Add a note");
    leaveUndoToWindow(note);
    const auto follow = [this, note] {
        const Stage* stage = m_document.stage(m_number);
        const Draft* draft = draftOfNote(m_document, m_number);
        if (const QString text = qs(draft ? draft->text : stage ? stage->note : ""); text != note->text()) {
            note->setText(text);
            note->setCursorPosition(0);
        }
    };
    follow();
    connect(&m_document, &Document::pipelineChanged, note, follow);
    connect(note, &QLineEdit::textEdited, this, [this](const QString& text) { setNote(m_document, m_number, text); });
    m_document.script() ? m_form->addRow("comment", note) : m_form->addRow(note);
    addRefusal([this] { return draftOfNote(m_document, m_number); });
    if (!focusProxy())
        setFocusProxy(note);
}

} // namespace shapescope::ui
