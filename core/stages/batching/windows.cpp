#include "core/stages/holding.h"
#include "core/stages/support.h"

#include <deque>

// Windows of neighbouring elements.

namespace shapescope {
namespace {

using enum StageInfo::Group;

struct Sliding {
    Index size = 1;
    Index shift = 1;
    Index stride = 1;
    bool dropsRemainder = false;

    /// How many elements of the input one whole window spans.
    Index reach() const {
        return static_cast<Index>(std::min<__int128_t>(__int128_t{size - 1} * stride + 1, INT64_MAX));
    }
};

Sliding slidingOf(const Tensor& size, const Tensor& shift, const Tensor& stride, const Tensor& drops) {
    return {checkedCount(size, "size", 1), checkedCount(shift, "shift", 1), checkedCount(stride, "stride", 1),
            drops.integerAt() != 0};
}

class WindowIterator : public ElementIterator {
public:
    WindowIterator(Run& run, StepPtr step, const Dataset& source, Sliding sliding, std::vector<int> nones)
        : ElementIterator(run, std::move(step)), m_input(source.iterate(run)), m_sliding(sliding),
          m_nones(std::move(nones)) {}

private:
    bool next(Element& element) override {
        const Index reach = m_sliding.reach();
        for (Element read; std::ssize(m_buffer) < reach && m_input.next(read, reach - m_buffer.size() + wanted() - 1);)
            if (m_skips > 0)
                --m_skips;
            else
                m_buffer.push_back(std::move(read));
        const Index held = std::ssize(m_buffer);
        if (held == 0 || (m_sliding.dropsRemainder && held < reach))
            return false;
        gather(element);
        m_skips = std::max<Index>(0, m_sliding.shift - held);
        m_buffer.erase(m_buffer.begin(), m_buffer.begin() + std::min(held, m_sliding.shift));
        return true;
    }

    void gather(Element& element) {
        m_members.clear();
        std::vector<Lineage> lineages;
        lineages.reserve((m_buffer.size() - 1) / m_sliding.stride + 1);
        for (std::size_t at = 0; at < m_buffer.size(); at += m_sliding.stride) {
            const Element& member = m_buffer[at];
            if (member.failure) {
                element = member;
                return;
            }
            m_members.push_back(&member);
            lineages.push_back(member.lineage);
        }
        element.lineage = joinedLineage(std::move(lineages), false);
        for (std::size_t i = 0; i < m_members[0]->components.size(); ++i)
            element.components.push_back(Tensor::holding(windowOver(i, element.lineage)));
        for (const int place : m_nones)
            element.components.insert(element.components.begin() + place,
                                      Tensor::holding(StoredDataset::make(Chunk(m_members.size()))));
    }

    /// Small tensors of one shape are stacked at once, which is cheaper than holding each.
    DatasetPtr windowOver(std::size_t component, const Lineage& lineage) const {
        constexpr std::size_t mostStackedBytes = 1 << 10;
        const Tensor& first = m_members[0]->components[component];
        const auto isAlike = [&](const Element* member) {
            return member->components[component].shape() == first.shape();
        };
        if (first.dtype() != DType::Variant && first.rank() < Shape::maxRank && first.byteSize() <= mostStackedBytes &&
            std::ranges::all_of(m_members, isAlike)) {
            Tensor rows = Tensor::allocate(first.dtype(), first.shape().inserted(0, std::ssize(m_members)));
            for (Index i = 0, size = first.size(); i < std::ssize(m_members); ++i)
                copyItems(rows, i * size, m_members[i]->components[component], 0, size);
            return std::make_shared<StoredDataset>(std::move(rows), lineage.parts);
        }
        Chunk window;
        for (const Element* member : m_members)
            window.push_back({{member->components[component]}, member->lineage});
        return StoredDataset::make(std::move(window));
    }

    Cursor m_input;
    Sliding m_sliding;
    /// Where the windows over None stand among the components.
    std::vector<int> m_nones;
    std::deque<Element> m_buffer;
    /// Those of its elements that the window at hand holds.
    std::vector<const Element*> m_members;
    Index m_skips = 0;
};

/// Each None becomes a leaf. `places` gets its position among the leaves, of which `count` have gone before.
void turnNonesIntoLeaves(Structure& structure, std::vector<int>& places, int& count) {
    if (structure.kind == Structure::Kind::None) {
        places.push_back(count);
        structure.kind = Structure::Kind::Leaf;
    }
    count += structure.kind == Structure::Kind::Leaf;
    for (Structure& item : structure.items)
        turnNonesIntoLeaves(item, places, count);
}

Value window(Call& call) {
    const StageInput input(call);
    const Symbol size = countArgument(call, "size");
    const std::vector<Symbol> inputs{input.symbol, size, call.has("shift") ? countArgument(call, "shift") : size,
                                     countArgument(call, "stride"), flagArgument(call, "drop_remainder")};
    DatasetType type{input.type.element};
    if (std::all_of(inputs.begin() + 1, inputs.end() - 1, [](const Symbol& count) { return knownValue(count) > 0; }) &&
        inputs[4].constant()) {
        const Sliding sliding =
            slidingOf(*size.constant(), *inputs[2].constant(), *inputs[3].constant(), *inputs[4].constant());
        type.cardinality = recounted(input.type.cardinality, [&](Index length) {
            const Index needed = sliding.dropsRemainder ? sliding.reach() : 1;
            return length == Cardinality::infinite ? length
                   : length < needed               ? 0
                                                   : (length - needed) / sliding.shift + 1;
        });
    }
    for (TensorType& component : type.element.components)
        component = TensorType::of(DatasetType{ElementType::single(component), {}, 0, input.type.batchAxes});
    std::vector<int> nones;
    int leafCount = 0;
    turnNonesIntoLeaves(type.element.structure, nones, leafCount);
    for (const int place : nones)
        type.element.components.insert(type.element.components.begin() + place,
                                       TensorType::of(DatasetType{{{Structure::Kind::None}}}));
    return emitDataset(call, inputs, type,
                       [nones, length = input.type.cardinality.expected, step = call.step()](Frame& in) {
                           const Sliding sliding = slidingOf(in[1], in[2], in[3], in[4]);
                           checkedHolding(sliding.reach(), length, "size");
                           return datasetOf([source = datasetIn(in[0]), sliding, nones, step](Run& run) {
                               return std::make_unique<WindowIterator>(run, step, *source, sliding, nones);
                           });
                       });
}

} // namespace

void registerWindows(Registry& registry) {
    addStage(registry, OpKind::Window,
             {"window",
              "Window",
              Batch,
              "self, size, shift=None, stride=1, drop_remainder=False, name=None",
              "Gathers neighbouring elements into small datasets, which flat_map can turn back into tensors.",
              {{"size", Field::Kind::Integer, "How many elements a window holds.", "3"},
               {"shift", Field::Kind::Integer, "How far one window starts from the last; by default its size."},
               {"stride", Field::Kind::Integer, "The distance between the elements within a window."},
               {"drop_remainder", Field::Kind::Flag, "Drops the last windows if they are short."}}},
             window);
}

} // namespace shapescope
