#pragma once

#include "ui/flow/card.h"

#include <QRect>

namespace shapescope::ui {

/// Where everything of one card lies. It names colours, so one layout can be painted in any theme.
struct CardLayout {
    struct Text {
        QRect area;
        QString text;
        QFont font;
        QColor Colours::*colour;
    };
    struct Icon {
        QRect area;
        Tone tone;
    };
    struct Unknown {
        QRect area;
        AxisPlace place;
        UnknownOriginPtr origin;
        /// "?", or "..." for an unknown rank.
        QString text;
    };

    QRect box;
    /// The connection below the box, on which the shapes stand.
    QRect below;
    QRect count;
    /// Empty if there is no fix.
    QRect fixButton;
    std::vector<Text> texts;
    std::vector<Icon> icons;
    std::vector<Text> shapeTexts;
    std::vector<Unknown> unknowns;

    /// Where its connection runs down.
    int railX() const;
    /// Adds a stage below this one.
    QRect insertButton() const;
};

/// Cards go from top to bottom. Those that a connection has to pass step aside, which makes the side lanes.
struct FlowLayout {
    std::vector<CardLayout> cards;
    QSize size;

    static FlowLayout of(const std::vector<Card>& cards, int width);
};

} // namespace shapescope::ui
