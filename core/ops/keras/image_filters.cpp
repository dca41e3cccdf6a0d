#include "core/ops/keras/image_changes.h"

#include <opencv2/imgproc.hpp>

// The changes that blur, sharpen and erase.

namespace shapescope::keras {
namespace {

/// `filter` writes its second matrix from its first.
template <typename Filter>
Tensor filteredImage(Tensor image, Filter filter) {
    Tensor result = Tensor::allocate(DType::Float32, image.shape());
    if (image.dim(2) > CV_CN_MAX)
        throw unsupported("filtering more than 512 channels");
    const auto matrixOver = [](Tensor& tensor) {
        return cv::Mat(static_cast<int>(tensor.dim(0)), static_cast<int>(tensor.dim(1)),
                       CV_32FC(static_cast<int>(tensor.dim(2))), tensor.mutableData<float>());
    };
    cv::Mat target = matrixOver(result);
    if (result.size() > 0)
        filter(matrixOver(image), target);
    return result;
}

} // namespace

Tensor gaussianBlurred(const Tensor& image, Index columns, Index rows, double xSigma, double ySigma) {
    return filteredImage(image, [=](const cv::Mat& from, cv::Mat& to) {
        const cv::Mat across = cv::getGaussianKernel(static_cast<int>(columns), xSigma, CV_32F),
                      down = cv::getGaussianKernel(static_cast<int>(rows), ySigma, CV_32F);
        if (columns == rows)
            cv::sepFilter2D(from, to, -1, across, down, {-1, -1}, 0, cv::BORDER_CONSTANT);
        else // Keras reshapes its kernel where it means to transpose it.
            cv::filter2D(from, to, -1, cv::Mat(down * across.t()).reshape(1, across.rows), {-1, -1}, 0,
                         cv::BORDER_CONSTANT);
    });
}

ImageChange blur(Range chance, Index columns, Index rows, Range sigma, Range limits) {
    return [=](const Tensor& images, Draws& shared) {
        const double xSigma = std::abs(sigma.draw(shared)) + 1e-6, ySigma = std::abs(sigma.draw(shared)) + 1e-6;
        return eachImage([&](float* out, const Tensor& in, Draws& draws) {
            const Tensor blurred = chance.happens(draws) ? gaussianBlurred(in, columns, rows, xSigma, ySigma) : in;
            std::ranges::transform(blurred.values<float>(), out, [&](float value) { return limits.clamp(value); });
        })(images, shared);
    };
}

/// A factor of 0.5 changes nothing.
ImageChange sharpness(Range factor, Range limits) {
    return eachImage([=](float* out, const Tensor& in, Draws& draws) {
        const double share = 1 - 2 * factor.draw(draws);
        const Tensor smooth = filteredImage(in, [](const cv::Mat& from, cv::Mat& to) {
            cv::filter2D(from, to, -1, cv::Matx33f(1, 1, 1, 1, 5, 1, 1, 1, 1) * (1.0F / 13), {-1, -1}, 0,
                         cv::BORDER_CONSTANT);
        });
        std::ranges::transform(in.values<float>(), smooth.values<float>(), out,
                               [&](float own, float mean) { return limits.clamp(own + share * (mean - own)); });
    });
}

Range randomStretch(Index length, double share, Draws& draws) {
    const double size = share * static_cast<double>(length),
                 start = draws.unit() * (static_cast<double>(length) - size);
    return {start, start + size};
}

void forEachInBox(const image::Layout& layout, Range rows, Range columns, const std::function<void(Index)>& visit) {
    const auto edge = [](double at, Index size) {
        return static_cast<Index>(at > 0 ? std::ceil(std::min(at, static_cast<double>(size))) : 0);
    };
    for (Index row = edge(rows.low, layout.height); row < edge(rows.high, layout.height); ++row)
        for (Index at = edge(columns.low, layout.width) * layout.channels;
             at < edge(columns.high, layout.width) * layout.channels; ++at)
            visit(row * layout.rowSize() + at);
}

ImageChange erasing(Range chance, Range area, std::vector<float> colour, Range limits) {
    return eachImage([=, colour = std::move(colour)](float* out, const Tensor& in, Draws& draws) {
        std::copy_n(in.data<float>(), in.size(), out);
        if (!chance.happens(draws))
            return;
        const image::Layout layout(in.shape());
        const Range columns = randomStretch(layout.width, std::sqrt(area.draw(draws)), draws);
        const Range rows = randomStretch(layout.height, std::sqrt(area.draw(draws)), draws);
        forEachInBox(layout, rows, columns, [&](Index at) {
            out[at] = limits.clamp(colour.empty() ? draws.normal() * limits.high : colour[at % std::ssize(colour)]);
        });
    });
}

} // namespace shapescope::keras
