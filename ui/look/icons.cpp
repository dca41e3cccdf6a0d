#include "ui/look/text.h"
#include "ui/look/theme.h"

#include <QIconEngine>
#include <QPainter>
#include <QPixmapCache>
#include <QSvgRenderer>

#include <algorithm>

namespace shapescope::ui {
namespace {

class ThemedIcon : public QIconEngine {
public:
    /// No colour means white, for use on a filled button.
    ThemedIcon(QString name, QColor Colours::*colour) : m_name(std::move(name)), m_colour(colour) {}

    void paint(QPainter* painter, const QRect& area, QIcon::Mode mode, QIcon::State) override {
        // What a wide area has to spare is the gap before a button's text.
        const QRect square(area.topLeft(), QSize(std::min(area.width(), area.height()), area.height()));
        paintIcon(*painter, m_name, square, colourFor(mode));
    }
    QPixmap pixmap(const QSize& size, QIcon::Mode mode, QIcon::State state) override {
        const QString key =
            QString("%1 %2 %3 %4").arg(m_name, colourFor(mode).name()).arg(size.width()).arg(size.height());
        QPixmap result;
        if (QPixmapCache::find(key, &result))
            return result;
        result = QPixmap(size);
        result.fill(Qt::transparent);
        QPainter painter(&result);
        paint(&painter, result.rect(), mode, state);
        painter.end();
        QPixmapCache::insert(key, result);
        return result;
    }
    QIconEngine* clone() const override { return new ThemedIcon(m_name, m_colour); }

private:
    QColor colourFor(QIcon::Mode mode) const {
        return !m_colour ? QColor(Qt::white) : mode == QIcon::Disabled ? colours().faint : colours().*m_colour;
    }

    QString m_name;
    QColor Colours::*m_colour;
};

} // namespace

QIcon icon(const QString& name, QColor Colours::*colour) {
    return QIcon(new ThemedIcon(name, colour));
}

void paintIcon(QPainter& painter, const QString& name, const QRectF& area, const QColor& colour) {
    QSvgRenderer(resourceText(":/icons/" + name + ".svg").replace("currentColor", colour.name()).toUtf8())
        .render(&painter, area);
}

} // namespace shapescope::ui
