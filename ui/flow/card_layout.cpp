#include "ui/flow/card_layout.h"

#include "ui/look/metrics.h"
#include "ui/look/text.h"

#include <algorithm>

namespace shapescope::ui {
namespace {

constexpr int mostMarks = 3;
constexpr int mostComponents = 6;

class CardBuilder {
public:
    CardBuilder(const Card& card, int left, int right, int top, const QString& remark)
        : m_card(card), m_isSlim(card.kind == Card::Kind::Layer || card.kind == Card::Kind::Block),
          m_left(left + px(m_isSlim ? 10 : 13)), m_right(right - px(m_isSlim ? 9 : 12)),
          m_y(top + px(m_isSlim ? 6 : 9)) {
        m_layout.railOffset = px(card.isStage() ? 17 : 9);
        card.isStage() ? addStageHeading() : addPartHeading();
        if (card.kind == Card::Kind::Loss)
            addShapes(m_left);
        addBody(remark);
        m_layout.box = QRect(QPoint(left, top), QPoint(right, m_y + px(m_isSlim ? 4 : 8)));
        m_y = m_layout.box.bottom() + px(card.isStage() ? 7 : 4);
        if (card.kind != Card::Kind::Loss)
            addShapes(m_layout.railX() + px(card.isStage() ? 16 : 10));
        addPurposes();
        m_y = card.isStage() ? std::max(m_y, m_layout.box.bottom() + px(20)) + px(6)
                             : std::max(m_y + px(2), m_layout.box.bottom() + px(12));
        m_layout.below = QRect(m_layout.box.bottomLeft(), QPoint(right, m_y));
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

    /// At the right, on the line that has been written last if there is room.
    void addCount() {
        const QFont small = textFont(11);
        const int countWidth = widthOf(m_card.count, small);
        if (countWidth > 0 && m_layout.texts.back().area.right() + px(8) + countWidth > m_right)
            m_y += m_line;
        m_layout.texts.push_back(
            textAt(m_right - countWidth, m_card.count, small, m_card.isStale ? &Colours::faint : &Colours::muted));
        m_layout.count = m_layout.texts.back().area;
        m_y += m_line + px(m_isSlim ? 0 : 2);
    }

    void addStageHeading() {
        const QFont bold = textFont(13, QFont::DemiBold);
        m_layout.texts.push_back(textAt(m_left, QString::number(m_card.number), bold, &Colours::faint));
        const int x = m_layout.texts.back().area.right() + px(8);
        m_layout.texts.push_back(textAt(x, elided(m_card.title, bold, m_right - x), bold, &Colours::text));
        addCount();
        addParagraph(m_card.code, m_left, m_code, &Colours::text, 3);
    }

    void addPartHeading() {
        int x = m_left;
        if (m_card.fold != Card::Fold::None) {
            const Tone chevron{m_card.fold == Card::Fold::Folded ? "next" : "down", &Colours::accent};
            m_layout.icons.push_back({QRect(x - px(2), m_y + px(2), px(14), px(14)), chevron});
            m_layout.foldButton = m_layout.icons.back().area.adjusted(-px(8), -px(8), px(4), px(8));
            x += px(16);
        }
        const QFont bold = textFont(m_isSlim ? 12 : 13, QFont::DemiBold);
        m_layout.texts.push_back(textAt(x, elided(m_card.title, bold, m_right - x), bold, &Colours::text));
        // A layer without arguments has its name there, if there is room.
        const QString detail = m_card.code.isEmpty() ? m_card.name : m_card.code;
        const bool isCode = m_card.kind != Card::Kind::Model && m_card.layers.size() <= 2 && !m_card.code.isEmpty();
        const QFont font = isCode ? codeFont(m_isSlim ? 11 : 12) : textFont(m_isSlim ? 11 : 12);
        const auto colour = isCode && !m_isSlim ? &Colours::text : &Colours::muted;
        const int after = m_layout.texts.back().area.right() + px(8);
        const bool fitsBeside = after + widthOf(detail, font) + px(8) + widthOf(m_card.count, textFont(11)) <= m_right;
        if (fitsBeside && detail != m_card.title)
            m_layout.texts.push_back(textAt(after, detail, font, colour));
        addCount();
        if (!fitsBeside)
            addParagraph(m_card.code, x, font, colour, m_isSlim ? 1 : 2);
    }

    void addPurposes() {
        if (m_card.purposes.isEmpty())
            return;
        const QFont font = textFont(11, QFont::DemiBold);
        const int x = m_layout.railX() + px(24);
        m_y += px(3);
        m_layout.shapeTexts.push_back(
            textAt(x, elided(m_card.purposesText(), font, m_right - x), font, &Colours::accent));
        m_layout.purposeTag = m_layout.shapeTexts.back().area.adjusted(-px(8), -1, px(8), 1);
        m_y += m_line + px(4);
    }

    void addBody(const QString& remark) {
        if (!m_card.classes.isEmpty()) {
            const int after = m_layout.texts.back().area.right() + px(8);
            const bool fitsBeside = after + widthOf(m_card.classes, textFont(12)) < m_right;
            m_y -= fitsBeside ? m_line : 0;
            addParagraph(m_card.classes, fitsBeside ? after : m_left, textFont(12), &Colours::muted, 1);
        }
        QFont italic = textFont(12);
        italic.setItalic(true);
        addParagraph(m_card.note, m_left, italic, &Colours::muted, 3);
        addParagraph(remark, m_left, italic, &Colours::muted, 4);
        for (int i = 0; i < std::min<int>(std::ssize(m_card.marks), mostMarks); ++i) {
            const Card::Mark& mark = m_card.marks[i];
            m_y += px(3);
            m_layout.icons.push_back({QRect(m_left, m_y + px(2), px(14), px(14)), mark.tone});
            addParagraph(mark.text, m_left + px(20), textFont(12), mark.tone.colour, 3);
        }
        if (m_card.fix) {
            const QFont font = textFont(12, QFont::Medium);
            m_y += px(10);
            for (const QString& line : wrapped(proseText(m_card.fix->title), font, m_right - m_left - px(20), 4)) {
                m_layout.texts.push_back(textAt(m_left + px(10), line, font, &Colours::accent));
                m_layout.fixButton |= m_layout.texts.back().area.adjusted(-px(10), -px(4), px(10), px(4));
                m_y += m_line;
            }
            m_y += px(6);
        }
    }

    void addShapes(int left) {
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
        if (rest > 0 || (count == 0 && m_card.isStage() && m_card.isReached && !m_card.isStale)) {
            const QString text = rest > 0 ? "and " + number(rest) + " more" : "no shapes";
            m_layout.shapeTexts.push_back(textAt(left, text, textFont(12), &Colours::muted));
            m_y += m_line;
        }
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
            if (x > wrapX && x + widthOf(text, m_code) > m_right + px(m_card.isStage() ? 22 : 10)) {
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
    /// A model has many cards of layers.
    const bool m_isSlim;
    int m_left;
    int m_right;
    int m_y;
    CardLayout m_layout;
};

} // namespace

CardLayout CardLayout::of(const Card& card, const QPoint& topLeft, int right, const QString& remark) {
    return CardBuilder(card, topLeft.x(), right, topLeft.y(), remark).layout();
}

QRect CardLayout::insertButton() const {
    return {railX() - px(9), below.center().y() - px(9), px(18), px(18)};
}

} // namespace shapescope::ui
