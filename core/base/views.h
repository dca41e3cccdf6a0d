#pragma once

#include <optional>
#include <string>
#include <vector>

// The ways in which a component can be shown.

namespace shapescope {

enum class View { Hidden, Image, Mask, Boxes, Keypoints, Label, Text, Series, Target, Audio, Spectrogram, Column };

/// "mask"
std::string_view nameOf(View view);

/// What the four numbers of a box mean. A keypoint has only the first two.
struct BoxConvention {
    enum class Form { Corners, CornerAndSize, CentreAndSize };

    Form form = Form::Corners;
    bool yFirst = false;
    /// Of the image's width and height, and not in pixels.
    bool inFractions = false;

    bool operator==(const BoxConvention&) const = default;
};

/// A view that a person chose for a component.
struct ViewChoice {
    View view = View::Hidden;
    /// Of boxes and keypoints; without it, it is guessed.
    std::optional<BoxConvention> convention;

    /// Each view, and each of its conventions.
    static std::vector<ViewChoice> all();
    /// Nothing unless it is the `text` of one.
    static std::optional<ViewChoice> parse(std::string_view text);
    /// "mask", "boxes yxyx fractions", "keypoints xy pixels"
    std::string text() const;
    /// Of the convention: "y min, x min, y max, x max as fractions".
    std::string conventionText() const;
};

} // namespace shapescope
