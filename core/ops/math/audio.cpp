#include "core/formats/wav.h"
#include "core/ops/array/strided.h"
#include "core/ops/common/dtypes.h"
#include "core/ops/math/math_ops.h"

#include <cmath>
#include <numbers>

// WAV files, windows and the mel scale.

namespace shapescope::math {
namespace {

constexpr float fullScale = 32'768;

/// Missing samples are silence, and missing channels repeat the last one.
Tensor fittedSound(const Tensor& samples, Index length, Index channels) {
    Tensor audio =
        Tensor::zeros(DType::Float32, {length < 0 ? samples.dim(0) : length, channels < 0 ? samples.dim(1) : channels});
    float* out = audio.mutableData<float>();
    if (audio.dim(1) == samples.dim(1)) {
        std::transform(samples.data<std::int16_t>(),
                       samples.data<std::int16_t>() + std::min(audio.size(), samples.size()), out,
                       [](float sample) { return sample / fullScale; });
        return audio;
    }
    for (Index at = 0; at < std::min(audio.dim(0), samples.dim(0)); ++at)
        for (Index channel = 0; channel < audio.dim(1); ++channel)
            *out++ = static_cast<float>(
                         samples.data<std::int16_t>()[at * samples.dim(1) + std::min(channel, samples.dim(1) - 1)]) /
                     fullScale;
    return audio;
}

Value traceDecodeWav(Call& call) {
    const Symbol contents = call.tensor("contents", DType::String);
    call.requireRank("contents", contents, 0);
    const Index length = call.integer("desired_samples"), channels = call.integer("desired_channels");
    for (const char* parameter : {"desired_samples", "desired_channels"})
        if (call.integer(parameter) < -1)
            throw Error(code::InvalidArgument, "{} is a number, or -1 for all, but not {}", parameter,
                        call.integer(parameter))
                .blaming(valueOf(parameter));
    const StaticShape shape{length < 0 ? Dim::unknown("Each file has its own length") : Dim(length),
                            channels < 0 ? Dim::unknown("Each file has its own channels") : Dim(channels)};
    TensorType audio{DType::Float32, shape};
    audio.meaning = std::make_shared<Meaning>(Meaning{Meaning::Role::Audio, "audio"});
    const std::vector<Symbol> both = call.emitMany({contents}, {audio, {DType::Int32, {}}}, [=](Frame& in) {
        requireRank("contents", in[0], 0);
        const Sound sound = decodeWav(in[0].stringAt());
        in.set(0, fittedSound(sound.samples, length, channels));
        in.set(1, Tensor::scalar(std::int32_t{sound.rate}));
    });
    return Value::tuple({both[0], both[1]}, {"audio", "sample_rate"});
}

Value traceEncodeWav(Call& call) {
    const Symbol audio = call.tensor("audio", DType::Float32), rate = call.tensor("sample_rate", DType::Int32);
    call.requireRank("audio", audio, 2);
    call.requireRank("sample_rate", rate, 0);
    return call.emit({audio, rate}, {DType::String, {}}, [](Frame& in) {
        requireRank("audio", in[0], 2);
        requireRank("sample_rate", in[1], 0);
        Sound sound{Tensor::allocate(DType::Int16, in[0].shape()), static_cast<int>(in[1].integerAt())};
        std::ranges::transform(in[0].values<float>(), sound.samples.mutableData<std::int16_t>(), [](float value) {
            return static_cast<std::int16_t>(
                std::fmin(std::fmax(std::round(value * fullScale), -fullScale), fullScale - 1));
        });
        return Tensor::string(encodeWav(sound));
    });
}

/// `middle` - (1 - `middle`) * cos
TraceFunction raisedCosine(double middle) {
    return [middle](Call& call) {
        const Symbol length = call.indexTensor("window_length");
        call.requireRank("window_length", length, 0);
        const DType dtype = call.dtype("dtype");
        if (!isFloating(dtype))
            throw Error(code::InvalidArgument, "A window needs a floating dtype, not {}", nameOf(dtype))
                .blaming(valueOf("dtype"));
        return call.emit({length}, {dtype, {length.asShape()[0]}}, [=, isPeriodic = call.flag("periodic")](Frame& in) {
            requireRank("window_length", in[0], 0);
            const Index count = in[0].integerAt();
            const auto period = static_cast<double>(count - 1 + (isPeriodic && count % 2 == 0));
            Tensor window = Tensor::allocate(DType::Float64, {count});
            for (Index i = 0; i < count; ++i)
                window.mutableData<double>()[i] =
                    count == 1
                        ? 1
                        : middle - (1 - middle) * std::cos(2 * std::numbers::pi * static_cast<double>(i) / period);
            return castTo(window, computedAs(dtype));
        });
    };
}

double melOf(double hertz) {
    return 1127 * std::log1p(hertz / 700);
}

/// A triangle for each band, evenly spaced in mels. The first row, of 0 Hz, stays empty.
Tensor melWeights(Index bands, Index bins, double rate, double lowest, double highest) {
    if (bands < 1 || rate <= 0 || lowest < 0 || lowest >= highest)
        throw Error(code::InvalidArgument, "There are no {} mel bins from {} Hz to {} Hz at a rate of {}", bands,
                    lowest, highest, rate);
    Tensor weights = Tensor::zeros(DType::Float64, {bins, bands});
    const double width = (melOf(highest) - melOf(lowest)) / static_cast<double>(bands + 1);
    for (Index bin = 1; bin < bins; ++bin) {
        const double place =
            (melOf(rate / 2 * static_cast<double>(bin) / static_cast<double>(bins - 1)) - melOf(lowest)) / width;
        for (Index band = 0; band < bands; ++band)
            weights.mutableData<double>()[bin * bands + band] =
                std::max(0.0, 1 - std::abs(place - static_cast<double>(band + 1)));
    }
    return weights;
}

Value melWeightMatrix(Call& call) {
    const DType dtype = call.dtype("dtype");
    if (!isFloating(dtype))
        throw Error(code::InvalidArgument, "The weights need a floating dtype, not {}", nameOf(dtype))
            .blaming(valueOf("dtype"));
    if (!call["sample_rate"].hasSymbol() && !call["upper_edge_hertz"].hasSymbol() &&
        call.real("upper_edge_hertz") > call.real("sample_rate") / 2)
        throw Error(code::InvalidArgument, "upper_edge_hertz can be at most half the sample rate, which is {}",
                    call.real("sample_rate") / 2)
            .blaming(valueOf("upper_edge_hertz"));
    std::vector<Symbol> inputs{call.indexTensor("num_mel_bins"), call.indexTensor("num_spectrogram_bins")};
    for (const char* parameter : {"sample_rate", "lower_edge_hertz", "upper_edge_hertz"})
        inputs.push_back(dtypes::reals.tensor(call, parameter));
    return call.emit(inputs, {dtype, {inputs[1].asShape()[0], inputs[0].asShape()[0]}}, [dtype](Frame& in) {
        for (int i = 0; i < 5; ++i)
            requireRank(i, in[i], 0);
        return castTo(melWeights(in[0].integerAt(), in[1].integerAt(), in[2].realAt(), in[3].realAt(), in[4].realAt()),
                      computedAs(dtype));
    });
}

/// The cosine transform of type II, scaled by sqrt(2 / n).
Tensor cepstrum(Frame& in) {
    requireRank(0, in[0], 1, -1);
    const Index count = in[0].shape().back();
    if (in[0].size() == 0)
        return in[0];
    std::vector<double> cosines(4 * count);
    for (Index i = 0; i < 4 * count; ++i)
        cosines[i] = std::sqrt(2.0 / static_cast<double>(count)) *
                     std::cos(std::numbers::pi * static_cast<double>(i) / static_cast<double>(2 * count));
    const Index rows = in[0].size() / count;
    const Tensor bands = array::transposed(castTo(in[0], DType::Float64).reshaped({rows, count}), {1, 0});
    const Tensor coefficients = Tensor::allocate(DType::Float64, {count, rows});
    Tensor wave = Tensor::allocate(DType::Float64, {1, count});
    for (Index k = 0; k < count; ++k) {
        for (Index n = 0, angle = k; n < count; ++n) {
            wave.mutableData<double>()[n] = cosines[angle];
            angle += 2 * k - (angle + 2 * k < 4 * count ? 0 : 4 * count);
        }
        multiplyInto(coefficients.rows(k, k + 1), wave, bands);
    }
    const Tensor result = array::transposed(coefficients, {1, 0}).reshaped(in[0].shape());
    return castTo(result, in[0].dtype());
}

} // namespace

void defineAudio(const Definer& define) {
    define.function("tf.audio.decode_wav", "contents, desired_channels=-1, desired_samples=-1, name=None",
                    "The samples of a 16-bit WAV file, from -1 to 1, and their rate.", traceDecodeWav);
    define.function("tf.audio.encode_wav", "audio, sample_rate, name=None", "The bytes of a 16-bit WAV file.",
                    traceEncodeWav);
    constexpr auto windowing = "window_length, periodic=True, dtype=tf.float32, name=None";
    define.function("tf.signal.hann_window", windowing, "A raised cosine that starts at 0.", raisedCosine(0.5));
    define.function("tf.signal.hamming_window", windowing, "A raised cosine that starts at 0.08.", raisedCosine(0.54));
    define.function(
        "tf.signal.linear_to_mel_weight_matrix",
        "num_mel_bins=20, num_spectrogram_bins=129, sample_rate=8000, lower_edge_hertz=125.0, upper_edge_hertz=3800.0, "
        "dtype=tf.float32, name=None",
        "The matrix that turns a spectrogram into mel bins.", melWeightMatrix);
    define.function("tf.signal.mfccs_from_log_mel_spectrograms", "log_mel_spectrograms, name=None",
                    "Mel-frequency cepstral coefficients.", [](Call& call) {
                        const Symbol x = dtypes::wideFloats.tensor(call, 0);
                        call.requireRank(0, x, 1, -1);
                        return call.emit({x}, {x.dtype(), x.shape()}, cepstrum);
                    });
}

} // namespace shapescope::math
