#include "ui/forms/recipes/recipe_form.h"

#include "ui/document/commands.h"
#include "ui/look/text.h"
#include "ui/look/widgets.h"

#include <QAbstractItemView>
#include <QComboBox>
#include <QCompleter>
#include <QFormLayout>
#include <QLineEdit>
#include <QRegularExpressionValidator>
#include <QStyledItemDelegate>

namespace shapescope::ui {

RecipeForm::RecipeForm(Inspection& inspection, SourcePlace place)
    : m_inspection(inspection), m_place(std::move(place)), m_choice(comboBox("Ready-made choices")),
      m_form(formLayout(this)) {
    m_choice->setPlaceholderText("Your own code");
    m_form->addRow(m_place.key == "predicate" ? "Keep if" : "Action", m_choice);
    setFocusProxy(m_choice);
    connect(m_choice, &QComboBox::activated, this, [this](int use) {
        showOptions(use);
        write(false);
    });
    connect(&inspection, &Inspection::reportChanged, this, &RecipeForm::listRecipes);
    connect(&inspection.document(), &Document::pipelineChanged, this, &RecipeForm::readCode);
    listRecipes();
}

void RecipeForm::listRecipes() {
    const Stage* stage = m_inspection.document().stage(m_place.stage + 1);
    if (m_inspection.depth() == Inspection::Depth::Stale || !stage)
        return;
    const DatasetSpec* input = m_inspection.typeOf(m_inspection.report().inputOf(m_place.stage + 1));
    const ClassNames classes = input ? input->classNames() : nullptr;
    m_input = input ? std::optional(*input) : std::nullopt;
    std::vector<RecipeUse> uses = input ? recipesFor(stage->op, *input) : std::vector<RecipeUse>();
    const bool sameClasses = classes && m_classes ? *classes == *m_classes : classes == m_classes;
    const auto identity = [](const RecipeUse& use) { return std::pair(use.title, use.component); };
    if (!sameClasses || !std::ranges::equal(uses, m_uses, {}, identity, identity)) {
        showOptions(-1);
        m_uses = std::move(uses);
        m_classes = classes;
        m_choice->clear();
        for (const RecipeUse& use : m_uses)
            m_choice->addItem(use.title);
    }
    m_choice->setEnabled(!m_uses.empty());
    readCode();
}

void RecipeForm::readCode() {
    const std::string code = codeAt(m_inspection.document(), m_place);
    int found = -1;
    for (int i = 0; i < std::ssize(m_uses) && found < 0; ++i) {
        if (const std::optional<QStringList> values = valuesIn(code, m_uses[i], *m_input)) {
            m_uses[i].values = *values;
            found = i;
        }
    }
    m_choice->setCurrentIndex(found);
    showOptions(found);
}

void RecipeForm::showOptions(int use) {
    if (std::exchange(m_shown, use) != use) {
        while (m_form->rowCount() > 1) {
            const QFormLayout::TakeRowResult taken = m_form->takeRow(1);
            QHBoxLayout bin;
            bin.addItem(taken.labelItem);
            bin.addItem(taken.fieldItem);
            clear(&bin);
        }
        m_showValue.clear();
        QWidget* previous = m_choice;
        for (int i = 0; use >= 0 && i < m_uses[use].values.size(); ++i) {
            const Recipe::Option& option = m_uses[use].recipe->options[i];
            QWidget* editor = optionEditor(option, i);
            editor->setAccessibleName(option.name);
            m_form->addRow(option.name, editor);
            setTabOrder(std::exchange(previous, editor), editor);
        }
    }
    for (int i = 0; i < std::ssize(m_showValue); ++i)
        m_showValue[i](m_uses[use].values[i]);
}

QWidget* RecipeForm::optionEditor(const Recipe::Option& option, int index) {
    const auto take = [this, index](const QString& value, bool typing) {
        if (m_shown < 0 || index >= m_uses[m_shown].values.size())
            return;
        m_uses[m_shown].values[index] = value;
        write(typing);
    };
    if (option.kind == Recipe::Option::Kind::Class && m_classes) {
        QComboBox* box = comboBox({});
        for (Index label = 0; label < std::ssize(*m_classes); ++label)
            box->addItem(labelText(label, m_classes));
        box->setEditable(true);
        box->setInsertPolicy(QComboBox::NoInsert);
        box->completer()->setCompletionMode(QCompleter::PopupCompletion);
        box->completer()->setFilterMode(Qt::MatchContains);
        box->completer()->popup()->setItemDelegate(new QStyledItemDelegate(box));
        leaveUndoToWindow(box);
        connect(box, &QComboBox::activated, this, [take](int label) { take(QString::number(label), false); });
        connect(box->lineEdit(), &QLineEdit::editingFinished, this, [this, box, take] {
            const QString typed = box->currentText().trimmed();
            int label = box->findText(typed + " ", Qt::MatchStartsWith);
            for (const auto& [text, how] :
                 {std::pair(typed, Qt::MatchFixedString), std::pair(" " + typed, Qt::MatchEndsWith),
                  std::pair(typed, Qt::MatchContains)})
                label = label >= 0 || typed.isEmpty() ? label : box->findText(text, how);
            if (label >= 0 && box->lineEdit()->isModified())
                take(QString::number(label), false);
            readCode();
        });
        m_showValue.emplace_back([this, box](const QString& value) {
            box->setCurrentIndex(value.toInt());
            box->setEditText(labelText(value.toLongLong(), m_classes));
        });
        return box;
    }
    auto* edit = new QLineEdit;
    const bool isReal = option.kind == Recipe::Option::Kind::Real;
    const QString pattern = QString(R"(-?(0|[1-9]\d{0,8}))") + (isReal ? R"((\.\d+)?)" : "");
    edit->setValidator(new QRegularExpressionValidator(QRegularExpression(pattern), edit));
    leaveUndoToWindow(edit);
    connect(edit, &QLineEdit::textEdited, this, [edit, take] {
        if (edit->hasAcceptableInput())
            take(edit->text(), true);
    });
    m_showValue.emplace_back([edit](const QString& value) {
        if (edit->text() != value && (edit->hasAcceptableInput() || !edit->hasFocus()))
            edit->setText(value);
    });
    return edit;
}

void RecipeForm::write(bool typing) {
    setCodeAt(m_inspection.document(), m_place, codeOf(m_uses[m_shown], *m_input), typing);
}

} // namespace shapescope::ui
