#pragma once

#include "ui/flow/flow_layout.h"

namespace shapescope::ui {

/// Paints the flow on the screen, or for a slide.
struct FlowPainter {
    const std::vector<Card>& cards;
    const FlowLayout& layout;
    const Colours& colours;
    /// Card numbers; 0 for none.
    int selected = 0;
    int hovered = 0;
    int lifted = 0;
    /// Of the `?` that was clicked.
    UnknownOriginPtr marked;
    bool hasFocus = false;

    void paint(QPainter& painter, const QRect& visible) const;
    /// Without its connections.
    void paintBox(QPainter& painter, const Card& card) const;

private:
    void paintRail(QPainter& painter, const FlowLayout::Rail& rail) const;
    void paintShapes(QPainter& painter, const Card& card) const;
    void paintArrow(QPainter& painter, const QRect& from, const QRect& to) const;
    void paintTexts(QPainter& painter, const std::vector<CardLayout::Text>& texts) const;
};

} // namespace shapescope::ui
