#pragma once

#include "core/base/cancel.h"
#include "core/tensor/shape.h"

#include <string>
#include <vector>

namespace shapescope {

/// The images in a folder. Each folder in it is a class, with the images that it holds at any depth.
struct ImageFolder {
    /// Relative to the folder, sorted.
    std::vector<std::string> images;
    /// For each image; empty if there are no classes.
    std::vector<Index> labels;
    /// Sorted: as numbers if all are numbers.
    std::vector<std::string> classNames;
    /// Those of them that have no images.
    std::vector<std::string> emptyClasses;
    /// Hidden files and those with other endings. Of images in classes and images beside them, the fewer too.
    std::vector<std::string> strays;

    /// Throws code::FileMissing if the folder cannot be read. WebP and TIFF files are images only with `allFormats`.
    static ImageFolder find(const std::string& folder, const Cancel& cancel, bool allFormats);
};

} // namespace shapescope
