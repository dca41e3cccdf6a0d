#include "core/inspect/viewing/figures/making.h"

#include <opencv2/imgproc.hpp>

#include <algorithm>
#include <cmath>

// Waveforms and spectrograms.

namespace shapescope::viewing {
namespace {

constexpr int mostSpectra = 1'024;
constexpr int frameLength = 256;
/// How far below its loudest point a spectrogram turns black: 70 dB of amplitude.
constexpr float shownDecades = 3.5F;

/// Over the tensor's memory, which must outlive it.
cv::Mat floatMatrixOver(const Tensor& values, Index rows) {
    return {static_cast<int>(rows), static_cast<int>(values.size() / rows), CV_32F,
            const_cast<float*>(values.data<float>())};
}

/// `levels` has a row for each moment. Magnitudes are shown by their logarithm, and anything else as it is.
DisplayImage colouredSpectrogram(const cv::Mat& given, int longestSide) {
    cv::Mat levels = given.t();
    levels.setTo(0, ~(cv::abs(levels) < 1e30));
    double least = 0, most = 0;
    cv::minMaxLoc(levels, &least, &most);
    if (least >= 0 && most > 0)
        cv::log(cv::max(levels, most * std::pow(10, -shownDecades)), levels);
    cv::flip(levels, levels, 0);
    cv::resize(levels, levels, {std::min(levels.cols, longestSide), std::min(levels.rows, longestSide / 2)}, 0, 0,
               cv::INTER_AREA);
    cv::normalize(levels, levels, 0, 255, cv::NORM_MINMAX, CV_8U);
    cv::applyColorMap(levels, levels, cv::COLORMAP_MAGMA);
    Tensor pixels = Tensor::allocate(DType::UInt8, {levels.rows, levels.cols, 3});
    cv::cvtColor(levels, cv::Mat(levels.size(), CV_8UC3, pixels.mutableData<std::uint8_t>()), cv::COLOR_BGR2RGB);
    return {pixels};
}

/// The magnitudes of `count` frames that are spread evenly over a row of samples.
cv::Mat spectraOf(const cv::Mat& samples, int count) {
    cv::Mat frames = cv::Mat::zeros(count, frameLength, CV_32F), window(1, frameLength, CV_32F);
    for (int i = 0; i < frameLength; ++i)
        window.at<float>(i) = static_cast<float>(std::pow(std::sin(CV_PI * i / frameLength), 2));
    const int length = std::min(frameLength, samples.cols);
    for (int frame = 0; frame < count; ++frame) {
        const auto start = static_cast<int>(Index{samples.cols - length} * frame / std::max(count - 1, 1));
        cv::multiply(samples.colRange(start, start + length), window.colRange(0, length),
                     frames.row(frame).colRange(0, length));
    }
    cv::dft(frames, frames, cv::DFT_ROWS | cv::DFT_COMPLEX_OUTPUT);
    cv::Mat parts[2];
    cv::split(frames.colRange(0, frameLength / 2), parts);
    cv::magnitude(parts[0], parts[1], frames);
    return frames;
}

Tensor magnitudesOf(const Tensor& spectra) {
    const Tensor numbers = castTo(spectra, DType::Complex64);
    const auto* parts = reinterpret_cast<const float*>(numbers.data<char>());
    Tensor result = Tensor::allocate(DType::Float32, spectra.shape());
    for (Index i = 0; i < result.size(); ++i)
        result.mutableData<float>()[i] = std::hypot(parts[2 * i], parts[2 * i + 1]);
    return result;
}

void addWaveform(Figure& figure, figure::Sound& sound, const Tensor& values, bool isWhole, int side) {
    const bool isTimeLast = values.rank() < 2 || values.dim(1) > values.dim(0);
    const cv::Mat all = floatMatrixOver(values, values.rank() < 2 ? 1 : values.dim(0));
    const cv::Mat channels = isTimeLast ? all : cv::Mat(all.t());
    sound.samples = channels.cols;
    const int stretches = std::min(2 * side, channels.cols);
    for (Index i = 0; i < stretches; ++i) {
        double least = 0, most = 0;
        cv::minMaxLoc(channels.colRange(static_cast<int>(i * channels.cols / stretches),
                                        static_cast<int>((i + 1) * channels.cols / stretches)),
                      &least, &most);
        const bool isFinite = std::isfinite(least) && std::isfinite(most);
        sound.envelope.emplace_back(isFinite ? least : 0, isFinite ? most : 0);
        sound.peak = std::max({sound.peak, -sound.envelope.back().first, sound.envelope.back().second});
    }
    sound.fullScale = isWhole && sound.peak <= 32'768 ? 32'768 : std::max(1.0F, sound.peak);
    // A pure tone touches its peak, and a clipped one stays there.
    const cv::Mat atPeak = cv::abs(channels.row(0)) >= sound.peak;
    const int flat = channels.cols < 3
                         ? 0
                         : cv::countNonZero(atPeak.colRange(2, atPeak.cols) & atPeak.colRange(1, atPeak.cols - 1) &
                                            atPeak.colRange(0, atPeak.cols - 2));
    if (sound.peak < 1e-4F * sound.fullScale)
        figure.flaws.insert(figure::Flaw::Silent);
    else if (sound.peak > 0.99F * sound.fullScale && flat > channels.cols / 1'000)
        figure.flaws.insert(figure::Flaw::Clipped);
    cv::Mat mono;
    cv::reduce(channels, mono, 0, cv::REDUCE_AVG);
    sound.spectrogram = colouredSpectrogram(spectraOf(mono, std::clamp(mono.cols / 32, 1, side)), side);
}

} // namespace

void addSound(Figure& figure, const ComponentView& view, const Tensor& given, int longestSide) {
    figure::Sound sound;
    const int side = std::min(longestSide, mostSpectra);
    const Tensor values = isComplex(given.dtype()) ? magnitudesOf(given) : castTo(given, DType::Float32);
    if (values.size() == 0)
        figure.flaws.insert(figure::Flaw::Silent);
    else if (view.view == View::Audio)
        addWaveform(figure, sound, values, isInteger(given.dtype()), side);
    else if (values.rank() >= 2) {
        const cv::Mat levels = floatMatrixOver(values, values.dim(values.rank() == 3 && values.dim(0) == 1 ? 1 : 0));
        sound.spectrogram = colouredSpectrogram(view.isTimeLast ? cv::Mat(levels.t()) : levels, side);
    }
    if (values.size() > 0 && !cv::checkRange(floatMatrixOver(values, 1)))
        figure.flaws.insert(figure::Flaw::NotFinite);
    figure.panels.emplace_back(std::move(sound));
}

} // namespace shapescope::viewing
