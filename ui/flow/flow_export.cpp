#include "ui/flow/flow_export.h"

#include "core/base/files.h"
#include "ui/flow/flow_painter.h"

#include <QBuffer>
#include <QFileInfo>
#include <QPainter>
#include <QPdfWriter>
#include <QSvgGenerator>

namespace shapescope::ui {

void exportFlow(const std::vector<Card>& cards, const QString& file) {
    std::vector<Card> printed = cards;
    for (Card& card : printed)
        card.fix.reset();
    const FlowLayout layout = FlowLayout::of(printed, px(460));
    const QRect area({}, layout.size);
    const auto paintOn = [&](QPaintDevice& device) {
        QPainter painter(&device);
        painter.fillRect(area, Qt::white);
        FlowPainter{printed, layout, lightColours()}.paint(painter, area);
    };
    QBuffer bytes;
    bytes.open(QIODevice::WriteOnly);
    const QString extension = QFileInfo(file).suffix().toLower();
    if (extension == "svg") {
        QSvgGenerator svg;
        svg.setOutputDevice(&bytes);
        svg.setViewBox(area);
        svg.setTitle("Input pipeline");
        paintOn(svg);
    } else if (extension == "pdf") {
        QPdfWriter pdf(&bytes);
        pdf.setResolution(72);
        pdf.setPageSize(QPageSize(layout.size, {}, QPageSize::ExactMatch));
        pdf.setPageMargins({});
        paintOn(pdf);
    } else if (extension == "png") {
        constexpr int sharpness = 3;
        // Qt paints nothing beyond this.
        if (layout.size.height() * sharpness > std::numeric_limits<std::int16_t>::max())
            throw Error(code::WriteFailed, "This flow is too long for a PNG image").helping("Export it as SVG");
        QImage image(layout.size * sharpness, QImage::Format_RGB32);
        image.setDevicePixelRatio(sharpness);
        paintOn(image);
        if (!image.save(&bytes, "PNG"))
            throw Error(code::WriteFailed, "There is not enough memory for the image");
    } else {
        throw Error(code::WriteFailed, "The name of an image of the flow must end in .png, .svg or .pdf");
    }
    writeFile(file.toStdString(), bytes.data().toStdString());
}

} // namespace shapescope::ui
