#pragma once

#include "core/inspect/figure.h"

#include <QPixmap>

namespace shapescope::ui {

/// How strongly a mask covers its image, from 0 to 1. It is remembered between starts.
double maskOpacity();
void setMaskOpacity(double opacity);
/// The same for a class wherever it is drawn.
QColor classColour(Index number);
/// How values that are no class are drawn: as a pattern, in colours that no class has.
QBrush strayBrush();

/// Gives the part of `area` that the image fills.
QRectF paintPicture(QPainter& painter, const figure::Picture& picture, const QRectF& area);
/// The panels side by side. Gives the part of `area` that they fill.
QRectF paintFigure(QPainter& painter, const Figure& figure, const ViewLayout& layout, const QRectF& area);
/// How many times wider than high it is best drawn.
double aspectOf(const Figure& figure);
QPixmap figurePixmap(const Figure& figure, const ViewLayout& layout, int height);

} // namespace shapescope::ui
