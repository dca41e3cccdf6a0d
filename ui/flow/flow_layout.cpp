#include "ui/flow/flow_layout.h"

#include "ui/look/metrics.h"
#include "ui/look/text.h"

#include <QRegularExpression>
#include <QTextLayout>

#include <algorithm>

namespace shapescope::ui {
namespace {

constexpr int deepestLane = 3;
constexpr int mostMarks = 3;
constexpr int mostComponents = 6;

QStringList wrapped(QString text, const QFont& font, int width, int mostLines) {
    // Code may break after a bracket or a dot, and so need not within a name.
    static const QRegularExpression joint(R"((?<=[(.])(?=[A-Za-z_]))");
    const QChar mayBreak(0x200b);
    text.replace(joint, mayBreak);
    // Nor does a line break within a short shape.
    static const QRegularExpression shape(R"(\[[\d?, ]{1,20}\])");
    for (const QRegularExpressionMatch& match : shape.globalMatch(QString(text)))
        text.replace(match.capturedStart(), match.capturedLength(), match.captured().replace(' ', QChar::Nbsp));
    QTextOption option;
    option.setWrapMode(QTextOption::WrapAtWordBoundaryOrAnywhere);
    QTextLayout layout(text, font);
    layout.setTextOption(option);
    layout.beginLayout();
    QStringList lines;
    while (!text.isEmpty() && lines.size() < mostLines) {
        QTextLine line = layout.createLine();
        if (!line.isValid())
            break;
        line.setLineWidth(width);
        lines << (lines.size() + 1 < mostLines ? text.mid(line.textStart(), line.textLength())
                                               : elided(text.mid(line.textStart()), font, width));
    }
    layout.endLayout();
    return lines.replaceInStrings(mayBreak, QString()).replaceInStrings(QString(QChar::Nbsp), QString(" "));
}

std::vector<int> lanesOf(const std::vector<Card>& cards) {
    std::vector<int> lastReader(cards.size());
    for (const Card& card : cards)
        for (const int input : card.inputs)
            lastReader[input - 1] = card.number - 1;
    std::vector<int> lanes(cards.size());
    for (int from = 0; from < std::ssize(cards); ++from)
        for (int passed = from + 1; passed < lastReader[from]; ++passed)
            lanes[passed] = std::max(lanes[passed], std::min(lanes[from] + 1, deepestLane));
    return lanes;
}

class CardBuilder {
public:
    CardBuilder(const Card& card, int left, int right, int top)
        : m_card(card), m_left(left + px(13)), m_right(right - px(12)), m_y(top + px(9)) {
        addHeading();
        addBody();
        m_layout.box = QRect(QPoint(left, top), QPoint(right, m_y + px(8)));
        m_y = m_layout.box.bottom() + px(7);
        addShapes();
        m_layout.below = QRect(m_layout.box.bottomLeft(), QPoint(right, m_y + px(6)));
    }

    CardLayout layout() && { return std::move(m_layout); }

private:
    CardLayout::Text textAt(int x, const QString& text, const QFont& font, QColor Colours::*colour) const {
        return {QRect(x, m_y, widthOf(text, font), m_line), text, font, colour};
    }

    void addParagraph(const QString& text, int x, const QFont& font, QColor Colours::*colour, int mostLines) {
        const auto wrap = [&] { return wrapped(text.simplified(), font, m_right - x, mostLines); };
        for (const QString& line : cachedMeasure(text, font, {m_right - x, mostLines}, wrap)) {
            m_layout.texts.push_back(textAt(x, line, font, colour));
            m_y += m_line;
        }
    }

    void addHeading() {
        const QFont bold = textFont(13, QFont::DemiBold);
        const QFont small = textFont(11);
        m_layout.texts.push_back(textAt(m_left, QString::number(m_card.number), bold, &Colours::faint));
        const int x = m_layout.texts.back().area.right() + px(8);
        m_layout.texts.push_back(textAt(x, elided(m_card.title, bold, m_right - x), bold, &Colours::text));
        const int countWidth = widthOf(m_card.count, small);
        if (m_layout.texts.back().area.right() + px(8) + countWidth > m_right)
            m_y += m_line;
        m_layout.texts.push_back(
            textAt(m_right - countWidth, m_card.count, small, m_card.isStale ? &Colours::faint : &Colours::muted));
        m_layout.count = m_layout.texts.back().area;
        m_y += m_line + px(2);
    }

