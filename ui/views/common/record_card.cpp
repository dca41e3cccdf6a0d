#include "ui/views/common/record_card.h"

#include "ui/look/images.h"
#include "ui/look/text.h"
#include "ui/look/theme.h"
#include "ui/views/common/view_text.h"

#include <algorithm>

namespace shapescope::ui {

QFrame* recordCard(Document& document, const QImage& image, const QString& html) {
    return drawingCard(document, image.isNull() ? QPixmap() : squarePixmap(image, px(64)), html);
}

QFrame* drawingCard(Document& document, const QPixmap& drawing, const QString& html) {
    QFrame* card = frame("box");
    const bool isWide = drawing.width() > drawing.height();
    auto* parts = new QBoxLayout(isWide ? QBoxLayout::BottomToTop : QBoxLayout::LeftToRight);
    parts->setSpacing(isWide ? 6 : 12);
    if (!drawing.isNull()) {
        auto* label = new QLabel;
        label->setAccessibleName("Image of the record");
        label->setPixmap(drawing);
        label->setMinimumWidth(isWide ? 1 : 0);
        parts->addWidget(label, 0, Qt::AlignTop);
    }
    parts->addWidget(linkedLabel(document, html), 1);
    column(card, 10, 0)->addLayout(parts);
    return card;
}

QString componentsHtml(const std::vector<Tensor>& components, const DatasetSpec* type) {
    constexpr int mostLines = 6;
    const bool isTyped = type && type->element.components.size() == components.size();
    const QStringList titles = isTyped ? componentNames(type->element) : QStringList();
    const int label = isTyped ? type->label : -1;
    QStringList lines;
    for (int i = 0; i < std::min<Index>(std::ssize(components), mostLines); ++i) {
        const Tensor& tensor = components[i];
        const bool isFile = tensor.dtype() == DType::String && tensor.rank() == 0 && isEncodedImage(tensor.stringAt());
        const bool isNested = isTyped && type->element.components[i].dataset;
        const QString values = isFile              ? amount(std::ssize(tensor.stringAt()), "byte")
                               : tensor.rank() > 2 ? QString()
                                                   : briefValues(tensor, i == label ? type->classNames() : nullptr);
        lines << (isTyped ? codeHtml(titles[i] + " ") : "") +
                     mutedHtml(codeHtml(isNested ? "" : qs(specOf(tensor).text()).replace(' ', QChar::Nbsp) + " ")) +
                     codeHtml(values);
    }
    if (components.size() > mostLines)
        lines << mutedHtml("and " + amount(std::ssize(components) - mostLines, "more component"));
    return lines.join("<br>");
}

QWidget* witnessCards(const Inspection& inspection, const std::vector<Witness>& witnesses, int stage) {
    const int input = inspection.report().inputOf(stage);
    auto* cards = new QWidget;
    QHBoxLayout* line = row();
    // Beside a script's code there is room for one.
    if (inspection.inspected().script())
        line->setDirection(QBoxLayout::TopToBottom);
    constexpr std::size_t mostCards = 2;
    for (const Witness& witness : std::span(witnesses).first(std::min(witnesses.size(), mostCards))) {
        QString title = witness.records.empty() ? "An element" : recordName(witness.records.front());
        if (witness.records.size() > 1)
            title += " and others";
        line->addWidget(recordCard(inspection.document(), toQImage(firstImageIn(witness.components, px(192))),
                                   "<b>" + title.toHtmlEscaped() + "</b><br>" +
                                       componentsHtml(witness.components, inspection.typeOf(input))),
                        1);
    }
    column(cards, 0, 0)->addLayout(line);
    return cards;
}

} // namespace shapescope::ui
