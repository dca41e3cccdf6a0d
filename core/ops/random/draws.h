#pragma once

#include "core/simd/kernels.h"
#include "core/trace/definer.h"

#include <array>

namespace shapescope {

/// Random numbers from Philox 4x32-10 (Salmon et al., 2011), formed as TensorFlow forms them, so that stateless ops
/// give its very values.
class Draws {
public:
    /// The stream of a stateless op with that seed.
    Draws(std::uint64_t first, std::uint64_t second);

    std::uint32_t word() {
        if (m_used == m_count)
            refill();
        return m_words[m_used++];
    }
    std::uint64_t longWord();
    /// In [0, 1), with as many bits as `dtype` holds.
    double unit(DType dtype = DType::Float32);
    /// In [0, limit), as for an integer of `dtype`.
    std::uint64_t below(std::uint64_t limit, DType dtype = DType::Int32);
    double normal(DType dtype = DType::Float32);
    /// A tensor of as many `unit`s, in the dtype that `dtype` is computed in.
    Tensor units(const Shape& shape, DType dtype);
    /// The same of `normal`s, each drawn again until it lies within that many deviations.
    Tensor normals(const Shape& shape, DType dtype, double mostDeviations);

private:
    void refill();
    /// Forgets the words that were made ahead, so that the counter is that of the next. False inside a block.
    bool returnsToBlock();

    simd::Philox m_stream;
    /// Most ops need a word or two, and get one block at a time. Those that go on get many.
    std::array<std::uint32_t, 4 * simd::Philox::stride> m_words;
    std::size_t m_count = 0;
    std::size_t m_used = 0;
    int m_singleBlocksLeft = 8;
    std::optional<double> m_spareNormal;
};

using DrawingKernel = std::function<Tensor(Frame&, Draws&)>;
using DrawingMultiKernel = std::function<void(Frame&, Draws&)>;
using DrawingSelector = std::function<void(Selection&, Frame&, Draws&)>;

/// Draws from the run's seed. Ops with one `seed`, as in EmitOptions, draw the same numbers for an element.
std::vector<Symbol> emitSeeded(Call& call, std::optional<Index> seed, const std::vector<Symbol>& inputs,
                               std::vector<TensorType> types, DrawingMultiKernel kernel);
/// The op's record says that its parameter `seed` alone decides its numbers.
bool isStateless(const Call& call);
/// For an op with a parameter `seed`: a stateless one draws from that tensor, any other from the run's seed.
Symbol emitDrawing(Call& call, std::vector<Symbol> inputs, TensorType type, DrawingKernel kernel);
std::vector<Symbol> emitDrawingMany(Call& call, std::vector<Symbol> inputs, std::vector<TensorType> types,
                                    DrawingMultiKernel kernel);
/// For an op that TensorFlow makes from uniform numbers of the dtype `drawn`.
Symbol emitDrawnSelection(Call& call, std::vector<Symbol> inputs, TensorType type, DType drawn,
                          DrawingSelector selector);
/// tf.random.uniform with this call's `seed`, stateless if the call is.
Value drawUniform(Call& call, const Value& shape, const Value& low, const Value& high, DType dtype = DType::Float32);

} // namespace shapescope
