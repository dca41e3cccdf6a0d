#pragma once

#include "core/base/cancel.h"

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace shapescope {

struct PublicDataset {
    std::string name;  ///< "cifar-10"
    std::string title; ///< "CIFAR-10"
    std::int64_t bytes = 0;

    /// The file or folder to open, if it has been downloaded, or lies where Keras or torchvision leave it.
    std::optional<std::string> findOnDisk() const;
};

/// Those that can be downloaded.
const std::vector<PublicDataset>& publicDatasets();
/// Letter case, hyphens and underscores do not count. Throws Error, with the names that there are.
const PublicDataset& publicDataset(const std::string& name);

/// Bytes of the whole dataset.
using DownloadProgress = std::function<void(std::int64_t done, std::int64_t total)>;

/// Fetches the files that the dataset's cache folder lacks, and gives the path to open. A file gets its name only once
/// its SHA-256 is right; what an earlier attempt left is continued. The environment's SHAPESCOPE_MIRROR, if set, is
/// the only server asked, for MIRROR/NAME/FILE.
///
/// Throws Cancelled, or an Error whose help says where to get the files by hand. `progress` is called often.
std::string download(const PublicDataset& dataset, const DownloadProgress& progress = {}, const Cancel& cancel = {});

} // namespace shapescope
