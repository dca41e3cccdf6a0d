#pragma once

#include "core/base/error.h"
#include "core/tensor/dtype.h"

#include <array>

// From a dtype to its C++ type:  visitNumber(x.dtype(), [&]<typename T>(T) { ... x.data<T>() ... });
// Each visit compiles its body once per type, so take the narrowest that serves.

namespace shapescope {

/// Shape rules refuse what TensorFlow refuses, so a dtype that reaches a kernel without a case is unsupported.
[[noreturn]] void rejectDType(DType dtype);

template <typename Body>
decltype(auto) visitFloating(DType dtype, Body&& body) {
    if (dtype == DType::Float32)
        return body(float{});
    if (dtype == DType::Float64)
        return body(double{});
    rejectDType(dtype);
}

template <typename Body>
decltype(auto) visitInteger(DType dtype, Body&& body) {
    switch (dtype) {
    case DType::Int8: return body(std::int8_t{});
    case DType::Int16: return body(std::int16_t{});
    case DType::Int32: return body(std::int32_t{});
    case DType::Int64: return body(std::int64_t{});
    case DType::UInt8: return body(std::uint8_t{});
    case DType::UInt16: return body(std::uint16_t{});
    case DType::UInt32: return body(std::uint32_t{});
    case DType::UInt64: return body(std::uint64_t{});
    default: rejectDType(dtype);
    }
}

template <typename Body>
decltype(auto) visitNumber(DType dtype, Body&& body) {
    return isInteger(dtype) ? visitInteger(dtype, body) : visitFloating(dtype, body);
}

template <typename Body>
decltype(auto) visitNumberOrBool(DType dtype, Body&& body) {
    return dtype == DType::Bool ? body(bool{}) : visitNumber(dtype, body);
}

/// Everything that can be compared: numbers, bools and strings.
template <typename Body>
decltype(auto) visitComparable(DType dtype, Body&& body) {
    return dtype == DType::String ? body(Bytes{}) : visitNumberOrBool(dtype, body);
}

/// For moving items about: any dtype, as a type that copies it correctly and says nothing of its value.
template <typename Body>
decltype(auto) visitStorage(DType dtype, Body&& body) {
    if (dtype == DType::String)
        return body(Bytes{});
    if (dtype == DType::Variant)
        return body(ObjectPtr{});
    switch (itemSize(dtype)) {
    case 1: return body(std::uint8_t{});
    case 2: return body(std::uint16_t{});
    case 4: return body(std::uint32_t{});
    case 8: return body(std::uint64_t{});
    default: return body(std::array<std::uint64_t, 2>{});
    }
}

} // namespace shapescope
