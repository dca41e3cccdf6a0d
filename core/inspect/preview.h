#pragma once

#include "core/base/cancel.h"
#include "core/base/pipeline.h"
#include "core/inspect/display_image.h"
#include "core/inspect/examples.h"
#include "core/tensor/observations.h"

#include <map>

namespace shapescope {

// In figure.h, view_layout.h and view_summary.h.
struct Figure;
struct ViewLayout;
struct ViewSummary;

struct PreviewOptions {
    int stage = 0;
    /// Also keeps each example as it entered the stage.
    bool withBefore = false;
    Cancel cancel;
    /// As Pipeline::views, and over those.
    Settings views;
};

/// An example that can be shown. The pixels of its first image, if it has one, last as long as its Preview.
struct Thumbnail {
    Bitmap after;
    /// The same record as it entered the stage, if that was asked for.
    Bitmap before;
    std::optional<Index> label;
    ExampleIndex index;
    /// All that there is to show of it. Each is null if that is one plain image.
    std::shared_ptr<const Figure> figure;
    std::shared_ptr<const Figure> figureBefore;
};

/// A sample of what leaves one stage, as far as it has been computed.
struct Preview {
    /// That of the OpenFile.
    std::uint64_t revision = 0;
    /// The one asked for. If that cannot run or fails at once, the nearest above it that gives data, or else 0.
    int stage = 0;
    int requestedStage = 0;
    DatasetSpec type;
    /// How the components are shown, and what the thumbnails add up to. Both are null while `stage` is 0.
    std::shared_ptr<const ViewLayout> layout;
    std::shared_ptr<const ViewSummary> summary;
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
