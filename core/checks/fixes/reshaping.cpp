#include "core/checks/fixes/reshaping.h"

#include "core/checks/fixes/rewrite.h"
#include "core/checks/steps.h"

#include <algorithm>
#include <numeric>

namespace shapescope::checks {

std::vector<Reshaping> reshapingsOf(const TensorType& type, const std::vector<Index>& wanted) {
    const StaticShape& shape = type.shape;
    const StaticShape goal(std::vector<Dim>(wanted.begin(), wanted.end()));
    const int rank = shape.rank();
    std::vector<Reshaping> ways;
    for (int axis = rank; axis >= 0; --axis) {
        if (axis < rank && shape[axis].is(1) && goal.compatibleWith(shape.removed(axis)))
            ways.push_back({fmt::format("axis {} is one too many", axis), fmt::format("Drop axis {}", axis),
                            fmt::format("tf.squeeze($, {})", axis)});
        if (goal.compatibleWith(shape.inserted(axis, 1)) && goal[axis].is(1))
            ways.push_back({axis == rank && rank >= 2 ? "the channel axis is missing" : "an axis of size 1 is missing",
                            "Add an axis of size 1", fmt::format("tf.expand_dims($, {})", axis == rank ? -1 : axis)});
    }
    if (rank == goal.rank() && rank >= 2) {
        // The last axis trades places with the first of an example.
        const int first = rank >= 4 || isBatched(type) ? 1 : 0;
        for (const bool movesLast : {true, false}) {
            std::vector<Index> order(rank);
            std::iota(order.begin(), order.end(), 0);
            std::rotate(order.begin() + first, movesLast ? order.begin() + first + 1 : order.end() - 1, order.end());
            const auto fits = [&](Index axis, const Dim& dim) {
                return shape[static_cast<int>(axis)].compatibleWith(dim);
            };
            if (rank - first > 1 && std::ranges::equal(order, goal.dims(), fits))
                ways.push_back({movesLast ? "the channels come first" : "the channels come last",
                                movesLast ? "Move the channels last" : "Move the channels first",
                                fmt::format("tf.transpose($, {})", codeOf(order))});
        }
    }
    if (rank == goal.rank() && (rank == 3 || rank == 4)) {
        const bool sidesFit = shape.slice(0, rank - 1).compatibleWith(goal.slice(0, rank - 1));
        if (sidesFit && goal[-1].is(3)) {
            ways.push_back(
                {"the images have another number of channels", "Turn grey into RGB", "tf.image.grayscale_to_rgb($)"});
            ways.push_back({"the images have an alpha channel", "Drop the alpha channel", "$[..., :3]",
                            "The alpha channel is dropped"});
            std::erase_if(ways, [&](const Reshaping& way) {
                return shape[-1].is(way.cost.empty() ? 4 : 1) && way.reason.starts_with("the images");
            });
        }
        if (sidesFit && goal[-1].is(1))
            ways.push_back({"the images are in colour", "Turn RGB into grey", "tf.image.rgb_to_grayscale($)",
                            "The colours are dropped"});
        if (shape[-1].compatibleWith(goal[-1]) && goal[-3].known() && goal[-2].known())
            ways.push_back({"the images have another size",
                            fmt::format("Resize to {} x {}", goal[-3].size, goal[-2].size),
                            fmt::format("tf.image.resize($, [{}, {}])", goal[-3].size, goal[-2].size)});
    }
    const int lead = !wanted.empty() && wanted[0] < 0;
    if (rank != goal.rank() && rank >= lead && goal.slice(lead).isFull() &&
        shape.slice(lead).count().value_or(*goal.slice(lead).count()) == goal.slice(lead).count())
        ways.push_back({"the same numbers are arranged in other axes", "Reshape to " + goal.text(),
                        fmt::format("tf.reshape($, {})", codeOf(wanted, "-1"))});
    return ways;
}

} // namespace shapescope::checks
