#pragma once

#include "core/formats/byte_reader.h"

namespace shapescope {

/// What a compressed file holds. It throws as a ByteReader does.
std::unique_ptr<ByteStream> inflatingStream(const std::string& path, Compression compression);

} // namespace shapescope
