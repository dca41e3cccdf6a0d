#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace shapescope {

/// An argument that says how an op works, as against one that it works on.
enum class Attr : std::uint8_t {
    Axis,
    BatchDims,
    Permutation,
    Shape,
    Size,
    Begin,
    End,
    Key, ///< Of a subscript.
    Depth,
    OnValue,
    OffValue,
    Low,
    High,
    Delta,
    ValueRange,
    Method,
    Saturate,
    Training,
    Seed,

    Count,
    Shift,
    BatchSize,
    DropRemainder,
    BufferSize,
    Shuffle,
    Reshuffle,
    ShardCount,
    Workers
};

/// The attribute that libraries give a parameter of this name for. It holds for the ops that state a kind.
std::optional<Attr> attributeNamed(std::string_view parameter);

} // namespace shapescope
