#pragma once

#include "ui/look/images.h"

#include <QWidget>

namespace shapescope::ui {

/// One image at full size, beside a magnifier that prints the values of the pixels under the pointer.
class PixelView : public QWidget {
public:
    PixelView();

    void setTensor(const Tensor& tensor);
    /// The middle of that pixel, in this widget.
    QPoint pointOn(const QPoint& pixel) const;

protected:
    void paintEvent(QPaintEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override { mouseMoveEvent(event); }
    void keyPressEvent(QKeyEvent* event) override;

private:
    /// The left or the right of two squares.
    QRectF half(int which) const;
    QRectF imageArea() const;
    /// The pixels under the magnifier.
    QRect magnified() const;
    QStringList valuesAt(const QPoint& pixel) const;
    void probe(const QPoint& pixel);
    void paintMagnifier(QPainter& painter) const;

    Tensor m_tensor;
    QImage m_image;
    QPoint m_probe;
};

} // namespace shapescope::ui
