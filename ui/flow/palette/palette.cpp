#include "ui/flow/palette/palette.h"

#include "ui/document/commands.h"
#include "ui/look/theme.h"
#include "ui/look/widgets.h"

#include <QApplication>
#include <QKeyEvent>
#include <QLineEdit>
#include <QListWidget>
#include <QPainter>
#include <QStyledItemDelegate>

namespace shapescope::ui {
namespace {

/// Headings have neither.
constexpr int helpRole = Qt::AccessibleDescriptionRole;
constexpr int entryRole = Qt::UserRole;

class EntryDelegate : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

    QSize sizeHint(const QStyleOptionViewItem&, const QModelIndex& index) const override {
        return {1, px(index.data(entryRole).isValid() ? 44 : 28)};
    }

    void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override {
        const QRect area = option.rect.adjusted(px(10), px(5), -px(8), -px(5));
        const auto write = [&](const QString& text, const QFont& font, const QColor& colour, Qt::Alignment where) {
            painter->setFont(font);
            painter->setPen(colour);
            painter->drawText(area, where, QFontMetrics(font).elidedText(text, Qt::ElideRight, area.width()));
        };
        if (!index.data(entryRole).isValid())
            return write(index.data().toString(), textFont(11, QFont::DemiBold), colours().muted, Qt::AlignBottom);
        if (option.state & (QStyle::State_Selected | QStyle::State_MouseOver)) {
            painter->setRenderHint(QPainter::Antialiasing);
            painter->setPen(Qt::NoPen);
            painter->setBrush(option.state & QStyle::State_Selected ? colours().accentSoft : colours().hover);
            painter->drawRoundedRect(option.rect, px(7), px(7));
        }
        write(index.data().toString(), textFont(13, QFont::Medium), colours().text, Qt::AlignTop);
        write(index.data(helpRole).toString(), textFont(12), colours().muted, Qt::AlignBottom);
    }
};

QString headingOf(PaletteEntry::Section section, int after) {
    switch (section) {
    case PaletteEntry::Section::Fitting: return "Fits here";
    case PaletteEntry::Section::ReadyMade: return "Ready-made maps and filters";
    case PaletteEntry::Section::Source: return after == 0 ? "Sources" : "Sources, which start a side lane";
    case PaletteEntry::Section::Other: break;
    }
    return "Other stages";
}

} // namespace

Palette::Palette(QWidget* parent, const Inspection& inspection, int after)
    : QFrame(parent, Qt::Popup), m_document(inspection.document()), m_after(after),
      m_entries(paletteEntriesAfter(inspection, after)), m_search(new QLineEdit), m_list(new QListWidget) {
    setObjectName("palette");
    setAttribute(Qt::WA_DeleteOnClose);
    m_search->setAccessibleName("Search stages");
    m_search->setPlaceholderText(after == 0 ? "Search for a source" : QString("Add a stage below stage %1").arg(after));
    m_search->addAction(icon("search", &Colours::muted), QLineEdit::LeadingPosition);
    m_list->setAccessibleName("Stages to add");
    m_list->setItemDelegate(new EntryDelegate(m_list));
    m_list->setFocusPolicy(Qt::NoFocus);
    m_list->setVerticalScrollMode(QAbstractItemView::ScrollPerPixel);
    QVBoxLayout* layout = column(this, 8, 4);
    layout->addWidget(m_search);
    layout->addWidget(m_list);
    connect(m_search, &QLineEdit::textChanged, this, &Palette::list);
    connect(m_list, &QListWidget::clicked, this, [this](const QModelIndex& index) { choose(index.row()); });
    list();
}

void Palette::popUp(const QPoint& point) {
    const QRect bounds = parentWidget()->window()->geometry().adjusted(8, 8, -8, -8);
    resize(QSize(px(470), px(480)).boundedTo(bounds.size()));
    move(std::min(point.x(), bounds.right() - width()),
         std::clamp(point.y(), bounds.top(), bounds.bottom() + 1 - height()));
    show();
    m_search->setFocus();
}

void Palette::list() {
    const bool searches = !m_search->text().trimmed().isEmpty();
    m_listed = searches ? matching(m_entries, m_search->text()) : m_entries;
    m_list->clear();
    const auto addHeading = [&](const QString& text) {
        (new QListWidgetItem(text, m_list))->setFlags(Qt::NoItemFlags);
    };
    for (int i = 0; i < std::ssize(m_listed); ++i) {
        const PaletteEntry& entry = m_listed[i];
        if (!searches && (i == 0 || entry.section != m_listed[i - 1].section))
            addHeading(headingOf(entry.section, m_after));
        auto* item = new QListWidgetItem(entry.title, m_list);
        item->setData(helpRole, entry.help);
        item->setData(entryRole, i);
        if (i == 0)
            m_list->setCurrentItem(item);
    }
    if (m_listed.empty())
        addHeading("No stage has these words. A Map can hold any function.");
}

void Palette::choose(int row) {
    const QListWidgetItem* item = m_list->item(row);
    if (!item || !item->data(entryRole).isValid())
        return;
    close();
    insertStage(m_document, m_after, m_listed[item->data(entryRole).toInt()].stage);
    inserted();
}

void Palette::keyPressEvent(QKeyEvent* event) {
    switch (event->key()) {
    case Qt::Key_Return:
    case Qt::Key_Enter: return choose(m_list->currentRow());
    case Qt::Key_Up:
    case Qt::Key_Down:
    case Qt::Key_PageUp:
    case Qt::Key_PageDown:
        // Straight to the list: a key that it ignores would otherwise come back here.
        static_cast<QObject*>(m_list)->event(event);
        return event->accept();
    default: QFrame::keyPressEvent(event);
    }
}

} // namespace shapescope::ui
