#include "core/graph/elementwise_program.h"

#include "core/tensor/strided_layout.h"

#include <cstring>
#include <numeric>

namespace shapescope {
namespace {

constexpr auto vectorLength = static_cast<Index>(simd::lanes);
constexpr Index tileLength = 64 * vectorLength;

struct alignas(64) Tile {
    // A little longer, so that the same places in two tiles do not compete for the cache.
    std::array<float, tileLength + vectorLength> items;
};

/// `part` is repeated as a whole to fill `shape`.
bool repeatsWithin(const Shape& part, const Shape& shape) {
    const Index* first = std::find_if(part.begin(), part.end(), [](Index size) { return size != 1; });
    return std::equal(first, part.end(), shape.end() - (part.end() - first));
}

/// Gives the items of an input as floats, a tile at a time.
class TileFeed {
public:
    TileFeed(const Tensor& input, const Shape& shape, Index total, float* tile)
        : m_items(input.data<char>()), m_holdsFloats(input.dtype() == DType::Float32), m_tile(tile) {
        const Index size = input.size();
        if (size == 1) {
            std::fill_n(tile, vectorLength, m_holdsFloats ? *input.data<float>() : *input.data<std::uint8_t>());
            m_period = 1;
        } else if (size < total && repeatsWithin(input.shape(), shape)) {
            repeat(castTo(input, DType::Float32), std::min(total + vectorLength, tileLength));
        } else if (size < total) {
            m_items = m_expanded.emplace(StridedLayout::of(input.shape()).broadcast(shape).read(input)).data<char>();
        }
    }

    /// `count` is a multiple of a vector's length, or else less than that.
    simd::Operand at(Index first, Index count) const {
        if (m_period == 1)
            return {m_tile, 0};
        const auto* floats = reinterpret_cast<const float*>(m_items);
        const auto* bytes = reinterpret_cast<const std::uint8_t*>(m_items);
        if (m_period > 1)
            return {floats + first % m_period};
        if (count < vectorLength) {
            std::fill_n(m_tile, vectorLength, 1.0F);
            m_holdsFloats ? std::copy_n(floats + first, count, m_tile) : std::copy_n(bytes + first, count, m_tile);
        } else if (m_holdsFloats) {
            return {floats + first};
        } else {
            simd::kernels().fromBytes(m_tile, bytes + first, count);
        }
        return {m_tile};
    }

private:
    /// So often that `length` items follow any item of the first round.
    void repeat(const Tensor& floats, Index length) {
        m_period = floats.size();
        Tensor& rounds = m_expanded.emplace(Tensor::allocate(DType::Float32, {m_period + length}));
        copyItems(rounds, 0, floats, 0, m_period);
        for (Index done = m_period; done < rounds.size(); done *= 2)
            copyItems(rounds, done, rounds, 0, std::min(done, rounds.size() - done));
        m_items = rounds.data<char>();
    }

    const char* m_items;
    bool m_holdsFloats;
    float* m_tile;
    /// After so many items they repeat; 0 if they do not.
    Index m_period = 0;
    std::optional<Tensor> m_expanded;
};

void storeTile(Tensor& result, Index first, const float* tile, Index count) {
    if (result.dtype() == DType::Float32)
        std::copy_n(tile, count, result.mutableData<float>() + first);
    else if (count < vectorLength)
        std::copy_n(tile, count, result.mutableData<bool>() + first);
    else
        simd::kernels().toBytes(result.mutableData<std::uint8_t>() + first, tile, count);
}

} // namespace

ElementwiseProgram::ElementwiseProgram(int inputCount, std::vector<Instruction> instructions)
    : m_inputCount(inputCount), m_instructions(std::move(instructions)), m_tiles(inputCount), m_tileCount(inputCount) {
    std::iota(m_tiles.begin(), m_tiles.end(), 0);
    std::vector<const Instruction*> lastReaders(inputCount + m_instructions.size());
    for (const Instruction& instruction : m_instructions)
        for (const int value : instruction.operands)
            lastReaders[value] = &instruction;
    for (const Instruction& instruction : m_instructions) {
        const auto spent = std::ranges::find_if(
            instruction.operands, [&](int value) { return value >= inputCount && lastReaders[value] == &instruction; });
        m_tiles.push_back(spent == instruction.operands.end() ? m_tileCount++ : m_tiles[*spent]);
    }
}

void ElementwiseProgram::run(std::span<const Tensor* const> inputs, Tensor& result) const {
    struct Workspace {
        std::vector<Tile> tiles;
        std::vector<TileFeed> feeds;
        std::vector<simd::Operand> values;
    };
    thread_local Workspace workspace;
    auto& [tiles, feeds, values] = workspace;
    const Index total = result.size();
    if (total == 0)
        return;
    tiles.resize(std::max<std::size_t>(tiles.size(), m_tileCount));
    values.resize(std::max(values.size(), m_tiles.size()));
    feeds.clear();
    for (int i = 0; i < m_inputCount; ++i)
        feeds.emplace_back(*inputs[i], result.shape(), total, tiles[i].items.data());

    const auto compute = simd::kernels().compute;
    for (Index first = 0, count = 0; first < total; first += count) {
        const Index left = total - first;
        count = left < vectorLength ? left : std::min(left / vectorLength * vectorLength, tileLength);
        for (int i = 0; i < m_inputCount; ++i)
            values[i] = feeds[i].at(first, count);
        const bool writesResult = result.dtype() == DType::Float32 && count >= vectorLength;
        int value = m_inputCount;
        for (const Instruction& instruction : m_instructions) {
            simd::Operands operands;
            for (std::size_t i = 0; i < instruction.operands.size(); ++i)
                operands[i] = values[instruction.operands[i]];
            float* out = writesResult && &instruction == &m_instructions.back() ? result.mutableData<float>() + first
                                                                                : tiles[m_tiles[value]].items.data();
            compute(instruction.op, out, operands, std::max(count, vectorLength));
            values[value++] = {out};
        }
        if (!writesResult)
            storeTile(result, first, values[value - 1].items, count);
    }
    feeds.clear();
}

} // namespace shapescope
