#pragma once

#include "ui/flow/card_layout.h"

namespace shapescope::ui {

/// Cards go from top to bottom. Those that a connection has to pass step aside, which makes the side lanes. Where
/// there is no room for a further lane, a card names what it reads instead.
struct FlowLayout {
    /// It runs down from `start`, and turns right if `end` lies there.
    struct Rail {
        QPoint start;
        QPoint end;
        bool isDashed = false;
    };

    /// It lies behind an unfolded card and all that it holds.
    struct Frame {
        QRect area;
        bool isOutermost = false;
    };

    std::vector<CardLayout> cards;
    std::vector<Rail> rails;
    /// Outer ones come first.
    std::vector<Frame> frames;
    QSize size;

    static FlowLayout of(const std::vector<Card>& cards, int width);
};

} // namespace shapescope::ui
