#include "ui/flow/models/blocks.h"

#include "ui/look/text.h"

#include <algorithm>
#include <span>

// Branches that meet again become a block, then what repeats becomes one, and then, if the list is still long, what
// works at one resolution.

namespace shapescope::ui {
namespace {

constexpr int mostPlainLayers = 20;
constexpr int mostBlocks = 16;
/// Beyond this, even layers that are read from outside their block are folded.
constexpr int mostTangledBlocks = 60;
constexpr int longestPeriod = 16;

class BlockFinder {
public:
    explicit BlockFinder(const LayerGraph& graph) : m_graph(graph) {}

    std::vector<Block> find() && {
        const bool folds = m_graph.size() > mostPlainLayers;
        for (int begin = 0; begin < m_graph.size(); begin = m_blocks.back().end)
            m_blocks.push_back(folds ? branchingAt(begin) : Block{begin, begin + 1});
        if (!folds)
            return std::move(m_blocks);
        join(&BlockFinder::likeBlocksAt);
        join(&BlockFinder::repetitionAt);
        if (std::ssize(m_blocks) > mostBlocks)
            join(&BlockFinder::resolutionAt);
        return std::move(m_blocks);
    }

private:
    /// How many blocks join, and their title.
    using Run = std::pair<int, QString>;

    QString shapeAfter(int end) const {
        const std::vector<TensorSpec>& outputs = m_graph.layers[end - 1]->outputs;
        return outputs.empty() ? QString() : qs(outputs.front().shape.text());
    }

    /// "56 × 56": the sizes between the batch and the channels.
    QString resolutionOf(const Block& block) const {
        const std::vector<TensorSpec>& outputs = m_graph.layers[block.end - 1]->outputs;
        QStringList sizes;
        for (int axis = 1; !outputs.empty() && axis + 1 < outputs.front().rank(); ++axis)
            sizes << qs(outputs.front().shape.axes[axis].text());
        return sizes.join(" × ");
    }

    bool haveSameClasses(const Block& first, const Block& second) const {
        const auto layersOf = [&](const Block& block) {
            return std::span(m_graph.layers).subspan(block.begin, block.size());
        };
        return std::ranges::equal(layersOf(first), layersOf(second), {}, &LayerReport::className,
                                  &LayerReport::className);
    }

    bool mayFold(const Block& block) const {
        return block.end < m_graph.size() && m_graph.layers[block.begin]->className != "InputLayer";
    }

    /// It reads only the layer before it, and nothing after it does.
    bool continues(const Block& block) const {
        return m_graph.inputs[block.begin] == std::vector{block.begin - 1} &&
               m_graph.lastReaders[block.begin - 1] < block.end;
    }

    /// The layers between a fork and the place where all its branches meet, if one starts here.
    Block branchingAt(int begin) const {
        const int fork = begin - 1;
        Block single{begin, begin + 1};
        if (m_graph.inputs[begin] != std::vector{fork} || m_graph.lastReaders[fork] == begin)
            return single;
        int last = m_graph.lastReaders[fork];
        for (int i = begin; i <= last; ++i) {
            if (last + 1 >= m_graph.size() || last - begin > m_graph.size() / 2 || m_graph.inputs[i].empty() ||
                std::ranges::min(m_graph.inputs[i]) < fork)
                return single;
            last = i < last ? std::max(last, m_graph.lastReaders[i]) : last;
        }
        Block block{begin, last + 1, m_graph.layers[last]->className == "Add" ? "Residual block" : "Branching block"};
        // The activation after the sum belongs to it.
        if (const Block next{block.end, block.end + 1}; mayFold(next) && continues(next) &&
                                                        m_graph.layers[next.begin]->parameters == 0 &&
                                                        shapeAfter(next.end) == shapeAfter(block.end))
            ++block.end;
        for (int i = block.begin; i < block.end; ++i)
            block.parts.push_back({i, i + 1});
        return block;
    }

    /// How many blocks from that one on follow each other and pass the test.
    int lengthWhile(int first, const std::function<bool(int)>& fits, bool mustContinue = true) const {
        int next = first;
        while (next < std::ssize(m_blocks) && mayFold(m_blocks[next]) &&
               (next == first || !mustContinue || continues(m_blocks[next])) && fits(next))
            ++next;
        return next - first;
    }

    Run likeBlocksAt(int first) const {
        const Block& model = m_blocks[first];
        const int count = lengthWhile(first, [&](int i) {
            const Block& block = m_blocks[i];
            return !block.parts.empty() && block.title == model.title && resolutionOf(block) == resolutionOf(model) &&
                   (haveSameClasses(block, model) || shapeAfter(block.end) == shapeAfter(model.end));
        });
        return {count, model.title + QString(" × %1").arg(count)};
    }

    Run repetitionAt(int first) const {
        Run best;
        for (int period = 1; period <= longestPeriod; ++period) {
            const auto repeats = [&](int i) {
                return m_blocks[i].parts.empty() &&
                       (i < first + period || haveSameClasses(m_blocks[i], m_blocks[i - period]));
            };
            const int times = lengthWhile(first, repeats) / period;
            const QString name = period == 1 ? qs(m_graph.layers[m_blocks[first].begin]->className) : "Repeated block";
            if (times >= 2 && times * period >= 4 && times * period > best.first)
                best = {times * period, name + QString(" × %1").arg(times)};
        }
        return best;
    }

    Run resolutionAt(int first) const {
        const QString resolution = resolutionOf(m_blocks[first]);
        const int count = lengthWhile(
            first, [&](int i) { return resolutionOf(m_blocks[i]) == resolution; },
            std::ssize(m_blocks) <= mostTangledBlocks);
        if (count < 2 || m_blocks[first + count - 1].end - m_blocks[first].begin < 4)
            return {};
        return {count, resolution.isEmpty() ? "Layers" : "Layers at " + resolution};
    }

    void join(Run (BlockFinder::*runAt)(int) const) {
        std::vector<Block> joined;
        for (int first = 0; first < std::ssize(m_blocks);) {
            const auto [count, title] = (this->*runAt)(first);
            const auto begin = m_blocks.begin() + first;
            joined.push_back(count < 2 ? *begin
                                       : Block{begin->begin, begin[count - 1].end, title, {begin, begin + count}});
            first += std::max(count, 1);
        }
        m_blocks = std::move(joined);
    }

    const LayerGraph& m_graph;
    std::vector<Block> m_blocks;
};

} // namespace

std::vector<Block> blocksOf(const LayerGraph& graph) {
    return BlockFinder(graph).find();
}

} // namespace shapescope::ui
