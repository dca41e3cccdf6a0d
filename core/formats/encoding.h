#pragma once

#include "core/base/error.h"
#include "core/formats/byte_reader.h"

namespace shapescope {

/// The text that `encoded` gives, in UTF-8. Throws code::InvalidArgument for an unknown encoding, and on reading
/// code::FileCorrupt for bytes that the encoding does not have.
ByteReader decoded(ByteReader encoded, const std::string& encoding);
/// Nothing if an encoding is not known, or lacks some of the text.
std::optional<std::string> transcoded(std::string_view text, const std::string& from, const std::string& to);
/// Names the line and the argument `encoding`; nothing if about the first `bytes` are UTF-8.
std::optional<Error> whyNotUtf8(ByteReader reader, std::size_t bytes);
/// It starts with the byte order mark of UTF-16.
bool isUtf16(std::string_view head);

} // namespace shapescope
