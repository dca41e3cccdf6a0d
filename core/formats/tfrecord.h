#pragma once

#include "core/formats/byte_reader.h"

// A TFRecord file is a row of records, each with its length and two checksums.

namespace shapescope {

/// `head` starts with a length and the right checksum for it.
bool isTfRecord(std::string_view head);
/// The next record; nothing at the end. Throws code::FileCorrupt. `index` is for messages.
std::optional<Bytes> readTfRecord(ByteReader& reader, std::int64_t index);
/// The record that ends where `tail`, the end of a file, does; nothing if it does not lie in there whole.
std::optional<Bytes> lastTfRecord(const Bytes& tail);
/// The record as a file holds it.
std::string framedRecord(std::string_view record);

} // namespace shapescope
