#include "ui/look/metrics.h"

#include <QFontMetrics>

namespace shapescope::ui {

int widthOf(const QString& text, const QFont& font) {
    return cachedMeasure(text, font, {}, [&] { return QFontMetrics(font).horizontalAdvance(text); });
}

QString elided(const QString& text, const QFont& font, int width) {
    return cachedMeasure(text, font, {width},
                         [&] { return QFontMetrics(font).elidedText(text, Qt::ElideRight, width + 1); });
}

} // namespace shapescope::ui
