#include "core/tensor/dtype.h"

#include "core/tensor/visit.h"

#include <array>
#include <limits>

namespace shapescope {
namespace {

constexpr std::array<std::string_view, 17> names = {
    "bool",    "int8",     "int16",   "int32",   "int64",     "uint8",      "uint16", "uint32", "uint64",
    "float16", "bfloat16", "float32", "float64", "complex64", "complex128", "string", "variant"};

} // namespace

std::string_view nameOf(DType dtype) {
    return names[static_cast<std::size_t>(dtype)];
}

std::optional<DType> dtypeNamed(std::string_view name) {
    for (std::size_t i = 0; i < names.size(); ++i)
        if (names[i] == name)
            return static_cast<DType>(i);
    if (name == "half")
        return DType::Float16;
    if (name == "float")
        return DType::Float32;
    if (name == "double")
        return DType::Float64;
    return std::nullopt;
}

double highestOf(DType dtype) {
    if (isHalf(dtype))
        return dtype == DType::Float16 ? 65504 : 0x1.fep127;
    return visitNumberOrBool(dtype, []<typename T>(T) { return static_cast<double>(std::numeric_limits<T>::max()); });
}

double lowestOf(DType dtype) {
    if (isFloating(dtype))
        return -highestOf(dtype);
    return visitNumberOrBool(dtype, []<typename T>(T) { return static_cast<double>(std::numeric_limits<T>::min()); });
}

void rejectDType(DType dtype) {
    throw unsupported(fmt::format("computing this with {} values", nameOf(dtype)));
}

} // namespace shapescope
