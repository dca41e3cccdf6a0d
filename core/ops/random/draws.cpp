#include "core/ops/random/draws.h"

#include "core/base/vectorised.h"
#include "core/ops/random/seeding.h"
#include "core/tensor/visit.h"

#include <bit>
#include <cmath>
#include <numbers>

namespace shapescope {
namespace {

std::uint32_t low(std::uint64_t number) {
    return static_cast<std::uint32_t>(number);
}

std::uint32_t high(std::uint64_t number) {
    return static_cast<std::uint32_t>(number >> 32);
}

Error badSeed(const StaticShape& shape) {
    return Error(shape.rank() == 1 ? code::ShapeMismatch : code::RankMismatch,
                 "A stateless op needs a seed of the shape [2], but gets {}", shape.text())
        .blaming(shape.rank() == 1 ? axisOf("seed", 0) : rankOf("seed"));
}

Draws runDraws(Frame& in) {
    return {in.random().bits(), 0};
}

/// The seed is the last input.
Draws statelessDraws(Frame& in) {
    const Tensor& seed = in[in.size() - 1];
    if (seed.shape() != Shape{2})
        throw badSeed(seed.shape());
    return {static_cast<std::uint64_t>(seed.integerAt(0)), static_cast<std::uint64_t>(seed.integerAt(1))};
}

/// Where an op with a parameter `seed` gets its numbers.
struct Drawing {
    Draws (*start)(Frame&);
    EmitOptions options;
};

/// A stateless op's seed is appended to `inputs`. `kernel` and `dtype` are as for `streamFor`.
Drawing drawingOf(Call& call, std::vector<Symbol>& inputs, std::string_view kernel, DType dtype) {
    if (const auto generator = call["seed"].as<SeedGenerator>()) {
        if (std::optional<Tensor> seed = generator->nextStateless()) {
            inputs.push_back(call.constant(std::move(*seed)));
            return {statelessDraws, {}};
        }
    }
    if (!isStateless(call))
        return {runDraws, {Effect::Random, streamFor(call, kernel, dtype)}};
    const Symbol& seed = inputs.emplace_back(call.indexTensor("seed"));
    if (!seed.shape().admits({2}))
        throw badSeed(seed.shape());
    return {statelessDraws, {}};
}

std::vector<Symbol> emitWith(const Drawing& drawing, Call& call, const std::vector<Symbol>& inputs,
                             std::vector<TensorType> types, DrawingMultiKernel kernel) {
    const auto draw = [start = drawing.start, kernel = std::move(kernel)](Frame& in) {
        Draws draws = start(in);
        kernel(in, draws);
    };
    return call.emitMany(inputs, std::move(types), draw, drawing.options);
}

/// Draws the items from `first` on.
template <typename Draw>
[[gnu::flatten]] Tensor eachDrawn(Tensor result, Index first, Draw draw) {
    visitFloating(result.dtype(), [&]<typename T>(T) {
        for (T& item : std::span(result.mutableData<T>(), result.size()).subspan(first))
            item = static_cast<T>(draw());
    });
    return result;
}

/// `blocks` may have wrapped round, to move back.
void advance(simd::Philox& stream, std::uint64_t blocks) {
    const std::uint64_t next = (stream.counter[0] | std::uint64_t{stream.counter[1]} << 32) + blocks;
    stream.counter[0] = low(next);
    stream.counter[1] = high(next);
}

std::array<std::uint32_t, 4> blockOf(const simd::Philox& stream) {
    using simd::Philox;
    auto [block, key] = stream;
#pragma GCC unroll 10
    for (std::uint32_t round = 0; round < Philox::rounds; ++round) {
        const std::uint64_t a = std::uint64_t{Philox::factors[0]} * block[0],
                            b = std::uint64_t{Philox::factors[1]} * block[2];
        block = {high(b) ^ block[1] ^ (key[0] + round * Philox::keySteps[0]), low(b),
                 high(a) ^ block[3] ^ (key[1] + round * Philox::keySteps[1]), low(a)};
    }
    return block;
}

/// As many of `count` words or units as vectors can draw. Gives their number, and moves the counter on.
template <typename T>
Index drawnInVectors(void (*draw)(T*, const simd::Philox&, std::size_t), std::type_identity_t<T>* out, Index count,
                     simd::Philox& stream) {
    count -= count % static_cast<Index>(simd::Philox::stride);
    if (count > 0)
        draw(out, stream, count);
    advance(stream, count / 4);
    return count;
}

double wideUnitOf(std::uint32_t first, std::uint32_t second) {
    return std::bit_cast<double>(std::uint64_t{0x3ff00000 | (first & 0xfffff)} << 32 | second) - 1;
}

} // namespace

Draws::Draws(std::uint64_t first, std::uint64_t second) {
    const auto block = blockOf({{low(first), high(first), low(second), high(second)}, {0x3ec8f720, 0x02461e29}});
    m_stream = {{0, 0, block[2], block[3]}, {block[0], block[1]}};
}

void Draws::refill() {
    m_used = 0;
    if (m_singleBlocksLeft == 0) {
        m_count = drawnInVectors(simd::kernels().drawWords, m_words.data(), std::ssize(m_words), m_stream);
        return;
    }
    --m_singleBlocksLeft;
    m_count = std::ranges::copy(blockOf(m_stream), m_words.begin()).out - m_words.begin();
    advance(m_stream, 1);
}

bool Draws::returnsToBlock() {
    if (m_used % 4 != 0)
        return false;
    advance(m_stream, -((m_count - m_used) / 4));
    m_count = m_used;
    return true;
}

std::uint64_t Draws::longWord() {
    const std::uint64_t lower = word();
    return lower | std::uint64_t{word()} << 32;
}

double Draws::unit(DType dtype) {
    if (dtype == DType::Float64) {
        const std::uint32_t first = word();
        return wideUnitOf(first, word());
    }
    if (dtype == DType::Float32)
        return (word() & 0x7fffff) * 0x1p-23;
    return dtype == DType::Float16 ? (word() & 0x3ff) * 0x1p-10 : (word() & 0x7f) * 0x1p-7;
}

std::uint64_t Draws::below(std::uint64_t limit, DType dtype) {
    if (itemSize(dtype) == 8)
        return longWord() % limit;
    return high(limit) == 0 ? word() % low(limit) : word();
}

double Draws::normal(DType dtype) {
    if (m_spareNormal)
        return *std::exchange(m_spareNormal, std::nullopt);
    const double radius = std::sqrt(-2 * std::log(std::max(unit(computedAs(dtype)), 1e-7)));
    const double angle = 2 * std::numbers::pi * unit(computedAs(dtype));
    m_spareNormal = radius * std::cos(angle);
    return radius * std::sin(angle);
}

Tensor Draws::units(const Shape& shape, DType dtype) {
    Tensor result = Tensor::allocate(computedAs(dtype), shape);
    const simd::Kernels& kernels = simd::kernels();
    Index done = 0;
    if (dtype == DType::Float32 && returnsToBlock()) {
        done = drawnInVectors(kernels.drawUnits, result.mutableData<float>(), result.size(), m_stream);
    } else if (dtype == DType::Float64 && returnsToBlock()) {
        auto* items = result.mutableData<double>();
        done = drawnInVectors(kernels.drawWords, items, 2 * result.size(), m_stream) / 2;
        vectorised([items, done] {
            for (Index i = 0; i < done; ++i) {
                const auto words = std::bit_cast<std::uint64_t>(items[i]);
                items[i] = wideUnitOf(low(words), high(words));
            }
        });
    }
    return eachDrawn(std::move(result), done, [&] { return unit(dtype); });
}

Tensor Draws::normals(const Shape& shape, DType dtype, double mostDeviations) {
    Tensor result = Tensor::allocate(computedAs(dtype), shape);
    Index done = 0;
    while (result.dtype() == DType::Float32 && !m_spareNormal && returnsToBlock()) {
        float* fresh = result.mutableData<float>() + done;
        const Index count = drawnInVectors(simd::kernels().drawUnits, fresh, result.size() - done, m_stream);
        if (count == 0)
            break;
        simd::kernels().makeNormal(fresh, count);
        const auto isTooFar = [mostDeviations](float value) { return std::abs(value) >= mostDeviations; };
        done += std::isinf(mostDeviations) ? count : std::remove_if(fresh, fresh + count, isTooFar) - fresh;
    }
    return eachDrawn(std::move(result), done, [&] {
        while (true)
            if (const double value = normal(dtype); std::abs(value) < mostDeviations)
                return value;
    });
}

bool isStateless(const Call& call) {
    return call.op().semantics.is(Trait::Stateless);
}

std::vector<Symbol> emitSeeded(Call& call, std::optional<Index> seed, const std::vector<Symbol>& inputs,
                               std::vector<TensorType> types, DrawingMultiKernel kernel) {
    return emitWith({runDraws, {Effect::Random, seed}}, call, inputs, std::move(types), std::move(kernel));
}

std::vector<Symbol> emitDrawingMany(Call& call, std::vector<Symbol> inputs, std::vector<TensorType> types,
                                    DrawingMultiKernel kernel) {
    const Drawing drawing = drawingOf(call, inputs, call.op().name, types[0].dtype);
    return emitWith(drawing, call, inputs, std::move(types), std::move(kernel));
}

Symbol emitDrawnSelection(Call& call, std::vector<Symbol> inputs, TensorType type, DType drawn,
                          DrawingSelector selector) {
    const Drawing drawing = drawingOf(call, inputs, "tf.random.uniform", drawn);
    const auto draw = [start = drawing.start, selector = std::move(selector)](Selection& items, Frame& in) {
        Draws draws = start(in);
        selector(items, in, draws);
    };
    return call.emitSelection(inputs, std::move(type), draw, drawing.options);
}

Symbol emitDrawing(Call& call, std::vector<Symbol> inputs, TensorType type, DrawingKernel kernel) {
    return emitDrawingMany(call, std::move(inputs), {std::move(type)},
                           [kernel = std::move(kernel)](Frame& in, Draws& draws) { in.set(0, kernel(in, draws)); })[0];
}

Value drawUniform(Call& call, const Value& shape, const Value& low, const Value& high, DType dtype) {
    return call.use(isStateless(call) ? "tf.random.stateless_uniform" : "tf.random.uniform",
                    {shape, {"minval", low}, {"maxval", high}, {"dtype", dtype}, {"seed", call["seed"]}});
}

} // namespace shapescope
