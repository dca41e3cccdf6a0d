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
    /// Empty if it cannot be folded.
    QRect foldButton;
    /// On the connection: what a model does with the stage's elements. Empty if nothing.
    QRect purposeTag;
    std::vector<Text> texts;
    std::vector<Icon> icons;
    std::vector<Text> shapeTexts;
    std::vector<Unknown> unknowns;

    /// From the box's left edge.
    int railOffset = 0;

    /// `remark` is one more line of text in the box.
    static CardLayout of(const Card& card, const QPoint& topLeft, int right, const QString& remark);

    /// Where its connection runs down.
    int railX() const { return box.left() + railOffset; }
    /// Adds a stage below this one.
    QRect insertButton() const;
};

} // namespace shapescope::ui
