#include "core/ops/array/strided.h"
#include "core/ops/common/dtypes.h"
#include "core/ops/common/shape_only.h"
#include "core/ops/math/broadcast.h"
#include "core/ops/math/math_ops.h"

#include <bit>

// Audio, Fourier transforms and complex numbers. Apart from frames, they have shape rules only.

namespace shapescope::math {
namespace {

constexpr DTypes complexNumbers{isComplex, "complex numbers"};
constexpr DTypes wideFloats{[](DType t) { return t == DType::Float32 || t == DType::Float64; }, "float32 or float64"};

DType complexOf(DType dtype) {
    return dtype == DType::Float64 ? DType::Complex128 : DType::Complex64;
}

Dim firstSizeIn(Call& call, const char* parameter) {
    return call.indexTensor(parameter).asShape()[0];
}

Dim halfSpectrum(const Dim& length) {
    return length.known() ? length.size / 2 + 1 : -1;
}

Symbol signalIn(Call& call, const DTypes& allowed, int leastRank = 1) {
    Symbol signal = allowed.tensor(call, 0);
    call.requireRank(0, signal, leastRank, -1);
    return signal;
}

/// The axis becomes two: the frames, and `inner`.
StaticShape framed(Call& call, const StaticShape& shape, Index given, const Dim& inner) {
    if (!shape.hasRank())
        return shape;
    const int axis = checkedAxis(given, shape.rank(), 0, 0);
    const Dim length = firstSizeIn(call, "frame_length"), step = firstSizeIn(call, "frame_step"), total = shape[axis];
    const bool pads = call.flag("pad_end");
    Dim frames = Dim::unknown("The number of frames depends on the length of the signal");
    if (total.known() && step.size > 0 && (pads || length.known()))
        frames = std::max<Index>(0, (total.size + step.size - (pads ? 1 : length.size)) / step.size);
    return shape.replaced(axis, frames).inserted(axis + 1, inner);
}

Tensor frameKernel(Frame& in, Index given, bool pads) {
    const int axis = checkedAxis(given, in[0].rank(), "axis", 0);
    const Index total = in[0].dim(axis), length = in[1].integerAt(), step = in[2].integerAt();
    if (length < 0 || step < 1)
        throw Error(code::InvalidArgument, "There are no frames of length {} in steps of {}", length, step)
            .blaming(valueOf(length < 0 ? "frame_length" : "frame_step"));
    const Index last = total - (pads ? 1 : length), count = last < 0 ? 0 : last / step + 1;
    Shape shape = in[0].shape();
    shape[axis] = 1;
    const Tensor padded = array::joinedAlong(std::array{in[0], filled(shape, in[3])}, axis);
    Tensor positions = Tensor::allocate(DType::Int64, {count, length});
    for (Index i = 0; i < positions.size(); ++i)
        positions.mutableData<Index>()[i] = std::min(i / length * step + i % length, total);
    shape[axis] = length;
    return array::takenAlong(padded, axis, positions.values<Index>()).reshaped(shape.inserted(axis, count));
}

Value frame(Call& call) {
    const Symbol x = signalIn(call, dtypes::any), length = call.indexTensor("frame_length"),
                 step = call.indexTensor("frame_step");
    call.requireRank("frame_length", length, 0);
    call.requireRank("frame_step", step, 0);
    const Index axis = call.integer("axis");
    const bool pads = call.flag("pad_end");
    const Symbol filler = pads ? call.tensor("pad_value", x.dtype()) : call.constant(Tensor::zeros(x.dtype(), {}));
    return call.emit({x, length, step, filler},
                     {x.dtype(), framed(call, x.shape(), axis, firstSizeIn(call, "frame_length"))},
                     [=](Frame& in) { return frameKernel(in, axis, pads); });
}

Value stft(Call& call) {
    const Symbol signals = signalIn(call, wideFloats);
    Dim length = firstSizeIn(call, call.has("fft_length") ? "fft_length" : "frame_length");
    if (!call.has("fft_length") && length.known())
        length = static_cast<Index>(std::bit_ceil(static_cast<std::uint64_t>(length.size)));
    return emitShapeOnly(call, {signals},
                         {complexOf(signals.dtype()), framed(call, signals.shape(), -1, halfSpectrum(length))});
}

Value realTransform(Call& call, bool isInverse) {
    const Symbol x = signalIn(call, isInverse ? complexNumbers : wideFloats);
    Dim length = x.shape()[-1];
    if (call.has("fft_length"))
        length = firstSizeIn(call, "fft_length");
    else if (isInverse && length.known())
        length = std::max<Index>(0, 2 * (length.size - 1));
    return emitShapeOnly(call, {x},
                         {isInverse ? realPartOf(x.dtype()) : complexOf(x.dtype()),
                          x.shape().replaced(x.rank() - 1, isInverse ? length : halfSpectrum(length))});
}

Value decodeWav(Call& call) {
    const Symbol contents = call.tensor("contents", DType::String);
    call.requireRank("contents", contents, 0);
    const auto size = [&](const char* parameter, const char* reason) {
        return call.integer(parameter) < 0 ? Dim::unknown(reason) : Dim(call.integer(parameter));
    };
    const StaticShape shape{size("desired_samples", "Each file has its own length"),
                            size("desired_channels", "Each file has its own channels")};
    const std::vector<Symbol> both = emitShapesOnly(call, {contents}, {{DType::Float32, shape}, {DType::Int32, {}}});
    return Value::tuple({both[0], both[1]}, {"audio", "sample_rate"});
}

TraceFunction keepingShape(DTypes allowed, int leastRank) {
    return [=](Call& call) {
        const Symbol x = signalIn(call, allowed, leastRank);
        return emitShapeOnly(call, {x}, {x.dtype(), x.shape()});
    };
}

} // namespace

void defineSignals(const Definer& define) {
    define.function("tf.audio.decode_wav", "contents, desired_channels=-1, desired_samples=-1, name=None",
                    "The samples of a WAV file and their rate (shapes only).", decodeWav);
    define.function("tf.signal.stft",
                    "signals, frame_length, frame_step, fft_length=None, window_fn=None, pad_end=False, name=None",
                    "The short-time Fourier transform (shape only).", stft);
    define.function("tf.signal.frame",
                    "signal, frame_length, frame_step, pad_end=False, pad_value=0, axis=-1, name=None",
                    "Cuts a signal into overlapping frames.", frame);
    define.function("tf.signal.fft tf.signal.ifft", "input, name=None",
                    "The Fourier transform or its inverse (shape only).", keepingShape(complexNumbers, 1));
    define.function("tf.signal.fft2d tf.signal.ifft2d", "input, name=None",
                    "The Fourier transform of two axes or its inverse (shape only).", keepingShape(complexNumbers, 2));
    define.function("tf.signal.rfft", "input_tensor, fft_length=None, name=None",
                    "The Fourier transform of real numbers (shape only).",
                    [](Call& call) { return realTransform(call, false); });
    define.function("tf.signal.irfft", "input_tensor, fft_length=None, name=None", "The inverse of rfft (shape only).",
                    [](Call& call) { return realTransform(call, true); });
    define.function("tf.signal.mfccs_from_log_mel_spectrograms", "log_mel_spectrograms, name=None",
                    "Mel-frequency cepstral coefficients (shape only).", keepingShape(wideFloats, 1));
    define.function("tf.signal.hann_window tf.signal.hamming_window",
                    "window_length, periodic=True, dtype=tf.float32, name=None", "A raised cosine window (shape only).",
                    [](Call& call) {
                        return emitShapeOnly(call, {}, {call.dtype("dtype"), {firstSizeIn(call, "window_length")}});
                    });
    define.function(
        "tf.signal.linear_to_mel_weight_matrix",
        "num_mel_bins=20, num_spectrogram_bins=129, sample_rate=8000, lower_edge_hertz=125.0, upper_edge_hertz=3800.0, "
        "dtype=tf.float32, name=None",
        "The matrix that turns a spectrogram into mel bins (shape only).", [](Call& call) {
            return emitShapeOnly(
                call, {},
                {call.dtype("dtype"), {firstSizeIn(call, "num_spectrogram_bins"), firstSizeIn(call, "num_mel_bins")}});
        });
    define.function("tf.complex tf.dtypes.complex", "real, imag, name=None",
                    "Complex numbers from their parts (shape only).", [](Call& call) {
                        const auto [real, imag] = call.matchedTensors("real", "imag");
                        wideFloats.require(call, "real", real);
                        return emitShapeOnly(
                            call, {real, imag},
                            {complexOf(real.dtype()), Broadcasting{call.title()}.shape(real.shape(), imag.shape())});
                    });
    define.function("tf.math.real tf.math.imag tf.math.angle", "input, name=None",
                    "A part of complex numbers (shape only).", [](Call& call) {
                        const Symbol x = dtypes::numbers.tensor(call, 0);
                        return emitShapeOnly(call, {x}, {realPartOf(x.dtype()), x.shape()});
                    });
}

} // namespace shapescope::math
