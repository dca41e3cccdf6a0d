#include "core/ops/keras/feeding/stage_calls.h"
#include "core/ops/keras/models/session.h"
#include "core/ops/python/support.h"

// The shapes of images that Keras's load_img and OpenCV read. Their values are not computed.

namespace shapescope::keras {
namespace {

Dim sideOfFile() {
    return Dim::unknown("It is that of the image in the file", 1);
}

Value pixelsWithoutValues(Call& call, TensorType type) {
    type.meaning = std::make_shared<Meaning>(Meaning{Meaning::Role::Image, "image"});
    return arrayWithoutValues(call, std::move(type), fmt::format("The values of {} are not computed", call.title()));
}

void refuseTracedPath(const Call& call) {
    if (call[0].is(Value::Kind::Tensor))
        throw unsupported(call.title() + " of a tensor");
}

std::pair<Dim, Dim> statedSides(Call& call, const char* parameter) {
    if (call[parameter].findOpaque())
        return {Dim::unknown("The size is not known", 1), Dim::unknown("The size is not known", 1)};
    const std::vector<Index> size = call.integers(parameter);
    if (size.size() < 2 || size[0] < 1 || size[1] < 1)
        throw unsupported(fmt::format("{} with the size {}", call.title(), call[parameter].repr()));
    return {size[0], size[1]};
}

Value loadImage(Call& call) {
    refuseTracedPath(call);
    // Keras 2 has `grayscale` as the second parameter, and Keras 3 `color_mode`.
    const Value& mode = python::known(call, call["color_mode"]);
    if (!mode.isText() || !isAmong(mode.text(), "rgb rgba grayscale"))
        throw unsupported("load_img with the mode " + mode.repr());
    const auto [height, width] =
        call.has("target_size") ? statedSides(call, "target_size") : std::pair(sideOfFile(), sideOfFile());
    const bool isGrey = mode.equals("grayscale") || python::holds(call, call["grayscale"]);
    const StaticShape shape =
        isGrey ? StaticShape{height, width} : StaticShape{height, width, mode.equals("rgb") ? 3 : 4};
    return Fields::make("Image", {{"_pixels", pixelsWithoutValues(call, {DType::UInt8, shape})}});
}

Value imageToArray(Call& call) {
    const Value image = call.use("np.array", {call["img"], call.has("dtype") ? call["dtype"] : DType::Float32});
    const int rank = image.symbol().rank();
    if (rank < 0)
        throw unsupported("img_to_array of an image whose rank is not known");
    call.requireRank("img", image.symbol(), 2, 3);
    const bool isFirst =
        call.has("data_format") ? call["data_format"].equals("channels_first") : Session::of(call).hasChannelsFirst;
    if (rank == 2)
        return call.use("np.expand_dims", {image, isFirst ? 0 : -1});
    return isFirst ? call.use("np.transpose", {image, Value::tuple({2, 0, 1})}) : image;
}

Value readWithOpenCv(Call& call) {
    refuseTracedPath(call);
    const Value& flags = python::known(call, call["flags"]);
    if (!flags.equals(0) && !flags.equals(1))
        throw unsupported("imread with the flags " + flags.repr());
    const StaticShape sides{sideOfFile(), sideOfFile()};
    return pixelsWithoutValues(call, {DType::UInt8, flags.equals(0) ? sides : sides.inserted(2, 3)});
}

const TensorType& imageForOpenCv(const Call& call) {
    if (!call[0].is(Value::Kind::Array) || call[0].symbol().rank() < 2 || call[0].symbol().rank() > 3 ||
        call.has("dst"))
        throw unsupported(fmt::format("cv2.{} of {}", call.title(), call[0].description()));
    return call[0].symbol().type();
}

Value resizeWithOpenCv(Call& call) {
    python::known(call, call[0]);
    const TensorType image = imageForOpenCv(call);
    if (!call.has("dsize") || (image.rank() == 3 && !image.shape[2].known()))
        throw unsupported("cv2.resize without a size, or without the number of channels");
    const auto [width, height] = statedSides(call, "dsize");
    // OpenCV drops an axis of one channel.
    const bool hasChannels = image.rank() == 3 && !image.shape[2].is(1);
    TensorType resized{image.dtype,
                       hasChannels ? StaticShape{height, width, image.shape[2]} : StaticShape{height, width}};
    resized.shape.rankOrigin = resized.rank() == image.rank() ? image.shape.rankOrigin : nullptr;
    return pixelsWithoutValues(call, std::move(resized));
}

constexpr std::pair<std::string_view, int> openCvConstants[] = {
    {"IMREAD_GRAYSCALE", 0}, {"IMREAD_COLOR", 1},   {"COLOR_BGR2RGB", 4},  {"COLOR_RGB2BGR", 4},
    {"COLOR_BGR2GRAY", 6},   {"COLOR_RGB2GRAY", 7}, {"COLOR_GRAY2BGR", 8}, {"COLOR_GRAY2RGB", 8},
    {"COLOR_BGR2HSV", 40},   {"COLOR_RGB2HSV", 41}, {"COLOR_BGR2YUV", 82}, {"COLOR_RGB2YUV", 83},
    {"INTER_NEAREST", 0},    {"INTER_LINEAR", 1},   {"INTER_CUBIC", 2},    {"INTER_AREA", 3}};

Value convertColours(Call& call) {
    const TensorType image = imageForOpenCv(call);
    const Index conversion = call.integer("code");
    const auto isIt = [&](const auto& constant) {
        return constant.first.starts_with("COLOR") && constant.second == conversion;
    };
    if (std::ranges::none_of(openCvConstants, isIt))
        throw unsupported("That conversion of colours");
    const StaticShape sides{image.shape[0], image.shape[1]};
    return pixelsWithoutValues(call, {image.dtype, conversion == 6 || conversion == 7 ? sides : sides.inserted(2, 3)});
}

} // namespace

void defineImageLoading(const Definer& define) {
    const auto names = [](std::string_view name) {
        return namesUnder("tf.keras.utils. tf.keras.preprocessing.image.", name);
    };
    define.tolerant(names("load_img"),
                    "path, color_mode='rgb', target_size=None, interpolation='nearest', keep_aspect_ratio=False, *, "
                    "grayscale=False",
                    "An image of the stated size, without values.", loadImage);
    define.function(names("img_to_array"), "img, data_format=None, dtype=None",
                    "An array of floats, with an axis for the channels.", imageToArray);
    define.function("Image.__array__", "self", "The pixels of an image from load_img.", [](Call& call) {
        const auto image = call[0].as<Fields>();
        return image ? (*image)["_pixels"] : throw unsupported("The pixels of " + call[0].description());
    });
    define.tolerant("cv2.imread", "filename, flags=1", "An image of unknown size, without values.", readWithOpenCv);
    define.tolerant("cv2.resize", "src, dsize, dst=None, fx=0, fy=0, interpolation=1",
                    "An image of that width and height, without values.", resizeWithOpenCv);
    define.function("cv2.cvtColor", "src, code, dst=None", "An image with other channels, without values.",
                    convertColours);
    for (const auto& [name, number] : openCvConstants)
        define.constant(fmt::format("cv2.{}", name), "A setting of OpenCV's.",
                        [value = number](Call&) { return value; });
}

} // namespace shapescope::keras
