#include "ui/learn/lessons_dialog.h"

#include "ui/learn/bundled.h"
#include "ui/look/dialogs.h"
#include "ui/look/text.h"
#include "ui/look/theme.h"
#include "ui/look/widgets.h"

#include <QListWidget>
#include <QScrollArea>

namespace shapescope::ui {
namespace {

void addHeading(QListWidget& list, const QString& text) {
    auto* heading = new QListWidgetItem(text, &list);
    heading->setFlags(Qt::NoItemFlags);
    heading->setFont(textFont(12, QFont::DemiBold));
    heading->setForeground(colours().muted);
    heading->setSizeHint({0, px(30)});
}

QString descriptionHtml(const BundledPipeline& item) {
    QString html = QString("<p style=\"font-size:%1px; font-weight:600\">").arg(px(17)) + item.title.toHtmlEscaped() +
                   "</p><p>" + proseHtml(item.summary.trimmed()) + "</p>";
    if (item.pipeline.lesson)
        html += "<p><b>Goal</b>&nbsp; " + proseHtml(qs(item.pipeline.lesson->goal)) + "</p>";
    QStringList ops;
    for (const Stage& stage : item.pipeline.stages)
        ops << qs(stage.op);
    return html + "<p>" + mutedHtml(codeHtml(ops.join(" → "))) + "</p>";
}

} // namespace

LessonsDialog::LessonsDialog(QWidget* parent) : QDialog(parent) {
    setWindowTitle("Lessons and examples");
    setAttribute(Qt::WA_DeleteOnClose);
    auto* list = new QListWidget(this);
    // Rows that are laid out before they have their padding overlap.
    list->ensurePolished();
    list->setAccessibleName("Lessons and examples");
    list->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    list->setFrameShape(QFrame::NoFrame);
    // By row; null for a heading.
    std::vector<const BundledPipeline*> items = {nullptr};
    int firstUnsolved = 0;
    addHeading(*list, "Lessons");
    for (const BundledPipeline& lesson : lessons()) {
        const bool isSolved = wasSolved(lesson.title);
        firstUnsolved = firstUnsolved > 0 || isSolved ? firstUnsolved : list->count();
        auto* entry = new QListWidgetItem(QString::number(list->count()) + ". " + lesson.title, list);
        entry->setIcon(isSolved ? icon("fine", &Colours::good) : icon("lessons", &Colours::faint));
        entry->setData(Qt::AccessibleDescriptionRole, isSolved ? "Solved" : "Not solved yet");
        items.push_back(&lesson);
    }
    addHeading(*list, "Examples");
    items.push_back(nullptr);
    for (const BundledPipeline& example : examplePipelines()) {
        new QListWidgetItem(icon("run", &Colours::faint), example.title, list);
        items.push_back(&example);
    }

    const auto choose = [this, list, items] {
        if (const BundledPipeline* item = items[std::max(list->currentRow(), 0)]) {
            accept();
            chosen(item->pipeline);
        }
    };
    QLabel* description = richLabel({});
    description->setAlignment(Qt::AlignTop);
    QPushButton* open = button("Open", choose, "primary");
    open->setDefault(true);
    connect(list, &QListWidget::itemDoubleClicked, this, choose);
    connect(list, &QListWidget::currentRowChanged, this, [description, open, items](int current) {
        if (const BundledPipeline* item = items[std::max(current, 0)]) {
            description->setText(descriptionHtml(*item));
            open->setText(item->pipeline.lesson ? "Start the lesson" : "Open the example");
        }
    });
    list->setCurrentRow(std::max(firstUnsolved, 1));

    QHBoxLayout* panes = row({list, scrolling(description)}, 20);
    panes->setStretch(0, 4);
    panes->setStretch(1, 5);
    QHBoxLayout* buttons = row(
        {label("They need no download and no data of yours.", "muted"), button("Close", [this] { reject(); }), open});
    buttons->setStretch(0, 1);
    QVBoxLayout* layout = column(this, 16, 12);
    layout->addLayout(panes, 1);
    layout->addLayout(buttons);
    resizeDialog(*this, 820, 600);
}

} // namespace shapescope::ui