    void addBody() {
        addParagraph(m_card.code, m_left, m_code, &Colours::text, 3);
        if (!m_card.classes.isEmpty()) {
            const int after = m_layout.texts.back().area.right() + px(8);
            const bool fitsBeside = after + widthOf(m_card.classes, textFont(12)) < m_right;
            m_y -= fitsBeside ? m_line : 0;
            addParagraph(m_card.classes, fitsBeside ? after : m_left, textFont(12), &Colours::muted, 1);
        }
        QFont italic = textFont(12);
        italic.setItalic(true);
        addParagraph(m_card.note, m_left, italic, &Colours::muted, 3);
        for (int i = 0; i < std::min<int>(std::ssize(m_card.marks), mostMarks); ++i) {
            const Card::Mark& mark = m_card.marks[i];
            m_y += px(3);
            m_layout.icons.push_back({QRect(m_left, m_y + px(2), px(14), px(14)), mark.tone});
            addParagraph(mark.text, m_left + px(20), textFont(12), mark.tone.colour, 3);
        }
        if (m_card.fix) {
            const QFont font = textFont(12, QFont::Medium);
            const QString title = elided(proseText(m_card.fix->title), font, m_right - m_left - px(20));
            m_y += px(10);
            m_layout.texts.push_back(textAt(m_left + px(10), title, font, &Colours::accent));
            m_layout.fixButton = m_layout.texts.back().area.adjusted(-px(10), -px(4), px(10), px(4));
            m_y += m_line + px(6);
        }
    }

    void addShapes() {
        const int left = m_left + px(20);
        const int count = std::min<int>(std::ssize(m_card.components), mostComponents);
        int nameWidth = 0;
        int dtypeWidth = 0;
        for (int i = 0; i < count; ++i) {
            nameWidth = std::max(nameWidth, widthOf(m_card.components[i].name, m_code));
            dtypeWidth = std::max(dtypeWidth, widthOf(m_card.components[i].dtype, m_code));
        }
        nameWidth = std::min(nameWidth, (m_right - left) * 2 / 5);
        const int dtypeX = left + (nameWidth > 0 ? nameWidth + px(10) : 0);
        for (int i = 0; i < count; ++i) {
            const Card::Component& component = m_card.components[i];
            m_layout.shapeTexts.push_back(
                textAt(left, elided(component.name, m_code, nameWidth), m_code, &Colours::text));
            m_layout.shapeTexts.push_back(textAt(dtypeX, component.dtype, m_code, &Colours::muted));
            addShape(i, dtypeX + dtypeWidth + px(10), dtypeX);
            m_y += m_line + px(2);
        }
        const Index rest = std::ssize(m_card.components) - count;
        if (rest > 0 || (count == 0 && m_card.isReached && !m_card.isStale)) {
            const QString text = rest > 0 ? "and " + number(rest) + " more" : "no shapes";
            m_layout.shapeTexts.push_back(textAt(left, text, textFont(12), &Colours::muted));
            m_y += m_line;
        }
        m_y = std::max(m_y, m_layout.box.bottom() + px(20));
    }

    /// A shape that does not fit goes on from `wrapX` on the next line.
    void addShape(int component, int x, int wrapX) {
        const ShapeSpec& shape = m_card.components[component].shape;
        const auto write = [&](const QString& text) {
            m_layout.shapeTexts.push_back(textAt(x, text, m_code, &Colours::text));
            x += m_layout.shapeTexts.back().area.width();
        };
        const auto writeUnknown = [&](const QString& text, int axis, const UnknownOriginPtr& origin) {
            const QRect area(x + 1, m_y, widthOf(text, m_code) + px(8), m_line);
            m_layout.unknowns.push_back({area, {m_card.number, component, axis}, origin, text});
            x = area.right() + 2;
        };
        const auto wrapBefore = [&](const QString& text) {
            if (x > wrapX && x + widthOf(text, m_code) > m_right + px(22)) {
                x = wrapX;
                m_y += m_line;
            }
        };
        wrapBefore(qs(shape.text()) + " ");
        write("[");
        if (!shape.hasRank)
            writeUnknown("...", 0, shape.rankOrigin);
        for (int axis = 0; axis < shape.rank(); ++axis) {
            const AxisSpec& dim = shape.axes[axis];
            wrapBefore(qs(dim.text()) + ",");
            if (dim.known())
                write(qs(dim.text()));
            else
                writeUnknown("?", axis, dim.origin);
            if (axis + 1 < shape.rank())
                write(", ");
        }
        write("]");
    }

    const Card& m_card;
    const QFont m_code = codeFont();
    const int m_line = px(18);
    int m_left;
    int m_right;
    int m_y;
    CardLayout m_layout;
};

} // namespace

int CardLayout::railX() const {
    return box.left() + px(17);
}

QRect CardLayout::insertButton() const {
    return {railX() - px(9), below.center().y() - px(9), px(18), px(18)};
}

FlowLayout FlowLayout::of(const std::vector<Card>& cards, int width) {
    const std::vector<int> lanes = lanesOf(cards);
    FlowLayout flow;
    int y = px(14);
    for (const Card& card : cards) {
        const int left = px(14) + lanes[card.number - 1] * px(30);
        flow.cards.push_back(CardBuilder(card, left, width - px(26), y).layout());
        y = flow.cards.back().below.bottom();
    }
    flow.size = {width, y + px(10)};
    return flow;
}

} // namespace shapescope::ui
