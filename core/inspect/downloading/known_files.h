#pragma once

#include "core/formats/catalogue.h"
#include "core/inspect/download.h"

namespace shapescope {

/// As `download` by name, for any dataset's record.
std::string download(const KnownDataset& dataset, const DownloadProgress& progress = {}, const Cancel& cancel = {});

} // namespace shapescope
