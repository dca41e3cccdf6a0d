#include "core/inspect/download.h"

#include "app/cli/commands.h"
#include "app/cli/terminal.h"

#include <fmt/core.h>

namespace shapescope::cli {

Status downloadCommand(const std::string& name, const Cancel& cancel) {
    const PublicDataset& dataset = publicDataset(name);
    std::optional<std::string> path = dataset.findOnDisk();
    if (path) {
        fmt::print(stderr, "{} is already on this computer.\n", dataset.title);
    } else {
        ProgressLine line;
        const auto show = [&](std::int64_t done, std::int64_t total) {
            if (line.isDue())
                line.show(fmt::format("{}: {} of {} MB", dataset.title, done / 1'000'000, total / 1'000'000));
        };
        path = download(dataset, show, cancel);
    }
    fmt::print("{}\n", *path);
    return Status::Fine;
}

} // namespace shapescope::cli
