#include "ui/look/theme.h"

#include "ui/base/preferences.h"
#include "ui/look/text.h"

#include <QApplication>
#include <QPalette>
#include <QRegularExpression>

#include <algorithm>

namespace shapescope::ui {
namespace {

const Colours& darkColours() {
    static const Colours dark{.surface = 0x171b23,
                              .chrome = 0x1c212b,
                              .canvas = 0x101319,
                              .field = 0x11151c,
                              .hover = 0x272e3b,
                              .border = 0x2a313e,
                              .edge = 0x394254,
                              .rail = 0x566178,
                              .text = 0xe4e8f0,
                              .muted = 0x98a3b8,
                              .faint = 0x626d82,
                              .accent = 0x6c9cff,
                              .accentSoft = 0x1f2d4a,
                              .primary = 0x3568dd,
                              .primaryHover = 0x4678ea,
                              .error = 0xff7b7b,
                              .errorSoft = 0x2e1b20,
                              .warning = 0xf0ad4a,
                              .warningSoft = 0x292218,
                              .good = 0x5ccb8a,
                              .unknown = 0x4d3813,
                              .unknownText = 0xffd188,
                              .keyword = 0xc4a1ff,
                              .number = 0x62d0c4,
                              .string = 0x9bd67f};
    return dark;
}

QString styleSheet(const Colours& c) {
    const std::pair<const char*, QColor> names[] = {{"surface", c.surface},
                                                    {"chrome", c.chrome},
                                                    {"canvas", c.canvas},
                                                    {"field", c.field},
                                                    {"hover", c.hover},
                                                    {"border", c.border},
                                                    {"edge", c.edge},
                                                    {"rail", c.rail},
                                                    {"text", c.text},
                                                    {"muted", c.muted},
                                                    {"faint", c.faint},
                                                    {"accent", c.accent},
                                                    {"accentSoft", c.accentSoft},
                                                    {"primary", c.primary},
                                                    {"primaryHover", c.primaryHover},
                                                    {"error", c.error}};
    QString sheet = resourceText(":/window.qss");
    for (const auto& [name, colour] : names)
        sheet.replace(QRegularExpression(QString("@%1\\b").arg(name)), colour.name());
    return sheet;
}

QPalette paletteOf(const Colours& c) {
    QPalette palette(c.chrome, c.surface);
    for (const auto role : {QPalette::WindowText, QPalette::Text, QPalette::ButtonText, QPalette::ToolTipText}) {
        palette.setColor(role, c.text);
        palette.setColor(QPalette::Disabled, role, c.faint);
    }
    palette.setColor(QPalette::Base, c.surface);
    palette.setColor(QPalette::AlternateBase, c.chrome);
    palette.setColor(QPalette::PlaceholderText, c.faint);
    palette.setColor(QPalette::Highlight, c.primary);
    palette.setColor(QPalette::HighlightedText, Qt::white);
    palette.setColor(QPalette::Link, c.accent);
    return palette;
}

QFont fontOf(const QStringList& families, QFont::StyleHint fallback, double size, QFont::Weight weight) {
    QFont font(families);
    font.setStyleHint(fallback);
    font.setPixelSize(px(size));
    font.setWeight(weight);
    return font;
}

constexpr int smallestText = 80;
constexpr int largestText = 200;

} // namespace

Theme& Theme::instance() {
    static Theme theme;
    // Applying asks the instance for its colours, so it cannot be part of constructing it.
    static bool applied = false;
    if (!std::exchange(applied, true))
        theme.apply();
    return theme;
}

Theme::Theme() {
    m_dark = preference("look/dark", QApplication::palette().window().color().lightness() < 128).toBool();
    m_textSize = std::clamp(preference("look/textSize", 100).toInt(), smallestText, largestText);
    QApplication::setStyle("Fusion");
}

void Theme::setDark(bool dark) {
    m_dark = dark;
    setPreference("look/dark", dark);
    apply();
}

void Theme::setTextSize(int percent) {
    m_textSize = std::clamp(percent, smallestText, largestText);
    setPreference("look/textSize", m_textSize);
    apply();
}

void Theme::apply() {
    QApplication::setPalette(paletteOf(colours()));
    QApplication::setFont(textFont());
    qApp->setStyleSheet(styleSheet(colours()));
    changed();
}

const Colours& lightColours() {
    static const Colours light{.surface = 0xffffff,
                               .chrome = 0xf8f9fb,
                               .canvas = 0xf0f2f6,
                               .field = 0xffffff,
                               .hover = 0xeceff4,
                               .border = 0xe1e5ec,
                               .edge = 0xcfd5e0,
                               .rail = 0xa6b0c2,
                               .text = 0x1b2333,
                               .muted = 0x5f6b80,
                               .faint = 0x9aa3b4,
                               .accent = 0x2f6bed,
                               .accentSoft = 0xe8effe,
                               .primary = 0x2f6bed,
                               .primaryHover = 0x2359cf,
                               .error = 0xcc2a2a,
                               .errorSoft = 0xfff5f5,
                               .warning = 0xb35c00,
                               .warningSoft = 0xfffaf0,
                               .good = 0x16803c,
                               .unknown = 0xffe4b3,
                               .unknownText = 0x854200,
                               .keyword = 0x7c3aed,
                               .number = 0x0b7f76,
                               .string = 0x3d7a16};
    return light;
}

const Colours& colours() {
    return Theme::instance().isDark() ? darkColours() : lightColours();
}

int px(double length) {
    return qRound(length * Theme::instance().textSize() / 100);
}

QFont textFont(double size, QFont::Weight weight) {
    return fontOf({"Inter"}, QFont::SansSerif, size, weight);
}

QFont codeFont(double size, QFont::Weight weight) {
    QFont font = fontOf({"JetBrains Mono NL", "JetBrains Mono"}, QFont::Monospace, size, weight);
    // Ligatures would draw `==` and `!=` as signs that nobody can type.
    font.setStyleStrategy(QFont::PreferNoShaping);
    return font;
}

} // namespace shapescope::ui
