#include "core/base/random.h"

#include <cmath>
#include <numbers>

namespace shapescope {

double Random::normal() {
    const double radius = std::sqrt(-2 * std::log(1 - unit()));
    return radius * std::cos(2 * std::numbers::pi * unit());
}

} // namespace shapescope
