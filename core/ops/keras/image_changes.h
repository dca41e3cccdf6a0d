#pragma once

#include "core/ops/image/images.h"
#include "core/ops/keras/image_layers.h"
#include "core/simd/kernels.h"

// What the augmentation layers do to float32 images, apart from their arguments, so that one layer can use another.

namespace shapescope::keras {

/// `change` writes one image from another.
ImageChange eachImage(std::function<void(float* out, const Tensor& in, Draws&)> change);

/// Reads an image between its pixels and beyond its edges.
class Sampler {
public:
    using Fill = simd::Fill;

    Sampler(Fill fill, bool isNearest, float outside) : m_fill(fill), m_isNearest(isNearest), m_outside(outside) {}
    /// From `fill_mode`, which is one of `modes`, and from `interpolation` and `fill_value`.
    static Sampler of(const Call& call, std::string_view modes = "reflect wrap constant nearest");
    static bool takesNearest(const Call& call);
    /// The same, but it blends no classes.
    Sampler forMasks() const { return {m_fill, true, m_outside}; }

    /// `source(row, column)` gives the y and x from which that pixel is taken.
    template <typename Source>
    void draw(float* out, const Tensor& in, Source source) const;

private:
    Fill m_fill;
    bool m_isNearest;
    float m_outside;
};

// Each Range is drawn from for each image. `limits` are those of the pixels' values.

ImageChange rotation(Sampler sampler, Range turns);
ImageChange zoom(Sampler sampler, Range down, std::optional<Range> across);
ImageChange translation(Sampler sampler, Range down, Range across);
ImageChange shear(Sampler sampler, Range across, Range down);
ImageChange perspective(Sampler sampler, Range chance, double scale);
ImageChange elasticWarp(Sampler sampler, Range chance, Range scale, Range limits);

void requireColour(Index channels);
ImageChange brightness(Range factor, Range limits);
/// The factor lies between 1 - low and 1 + high.
ImageChange contrast(Range factor, Range limits);
ImageChange greying(double chance);
ImageChange colourDegeneration(Range factor, Range limits);
ImageChange saturation(Range factor, Range limits);
ImageChange hueShift(Range factor, Range limits);
ImageChange inversion(Range chance, Range limits);
ImageChange posterization(Range bits, Range limits);
ImageChange solarization(Range addition, Range threshold, Range limits);

Tensor autoContrast(const Tensor& images, Range limits);
/// By one histogram for each channel of the whole batch.
Tensor equalized(const Tensor& images, Range limits, Index bins);
Tensor equalizedInTiles(const Tensor& images, Range limits, double clipLimit, Index rows, Index columns);

/// With zeros beyond the edges.
Tensor gaussianBlurred(const Tensor& image, Index columns, Index rows, double xSigma, double ySigma);
ImageChange blur(Range chance, Index columns, Index rows, Range sigma, Range limits);
ImageChange sharpness(Range factor, Range limits);
/// `colour` has one number or three; with none, the hole is filled with noise.
ImageChange erasing(Range chance, Range area, std::vector<float> colour, Range limits);

/// A random part of an axis, with that share of its length.
Range randomStretch(Index length, double share, Draws& draws);
/// Calls `visit` with the position of each item whose pixel lies in those rows and columns.
void forEachInBox(const image::Layout& layout, Range rows, Range columns, const std::function<void(Index)>& visit);
/// The layer's `alpha`.
double concentrationOf(const Call& call);
/// From the beta distribution with both parameters `alpha`.
double drawBeta(double alpha, Draws& draws);

/// Layers that choose among the changes above, and layers that mix the examples of a batch.
void defineAugmentationPolicies(const Definer& define);
void defineMixing(const Definer& define);

} // namespace shapescope::keras
