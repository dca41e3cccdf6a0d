#include "core/audit/digest.h"

#include "core/base/random.h"
#include "core/tensor/composite.h"

#include <farmhash.h>

#include <algorithm>
#include <bit>
#include <cmath>

namespace shapescope::auditing {
namespace {

/// Larger tensors are images and sounds, whose bytes are hashed as they lie.
constexpr Index mostComparedByValue = 255;

std::uint64_t bitsOfValue(const Tensor& tensor, Index i, bool narrows) {
    double value = tensor.realAt(i);
    // Long ids would round to one another.
    if (isInteger(tensor.dtype()) && std::abs(value) >= 0x1p53)
        return digestOf(tensor.keyAt(i));
    if (narrows && std::abs(value) <= std::numeric_limits<float>::max())
        value = static_cast<float>(value);
    return std::isnan(value) ? 1 : std::bit_cast<std::uint64_t>(value + 0.0);
}

} // namespace

std::uint64_t digestOf(std::string_view bytes) {
    return util::Fingerprint64(bytes.data(), bytes.size());
}

std::uint64_t digestOf(const Tensor& tensor, bool narrows) {
    std::uint64_t digest = 0;
    if (const auto* sparse = tensor.object<Sparse>())
        return mixed(digestOf(sparse->indices), digestOf(sparse->values, narrows));
    if (const auto* ragged = tensor.object<Ragged>()) {
        for (Index row = 0; row < ragged->rowCount(); ++row)
            digest = mixed(digest, digestOf(ragged->row(row), narrows));
        return digest;
    }
    for (const Index size : tensor.shape())
        digest = mixed(digest, size);
    if (isPlain(tensor.dtype()) && (isComplex(tensor.dtype()) || tensor.size() > mostComparedByValue))
        return mixed(digest, digestOf((narrows ? castTo(tensor, DType::Float32) : tensor).bytes().view()));
    for (Index i = 0; i < tensor.size() && tensor.dtype() != DType::Variant; ++i)
        digest = mixed(digest, tensor.dtype() == DType::String ? digestOf(tensor.stringAt(i))
                                                               : bitsOfValue(tensor, i, narrows));
    return digest;
}

Tensor withoutPadding(const Tensor& vector) {
    Index length = vector.size();
    while (length > 0 && vector.keyAt(length - 1).find_first_not_of('\0') == std::string_view::npos)
        --length;
    return vector.view(0, {length});
}

} // namespace shapescope::auditing
