#include "ui/look/widgets.h"

#include "ui/look/metrics.h"
#include "ui/look/theme.h"

#include <QAbstractItemView>
#include <QComboBox>
#include <QFormLayout>
#include <QKeyEvent>
#include <QProgressBar>
#include <QScrollArea>
#include <QStyledItemDelegate>

#include <algorithm>
#include <memory>

namespace shapescope::ui {
namespace {

class WrappingRow : public QLayout {
public:
    void addItem(QLayoutItem* item) override { m_items.emplace_back(item); }
    int count() const override { return static_cast<int>(m_items.size()); }
    QLayoutItem* itemAt(int i) const override { return i < count() ? m_items[i].get() : nullptr; }
    QLayoutItem* takeAt(int i) override {
        if (i >= count())
            return nullptr;
        QLayoutItem* item = m_items[i].release();
        m_items.erase(m_items.begin() + i);
        return item;
    }
    Qt::Orientations expandingDirections() const override { return Qt::Horizontal; }
    bool hasHeightForWidth() const override { return true; }
    int heightForWidth(int width) const override { return arrange({0, 0, width, 0}, false); }
    QSize sizeHint() const override { return {0, heightForWidth(QWIDGETSIZE_MAX)}; }
    QSize minimumSize() const override { return sizeHint(); }
    void setGeometry(const QRect& area) override {
        QLayout::setGeometry(area);
        arrange(area, true);
    }

private:
    int arrange(const QRect& area, bool places) const {
        constexpr int widestLineGap = 6;
        int lineHeight = 0;
        for (const auto& item : m_items)
            lineHeight = std::max(lineHeight, item->sizeHint().height());
        QPoint at;
        for (const auto& item : m_items) {
            if (item->isEmpty())
                continue;
            const QSize size = item->sizeHint().boundedTo({area.width(), lineHeight});
            if (at.x() > 0 && at.x() + size.width() > area.width())
                at = {0, at.y() + lineHeight + std::min(spacing(), widestLineGap)};
            if (places)
                item->setGeometry({area.topLeft() + at + QPoint(0, (lineHeight - size.height()) / 2), size});
            at.rx() += size.width() + spacing();
        }
        return at.y() + lineHeight;
    }

    std::vector<std::unique_ptr<QLayoutItem>> m_items;
};

/// A layout asks a label that wraps for its size many times over, and each answer lays the whole text out.
class WrappingLabel : public QLabel {
public:
    QSize sizeHint() const override {
        return measured(0, [this] { return QLabel::sizeHint(); });
    }
    QSize minimumSizeHint() const override {
        return measured(0, [this] { return QLabel::minimumSizeHint(); });
    }
    int heightForWidth(int width) const override {
        return measured(width, [&] { return QLabel::heightForWidth(width); });
    }

private:
    template <typename Measure>
    std::invoke_result_t<Measure> measured(int width, const Measure& measure) const {
        ensurePolished();
        const QMargins edges = contentsMargins();
        return cachedMeasure(text(), font(),
                             {width, textFormat(), wordWrap(), hasHeightForWidth(),
                              static_cast<int>(alignment().toInt()), indent(), minimumWidth(), minimumHeight(),
                              maximumWidth(), edges.left(), edges.top(), edges.right(), edges.bottom()},
                             measure);
    }
};

class UndoFilter : public QObject {
public:
    using QObject::QObject;

