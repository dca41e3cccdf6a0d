#pragma once

#include "core/formats/catalogue.h"
#include "core/inspect/downloading/partial_file.h"

#include <functional>

namespace shapescope {

/// Asks again for as long as that brings more of the file. Gives the reason for giving up; empty if the file is right.
std::string fetchFrom(const std::string& address, const RemoteFile& file, PartialFile& partial,
                      const std::function<void()>& tick);

} // namespace shapescope
