#include "ui/learn/help_dialog.h"

#include "core/inspect/explain.h"
#include "ui/look/dialogs.h"
#include "ui/look/text.h"
#include "ui/look/theme.h"
#include "ui/look/widgets.h"

#include <QLineEdit>
#include <QListWidget>
#include <QScrollArea>

#include <algorithm>

namespace shapescope::ui {
namespace {

/// What the core finds for a code or a message, then whatever contains the words.
std::vector<const Explanation*> explanationsFor(const QString& query) {
    std::vector<const Explanation*> found;
    if (!query.isEmpty())
        found = findExplanations(query.toStdString());
    for (const Explanation& explanation : explanations()) {
        const QString text = qs(explanation.code.name) + " " + qs(explanation.title) + " " + qs(explanation.text);
        if (text.contains(query, Qt::CaseInsensitive) && std::ranges::count(found, &explanation) == 0)
            found.push_back(&explanation);
    }
    return found;
}

/// The lines that `other` lacks stand out.
QString scriptHtml(const std::string& script, const std::string& other, const QColor& colour) {
    const QStringList otherLines = qs(other).split('\n');
    QStringList lines;
    for (const QString& line : qs(script).trimmed().split('\n'))
        lines << (otherLines.contains(line) ? codeHtml(line) : colouredHtml("<b>" + codeHtml(line) + "</b>", colour));
    return lines.join("<br>");
}

void describe(const Explanation& explanation, QVBoxLayout& page, HelpDialog& dialog) {
    page.addWidget(richLabel(QString("<span style=\"font-size:%1px; font-weight:600\">").arg(px(17)) +
                             qs(explanation.title).toHtmlEscaped() + "</span><br>" +
                             mutedHtml(codeHtml(qs(explanation.code.name)))));
    page.addWidget(richLabel(proseHtml(qs(explanation.text).trimmed())));
    for (const bool fails : {true, false}) {
        const std::string& script = fails ? explanation.failing : explanation.corrected;
        if (script.empty())
            continue;
        QFrame* box = frame("box");
        QHBoxLayout* top = row({label(fails ? "This has the fault" : "This does not", "heading"),
                                button(fails ? "Open the faulty example" : "Open the corrected example",
                                       [&dialog, script] { dialog.chosen(Script{.text = script}); })});
        top->setStretch(0, 1);
        QVBoxLayout* inside = column(box, 10, 4);
        inside->addLayout(top);
        inside->addWidget(richLabel(scriptHtml(script, fails ? explanation.corrected : explanation.failing,
                                               fails ? colours().error : colours().good)));
        page.addWidget(box);
    }
}

} // namespace

HelpDialog::HelpDialog(QWidget* parent, const QString& query) : QDialog(parent) {
    setWindowTitle("Explain an error");
    setAttribute(Qt::WA_DeleteOnClose);
    auto* search = new QLineEdit;
    search->setAccessibleName("Search the explanations");
    search->setPlaceholderText("Paste an error message from TensorFlow or Keras, or type a few words");
    search->setClearButtonEnabled(true);
    // A whole traceback fits, whose message comes last.
    search->setMaxLength(1'000'000);
    search->addAction(icon("search", &Colours::muted), QLineEdit::LeadingPosition);
    auto* list = new QListWidget(this);
    // Rows that are laid out before they have their padding overlap.
    list->ensurePolished();
    list->setAccessibleName("Explanations");
    list->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    list->setWordWrap(true);
    auto* content = new QWidget;
    QVBoxLayout* page = column(content, 4, 12);

    const auto found = std::make_shared<std::vector<const Explanation*>>();
    const auto showPage = [this, page, found](int current) {
        clear(page);
        if (current >= 0)
            describe(*found->at(current), *page, *this);
        else
            page->addWidget(label("No explanation fits. Try the last line of the message, or fewer words. "
                                  "Opening the script itself tells the most.",
                                  "muted"));
        page->addStretch();
    };
    const auto find = [list, found, showPage](const QString& text) {
        const QSignalBlocker quiet(list);
        list->clear();
        *found = explanationsFor(text.trimmed());
        for (const Explanation* explanation : *found)
            list->addItem(qs(explanation->title));
        list->setCurrentRow(0);
        showPage(list->currentRow());
    };
    search->setText(query);
    find(query);
    connect(search, &QLineEdit::textChanged, this, find);
    connect(list, &QListWidget::currentRowChanged, this, showPage);

    QHBoxLayout* panes = row({list, scrolling(content)}, 16);
    panes->setStretch(0, 1);
    panes->setStretch(1, 2);
    QVBoxLayout* layout = column(this, 16, 12);
    layout->addWidget(search);
    layout->addLayout(panes, 1);
    resizeDialog(*this, 920, 620);
}

} // namespace shapescope::ui
