#pragma once

#include "core/ops/image/resample.h"
#include "core/ops/keras/layer.h"
#include "core/ops/random/draws.h"

namespace shapescope::keras {

/// The input of a layer for images, as float32: one image or a batch.
Symbol floatImages(Call& call, const Term& inputs);

/// Changes float32 images at random while training, and leaves them as they are otherwise. `call` is that of the
/// constructor, with its `seed`. `shape` gives the result's, if that is not the input's.
Behaviour augmenting(Call& call, std::function<Tensor(const Tensor&, Draws&)> change,
                     std::function<StaticShape(const StaticShape&)> shape = {});

/// A range from a pair, or from one number for either side of 0.
struct Range {
    double low = 0;
    double high = 0;

    Range(const Call& call, const char* parameter);
    double draw(Draws& draws) const { return low + (high - low) * draws.unit(); }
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
