#include "core/facts/value_range.h"

#include "core/tensor/composite.h"

#include <fmt/format.h>

#include <algorithm>

namespace shapescope {

ValueRange ValueRange::of(std::span<const Tensor> tensors) {
    constexpr Index mostItemsRead = 20'000;
    ValueRange range;
    std::vector<double> seen;
    for (const Tensor& tensor : tensors) {
        const Tensor& values = storedValues(tensor);
        if (!isReal(values.dtype()) && values.dtype() != DType::Bool)
            return {};
        // The stride has no factor in common with a usual number of channels.
        for (Index i = 0; i < values.size(); i += values.size() / mostItemsRead * 6 + 1) {
            const double value = values.realAt(i);
            if (!std::isfinite(value))
                continue;
            range.least = range.count == 0 ? value : std::min(range.least, value);
            range.most = range.count++ == 0 ? value : std::max(range.most, value);
            range.mostClass = value == 255 ? range.mostClass : std::max(range.mostClass, value);
            range.isWhole = range.isWhole && value == std::floor(value);
            if (std::ssize(seen) < mostLevels && std::ranges::find(seen, value) == seen.end())
                seen.push_back(value);
        }
    }
    range.levels = static_cast<int>(seen.size());
    return range;
}

std::string ValueRange::text() const {
    return isWhole ? fmt::format("{:.0f} to {:.0f}", least, most) : fmt::format("{:.3g} to {:.3g}", least, most);
}

} // namespace shapescope