    bool eventFilter(QObject*, QEvent* event) override {
        const auto* key = event->type() == QEvent::ShortcutOverride ? static_cast<QKeyEvent*>(event) : nullptr;
        return key && (key->matches(QKeySequence::Undo) || key->matches(QKeySequence::Redo));
    }
};

} // namespace

QLabel* label(const QString& text, const char* role) {
    auto* result = new WrappingLabel;
    result->setTextFormat(Qt::PlainText);
    result->setText(text);
    result->setWordWrap(true);
    result->setMinimumWidth(1);
    result->setProperty("role", role);
    return result;
}

QLabel* richLabel(const QString& html, const char* role) {
    QLabel* result = label({}, role);
    result->setTextFormat(Qt::RichText);
    result->setText(html);
    result->setTextInteractionFlags(Qt::TextSelectableByMouse | Qt::LinksAccessibleByMouse);
    result->setFocusPolicy(Qt::NoFocus);
    return result;
}

QLabel* iconLabel(const QIcon& icon) {
    auto* result = new QLabel;
    result->setPixmap(icon.pixmap(px(17)));
    result->setFixedSize(px(18), px(18));
    return result;
}

QPushButton* button(const QString& text, std::function<void()> action, const char* role) {
    auto* result = new QPushButton(QString(text).replace("&", "&&"));
    result->setProperty("role", role);
    result->setAutoDefault(false);
    result->setCursor(Qt::PointingHandCursor);
    QObject::connect(result, &QPushButton::clicked, result, std::move(action));
    return result;
}

QToolButton* iconButton(const QString& iconName, const QString& name, std::function<void()> action) {
    auto* result = new QToolButton;
    result->setIcon(icon(iconName, &Colours::muted));
    result->setToolTip(name);
    result->setAccessibleName(name);
    QObject::connect(result, &QToolButton::clicked, result, std::move(action));
    return result;
}

QComboBox* comboBox(const QString& name, const QStringList& items) {
    auto* result = new QComboBox;
    result->setAccessibleName(name);
    result->setItemDelegate(new QStyledItemDelegate(result));
    result->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    result->setMinimumContentsLength(8);
    result->setMaxVisibleItems(18);
    result->addItems(items);
    return result;
}

void leaveUndoToWindow(QWidget* field) {
    field->installEventFilter(new UndoFilter(field));
}

void showProgress(QProgressBar& bar, qint64 done, qint64 total) {
    constexpr int steps = 1000;
    bar.setTextVisible(false);
    bar.setMaximum(total > 0 ? steps : 0);
    bar.setValue(total > 0 ? static_cast<int>(std::min(done, total) * steps / total) : 0);
}

QFrame* frame(const char* role) {
    auto* result = new QFrame;
    result->setProperty("role", role);
    return result;
}

QScrollArea* scrolling(QWidget* content) {
    auto* area = new QScrollArea;
    area->setWidgetResizable(true);
    area->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    area->setFocusPolicy(Qt::NoFocus);
    area->setWidget(content);
    return area;
}

QVBoxLayout* column(QWidget* owner, int margin, int spacing) {
    auto* layout = new QVBoxLayout(owner);
    layout->setContentsMargins(margin, margin, margin, margin);
    layout->setSpacing(spacing);
    return layout;
}

QHBoxLayout* row(std::initializer_list<QWidget*> widgets, int spacing) {
    auto* layout = new QHBoxLayout;
    layout->setSpacing(spacing);
    for (QWidget* widget : widgets)
        layout->addWidget(widget);
    return layout;
}

QFormLayout* formLayout(QWidget* owner) {
    auto* form = new QFormLayout(owner);
    form->setContentsMargins({});
    form->setRowWrapPolicy(QFormLayout::WrapLongRows);
    form->setFieldGrowthPolicy(QFormLayout::AllNonFixedFieldsGrow);
    form->setHorizontalSpacing(12);
    form->setVerticalSpacing(8);
    return form;
}

QLayout* wrappingRow(int spacing) {
    auto* layout = new WrappingRow;
    layout->setSpacing(spacing);
    return layout;
}

void clear(QLayout* layout) {
    while (const std::unique_ptr<QLayoutItem> item{layout->takeAt(0)}) {
        if (QWidget* widget = item->widget()) {
            widget->hide();
            widget->deleteLater();
        } else if (item->layout()) {
            clear(item->layout());
        }
    }
}

LazyPane::LazyPane() {
    connect(&Theme::instance(), &Theme::changed, this, &LazyPane::invalidate);
}

void LazyPane::invalidate() {
    m_outdated = true;
    QMetaObject::invokeMethod(this, &LazyPane::refreshIfDue, Qt::QueuedConnection);
}

void LazyPane::showEvent(QShowEvent* event) {
    QFrame::showEvent(event);
    refreshIfDue();
}

void LazyPane::refreshIfDue() {
    if (isVisible() && std::exchange(m_outdated, false))
        refresh();
}

} // namespace shapescope::ui
