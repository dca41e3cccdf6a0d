#pragma once

#include "core/base/bytes.h"

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

namespace shapescope {

enum class DType : std::uint8_t {
    Bool,
    Int8,
    Int16,
    Int32,
    Int64,
    UInt8,
    UInt16,
    UInt32,
    UInt64,
    Float16,
    BFloat16,
    Float32,
    Float64,
    Complex64,
    Complex128,
    String,
    Variant
};

/// What a variant tensor holds: a ragged or sparse tensor, a dataset, a table.
class Object {
public:
    virtual ~Object() = default;
};
using ObjectPtr = std::shared_ptr<const Object>;

/// TensorFlow's name: "float32".
std::string_view nameOf(DType dtype);
/// Knows aliases such as "half" and "double" too.
std::optional<DType> dtypeNamed(std::string_view name);

constexpr bool isInteger(DType dtype) {
    return dtype >= DType::Int8 && dtype <= DType::UInt64;
}
constexpr bool isUnsigned(DType dtype) {
    return dtype >= DType::UInt8 && dtype <= DType::UInt64;
}
constexpr bool isFloating(DType dtype) {
    return dtype >= DType::Float16 && dtype <= DType::Float64;
}
constexpr bool isHalf(DType dtype) {
    return dtype == DType::Float16 || dtype == DType::BFloat16;
}
constexpr bool isComplex(DType dtype) {
    return dtype == DType::Complex64 || dtype == DType::Complex128;
}
constexpr bool isReal(DType dtype) {
    return isInteger(dtype) || isFloating(dtype);
}
/// Items that are nothing but their bytes, so that memcpy copies them.
constexpr bool isPlain(DType dtype) {
    return dtype < DType::String;
}
/// The dtype in which kernels see and make tensors of `dtype`: 16-bit floats are computed as float32.
constexpr DType computedAs(DType dtype) {
    return isHalf(dtype) ? DType::Float32 : dtype;
}

constexpr std::size_t itemSize(DType dtype) {
    constexpr std::uint8_t sizes[] = {1, 1, 2, 4, 8, 1, 2, 4, 8, 2, 2, 4, 8, 8, 16, sizeof(Bytes), sizeof(ObjectPtr)};
    return sizes[static_cast<int>(dtype)];
}

/// The range of a bool, integer or floating dtype.
double lowestOf(DType dtype);
double highestOf(DType dtype);

template <typename T>
constexpr DType dtypeFor() {
    if constexpr (std::is_same_v<T, bool>)
        return DType::Bool;
    else if constexpr (std::is_integral_v<T>)
        return static_cast<DType>((std::is_signed_v<T> ? 1 : 5) + __builtin_ctz(sizeof(T)));
    else if constexpr (std::is_floating_point_v<T>)
        return sizeof(T) == 4 ? DType::Float32 : DType::Float64;
    else {
        static_assert(std::is_same_v<T, Bytes> || std::is_same_v<T, ObjectPtr>);
        return std::is_same_v<T, Bytes> ? DType::String : DType::Variant;
    }
}

} // namespace shapescope
