#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>

namespace shapescope {

/// What an op does, however it is spelled: `x * k`, `k * x`, tf.multiply and np.multiply are all Multiply.
enum class OpKind : std::uint8_t {
    /// Nothing asks about it, or it is made of other ops, whose kinds then count.
    Other,

    // Values that no op computes
    Constant,
    Component, ///< Of the elements that leave a stage.

    // Item by item
    Identity,
    Cast,
    ConvertRange, ///< A cast that scales from the range of one dtype to that of the other.
    Add,
    Subtract,
    Multiply,
    Divide,
    FloorDivide,
    Maximum,
    Minimum,
    Clip,
    Round,
    Equal,
    NotEqual,
    Compare,
    Where,
    Math, ///< Any other function of numbers or bools.

    // Axes
    AssertShape,
    ShapeOf,
    Reshape,
    ExpandDims,
    Squeeze,
    Transpose,
    Reverse,
    Subscript,
    Slice,
    Gather,
    BooleanMask,
    Split,
    Concat,
    Stack,
    Tile,
    Pad,
    ToDense,
    Fill,
    Sequence, ///< Evenly spaced numbers.
    OneHot,
    Reduce,
    ArgMax, ///< Or the place of the least.
    Sort,
    MatMul,

    // Control
    Branch,
    MapRows,

    // Images
    DecodeImage,
    EncodeImage,
    Resize,
    Crop,
    Flip,
    Rotate, ///< By right angles, or about a diagonal.
    Warp,
    Brightness,
    JpegQuality,
    Colour, ///< Any other change of the pixels' values.
    Grayscale,
    ToRgb,
    Standardize,

    // Random numbers
    Uniform,
    Normal,
    Draw, ///< From any other distribution.
    Permute,
    Reseed,

    // Records and text
    Load,
    ReadFile,
    DecodeRaw,
    DecodeCsv,
    ParseTensor,
    ParseExample,
    SplitText,
    SplitBytes,
    Substring,
    JoinText,
    ReplaceText,
    ToNumber,
    Hash,
    Lookup,

    // Models
    Feed, ///< `fit` and its like.
    ModelInput,
    Weight,
    Dense,
    Convolution,
    Pooling,
    GlobalPooling,
    Recurrent,
    Embedding,
    Softmax,
    LogSoftmax,
    Sigmoid,
    Activation, ///< Any other.
    Dropout,
    Normalisation,
    Layer, ///< Any other that has no values.
    Loss,
    Metric,
    Prediction,

    // Sources
    FromSlices,
    FromTensors,
    Counter, ///< Numbers that no data holds: a range, a count or random ones.
    ListFiles,
    TextLines,
    CsvRows,
    FixedRecords,
    TfRecords,

    // Other stages
    Map,
    FlatMap,
    Enumerate,
    Filter,
    IgnoreErrors,
    Unique,
    Take,
    TakeWhile,
    Skip,
    Shard,
    Subset, ///< The elements at the positions in its Key.
    Shuffle,
    Repeat,
    Cache,
    Batch,
    PaddedBatch, ///< Or a ragged or sparse one: its examples may differ in shape.
    Rebatch,
    Bucket,
    Window,
    Group,
    Unbatch,
    Zip,
    Concatenate,
    Sample,
    Prefetch, ///< Or any other stage that changes only how the elements are made.
    AssertCount,
    ModelExpects
};

/// A property that ops of several kinds share.
enum class Trait : std::uint8_t {
    Elementwise,  ///< Each item of the result follows from the items at its place, once the operands are broadcast.
    KeepsValues,  ///< The items of the result are items of the first operand, perhaps in another dtype.
    Generates,    ///< Its operands give only the shape or the limits of the result.
    Partial,      ///< Finite operands can give NaN or infinity.
    TakesIndices, ///< Its sizes or positions must be integers.
    SizedByData,  ///< The sizes of its result depend on the values that it gets, and not only on their sizes.
    ReadsData,    ///< It gives what the data holds.

    OnImages,      ///< Its first operand is an image, with the channels last unless it has ChannelsFirst.
    ChannelsFirst, ///< It takes the last three axes for channels, height and width.
    MovesPixels,   ///< Items can end up at other places.
    Interpolates,  ///< It blends neighbouring pixels, unless its Method is the nearest one.

    Random,
    Stateless,  ///< Its Seed alone decides what it draws.
    Eager,      ///< Python draws it, and so only once if the function around it is traced.
    SharedDraw, ///< One draw serves all the images of a batch.

    KeepsOrder,  ///< The elements that a stage passes on keep their order.
    OneToOne,    ///< It gives one element for each that it gets.
    Drops,       ///< It drops elements by what they hold.
    Batches,     ///< It stacks the elements that it gets.
    Regroups,    ///< It gives any number of elements for each that it gets.
    Joins,       ///< Each element comes from one of several inputs.
    LoadsBatches ///< A source that gives batches, if it has a BatchSize.
};

class Traits {
public:
    constexpr Traits() = default;
    constexpr Traits(Trait trait) : m_bits(1U << static_cast<unsigned>(trait)) {}
    constexpr Traits(std::initializer_list<Trait> traits) {
        for (const Trait trait : traits)
            m_bits |= Traits(trait).m_bits;
    }

    constexpr bool intersects(Traits other) const { return (m_bits & other.m_bits) != 0; }
    constexpr Traits operator|(Traits other) const { return other.m_bits |= m_bits, other; }

private:
    std::uint32_t m_bits = 0;
};

/// Matches the ops that have any of some kinds or traits: `{OpKind::Cache, Trait::Batches}`.
class OpPattern {
public:
    /// Matches nothing.
    constexpr OpPattern() = default;
    constexpr OpPattern(OpKind kind) { m_kinds[wordOf(kind)] = bitOf(kind); }
    constexpr OpPattern(Trait trait) : m_traits(trait) {}
    constexpr OpPattern(std::initializer_list<OpPattern> alternatives) {
        for (const OpPattern& other : alternatives) {
            m_kinds = {m_kinds[0] | other.m_kinds[0], m_kinds[1] | other.m_kinds[1], m_kinds[2] | other.m_kinds[2],
                       m_kinds[3] | other.m_kinds[3]};
            m_traits = m_traits | other.m_traits;
        }
    }

    constexpr bool matches(OpKind kind, Traits traits) const {
        return (m_kinds[wordOf(kind)] & bitOf(kind)) != 0 || m_traits.intersects(traits);
    }

private:
    static constexpr unsigned wordOf(OpKind kind) { return static_cast<unsigned>(kind) / 64; }
    static constexpr std::uint64_t bitOf(OpKind kind) { return std::uint64_t{1} << static_cast<unsigned>(kind) % 64; }

    std::array<std::uint64_t, 4> m_kinds{};
    Traits m_traits;
};

/// All that analyses and checks know of an op, apart from its operands.
struct Semantics {
    OpKind kind = OpKind::Other;
    /// Those of its kind, and its own.
    Traits traits;

    Semantics() = default;
    Semantics(OpKind kind, Traits own = {});

    bool is(const OpPattern& pattern) const { return pattern.matches(kind, traits); }
};

} // namespace shapescope
