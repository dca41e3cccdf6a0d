#include "core/ops/array/strided.h"
#include "core/ops/common/dtypes.h"
#include "core/ops/common/term.h"
#include "core/ops/math/broadcast.h"
#include "core/ops/math/fourier.h"
#include "core/ops/math/math_ops.h"
#include "core/tensor/loops.h"

#include <bit>

// Frames, Fourier transforms and complex numbers.

namespace shapescope::math {
namespace {

constexpr DTypes complexNumbers{isComplex, "complex numbers"};
using dtypes::wideFloats;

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
    shape[axis] = count > 0 ? std::max<Index>(0, (count - 1) * step + length - total) : 0;
    const Tensor padded = shape[axis] == 0 ? in[0] : array::joinedAlong(std::array{in[0], filled(shape, in[3])}, axis);
    const Index block = shape.count(axis + 1, shape.rank());
    Loops loops;
    loops.add(shape.count(0, axis), padded.dim(axis) * block);
    loops.add(count, step * block);
    loops.add(length * block, 1);
    shape[axis] = length;
    return loops.read(padded, 0, shape.inserted(axis, count));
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
    const Term signals(call, signalIn(call, wideFloats));
    Term frames = signals.apply("tf.signal.frame", {call["frame_length"], call["frame_step"], call["pad_end"]});
    if (call.has("window_fn"))
        frames = frames * call.invoke(call["window_fn"], {call["frame_length"], {"dtype", signals.dtype()}});
    Value length = call["fft_length"];
    if (const Dim frame = firstSizeIn(call, "frame_length"); length.isNone() && frame.known())
        length = static_cast<Index>(std::bit_ceil(static_cast<std::uint64_t>(frame.size)));
    else if (length.isNone())
        length = call.emit({call.indexTensor("frame_length")}, {DType::Int32, {}}, [](Frame& in) {
            return Tensor::scalar(
                static_cast<std::int32_t>(std::bit_ceil(static_cast<std::uint32_t>(in[0].integerAt()) & INT32_MAX)));
        });
    return frames.apply("tf.signal.rfft", {Value::list(Values{length})});
}

Value realTransform(Call& call, bool isInverse) {
    const Symbol x = signalIn(call, isInverse ? complexNumbers : wideFloats);
    std::vector<Symbol> inputs{x};
    Dim length = x.shape()[-1];
    if (call.has("fft_length"))
        length = inputs.emplace_back(call.indexTensor("fft_length")).asShape()[0];
    else if (isInverse)
        length = length.known() ? std::max<Index>(0, 2 * (length.size - 1)) : -1;
    TensorType type{isInverse ? realPartOf(x.dtype()) : complexOf(x.dtype()),
                    x.shape().replaced(x.rank() - 1, isInverse ? length : halfSpectrum(length))};
    type.meaning = std::make_shared<Meaning>(isInverse ? Meaning() : Meaning{Meaning::Role::Spectrogram, "spectrum"});
    // TensorFlow pads no signals that it knows to be empty, and then finds them too short.
    const bool isEmpty = !isInverse && std::ranges::count(x.shape().dims(), 0, &Dim::size) > 0;
    return call.emit(inputs, type, [isInverse, isEmpty](Frame& in) {
        requireRank(0, in[0], 1, -1);
        if (in.size() > 1 && (in[1].size() != 1 || in[1].integerAt() < 0))
            throw Error(code::InvalidArgument, "fft_length needs one length, but is {}", valuesText(in[1]))
                .blaming(valueOf("fft_length"));
        if (isEmpty && in.size() > 1 && in[1].integerAt() > in[0].shape().back() && in[0].shape().back() > 0)
            throw Error(code::ShapeMismatch,
                        "There is nothing to transform: the signal's last axis is shorter than a frame")
                .helping("Frames are cut along the last axis, so squeeze the axis of the channels first");
        const Index own = in[0].shape().back(), usual = isInverse ? std::max<Index>(0, 2 * (own - 1)) : own;
        return (isInverse ? inverseRealFourierTransform : realFourierTransform)(in[0], in.size() > 1 ? in[1].integerAt()
                                                                                                     : usual);
    });
}

TraceFunction complexTransform(int axes, bool isInverse) {
    return [=](Call& call) {
        const Symbol x = signalIn(call, complexNumbers, axes);
        return call.emit({x}, {x.dtype(), x.shape()}, [=](Frame& in) {
            requireRank(0, in[0], axes, -1);
            return fourierTransform(in[0], axes, isInverse);
        });
    };
}

TraceFunction takingPart(ComplexPart part) {
    return [part](Call& call) {
        const Symbol x = dtypes::numbers.tensor(call, 0);
        return call.emit({x}, {realPartOf(x.dtype()), x.shape()},
                         [part](Frame& in) { return complexPart(in[0], part); });
    };
}

Value complexFromParts(Call& call) {
    const auto [real, imag] = call.matchedTensors("real", "imag");
    wideFloats.require(call, "real", real);
    const Broadcasting broadcasting{call.title()};
    return call.emit({real, imag}, {complexOf(real.dtype()), broadcasting.shape(real.shape(), imag.shape())},
                     [broadcasting](Frame& in) {
                         const Shape shape =
                             broadcasting.shape(StaticShape(in[0].shape()), StaticShape(in[1].shape())).sizes();
                         const auto column = [&](const Tensor& part) {
                             return array::broadcast(part, shape).reshaped(shape + Shape{1});
                         };
                         return fromParts(array::joinedAlong(std::array{column(in[0]), column(in[1])}, shape.rank()));
                     });
}

} // namespace

void defineSignals(const Definer& define) {
    define.function(
        "tf.signal.stft",
        "signals, frame_length, frame_step, fft_length=None, window_fn=tf.signal.hann_window, pad_end=False, name=None",
        "The short-time Fourier transform.", stft);
    define.function("tf.signal.frame",
                    "signal, frame_length, frame_step, pad_end=False, pad_value=0, axis=-1, name=None",
                    "Cuts a signal into overlapping frames.", frame);
    constexpr auto one = "input, name=None", sized = "input_tensor, fft_length=None, name=None";
    define.function("tf.signal.fft", one, "The Fourier transform.", complexTransform(1, false));
    define.function("tf.signal.ifft", one, "The inverse of fft.", complexTransform(1, true));
    define.function("tf.signal.fft2d", one, "The Fourier transform of two axes.", complexTransform(2, false));
    define.function("tf.signal.ifft2d", one, "The inverse of fft2d.", complexTransform(2, true));
    define.function("tf.signal.rfft", sized, "The Fourier transform of real numbers.",
                    [](Call& call) { return realTransform(call, false); });
    define.function("tf.signal.irfft", sized, "The inverse of rfft.",
                    [](Call& call) { return realTransform(call, true); });
    define.function("tf.complex tf.dtypes.complex", "real, imag, name=None", "Complex numbers from their parts.",
                    complexFromParts);
    define.function("tf.math.real", one, "The real part.", takingPart(ComplexPart::Real));
    define.function("tf.math.imag", one, "The imaginary part.", takingPart(ComplexPart::Imaginary));
    define.function("tf.math.angle", one, "The angle of complex numbers.", takingPart(ComplexPart::Angle));
}

} // namespace shapescope::math
