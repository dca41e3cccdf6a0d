#pragma once

#include "core/base/cancel.h"
#include "core/tensor/shape.h"

#include <string>
#include <vector>

namespace shapescope {

/// The pictures in a folder. Each folder in it that holds pictures, at any depth, is a class.
struct PictureFolder {
    /// Relative to the folder, sorted.
    std::vector<std::string> pictures;
    /// For each picture; empty if there are no classes.
    std::vector<Index> labels;
    /// Sorted: as numbers if all are numbers.
    std::vector<std::string> classNames;
    /// Hidden files and those with other endings. Of pictures in classes and pictures beside them, the fewer too.
    std::vector<std::string> strays;

    /// Throws code::FileMissing if the folder cannot be read.
    static PictureFolder find(const std::string& folder, const Cancel& cancel);
};

} // namespace shapescope
