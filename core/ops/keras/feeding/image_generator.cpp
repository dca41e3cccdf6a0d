#include "core/ops/keras/feeding/batch_sequence.h"
#include "core/ops/keras/feeding/stage_calls.h"
#include "core/ops/keras/models/session.h"
#include "core/ops/python/support.h"

// keras.preprocessing.image.ImageDataGenerator. Its flows are stages, in core/stages/keras.

namespace shapescope::keras {
namespace {

/// Learns the mean and the deviation of each channel.
Value fitImageStatistics(Call& call) {
    const auto settings = python::known(call, call[0]).as<ImageSettings>();
    if (!settings)
        throw unsupported("fit of " + call[0].description());
    const Value rescale = (*settings)["rescale"];
    const Value* unknown = call["x"].findOpaque() ? call["x"].findOpaque() : rescale.findOpaque();
    const bool isNeeded = !(*settings)["featurewise_center"].equals(false) ||
                          !(*settings)["featurewise_std_normalization"].equals(false) ||
                          !(*settings)["zca_whitening"].equals(false);
    Value x = call["x"].findOpaque() ? Value() : call.use("np.asarray", {call["x"]});
    if (x.hasSymbol())
        call.requireRank("x", x.symbol(), 4);
    if (!isNeeded)
        return {};
    const auto ofChannels = [&](const char* op) {
        return unknown ? *unknown : call.use(op, {x, {"axis", Value::tuple({0, 1, 2})}});
    };
    if (!unknown)
        x = call.use("np.multiply", {call.use("np.asarray", {x, DType::Float32}), rescale.isNone() ? 1 : rescale});
    settings->set("mean", ofChannels("np.mean"));
    settings->set("std", ofChannels("np.std"));
    return {};
}

} // namespace

ImageSettings::ImageSettings(Call& call) : Fields("ImageDataGenerator", {}), m_construction(call.step()) {
    for (const Argument& argument : call.arguments())
        set(argument.keyword, argument.value);
    if (!call.has("data_format"))
        set("data_format", Session::of(call).hasChannelsFirst ? "channels_first" : "channels_last");
    set("mean", {});
    set("std", {});
}

void defineImageGenerator(const Definer& define) {
    define.tolerant("tf.keras.preprocessing.image.ImageDataGenerator keras_preprocessing.image.ImageDataGenerator",
                    "featurewise_center=False, samplewise_center=False, featurewise_std_normalization=False, "
                    "samplewise_std_normalization=False, zca_whitening=False, zca_epsilon=1e-06, rotation_range=0, "
                    "width_shift_range=0.0, height_shift_range=0.0, brightness_range=None, shear_range=0.0, "
                    "zoom_range=0.0, channel_shift_range=0.0, fill_mode='nearest', cval=0.0, horizontal_flip=False, "
                    "vertical_flip=False, rescale=None, preprocessing_function=None, data_format=None, "
                    "validation_split=0.0, interpolation_order=1, dtype=None",
                    "Says how its flows scale images and change them at random.",
                    [](Call& call) { return Value::object(std::make_shared<ImageSettings>(call)); });
    define.tolerant("ImageDataGenerator.fit", "self, x, augment=False, rounds=1, seed=None",
                    "Learns the mean and the deviation of each channel.", fitImageStatistics);
    const auto flow = [&](const std::string& name, std::string_view parameters, std::string_view help) {
        define.tolerant("ImageDataGenerator." + name, fmt::format("self, {}, **kwargs", parameters), help,
                        [name](Call& call) { return makeBatchSequence(call, "keras_" + name); });
    };
    flow("flow", flowParameters, "Batches of the images in an array.");
    flow("flow_from_directory", directoryFlowParameters, "Batches of the images in one folder for each class.");
    flow("flow_from_dataframe", tableFlowParameters, "The shapes of batches of the images that a table names.");
}

} // namespace shapescope::keras
