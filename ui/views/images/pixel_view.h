#pragma once

#include "core/inspect/figure.h"
#include "ui/look/images.h"

#include <QWidget>

namespace shapescope::ui {

/// The pictures of one example, beside a magnifier that prints the values of the pixels under the pointer.
class PixelView : public QWidget {
public:
    struct Layers {
        figure::Picture picture;
        /// At full size, and the tensor that it shows.
        QImage image;
        Tensor values;
        /// Of no items if there is none over the image.
        Tensor mask;
    };
    using Content = std::vector<Layers>;

    PixelView();

    /// Takes long for a large image. Any thread may call it.
    static Content contentOf(const Figure& figure, const ViewLayout& layout, const Element& element, Index position);
    void setContent(Content content);
    /// The middle of that pixel of the picture that is magnified, in this widget.
    QPoint pointOn(const QPoint& pixel) const;

protected:
    void paintEvent(QPaintEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override { mouseMoveEvent(event); }
    void keyPressEvent(QKeyEvent* event) override;

private:
    /// There is a square for each picture, and a last one for the magnifier.
    QRectF square(int which) const;
    QRectF imageArea(int which) const;
    const QImage& image() const { return m_content[m_probed].image; }
    /// The pixels under the magnifier.
    QRect magnified() const;
    QStringList valuesAt(const QPoint& pixel) const;
    /// Empty where there is no mask.
    QString maskAt(const QPoint& pixel) const;
    void probe(const QPoint& pixel);
    void paintMagnifier(QPainter& painter) const;

    Content m_content;
    int m_probed = 0;
    QPoint m_probe;
};

} // namespace shapescope::ui
