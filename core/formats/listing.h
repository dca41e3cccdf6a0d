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
/// Those of the images that TensorFlow cannot decode, and Shapescope can; and then those of both sorts.
inline constexpr std::string_view otherImageEndings[] = {".tif", ".tiff", ".webp"};
inline constexpr std::string_view pictureEndings[] = {".bmp", ".gif", ".jpeg", ".jpg",
                                                      ".png", ".tif", ".tiff", ".webp"};
inline constexpr std::string_view textEndings[] = {".txt"};
inline constexpr std::string_view soundEndings[] = {".wav"};
/// In either case. No ending starts with a letter.
bool hasEnding(std::string_view name, std::span<const std::string_view> endings);

/// Going by its name, it is what an interrupted run or download has left.
bool isUnfinished(std::string_view name);
/// "a.png, b.png and 7 more"
std::string namesText(const std::vector<std::string>& names);

/// The names of the folders in a folder, sorted, without hidden ones. Throws code::FileMissing.
std::vector<std::string> subfoldersOf(const std::string& folder);
/// Those of them that are no links back to the folder, or to one above it.
std::vector<std::string> subfoldersWithoutLoops(const std::string& folder);
/// The files at any depth, relative to `folder`, by folder and then by name. A link back to a folder that it lies in
/// is not followed. Throws code::FileMissing, and code::LimitExceeded past some millions.
std::vector<std::string> filesBelow(const std::string& folder, bool followsLinks, const Cancel& cancel);

} // namespace shapescope
