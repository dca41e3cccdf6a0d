#pragma once

#include "core/ops/image/resample.h"
#include "core/ops/keras/layer.h"
#include "core/ops/random/draws.h"

#include <algorithm>

namespace shapescope::keras {

/// The input of a layer for images, as float32: one image or a batch.
Symbol floatImages(Call& call, const Term& inputs);

/// Of one image or a batch.
using ImageChange = std::function<Tensor(const Tensor&, Draws&)>;

/// Changes float32 images at random while training, and leaves them as they are otherwise. `call` is that of the
/// constructor, with its `seed`. `ofMasks` gets the same draws. `shape` gives the result's, if that is not the input's.
Behaviour augmenting(Call& call, ImageChange change, ImageChange ofMasks = {},
                     std::function<StaticShape(const StaticShape&)> shape = {});

/// A range from a pair, or from one number for either side of 0.
struct Range {
    double low = 0;
    double high = 0;

    Range(const Call& call, const char* parameter);
    Range(double low, double high) : low(low), high(high) {}
    /// One number must lie within these bounds, and its range ends at the lower.
    static Range within(const Call& call, const char* parameter, double least, double most);

    double draw(Draws& draws) const { return low + (high - low) * draws.unit(); }
    /// With a chance that is drawn from it.
    bool happens(Draws& draws) const {
        const double chance = draw(draws);
        return draws.unit() < chance;
    }
    float clamp(double value) const { return static_cast<float>(std::clamp(value, low, high)); }

    // Between values in this range and levels from 0 to 255.
    float levelOf(float value) const {
        return areLevels() ? value : (value - static_cast<float>(low)) / static_cast<float>(high - low) * 255;
    }
    int wholeLevelOf(float value) const {
        const float level = levelOf(value);
        return level > 0 ? static_cast<int>(std::min(level, 255.0F)) : 0;
    }
    float fromLevel(float level) const {
        return areLevels() ? level : static_cast<float>(low + level / 255 * (high - low));
    }
    bool areLevels() const { return low == 0 && high == 255; }
};

/// Resizes after cropping or padding to the new proportions, if asked to.
struct Fitting {
    Index height;
    Index width;
    Resampling resampling;
    bool crops = false;
    bool pads = false;

    Tensor operator()(const Tensor& images) const;
};

Symbol emitFitted(Call& call, const Term& inputs, const Fitting& fitting);

} // namespace shapescope::keras
