#include "core/base/text.h"
#include "core/base/utf8.h"
#include "core/facts/value_range.h"
#include "core/inspect/viewing/figures/making.h"

#include <algorithm>
#include <cmath>

// Which view suits a component: by its role, its shape, its first values, its name, and what lies beside it.

namespace shapescope::viewing {
namespace {

constexpr Index shortestSound = 1'000;
constexpr Index mostMaskClasses = 200;

bool holdsFiles(const Specimen& one) {
    return one.isString() && one.rank() == 0 && std::ranges::any_of(one.parts, [](const Tensor& part) {
               return part.size() == 1 && isEncodedImage(part.stringAt());
           });
}

/// It has one line of samples, or two.
bool hasSoundShape(const Specimen& one) {
    return one.rank() == 1 || (one.rank() == 2 && std::min(one.shape[0], one.shape[1]) <= 2);
}

/// Complex numbers, as `stft` gives them.
bool holdsSpectra(const Specimen& one) {
    return isComplex(one.type->dtype) && one.rank() == 2;
}

bool isSound(const Specimen& one) {
    if (!hasSoundShape(one) || one.shape.count() < 2)
        return false;
    if (one.meaning == Meaning::Role::Audio || (one.shape.count() > mostColumns && one.isCalled("audio wav speech")))
        return true;
    const ValueRange range = ValueRange::of(one.parts);
    const bool swings = range.least < -0.2 * range.most && range.most > -0.2 * range.least;
    return one.shape.count() >= shortestSound && swings &&
           (one.type->dtype == DType::Int16 || (isFloating(one.type->dtype) && range.magnitude() <= 2));
}

/// Neighbours are more alike than any two of its numbers.
bool isSmooth(const Specimen& one) {
    double steps = 0;
    double spread = 0;
    for (const Tensor& part : one.parts) {
        for (Index i = 1; i < part.size(); ++i) {
            const double step = part.realAt(i) - part.realAt(i - 1);
            const double leap = part.realAt(i) - part.realAt((i + part.size() / 2) % part.size());
            steps += std::isfinite(step + leap) ? std::abs(step) : 0;
            spread += std::isfinite(step + leap) ? std::abs(leap) : 0;
        }
    }
    return steps < 0.45 * spread;
}

bool isIds(const Specimen& one, bool holdsWindows) {
    if (one.rank() != 1 || one.lexicon || one.isTokens)
        return one.rank() == 1;
    if (!isInteger(one.type->dtype) || one.type->dtype == DType::UInt8)
        return false;
    const bool varies = std::ranges::any_of(one.parts, [&](const Tensor& part) { return part.shape() != one.shape; });
    const auto isPadded = [](const Tensor& part) {
        return part.size() > 2 && (part.integerAt(0) == 0) != (part.integerAt(part.size() - 1) == 0);
    };
    const bool areMany = ValueRange::of(one.parts).levels > 12 && one.shape[0] >= 4;
    return one.isCalled("token _ids word") ||
           (!holdsWindows && areMany && !isSmooth(one) &&
            (varies || one.shape[0] >= 16 || 3 * std::ranges::count_if(one.parts, isPadded) > std::ssize(one.parts)));
}

bool isReadable(const Specimen& one) {
    return std::ranges::all_of(one.parts, [](const Tensor& part) {
        const std::string_view text = part.size() > 0 ? part.stringAt() : "";
        const auto isControl = [](unsigned char c) { return c < '\t' || (c > '\r' && c < ' '); };
        // A text in another encoding has few bytes that are not ASCII.
        const auto isHigh = [](unsigned char c) { return c > 127; };
        return std::ranges::none_of(text, isControl) &&
               (isUtf8(text) || 5 * std::ranges::count_if(text, isHigh) <= std::ssize(text));
    });
}

bool hasSentences(const Specimen& one) {
    Index spaces = 0;
    for (const Tensor& part : one.parts)
        spaces += part.size() == 1 ? std::ranges::count(part.stringAt(), ' ') : part.size();
    return spaces >= 2 * std::ssize(one.parts);
}

/// By itself, whatever lies beside it.
View loneView(const Specimen& one, const DatasetSpec& type) {
    if (one.isString())
        return holdsFiles(one)                              ? View::Image
               : one.rank() > 1 || !isReadable(one)         ? View::Hidden
               : one.shape.count() > 1 || hasSentences(one) ? View::Text
                                                            : View::Column;
    if (!one.isNumeric())
        return holdsSpectra(one) && one.meaning == Meaning::Role::Spectrogram ? View::Spectrogram : View::Hidden;
    const std::vector<View> possible = possibleViews(one);
    const auto can = [&](View view) { return std::ranges::count(possible, view) > 0; };
    if (isSound(one))
        return View::Audio;
    const bool isOfSound = one.meaning == Meaning::Role::Audio || one.meaning == Meaning::Role::Spectrogram;
    if (can(View::Spectrogram) && (isOfSound || one.isCalled("spectro mfcc mel_ _mel") || one.name == "mel"))
        return View::Spectrogram;
    if (isIds(one, type.holdsWindows))
        return View::Text;
    if (can(View::Boxes) && one.rank() == 2 && one.isCalled("box"))
        return View::Hidden;
    const bool isPicture = one.meaning == Meaning::Role::Image || one.type->dtype == DType::UInt8;
    const bool isSlim = one.rank() == 2 && one.shape[1] <= 32 && one.shape[0] >= 2 * one.shape[1];
    if (can(View::Image) && (one.rank() > 2 || isPicture || (!isSlim && !type.holdsWindows)))
        return View::Image;
    if (can(View::Series) && (one.rank() == 2 || type.holdsWindows || one.shape[0] > mostColumns ||
                              (one.shape[0] >= 8 && !one.isCalled("label") && isSmooth(one))))
        return View::Series;
    return can(View::Column) ? View::Column : View::Hidden;
}

/// Planes of zeros and ones, more or fewer than an image has.
bool holdsPlanes(const Specimen& one) {
    const ValueRange range = ValueRange::of(one.parts);
    return one.rank() == 3 && range.count > 0 && range.isWhole && range.least >= 0 && range.most == 1;
}

bool isMaskBeside(const Specimen& one, const Specimen& image) {
    const std::optional<ImageLayout> own = ImageLayout::of(one.shape), other = ImageLayout::of(image.shape);
    if (one.isMask || holdsPlanes(one))
        return true;
    if (!own || own->channels != 1)
        return false;
    std::set<Index> levels;
    double flat = 0;
    for (const Tensor& part : one.parts) {
        auto [values, share] = plateausOf(part);
        levels.merge(values);
        flat += share / static_cast<double>(one.parts.size());
    }
    const bool isNamed = one.isCalled("mask seg annot trimap label");
    // A clean digit beside a noisy one is flat too, but has the same channels and many greys.
    const bool isExact = ValueRange::of(one.parts).isWhole && ValueRange::of(one.parts).levels < ValueRange::mostLevels;
    return std::ssize(levels) <= mostMaskClasses && ((isNamed && (flat > 0.2 || one.isCalled("mask"))) ||
                                                     (flat > 0.6 && (isExact || (other && other->channels > 1))));
}

/// The one that the others lie over: of several, that with most channels and most different values.
int mainImageOf(const std::vector<Specimen>& specimens, const std::vector<View>& views) {
    int best = -1;
    const auto richness = [&](int i) {
        const Specimen& one = specimens[i];
        return std::pair(!one.isMask && !holdsPlanes(one) && !one.isCalled("mask seg annot"),
                         ImageLayout::of(one.shape).value_or(ImageLayout{.channels = 3}).channels > 1);
    };
    for (int i = 0; i < std::ssize(views); ++i)
        if (views[i] == View::Image && (best < 0 || richness(i) > richness(best)))
            best = i;
    return best;
}

void guessBesideImage(const std::vector<Specimen>& specimens, int image, int label, std::vector<View>& views) {
    const Specimen* boxes = nullptr;
    for (int i = 0; i < std::ssize(views); ++i) {
        const Specimen& one = specimens[i];
        const std::vector<View> possible = possibleViews(one);
        const auto can = [&](View view) { return std::ranges::count(possible, view) > 0; };
        const bool isNamedPoints = one.isCalled("point landmark joint kps");
        const auto isOneHot = [&] {
            const ValueRange range = ValueRange::of(one.parts);
            return one.type->classNames || (range.isWhole && range.least == 0 && range.most == 1);
        };
        if (i == image)
            views[i] = one.isMask ? View::Mask : View::Image;
        else if (can(View::Mask) && isMaskBeside(one, specimens[image]))
            views[i] = View::Mask;
        else if (can(View::Keypoints) && views[i] != View::Image &&
                 (isNamedPoints || (one.rank() > 1 && one.shape.back() <= 3 && !isOneHot())))
            views[i] = View::Keypoints;
        else if (can(View::Boxes) && (one.isCalled("box") || (!isOneHot() && (one.rank() == 2 || one.shape[0] == 4))))
            views[i] = View::Boxes;
        else if (views[i] != View::Image && !(views[i] == View::Text && (one.isString() || one.lexicon)))
            views[i] = i == label ? View::Label : View::Hidden;
        if (views[i] == View::Boxes && !boxes)
            boxes = &one;
    }
    if (!boxes || boxes->rank() != 2)
        return;
    int classes = -1;
    for (int i = 0; i < std::ssize(views); ++i) {
        const Specimen& one = specimens[i];
        const bool isWhole = one.isString() || (isReal(one.type->dtype) && ValueRange::of(one.parts).isWhole);
        if (one.rank() == 1 && one.shape[0] == boxes->shape[0] && isWhole && !one.isCalled("area crowd") &&
            (classes < 0 || one.isCalled("label class categ")))
            classes = i;
    }
    if (classes >= 0)
        views[classes] = View::Label;
}

/// A string for each example that names its class: by its own name, or as the last of a few, with few values.
bool isTextLabel(const Specimen& one, bool isLastOfFew) {
    if (!one.isString() || one.shape.count() != 1 || !isReadable(one))
        return false;
    std::set<std::string_view> values;
    for (const Tensor& part : one.parts)
        values.insert(part.size() == 1 ? part.stringAt() : "");
    return one.meaning == Meaning::Role::Label || one.isCalled("label class categ") ||
           (isLastOfFew && !hasSentences(one) && 4 * values.size() <= 3 * one.parts.size());
}

} // namespace

bool Specimen::isCalled(std::string_view words) const {
    return std::ranges::any_of(split(words, ' '),
                               [&](std::string_view word) { return name.find(word) != std::string::npos; });
}

std::vector<View> possibleViews(const Specimen& one) {
    const int rank = one.rank();
    const Index last = rank > 0 ? one.shape.back() : 0;
    const bool isNumeric = one.isNumeric();
    const std::optional<ImageLayout> image = isNumeric ? ImageLayout::of(one.shape) : std::nullopt;
    const bool isPlane = image && image->channels == 1;
    const std::pair<View, bool> allowed[] = {
        {View::Image, image || holdsFiles(one)},
        {View::Mask, isPlane || (isNumeric && rank == 3 && one.shape[1] >= 8 && std::max(one.shape[0], last) >= 8)},
        {View::Boxes, isNumeric && (rank == 1 || rank == 2) && last >= 4 && last <= 6},
        {View::Keypoints, isNumeric && (rank == 1 ? last % 2 == 0 : rank <= 3 && (last == 2 || last == 3))},
        {View::Label, (isNumeric || one.isString()) && rank <= 1},
        {View::Text, (one.isString() || isInteger(one.type->dtype) || one.lexicon) && rank <= 1},
        {View::Series, isNumeric && (rank == 1 || rank == 2)},
        {View::Target, isNumeric && rank <= 2},
        {View::Audio, isNumeric && hasSoundShape(one)},
        {View::Spectrogram, isPlane || holdsSpectra(one)},
        {View::Column, (isNumeric || one.isString()) && rank <= 1},
        {View::Hidden, true}};
    std::vector<View> views;
    for (const auto& [view, isAllowed] : allowed)
        if (isAllowed && (view == View::Hidden || !one.type->dataset))
            views.push_back(view);
    return views;
}

std::vector<View> guessViews(const std::vector<Specimen>& specimens, const DatasetSpec& type) {
    std::vector<View> views;
    for (const Specimen& one : specimens)
        views.push_back(one.type->dataset ? View::Hidden : loneView(one, type));
    const auto count = [&](View view) { return std::ranges::count(views, view); };
    const int last = static_cast<int>(views.size()) - 1;
    int label = type.label;
    for (int i = 0; i <= last && label < 0; ++i)
        if (last > 0 &&
            (isTextLabel(specimens[i], i == last && last <= 2) ||
             (specimens[i].rank() == 0 && isInteger(specimens[i].type->dtype) && specimens[i].isCalled("label"))))
            label = i;
    if (const int image = mainImageOf(specimens, views); image >= 0) {
        guessBesideImage(specimens, image, label, views);
        return views;
    }
    const bool hasSound = count(View::Audio) + count(View::Spectrogram) > 0;
    const auto series = std::ranges::find(views, View::Series) - views.begin();
    if (!hasSound && series < last && count(View::Text) == 0 && specimens[last].isNumeric()) {
        const Specimen& target = specimens[last];
        const bool isClass =
            label == last && (target.meaning == Meaning::Role::Label ||
                              (isFloating(specimens[series].type->dtype) && !isFloating(target.type->dtype)));
        if (!isClass && target.rank() <= 2)
            views[last] = View::Target;
    }
    const bool isSequence = label >= 0 && views[label] == View::Text && specimens[label].rank() == 1;
    if (label >= 0 && views[label] != View::Target && !isSequence)
        views[label] = View::Label;
    // One string, perhaps with its label, is a text however short it is. Among other columns, it is one more.
    for (int i = 0; i <= last; ++i) {
        const Specimen& one = specimens[i];
        if (one.isString() && one.rank() == 0 && views[i] == View::Column && last + 1 - count(View::Label) == 1)
            views[i] = View::Text;
        if (count(View::Text) > 0 && one.rank() == 1 && one.isCalled("mask type_ids segment"))
            views[i] = View::Hidden;
    }
    if (!hasSound && count(View::Column) >= 2)
        for (int i = 0; i <= last; ++i)
            if (views[i] == View::Text && specimens[i].isString() && specimens[i].rank() == 0)
                views[i] = View::Column;
    return views;
}

} // namespace shapescope::viewing
