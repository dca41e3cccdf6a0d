#include "core/inspect/viewing/figures/making.h"

#include <algorithm>
#include <cmath>

// Images, with the boxes and keypoints that lie over them.

namespace shapescope::viewing {
namespace {

constexpr Index mostMarks = 500;
/// Enough to tell whether a box surrounds something.
constexpr int guessingSide = 96;

/// Two numbers, and then whether it is visible.
std::vector<BoxNumbers> pointRowsOf(const Tensor& points) {
    const Index width = points.rank() > 1 ? points.shape().back() : 2;
    std::vector<BoxNumbers> rows(width >= 2 ? std::min(points.size() / width, mostMarks) : 0);
    for (Index row = 0; row < std::ssize(rows); ++row)
        rows[row] = {points.realAt(row * width), points.realAt(row * width + 1),
                     width > 2 ? points.realAt(row * width + 2) : 1};
    return rows;
}

bool isPointPadding(const BoxNumbers& point) {
    return point[0] <= 0 && point[0] == point[1];
}

/// With the size that the image has in the data.
BoxSample canvasOf(const Tensor& image, int longestSide) {
    const DisplayImage shown = displayImage(image, longestSide);
    return {.height = std::max<Index>(shown.height, 1),
            .width = std::max<Index>(shown.width, 1),
            .pixels = shown.pixels,
            .channelsFirst = shown.channelsFirst};
}

figure::Mark markAt(const BoxEdges& edges) {
    // Far enough to be seen as outside, and near enough to be drawn.
    const auto tamed = [](double share) {
        return std::isnan(share) ? 0 : static_cast<float>(std::clamp(share, -4., 4.));
    };
    return {.left = tamed(edges.left),
            .top = tamed(edges.top),
            .right = tamed(edges.right),
            .bottom = tamed(edges.bottom),
            .isOutside = edges.isOutside()};
}

std::optional<Index> classNumberOf(double value) {
    return std::abs(value) < 1e15 ? std::optional(static_cast<Index>(value)) : std::nullopt;
}

void addBoxes(figure::Picture& picture, const ComponentView& view, const Tensor& boxes, const Tensor& classes,
              const ClassNames& names, const BoxSample& canvas) {
    const std::vector<BoxNumbers> rows = boxRowsOf(boxes, view.hasClassFirst, mostMarks);
    for (Index row = 0; row < std::ssize(rows); ++row) {
        if (isBoxPadding(rows[row]))
            continue;
        const BoxEdges edges = edgesOf(rows[row], view.convention, canvas.height, canvas.width);
        figure::Mark& mark = picture.boxes.emplace_back(markAt(edges));
        mark.isEmpty = edges.isEmpty();
        const Index width = boxes.shape().back();
        if (row < classes.size() && classes.dtype() == DType::String)
            mark.name = printable(classes.stringAt(row), 40);
        else if (row < classes.size())
            mark.number = classNumberOf(classes.realAt(row));
        else if (width > 4)
            mark.number = classNumberOf(boxes.realAt(row * width + (view.hasClassFirst ? 0 : width - 1)));
        if (mark.number && names && *mark.number >= 0 && *mark.number < std::ssize(*names))
            mark.name = (*names)[*mark.number];
    }
}

void addKeypoints(figure::Picture& picture, const ComponentView& view, const Tensor& points, const BoxSample& canvas) {
    const std::vector<BoxNumbers> rows = pointRowsOf(points);
    const BoxConvention convention{BoxConvention::Form::Corners, view.convention.yFirst, view.convention.inFractions};
    for (Index row = 0; row < std::ssize(rows); ++row) {
        const BoxNumbers& point = rows[row];
        if (isPointPadding(point))
            continue;
        figure::Mark& mark = picture.keypoints.emplace_back(
            markAt(edgesOf({point[0], point[1], point[0], point[1]}, convention, canvas.height, canvas.width)));
        mark.number = points.rank() == 3 ? row % points.dim(1) : row;
        mark.isEmpty = point[2] <= 0;
        mark.isOutside = mark.isOutside && !mark.isEmpty;
    }
}

void addMarks(figure::Picture& picture, const ViewLayout& layout, const Examples& examples, Index position) {
    BoxSample canvas{.height = picture.image.height, .width = picture.image.width};
    if (!picture.image)
        return;
    Tensor classes;
    ClassNames names;
    for (const int i : layout.shownAs(View::Label)) {
        const Tensor part = examples.part(i, position);
        const std::vector<int> boxes = layout.shownAs(View::Boxes);
        if (!boxes.empty() && part.rank() + 1 == examples.part(boxes[0], position).rank()) {
            classes = part;
            names = layout.type.element.components[i].classNames;
        }
    }
    for (const int i : layout.shownAs(View::Boxes))
        addBoxes(picture, layout.components[i], examples.part(i, position), classes, names, canvas);
    for (const int i : layout.shownAs(View::Keypoints))
        addKeypoints(picture, layout.components[i], examples.part(i, position), canvas);
}

} // namespace

std::optional<BoxGuess> layOutPictures(ViewLayout& layout, const std::vector<Specimen>& specimens) {
    std::optional<BoxGuess> first;
    for (int i = 0; i < std::ssize(specimens); ++i) {
        ComponentView& view = layout.components[i];
        const Specimen& one = specimens[i];
        if (view.view == View::Mask) {
            std::set<Index> levels;
            for (const Tensor& part : one.parts)
                levels.merge(plateausOf(part).first);
            view.levels.assign(levels.begin(), levels.end());
        }
        const bool isBoxes = view.view == View::Boxes;
        view.hasClassFirst = isBoxes && startsWithClass(one.parts);
        if ((!isBoxes && view.view != View::Keypoints) || view.isConventionChosen || layout.type.image < 0)
            continue;
        std::vector<BoxSample> samples;
        for (const Tensor& part : one.parts) {
            BoxSample& sample =
                samples.emplace_back(canvasOf(specimens[layout.type.image].parts[samples.size()], guessingSide));
            sample.boxes = isBoxes ? boxRowsOf(part, view.hasClassFirst, mostMarks) : pointRowsOf(part);
            std::erase_if(sample.boxes, isBoxes ? isBoxPadding : isPointPadding);
            for (BoxNumbers& point : isBoxes ? std::span<BoxNumbers>() : sample.boxes)
                point[2] = 0;
        }
        const BoxGuess guess = isBoxes ? guessBoxConvention(samples) : guessKeypointConvention(samples);
        view.convention = guess.convention;
        first = isBoxes && i == layout.shownAs(View::Boxes)[0] ? guess : first;
    }
    return first;
}

void addPictures(Figure& figure, const ViewLayout& layout, const Examples& examples, Index position, int longestSide) {
    std::vector<figure::Picture> pictures;
    for (const int i : layout.shownAs(View::Image)) {
        DisplayImage image = displayImage(examples.part(i, position), longestSide);
        image.pixels = detached(image.pixels);
        if (image)
            pictures.push_back({.image = std::move(image), .imageComponent = i});
    }
    if (!pictures.empty())
        addMarks(pictures[0], layout, examples, position);
    // The first mask lies over the first image, and each further one over a copy of it.
    for (const int i : layout.shownAs(View::Mask)) {
        if (pictures.empty())
            pictures.emplace_back();
        else if (pictures[0].maskComponent >= 0)
            pictures.push_back({.image = pictures[0].image, .imageComponent = pictures[0].imageComponent});
        figure::Picture& masked = pictures[0].maskComponent < 0 ? pictures[0] : pictures.back();
        masked.maskComponent = i;
        addMask(masked, examples.part(i, position), layout.components[i], longestSide);
    }
    for (figure::Picture& picture : pictures) {
        if (picture.strayPixels > 0)
            figure.flaws.insert(figure::Flaw::StrayValues);
        if (std::ranges::any_of(picture.boxes, &figure::Mark::isEmpty))
            figure.flaws.insert(figure::Flaw::EmptyBox);
        if (std::ranges::any_of(picture.boxes, &figure::Mark::isOutside) ||
            std::ranges::any_of(picture.keypoints, &figure::Mark::isOutside))
            figure.flaws.insert(figure::Flaw::Outside);
        figure.panels.emplace_back(std::move(picture));
    }
}

} // namespace shapescope::viewing
