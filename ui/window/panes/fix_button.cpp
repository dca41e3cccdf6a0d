#include "ui/window/panes/fix_button.h"

#include "ui/look/metrics.h"
#include "ui/look/theme.h"

#include <QStyleOptionButton>
#include <QStylePainter>

namespace shapescope::ui {
namespace {

constexpr int fixButtonPadding = 13;

} // namespace

FixButton::FixButton(const QString& title, bool isPrimary)
    : QPushButton(QString(title).replace("&", "&&")), m_title(title), m_isPrimary(isPrimary) {
    setProperty("role", isPrimary ? "primary" : "");
    setAutoDefault(false);
    setCursor(Qt::PointingHandCursor);
    QSizePolicy policy(QSizePolicy::Maximum, QSizePolicy::Preferred);
    policy.setHeightForWidth(true);
    setSizePolicy(policy);
}

QSize FixButton::minimumSizeHint() const {
    return sizeHint().boundedTo({px(100), QWIDGETSIZE_MAX});
}

int FixButton::heightForWidth(int width) const {
    return sizeHint().height() + static_cast<int>(linesWithin(width).size() - 1) * fontMetrics().lineSpacing();
}

QStringList FixButton::linesWithin(int width) const {
    return width >= sizeHint().width() ? QStringList{m_title}
                                       : wrapped(m_title, font(), width - 2 * fixButtonPadding, 4);
}

void FixButton::paintEvent(QPaintEvent*) {
    QStylePainter painter(this);
    QStyleOptionButton option;
    initStyleOption(&option);
    option.text.clear();
    painter.drawControl(QStyle::CE_PushButton, option);
    painter.setPen(m_isPrimary ? Qt::white : colours().text);
    painter.drawText(rect().adjusted(fixButtonPadding, 0, 0, 0), Qt::AlignVCenter, linesWithin(width()).join('\n'));
}

} // namespace shapescope::ui
