#include "core/base/views.h"

#include <array>

namespace shapescope {
namespace {

constexpr std::array<std::string_view, 12> viewNames = {"hidden", "image",  "mask",   "boxes", "keypoints",   "label",
                                                        "text",   "series", "target", "audio", "spectrogram", "column"};

struct CoordinateOrder {
    const char* word;
    const char* spelled;
};

CoordinateOrder coordinateOrderOf(View view, const BoxConvention& convention) {
    constexpr CoordinateOrder orders[][2] = {
        {{"xyxy", "x min, y min, x max, y max"}, {"yxyx", "y min, x min, y max, x max"}},
        {{"xywh", "x min, y min, width, height"}, {"yxhw", "y min, x min, height, width"}},
        {{"cxcywh", "x centre, y centre, width, height"}, {"cycxhw", "y centre, x centre, height, width"}},
        {{"xy", "x, y"}, {"yx", "y, x"}}};
    return orders[view == View::Keypoints ? 3 : static_cast<int>(convention.form)][convention.yFirst];
}

} // namespace

std::string_view nameOf(View view) {
    return viewNames[static_cast<std::size_t>(view)];
}

std::vector<ViewChoice> ViewChoice::all() {
    std::vector<ViewChoice> choices;
    for (std::size_t i = 0; i < viewNames.size(); ++i) {
        const auto view = static_cast<View>(i);
        choices.push_back({view});
        const int forms = view == View::Boxes ? 3 : view == View::Keypoints ? 1 : 0;
        for (const bool inFractions : {false, true})
            for (int form = 0; form < forms; ++form)
                for (const bool yFirst : {false, true})
                    choices.push_back({view, {{static_cast<BoxConvention::Form>(form), yFirst, inFractions}}});
    }
    return choices;
}

std::optional<ViewChoice> ViewChoice::parse(std::string_view text) {
    for (const ViewChoice& choice : all())
        if (choice.text() == text)
            return choice;
    return {};
}

std::string ViewChoice::text() const {
    std::string words(nameOf(view));
    if (!convention)
        return words;
    return words + " " + coordinateOrderOf(view, *convention).word +
           (convention->inFractions ? " fractions" : " pixels");
}

std::string ViewChoice::conventionText() const {
    return convention ? coordinateOrderOf(view, *convention).spelled +
                            std::string(convention->inFractions ? " as fractions" : " in pixels")
                      : "";
}

} // namespace shapescope
