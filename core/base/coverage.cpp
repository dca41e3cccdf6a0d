#include "core/base/coverage.h"

#include "core/base/text.h"

#include <fmt/core.h>

namespace shapescope {

std::string_view nameOf(Unchecked::Kind kind) {
    constexpr std::string_view names[] = {"dataset", "function", "model", "pytorch", "code"};
    return names[static_cast<int>(kind)];
}

std::string Coverage::text() const {
    constexpr int mostNamed = 3;
    const std::string checked = counted(datasets, "dataset") + (models > 0 ? " and " + counted(models, "model") : "") +
                                " checked" + (extent.empty() ? "" : " ") + extent;
    if (isComplete())
        return datasets + models == 0 ? "" : checked;
    std::vector<std::string> parts;
    for (const Unchecked& part : unchecked)
        if (std::ssize(parts) < mostNamed)
            parts.push_back(
                !part.cellWords.empty() ? part.what + " in " + part.cellWords
                : part.line > 0
                    ? fmt::format("{} on line {}{}", part.what, part.line,
                                  part.file.empty() ? "" : " of " + part.file.substr(part.file.rfind('/') + 1))
                    : part.what);
    if (std::ssize(unchecked) > mostNamed)
        parts.push_back(counted(std::ssize(unchecked) - mostNamed, "other place"));
    const std::string last = parts.back();
    parts.pop_back();
    return parts.empty() ? fmt::format("{}; {} was not", checked, last)
                         : fmt::format("{}; {} and {} were not", checked, joined(parts), last);
}

} // namespace shapescope
