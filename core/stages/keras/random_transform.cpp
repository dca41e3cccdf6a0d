#include "core/stages/keras/random_transform.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/trace/convert.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace shapescope::sources {
namespace {

/// None has no numbers.
std::vector<double> numbersOfSetting(const Value& setting) {
    const Value plain = plainValue(setting);
    std::vector<double> numbers;
    for (const Value& item : plain.isSequence() ? plain.items() : plain.isNone() ? Values() : Values{plain})
        numbers.push_back(item.isNumber() && std::abs(item.real()) < 1e6
                              ? item.real()
                              : throw unsupported("An ImageDataGenerator with the setting " + setting.description()));
    return numbers;
}

double numberOfSetting(const Value& setting) {
    const std::vector<double> numbers = numbersOfSetting(setting);
    return numbers.empty() ? 0 : numbers[0];
}

double drawnBetween(double low, double high, Random& random) {
    return low + (high - low) * random.unit();
}

/// Where a place beyond the edge takes its pixel from; -1 for the constant.
Index filledPlace(Index place, Index side, char mode) {
    if (place >= 0 && place < side)
        return place;
    const Index turned = (place % (2 * side) + 2 * side) % (2 * side);
    return mode == 'c'   ? -1
           : mode == 'n' ? std::clamp<Index>(place, 0, side - 1)
           : mode == 'w' ? turned % side
                         : std::min(turned, 2 * side - 1 - turned);
}

} // namespace

RandomTransform::Shift::Shift(const Value& setting)
    : amounts(numbersOfSetting(setting)), isChosen(setting.isSequence()) {
    if (amounts.empty())
        amounts = {0};
}

double RandomTransform::Shift::drawn(Index side, Random& random) const {
    const double amount = (isChosen ? amounts[random.below(amounts.size())] : amounts[0] * random.unit()) *
                          (random.below(2) == 0 ? -1 : 1);
    return std::ranges::max(amounts) < 1 ? amount * static_cast<double>(side) : amount;
}

RandomTransform::RandomTransform(const Fields& settings)
    : m_rotation(numberOfSetting(settings["rotation_range"])), m_shear(numberOfSetting(settings["shear_range"])),
      m_down(settings["height_shift_range"]), m_across(settings["width_shift_range"]),
      m_zoom(numbersOfSetting(settings["zoom_range"])), m_mirrors(numberOfSetting(settings["horizontal_flip"]) != 0),
      m_overturns(numberOfSetting(settings["vertical_flip"]) != 0),
      m_fillMode(settings["fill_mode"].isText() ? settings["fill_mode"].text() : ""),
      m_fill(numberOfSetting(settings["cval"])), m_channelShift(numberOfSetting(settings["channel_shift_range"])),
      m_brightness(numbersOfSetting(settings["brightness_range"])) {
    if (m_zoom.size() < 2)
        m_zoom = {1 - numberOfSetting(settings["zoom_range"]), 1 + numberOfSetting(settings["zoom_range"])};
    if (!isAmong(m_fillMode, "constant nearest reflect wrap"))
        throw unsupported("That fill_mode");
}

bool RandomTransform::movesPixels() const {
    const std::vector<double> none{0};
    return m_rotation != 0 || m_shear != 0 || m_down.amounts != none || m_across.amounts != none || m_zoom[0] != 1 ||
           m_zoom[1] != 1 || m_mirrors || m_overturns;
}

Tensor RandomTransform::apply(const Tensor& image, Random random) const {
    Tensor result = warped(image, random);
    if (changesColours() && result.size() > 0)
        recolour(result, random);
    return result;
}

Tensor RandomTransform::warped(const Tensor& image, Random& random) const {
    const Index height = image.dim(0), width = image.dim(1), channels = image.dim(2);
    const double turn = drawnBetween(-m_rotation, m_rotation, random) * std::numbers::pi / 180;
    const double shear = drawnBetween(-m_shear, m_shear, random) * std::numbers::pi / 180;
    const double down = m_down.drawn(height, random), across = m_across.drawn(width, random);
    const double zoomDown = drawnBetween(m_zoom[0], m_zoom[1], random),
                 zoomAcross = drawnBetween(m_zoom[0], m_zoom[1], random);
    const double signDown = m_overturns && random.below(2) == 0 ? -1 : 1,
                 signAcross = m_mirrors && random.below(2) == 0 ? -1 : 1;
    const double middleRow = static_cast<double>(height - 1) / 2, middleColumn = static_cast<double>(width - 1) / 2;
    const double cosine = std::cos(turn), sine = std::sin(turn), slant = std::sin(shear), squeeze = std::cos(shear);
    Tensor result = Tensor::zeros(DType::Float32, image.shape());
    auto* out = result.mutableData<float>();
    for (Index row = 0; row < height; ++row) {
        for (Index column = 0; column < width; ++column, out += channels) {
            const double v = (static_cast<double>(column) - middleColumn) * signAcross * zoomAcross;
            const double y = (static_cast<double>(row) - middleRow) * signDown * zoomDown - slant * v + down;
            const double x = squeeze * v + across;
            const double fromRow = cosine * y - sine * x + middleRow, fromColumn = sine * y + cosine * x + middleColumn;
            for (int corner = 0; corner < 4; ++corner) {
                const double atRow = std::floor(fromRow) + (corner >> 1),
                             atColumn = std::floor(fromColumn) + (corner & 1);
                const double weight = (1 - std::abs(fromRow - atRow)) * (1 - std::abs(fromColumn - atColumn));
                const Index i = filledPlace(static_cast<Index>(atRow), height, m_fillMode[0]);
                const Index j = filledPlace(static_cast<Index>(atColumn), width, m_fillMode[0]);
                for (Index c = 0; weight > 0 && c < channels; ++c)
                    out[c] += static_cast<float>(
                        weight * (i < 0 || j < 0 ? m_fill : image.data<float>()[(i * width + j) * channels + c]));
            }
        }
    }
    return result;
}

void RandomTransform::recolour(Tensor& image, Random& random) const {
    const std::span<float> items(image.mutableData<float>(), static_cast<std::size_t>(image.size()));
    const auto [least, most] = std::ranges::minmax(items);
    const auto shift = static_cast<float>(drawnBetween(-m_channelShift, m_channelShift, random));
    for (float& item : items)
        item = std::min(std::max(item + shift, least), most);
    if (m_brightness.size() != 2)
        return;
    // Keras does this on an image of bytes, and stretches only what does not fit into those.
    const auto factor = static_cast<float>(drawnBetween(m_brightness[0], m_brightness[1], random));
    const bool stretches = (least < 0 || most > 255) && most > least;
    const float low = stretches ? least : 0, step = stretches ? (most - least) / 255 : 1;
    for (float& item : items)
        item = std::clamp(std::floor(std::floor((item - low) / step) * factor), 0.0F, 255.0F) * step + low;
}

} // namespace shapescope::sources
