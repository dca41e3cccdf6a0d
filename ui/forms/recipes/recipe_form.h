#pragma once

#include "ui/document/inspection.h"
#include "ui/forms/recipes/recipes.h"

#include <QWidget>

class QComboBox;
class QFormLayout;

namespace shapescope::ui {

/// Writes the function of a Map or a Filter from choices, and shows the choices that its text stands for.
class RecipeForm : public QWidget {
public:
    /// `place` is the function.
    RecipeForm(Inspection& inspection, SourcePlace place);

private:
    void listRecipes();
    void readCode();
    void showOptions(int use);
    QWidget* optionEditor(const Recipe::Option& option, int index);
    void write(bool typing);

    Inspection& m_inspection;
    SourcePlace m_place;
    std::optional<DatasetSpec> m_input;
    ClassNames m_classes;
    std::vector<RecipeUse> m_uses;
    /// The one whose options are shown; -1 while the text is no recipe.
    int m_shown = -1;
    QComboBox* m_choice;
    QFormLayout* m_form;
    /// Each shows a value in the editor of one option.
    std::vector<std::function<void(const QString&)>> m_showValue;
};

} // namespace shapescope::ui
