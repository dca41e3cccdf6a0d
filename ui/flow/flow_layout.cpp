#include "ui/flow/flow_layout.h"

#include <algorithm>

namespace shapescope::ui {
namespace {

class FlowArranger {
public:
    FlowArranger(const std::vector<Card>& cards, int width)
        : m_cards(cards), m_width(width), m_farthest(px(14) + std::max(px(90), std::min(px(110), width / 3))),
          m_lefts(cards.size(), px(14)), m_readers(cards.size()), m_unwired(cards.size()) {
        for (const Card& card : cards)
            for (const int input : card.inputs)
                m_readers[input - 1].push_back(card.number);
    }

    FlowLayout arrange() && {
        int y = px(14);
        for (const Card& card : m_cards) {
            y = closeFrames(card.parent, y);
            place(card, y);
            makeWay(card);
            y = m_flow.cards.back().below.bottom();
        }
        y = closeFrames(0, y);
        for (const Card& card : m_cards)
            addRails(card);
        m_flow.size = {m_width, y + px(10)};
        return std::move(m_flow);
    }

private:
    void place(const Card& card, int top) {
        int left = m_lefts[card.number - 1];
        int right = m_width - px(26);
        if (card.parent != 0) {
            const QRect& outer = m_flow.cards[card.parent - 1].box;
            left = std::max(left, std::min(outer.left() + px(5), m_farthest));
            right = std::max(outer.right() - px(5), right - px(20));
        }
        if (card.fold == Card::Fold::Unfolded) {
            m_open.emplace_back(card.number, m_flow.frames.size());
            m_flow.frames.push_back({QRect(QPoint(left, top), QPoint(right, top)), card.parent == 0});
        }
        const QStringList& unwired = m_unwired[card.number - 1];
        m_flow.cards.push_back(
            CardLayout::of(card, {left, top}, right, unwired.isEmpty() ? QString() : "Reads " + unwired.join(", ")));
    }

    /// Moves the cards aside that its connections pass, or gives up those connections.
    void makeWay(const Card& card) {
        std::vector<int>& readers = m_readers[card.number - 1];
        const int clear = m_flow.cards.back().railX() + px(card.isStage() ? 13 : 9);
        for (; clear > m_farthest + 2 && !readers.empty() && readers.back() > card.number + 1; readers.pop_back())
            m_unwired[readers.back() - 1] << (card.isStage()        ? QString("stage %1").arg(card.number)
                                              : card.name.isEmpty() ? card.title
                                                                    : card.name);
        for (int passed = card.number + 1; !readers.empty() && passed < readers.back(); ++passed)
            m_lefts[passed - 1] = std::max(m_lefts[passed - 1], clear);
    }

    void addRails(const Card& card) {
        const CardLayout& source = m_flow.cards[card.number - 1];
        const QPoint start(source.railX(), source.below.top());
        const std::vector<int>& readers = m_readers[card.number - 1];
        if (readers.empty() && !source.shapeTexts.empty() && card.kind != Card::Kind::Loss)
            m_flow.rails.push_back({start, {start.x(), source.below.bottom() - px(card.isStage() ? 10 : 6)}});
        for (const int reader : readers) {
            const QRect& box = m_flow.cards[reader - 1].box;
            const QPoint end = start.x() < box.left() ? QPoint(box.left() + 1, box.top() + px(16))
                                                      : QPoint(start.x(), box.top() + px(8));
            m_flow.rails.push_back({start, end, std::ranges::count(m_cards[reader - 1].dashedInputs, card.number) > 0});
        }
    }

    /// Ends those within the card `parent` at `y`, and gives the place below them.
    int closeFrames(int parent, int y) {
        const int top = y;
        for (; !m_open.empty() && m_open.back().first != parent; m_open.pop_back()) {
            m_flow.frames[m_open.back().second].area.setBottom(y + px(1));
            y += px(5);
        }
        return y == top ? y : y + px(parent == 0 ? 9 : 4);
    }

    const std::vector<Card>& m_cards;
    int m_width;
    /// No card starts further to the right.
    int m_farthest;
    std::vector<int> m_lefts;
    /// For each card, in order, those that a rail leads to.
    std::vector<std::vector<int>> m_readers;
    /// For each card, the names of those that it reads without a rail.
    std::vector<QStringList> m_unwired;
    /// The unfolded cards around the next one, with the positions of their frames.
    std::vector<std::pair<int, std::size_t>> m_open;
    FlowLayout m_flow;
};

} // namespace

FlowLayout FlowLayout::of(const std::vector<Card>& cards, int width) {
    return FlowArranger(cards, width).arrange();
}

} // namespace shapescope::ui
