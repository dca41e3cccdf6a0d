#pragma once

#include "core/base/random.h"
#include "core/trace/value.h"

namespace shapescope::sources {

/// The random changes that an ImageDataGenerator makes to each image.
class RandomTransform {
public:
    /// Throws code::Unsupported for settings that are not known.
    explicit RandomTransform(const Fields& settings);

    bool movesPixels() const;
    bool changesColours() const { return m_channelShift != 0 || m_brightness.size() == 2; }
    /// Of float32, with the channels last.
    Tensor apply(const Tensor& image, Random random) const;

private:
    /// A share of the side, a number of pixels, or a list to choose from.
    struct Shift {
        std::vector<double> amounts;
        bool isChosen = false;

        explicit Shift(const Value& setting);
        double drawn(Index side, Random& random) const;
    };

    Tensor warped(const Tensor& image, Random& random) const;
    void recolour(Tensor& image, Random& random) const;

    double m_rotation;
    double m_shear;
    Shift m_down;
    Shift m_across;
    std::vector<double> m_zoom;
    bool m_mirrors;
    bool m_overturns;
    std::string m_fillMode;
    double m_fill;
    double m_channelShift;
    std::vector<double> m_brightness;
};

} // namespace shapescope::sources
