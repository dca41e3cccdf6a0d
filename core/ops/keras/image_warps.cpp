#include "core/base/vectorised.h"
#include "core/ops/keras/image_changes.h"

#include <opencv2/imgproc.hpp>

#include <cmath>
#include <numbers>

// The changes that move pixels.

namespace shapescope::keras {

using image::Layout;

Sampler Sampler::of(const Call& call, std::string_view modes) {
    const std::string mode = chosen(call, "fill_mode", modes);
    const Fill fill = mode == "reflect"    ? Fill::Reflect
                      : mode == "mirror"   ? Fill::Mirror
                      : mode == "wrap"     ? Fill::Wrap
                      : mode == "constant" ? Fill::Constant
                                           : Fill::Nearest;
    return {fill, takesNearest(call), static_cast<float>(call.real("fill_value"))};
}

bool Sampler::takesNearest(const Call& call) {
    return chosen(call, "interpolation", "bilinear nearest") == "nearest";
}

template <typename Source>
void Sampler::draw(float* out, const Tensor& in, Source source) const {
    const Layout layout(in.shape());
    if (in.size() == 0)
        return;
    constexpr auto spill = static_cast<Index>(simd::Raster::spill);
    Tensor padded = Tensor::allocate(DType::Float32, {in.size() + layout.channels + spill});
    copyItems(padded, 0, in, 0, in.size());
    std::fill_n(padded.mutableData<float>() + in.size(), layout.channels + spill, m_outside);
    const simd::Raster image{padded.data<float>(),
                             static_cast<int>(layout.height),
                             static_cast<int>(layout.width),
                             static_cast<int>(layout.channels),
                             m_fill,
                             m_isNearest};
    // A band of rows at a time, so that its places stay in the cache.
    const int bandHeight = std::max(512 / image.width, 1);
    const Index length = Index{bandHeight} * layout.width + static_cast<Index>(simd::lanes);
    Tensor band = Tensor::zeros(DType::Float32, {2 + layout.channels, length});
    float *ys = band.mutableData<float>(), *xs = ys + length, *pixels = xs + length;
    for (int top = 0; top < image.height; top += bandHeight) {
        const int height = std::min(bandHeight, image.height - top);
        vectorised([=, width = image.width] {
            for (int row = 0; row < height; ++row) {
                for (int column = 0; column < width; ++column) {
                    const auto [y, x] = source(static_cast<double>(top + row), static_cast<double>(column));
                    ys[Index{row} * width + column] = static_cast<float>(y);
                    xs[Index{row} * width + column] = static_cast<float>(x);
                }
            }
        });
        simd::kernels().sample(pixels, image, ys, xs, height * layout.width);
        out = std::copy_n(pixels, height * layout.rowSize(), out);
    }
}

namespace {

/// Where each pixel of the result is taken from, with both counted from the image's centre.
struct Warp {
    double xFromX = 1;
    double xFromY = 0;
    double yFromX = 0;
    double yFromY = 1;
    double xShift = 0;
    double yShift = 0;
};

ImageChange warping(Sampler sampler, std::function<Warp(const Layout&, Draws&)> draw) {
    return eachImage([sampler, draw = std::move(draw)](float* out, const Tensor& in, Draws& draws) {
        const Layout layout(in.shape());
        const double xMiddle = static_cast<double>(layout.width - 1) / 2,
                     yMiddle = static_cast<double>(layout.height - 1) / 2;
        sampler.draw(out, in, [=, warp = draw(layout, draws)](double row, double column) {
            const double u = column - xMiddle, v = row - yMiddle;
            return std::pair(warp.yFromX * u + warp.yFromY * v + warp.yShift + yMiddle,
                             warp.xFromX * u + warp.xFromY * v + warp.xShift + xMiddle);
        });
    });
}

} // namespace

ImageChange rotation(Sampler sampler, Range turns) {
    return warping(sampler, [turns](const Layout&, Draws& draws) {
        const double angle = 2 * std::numbers::pi * turns.draw(draws);
        return Warp{std::cos(angle), -std::sin(angle), std::sin(angle), std::cos(angle)};
    });
}

ImageChange zoom(Sampler sampler, Range down, std::optional<Range> across) {
    return warping(sampler, [down, across](const Layout&, Draws& draws) {
        const double scale = 1 + down.draw(draws);
        return Warp{.xFromX = across ? 1 + across->draw(draws) : scale, .yFromY = scale};
    });
}

ImageChange translation(Sampler sampler, Range down, Range across) {
    return warping(sampler, [down, across](const Layout& layout, Draws& draws) {
        return Warp{.xShift = -across.draw(draws) * static_cast<double>(layout.width),
                    .yShift = -down.draw(draws) * static_cast<double>(layout.height)};
    });
}

/// The top left corner stays where it is.
ImageChange shear(Sampler sampler, Range across, Range down) {
    return warping(sampler, [across, down](const Layout& layout, Draws& draws) {
        const double sign = draws.unit() > 0.5 ? -1 : 1, x = sign * across.draw(draws), y = sign * down.draw(draws);
        return Warp{.xFromY = x,
                    .yFromX = y,
                    .xShift = x * static_cast<double>(layout.height - 1) / 2,
                    .yShift = y * static_cast<double>(layout.width - 1) / 2};
    });
}

ImageChange perspective(Sampler sampler, Range chance, double scale) {
    return eachImage([=](float* out, const Tensor& in, Draws& draws) {
        if (!chance.happens(draws) || in.dim(0) < 2 || in.dim(1) < 2) {
            std::copy_n(in.data<float>(), in.size(), out);
            return;
        }
        const auto right = static_cast<float>(in.dim(1) - 1), bottom = static_cast<float>(in.dim(0) - 1);
        const std::array<cv::Point2f, 4> corners{{{0, 0}, {right, 0}, {0, bottom}, {right, bottom}}};
        std::array<cv::Point2f, 4> moved = corners;
        for (cv::Point2f& corner : moved)
            for (float* coordinate : {&corner.x, &corner.y})
                *coordinate *= static_cast<float>(1 + scale * (draws.unit() - 0.5));
        const cv::Matx33d back = cv::getPerspectiveTransform(moved.data(), corners.data());
        sampler.draw(out, in, [back](double row, double column) {
            const cv::Vec3d from = back * cv::Vec3d(column, row, 1);
            return from[2] == 0 ? std::pair(-2.0, -2.0) : std::pair(from[1] / from[2], from[0] / from[2]);
        });
    });
}

ImageChange elasticWarp(Sampler sampler, Range chance, Range scale, Range limits) {
    return [=](const Tensor& images, Draws& shared) {
        if (chance.high == 0 || scale.high == 0)
            return images;
        const Layout layout(images.shape());
        const double strength = scale.draw(shared),
                     reach = 0.1 * strength * static_cast<double>(std::max(layout.height, layout.width)),
                     sigma = 0.05 * strength * static_cast<double>(std::min(layout.height, layout.width));
        const Index side = 6 * static_cast<Index>(sigma) | 1;
        return eachImage([&](float* out, const Tensor& in, Draws& draws) {
            std::copy_n(in.data<float>(), in.size(), out);
            if (chance.happens(draws)) {
                const Tensor noise = draws.normals({layout.height, layout.width, 1}, DType::Float32, HUGE_VAL);
                const Tensor field = gaussianBlurred(noise, side, side, sigma + 1e-12, sigma + 1e-12);
                // As in Keras, one field shifts along both axes.
                sampler.draw(out, in, [&, shifts = field.data<float>()](double row, double column) {
                    const double shift = reach * sigma * shifts[std::llrint(row) * layout.width + std::llrint(column)];
                    return std::pair(row + shift, column + shift);
                });
            }
            std::transform(out, out + in.size(), out, [&](float value) { return limits.clamp(value); });
        })(images, shared);
    };
}

} // namespace shapescope::keras
