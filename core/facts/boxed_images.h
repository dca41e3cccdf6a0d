#pragma once

#include "core/facts/boxes.h"
#include "core/facts/facts.h"

// An image with the boxes that belong to it, and what has been done to each.

namespace shapescope {

struct BoxedImage {
    /// Components of one stage.
    const FlowValue* image = nullptr;
    const FlowValue* boxes = nullptr;
    /// Of the first elements, without pixels. Empty if none has been run.
    std::vector<BoxSample> samples;
    /// A later function reads the boxes, and may drop or mend some.
    bool isReadLater = false;
};

/// Each where it is last seen, for a later map may still move the boxes.
std::vector<BoxedImage> boxedImagesOf(const Facts& facts);

/// The arithmetic behind boxes. Each is true if it may be so.
struct BoxChanges {
    /// Something is subtracted or negated, other than an edge from another edge.
    bool mirrors = false;
    bool shifts = false;
    bool scales = false;
    /// Their columns are taken apart, and so may have changed places.
    bool reorders = false;
    /// Edges are added to or subtracted from each other, as to get sizes.
    bool converts = false;
};

BoxChanges boxChangesOf(const Facts& facts, const FlowValue& boxes);

struct ImageSides {
    Index height = 0;
    Index width = 0;

    bool operator==(const ImageSides&) const = default;
};

/// The greatest that were seen, or else those of the type. 0 for one that is not known.
ImageSides greatestSidesOf(const Facts& facts, const FlowValue& image);

/// How many boxes are what, under one convention.
struct BoxCounts {
    Index all = 0;
    Index empty = 0;
    /// Of those that are not empty.
    Index outside = 0;
    /// The first that is empty, and the first outside, each with its image's size.
    BoxSample firstEmpty;
    BoxSample firstOutside;

    Index flawed() const { return empty + outside; }
};

BoxCounts countBoxes(std::span<const BoxSample> samples, const BoxConvention& convention);
/// The fewest that are empty or outside under any convention in the unit that the numbers have.
Index fewestFlawed(std::span<const BoxSample> samples);
/// As images of that size with these boxes. Padding is left out.
std::vector<BoxSample> boxSamplesOf(std::span<const Tensor> boxes, std::span<const ImageSides> sides);

} // namespace shapescope
