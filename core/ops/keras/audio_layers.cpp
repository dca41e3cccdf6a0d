#include "core/base/text.h"
#include "core/ops/keras/layer.h"
#include "core/types/sound_names.h"

#include <numbers>

namespace shapescope::keras {
namespace {

/// Frames are centred on their steps, with the signal mirrored at its ends.
Term powerSpectrogram(Call& call, const Term& audio, const Layer& layer) {
    const auto setting = [&](const char* name) { return *layer.attribute(name); };
    const Index size = setting("fft_length").integer();
    const Index length = setting("sequence_length").isNone() ? size : setting("sequence_length").integer();
    const auto pair = [](Index before, Index after) { return Value::list(std::vector<Index>{before, after}); };
    Values paddings(audio.symbol().rank() - 1, pair(0, 0));
    paddings.push_back(pair(size / 2, size / 2));
    const Value window = setting("window").isNone()
                             ? call.use("tf.ones", {Value::list(std::vector<Index>{length})})
                             : call.use("tf.signal." + setting("window").text() + "_window", {length});
    const Value centred =
        call.use("tf.pad", {window, Value::list(Values{pair((size - length) / 2, (size - length + 1) / 2)})});
    const Term frames = audio.apply("tf.pad", {Value::list(paddings), "REFLECT"})
                            .apply("tf.signal.frame", {size, setting("sequence_stride")});
    return (frames * centred).apply("tf.signal.rfft").apply("tf.abs").apply("tf.pow", {setting("mag_exp")});
}

Behaviour melSpectrogram(Call& call) {
    const Index size = call.integer("fft_length");
    if (call.has("sequence_length") && call.integer("sequence_length") > size)
        throw Error(code::InvalidArgument, "sequence_length can be at most fft_length, which is {}", size)
            .blaming(valueOf("sequence_length"));
    if (call.has("window"))
        chosen(call, "window", "hann hamming");
    const double rate = call.real("sampling_rate"), floor = call.real("min_power"), span = call.real("top_db");
    const Arguments bands{call.integer("num_mel_bins"), size / 2 + 1, rate, call.real("min_freq"),
                          call.has("max_freq") ? call.real("max_freq") : std::floor(rate / 2)};
    const double reference = 10 * std::log10(std::max(std::abs(call.real("ref_power")), floor));
    return {[=, inDecibels = call.flag("power_to_db")](Call& inner, const Term& x) {
        if (!x.symbol().shape().hasRank())
            throw unsupported("a spectrogram of a signal of unknown rank");
        inner.requireRank("inputs", x.symbol(), 1, 2);
        Term mels = powerSpectrogram(inner, x.cast(DType::Float32), selfOf(inner))
                        .apply("tf.tensordot", {inner.use("tf.signal.linear_to_mel_weight_matrix", bands), 1});
        if (inDecibels) {
            mels = mels.apply("tf.maximum", {floor}).apply("tf.math.log") * (10 / std::numbers::ln10) - reference;
            mels = mels.apply("tf.maximum", {mels.apply("tf.reduce_max") - span});
        }
        mels =
            mels.apply("tf.transpose",
                       {Value::list(x.symbol().rank() == 1 ? std::vector<Index>{1, 0} : std::vector<Index>{0, 2, 1})});
        TensorType type = mels.symbol().type();
        type.meaning = std::make_shared<Meaning>(Meaning{Meaning::Role::Spectrogram, std::string(melsByFrames)});
        mels.symbol().refine(std::move(type));
        return mels;
    }};
}

} // namespace

void defineAudioLayers(const Definer& define) {
    defineLayer(
        define, "MelSpectrogram",
        "fft_length=2048, sequence_stride=512, sequence_length=None, window='hann', sampling_rate=16000, "
        "num_mel_bins=128, "
        "min_freq=20.0, max_freq=None, power_to_db=True, top_db=80.0, mag_exp=2.0, min_power=1e-10, ref_power=1.0",
        "Turns a signal into mel bins by frames.", melSpectrogram);
}

} // namespace shapescope::keras
