#include "ui/views/examples/views_dialog.h"

#include "core/inspect/view_layout.h"
#include "ui/look/dialogs.h"
#include "ui/look/text.h"
#include "ui/look/theme.h"
#include "ui/look/widgets.h"

#include <QComboBox>
#include <QDialog>
#include <QFormLayout>
#include <QScrollArea>

#include <algorithm>

namespace shapescope::ui {
namespace {

/// The data of each item is the text of its choice.
QComboBox* viewBoxFor(const ComponentView& view) {
    QComboBox* box = comboBox("Show " + qs(view.name) + " as");
    box->addItem("automatic: " + qs(nameOf(view.guess)), QString());
    for (const ViewChoice& choice : ViewChoice::all()) {
        if (std::ranges::count(view.possible, choice.view) == 0)
            continue;
        box->addItem(qs(nameOf(choice.view)) + (choice.convention ? ": " + qs(choice.conventionText()) : ""),
                     qs(choice.text()));
        if (view.isChosen && choice.view == view.view &&
            choice.convention == (view.isConventionChosen ? std::optional(view.convention) : std::nullopt))
            box->setCurrentIndex(box->count() - 1);
    }
    return box;
}

} // namespace

void showViewsDialog(QWidget* parent, Inspection& inspection) {
    constexpr int mostComponents = 200;
    const PreviewPtr& preview = inspection.preview();
    if (!preview || !preview->layout)
        return;
    const ViewLayout& layout = *preview->layout;
    auto* dialog = new QDialog(parent->window());
    QVBoxLayout* page =
        dialogLayout(*dialog, "Show as",
                     QString("A choice holds at every stage where a component of that name can be shown "
                             "so. The data does not change. ") +
                         (inspection.document().script() ? "It is remembered for this script."
                                                         : "It is saved in the pipeline file."));
    auto* content = new QWidget;
    QFormLayout* form = formLayout(content);
    form->setRowWrapPolicy(QFormLayout::DontWrapRows);
    for (int i = 0; i < std::min<Index>(std::ssize(layout.components), mostComponents); ++i) {
        QComboBox* box = viewBoxFor(layout.components[i]);
        QObject::connect(box, &QComboBox::activated, dialog, [&inspection, box, name = layout.components[i].key] {
            inspection.chooseView(name, box->currentData().toString().toStdString());
        });
        QLabel* title = richLabel(codeHtml(qs(layout.components[i].name).left(32)) + "<br>" +
                                  mutedHtml(codeHtml(qs(layout.type.element.components[i].text()).left(32))));
        title->setWordWrap(false);
        title->setMinimumWidth(0);
        form->addRow(title, box);
    }
    QScrollArea* area = scrolling(content);
    area->setMinimumSize(px(580), std::min(content->sizeHint().height() + 4, px(340)));
    page->addWidget(area, 1);
    addDialogButtons(*dialog, nullptr);
    dialog->open();
}

} // namespace shapescope::ui
