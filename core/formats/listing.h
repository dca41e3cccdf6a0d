#pragma once

#include "core/base/cancel.h"

#include <span>
#include <string>
#include <vector>

namespace shapescope {

/// The paths that match a pattern, sorted and spelt as TensorFlow gives them. `base` is the folder for a relative one.
std::vector<std::string> matchingPaths(const std::string& base, const std::string& pattern);

/// The endings of the images that Keras reads.
inline constexpr std::string_view imageEndings[] = {".bmp", ".gif", ".jpeg", ".jpg", ".png"};
inline constexpr std::string_view textEndings[] = {".txt"};
/// In either case.
bool hasEnding(std::string_view name, std::span<const std::string_view> endings);

/// The names of the folders in a folder, sorted, without hidden ones. Throws code::FileMissing.
std::vector<std::string> subfoldersOf(const std::string& folder);
/// The files at any depth, relative to `folder`, by folder and then by name. Throws code::FileMissing, and
/// code::LimitExceeded past some millions.
std::vector<std::string> filesBelow(const std::string& folder, bool followsLinks, const Cancel& cancel);

} // namespace shapescope
