#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace shapescope::testing {

/// A way to write a script otherwise that keeps what it does.
struct Rephrasing {
    std::string_view name;
    /// The script once for each place where this applies, changed in that place. It goes by syntax alone, so a few of
    /// the results do not run, as when a NumPy array is taken for a tensor.
    std::vector<std::string> (*variantsOf)(const std::string& script);
};

const std::vector<Rephrasing>& rephrasings();

} // namespace shapescope::testing
