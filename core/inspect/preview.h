#pragma once

#include "core/base/cancel.h"
#include "core/inspect/display_image.h"
#include "core/inspect/examples.h"
#include "core/tensor/observations.h"

#include <map>

namespace shapescope {

struct PreviewOptions {
    int stage = 0;
    /// Also keeps each image as it entered the stage.
    bool withBefore = false;
    Cancel cancel;
};

/// An example that has an image. The pixels lie in the store of its Preview.
struct Thumbnail {
    Bitmap after;
    /// The same record as it entered the stage, if that was asked for.
    Bitmap before;
    std::optional<Index> label;
    ExampleIndex index;
};

/// A sample of what leaves one stage, as far as it has been computed.
struct Preview {
    /// That of the OpenFile.
    std::uint64_t revision = 0;
    /// The one asked for. If that cannot run or fails at once, the nearest above it that gives data, or else 0.
    int stage = 0;
    int requestedStage = 0;
    DatasetSpec type;
    std::vector<Thumbnail> thumbnails;
    /// One block for all images, which goes back to the system at once, as thousands of small ones would not.
    std::shared_ptr<std::uint8_t[]> store;
    /// What was done to the images to show them; see DisplayImage::remark.
    std::string remark;
    std::map<Index, Index> labelCounts;
    /// The source of these elements, if its `label` argument chooses between fine and coarse labels; else 0.
    int labelSource = 0;
    Index elementCount = 0;
    bool hasBefore = false;
    /// Nothing was published before it.
    bool isFirst = true;
    bool isFinished = false;
    /// Once it is finished.
    RunEvidence evidence;
};

} // namespace shapescope
