#pragma once

#include "core/inspect/display_image.h"
#include "core/inspect/open_file.h"
#include "core/inspect/view_layout.h"

#include <set>

// One example, ready to be drawn.

namespace shapescope {
namespace figure {

/// In fractions of the picture. A keypoint has no extent.
struct Mark {
    float left = 0;
    float top = 0;
    float right = 0;
    float bottom = 0;
    /// Of a box, its class; of a keypoint, its position among those of its object.
    std::optional<Index> number;
    std::string name;
    /// A box of no area, or a keypoint that is marked as not visible.
    bool isEmpty = false;
    bool isOutside = false;
};

struct ClassArea {
    Index number = 0;
    Index pixels = 0;
};

/// An image with what lies over it.
struct Picture {
    /// In `classes`: a value that is no class, and a pixel that no plane of the mask covers.
    static constexpr std::uint8_t stray = 255;
    static constexpr std::uint8_t uncovered = 254;

    /// Of no items under a mask that stands alone.
    DisplayImage image;
    /// uint8 [height, width]: positions in `areas`. Of no items without a mask.
    Tensor classes;
    std::vector<ClassArea> areas;
    Index strayPixels = 0;
    std::vector<Mark> boxes;
    std::vector<Mark> keypoints;
    /// Each is -1 where there is none.
    int imageComponent = -1;
    int maskComponent = -1;
};

/// A text, or the words that ids stand for.
struct Passage {
    /// Bytes of `text`.
    struct Range {
        std::uint32_t begin = 0;
        std::uint32_t end = 0;
    };

    /// UTF-8. Of a very long one, only the start.
    std::string text;
    std::vector<Range> unknown;
    /// What lies before and after it was cut off.
    Range kept;
    /// In tokens, without padding and before any cut.
    Index length = 0;
    /// It came in tokens. The length of one string is in words.
    bool isTokens = true;
    Index unknownCount = 0;
    Index paddingBefore = 0;
    Index paddingAfter = 0;
    /// Nothing unless the words that the ids were made of are known.
    std::optional<Index> cutCount;
};

struct Line {
    /// Its position in the data; -1 for a target that belongs to no line.
    Index number = 0;
    std::vector<float> values;
    std::vector<float> target;
};

/// A window of a series. A long one keeps only every few steps.
struct Window {
    std::vector<Line> lines;
    Index steps = 0;
    Index usualSteps = 0;
    Index lineCount = 0;
    /// From one value that is kept to the next.
    Index stride = 1;
    /// The step of the first target.
    Index targetStep = 0;
};

struct Sound {
    /// The least and the greatest sample in each short stretch. Empty where the component is a spectrogram.
    std::vector<std::pair<float, float>> envelope;
    /// Time goes to the right, and frequency up.
    DisplayImage spectrogram;
    Index samples = 0;
    float peak = 0;
    /// The amplitude that fills the drawing.
    float fullScale = 1;
};

struct Cell {
    double number = 0;
    /// Of a string.
    std::optional<std::string> text;
};

/// One cell for each of ViewLayout::columns.
struct Row {
    std::vector<Cell> cells;
};

using Panel = std::variant<Picture, Passage, Window, Sound, Row>;

/// What is worth a look in an example.
enum class Flaw {
    StrayValues,
    EmptyBox,
    Outside,
    Cut,
    NoText,
    ShortWindow,
    TargetInWindow,
    NotFinite,
    Silent,
    Clipped
};

} // namespace figure

struct Figure {
    std::vector<figure::Panel> panels;
    std::set<figure::Flaw> flaws;

    /// Null if there is none.
    template <typename Panel>
    const Panel* first() const {
        for (const figure::Panel& panel : panels)
            if (const auto* found = std::get_if<Panel>(&panel))
                return found;
        return nullptr;
    }
    std::size_t byteSize() const;
};

/// That example of an element. No picture's side exceeds `longestSide`. It shares no memory with the element.
Figure figureOf(const ViewLayout& layout, const Element& element, Index position, int longestSide);

/// What a stage made of a record.
struct VisitFigure {
    std::shared_ptr<const ViewLayout> layout;
    Figure figure;
};

/// One for each visit, with no panels where the record did not pass. `views` is as in PreviewOptions.
std::vector<VisitFigure> figuresOf(const OpenFile& file, const std::vector<Visit>& visits, const Settings& views,
                                   int longestSide, const Cancel& cancel = {});

/// What the stages up to `options.stage` can make of one record: a thumbnail for each of `count` epochs, or for as many
/// as the time of a sample allows. The element of each thumbnail's index is its epoch.
Preview drawsOf(const OpenFile& file, const RecordPlace& record, int count, const PreviewOptions& options);

} // namespace shapescope
