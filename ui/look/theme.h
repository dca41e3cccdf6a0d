#pragma once

#include <QColor>
#include <QFont>
#include <QIcon>
#include <QObject>

namespace shapescope::ui {

struct Colours {
    QColor surface, chrome, canvas, field, hover;
    /// Lines, from the lightest to the strongest.
    QColor border, edge, rail;
    QColor text, muted, faint;
    QColor accent, accentSoft, primary, primaryHover;
    QColor error, errorSoft, warning, warningSoft, good;
    /// Behind and in a `?`.
    QColor unknown, unknownText;
    QColor keyword, number, string;
};

/// The colours and the text size of the whole program, remembered between starts.
class Theme : public QObject {
    Q_OBJECT

public:
    static Theme& instance();

    bool isDark() const { return m_dark; }
    void setDark(bool dark);
    /// In per cent.
    int textSize() const { return m_textSize; }
    void setTextSize(int percent);

signals:
    void changed();

private:
    Theme();
    void apply();

    bool m_dark = false;
    int m_textSize = 100;
};

const Colours& lightColours();
const Colours& colours();

/// A length that grows with the text size.
int px(double length);
QFont textFont(double size = 13, QFont::Weight weight = QFont::Normal);
QFont codeFont(double size = 12, QFont::Weight weight = QFont::Normal);

/// From resources/icons. It takes the colour that the theme has when it is drawn.
QIcon icon(const QString& name, QColor Colours::*colour = &Colours::text);
void paintIcon(QPainter& painter, const QString& name, const QRectF& area, const QColor& colour);

} // namespace shapescope::ui
