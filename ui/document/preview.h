#pragma once

#include "core/inspect/inspect.h"
#include "ui/document/document.h"
#include "ui/document/image.h"

#include <QImage>

#include <map>

namespace shapescope::ui {

/// Pixels that lie in the store of a Preview.
struct StoredImage {
    const uchar* pixels = nullptr;
    QSize size;
    QImage::Format format = QImage::Format_Invalid;

    /// Valid while the Preview is.
    QImage image() const { return pixels ? QImage(pixels, size.width(), size.height(), format) : QImage(); }
};

struct GalleryCell {
    StoredImage image;
    /// The same record as it entered the stage, if that was asked for.
    StoredImage before;
    std::optional<Index> label;
    Cursor cursor;
};

/// What leaves one stage, as far as it has been computed.
struct Preview {
    PlanPtr plan;
    /// The selected stage. If that cannot run or fails at once, the nearest above it that gives data, or else 0.
    int stage = 0;
    int requestedStage = 0;
    std::vector<GalleryCell> cells;
    /// One block for all images, which goes back to the system at once, as thousands of small ones would not.
    std::shared_ptr<uchar[]> store;
    /// How the images were put on the screen.
    QString remark;
    std::map<Index, Index> labelCounts;
    ClassNames classNames;
    Index elementCount = 0;
    bool isBatched = false;
    bool hasBefore = false;
    /// Nothing was published before it.
    bool isFirst = true;
    bool isFinished = false;
    /// Once it is finished.
    RunEvidence evidence;
};
using PreviewPtr = std::shared_ptr<const Preview>;

/// The bounds of any run that the person did not ask for.
RunOptions sampleRun(int stage, const Cancel& cancel);

/// Calls `publish` as soon as there is something to see, then now and again, and at the end.
void computePreview(const Report& outline, int stage, bool withBefore, const Cancel& cancel,
                    const std::function<void(PreviewPtr)>& publish);

} // namespace shapescope::ui
