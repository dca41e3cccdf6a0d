#pragma once

#include "core/base/cancel.h"
#include "core/formats/catalogue.h"

#include <functional>

namespace shapescope {

/// Bytes of the whole dataset.
using DownloadProgress = std::function<void(std::int64_t done, std::int64_t total)>;

/// Fetches the files that the dataset's cache folder lacks, and gives the path to open. A file gets its name only once
/// its SHA-256 is right; what an earlier attempt left is continued. The environment's SHAPESCOPE_MIRROR, if set, is
/// the only server asked, for MIRROR/NAME/FILE.
///
/// Throws Cancelled, or an Error whose help says where to get the files by hand. `progress` is called often.
std::string download(const KnownDataset& dataset, const DownloadProgress& progress = {}, const Cancel& cancel = {});

} // namespace shapescope
