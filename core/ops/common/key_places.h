#pragma once

#include "core/tensor/shape.h"

#include <tsl/robin_map.h>

#include <string_view>

namespace shapescope {

/// Where each key of a vocabulary or a table stands. The keys are views, as Tensor::keyAt gives them.
using KeyPlaces = tsl::robin_map<std::string_view, Index, std::hash<std::string_view>, std::equal_to<>,
                                 std::allocator<std::pair<std::string_view, Index>>, /*StoreHash=*/true>;

} // namespace shapescope
