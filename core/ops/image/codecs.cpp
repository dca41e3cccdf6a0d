#include "core/formats/image.h"
#include "core/formats/jpeg_part.h"
#include "core/graph/fusion.h"
#include "core/ops/array/support.h"
#include "core/ops/image/images.h"
#include "core/ops/image/levels.h"

#include <algorithm>

// Decoding and encoding image files.

namespace shapescope::image {
namespace {

/// The op that decodes. Each takes some of the other formats too.
enum class Decoder { Still, Gif, Bmp, Any };

Error badChoice(const char* parameter, std::string_view choices, const Value& given) {
    return Error(code::InvalidArgument, "{} is {}, not {}", parameter, choices, given.repr())
        .blaming(valueOf(parameter));
}

Symbol contentsOf(Call& call) {
    Symbol contents = call.tensor("contents", DType::String);
    call.requireRank("contents", contents, 0);
    return contents;
}

/// Runs `read` on the one string, and blames that for whatever goes wrong.
template <typename Read>
auto reading(const Tensor& contents, Read read) {
    requireRank("contents", contents, 0);
    try {
        return read(contents.stringAt());
    } catch (Error& error) {
        throw std::move(error).blaming(valueOf(error.code == code::InvalidArgument ? "channels"
                                               : error.code == code::CropTooLarge  ? "crop_window"
                                                                                   : "contents"));
    }
}

Tensor decoded(std::string_view bytes, Decoder decoder, Decoding decoding, const std::string& title) {
    const std::optional<ImageFormat> format = imageFormatOf(bytes);
    if (format && decoder != Decoder::Any && (format == ImageFormat::Bmp) != (decoder == Decoder::Bmp))
        throw Error(code::NotAnImage, "{} cannot read a {}", title, nameOf(*format))
            .helping("tf.io.decode_image reads all four formats");
    decoding.allFrames |= decoder != Decoder::Any;
    const Tensor pixels = decodeImage(bytes, decoding);
    if (decoder == Decoder::Gif && pixels.rank() == 3)
        return pixels.reshaped(pixels.shape().inserted(0, 1));
    if (decoder != Decoder::Still || pixels.rank() == 3)
        return pixels;
    if (pixels.dim(0) > 1)
        throw Error(code::NotAnImage, "{} cannot read a GIF of {} frames", title, pixels.dim(0))
            .helping("Use tf.io.decode_image with expand_animations=False");
    return pixels.row(0);
}

/// Pixels of 8 or 16 bits as uint8, uint16, or float32 from 0 to 1.
Tensor scaledTo(const Tensor& pixels, DType dtype) {
    if (pixels.dtype() == dtype)
        return pixels;
    Tensor floats = castTo(pixels, DType::Float32);
    const auto factor = static_cast<float>(dtype == DType::UInt16 ? 256 : 1 / highestOf(pixels.dtype()));
    for (float& value : std::span(floats.mutableData<float>(), floats.size()))
        value *= factor;
    return castTo(floats, dtype);
}

StaticShape decodedShape(int channels) {
    return {Dim::unknown("Each file has its own height", 1), Dim::unknown("Each file has its own width", 1),
            channels > 0 ? Dim(channels)
                         : Dim::unknown("Without `channels`, each file has its own number of them", 1, 4)};
}

/// Completes `decoding` from the call.
TensorType decodedType(Call& call, Decoder decoder, Decoding& decoding, DType dtype) {
    const Index channels = decoder == Decoder::Gif ? 3 : call.optionalInteger("channels").value_or(0);
    if (channels < 0)
        throw badChoice("channels", "0, 1, 3 or 4", channels);
    decoding.channels = static_cast<int>(std::min<Index>(channels, INT32_MAX));
    decoding.sixteenBits = dtype != DType::UInt8;
    TensorType type{dtype, decodedShape(decoding.channels)};
    if (decoder == Decoder::Gif)
        type.shape = type.shape.inserted(0, Dim::unknown("Each file has its own number of frames", 1));
    else if (decoding.allFrames)
        type.shape = StaticShape::unknownRank(
            "decode_image gives 4 axes for a GIF and 3 for other files, unless expand_animations is False");
    type.meaning = std::make_shared<Meaning>(Meaning{Meaning::Role::Image, "image"});
    return type;
}

/// What TensorFlow refuses only once it runs.
std::optional<Error> faultIn(const Decoding& decoding) {
    if (decoding.channels == 2 || decoding.channels > 4)
        return badChoice("channels", "0, 1, 3 or 4", decoding.channels);
    if (const int by = decoding.shrinkBy; by != 1 && by != 2 && by != 4 && by != 8)
        return badChoice("ratio", "1, 2, 4 or 8", by);
    return std::nullopt;
}

/// Of a JPEG, it can decode just a part.
DecodingKernel decodingInParts(const Kernel& whole, const Decoding& decoding) {
    const auto isJpeg = [](const Tensor& contents) {
        return contents.rank() == 0 && imageFormatOf(contents.stringAt()) == ImageFormat::Jpeg;
    };
    const auto open = [=](Frame& in) {
        return isJpeg(in[0]) ? reading(in[0], [&](std::string_view bytes) { return blankJpeg(bytes, decoding); })
                             : whole(in);
    };
    const auto fill = [=](const Tensor& contents, Tensor& image, Index first, Index last) {
        if (!isJpeg(contents))
            return;
        const Index width = image.dim(1), from = first / image.dim(2), to = last / image.dim(2);
        const std::array box{from / width, from % width, to / width - from / width + 1, to % width - from % width + 1};
        reading(contents, [&](std::string_view bytes) { fillJpeg(bytes, decoding, box, image); });
    };
    return {whole, open, fill};
}

Symbol emitDecoded(Call& call, Decoder decoder, Decoding decoding, DType dtype = DType::UInt8) {
    const Symbol contents = contentsOf(call);
    const TensorType type = decodedType(call, decoder, decoding, dtype);
    if (const std::optional<Error> error = faultIn(decoding))
        return array::doomed(call, {contents}, type, *error);
    const Kernel whole = [=, title = call.title()](Frame& in) {
        return scaledTo(
            reading(in[0], [&](std::string_view bytes) { return decoded(bytes, decoder, decoding, title); }), dtype);
    };
    if (dtype != DType::UInt8 || decoding.channels == 4 || decoder == Decoder::Gif || decoder == Decoder::Bmp)
        return call.emit({contents}, type, whole);
    return call.emitMany({contents}, {type}, decodingInParts(whole, decoding))[0];
}

Decoding jpegDecoding(const Call& call) {
    const std::string method = call.text("dct_method");
    if (!method.empty() && method != "INTEGER_FAST" && method != "INTEGER_ACCURATE")
        throw badChoice("dct_method", "'', 'INTEGER_FAST' or 'INTEGER_ACCURATE'", method);
    return {.shrinkBy = static_cast<int>(call.integer("ratio")),
            .smoothsColours = call.flag("fancy_upscaling"),
            .isAccurate = method == "INTEGER_ACCURATE",
            .allowsTruncation = call.flag("try_recover_truncated")};
}

Symbol decodeJpeg(Call& call) {
    return emitDecoded(call, Decoder::Still, jpegDecoding(call));
}

Value decodeAndCrop(Call& call) {
    Decoding decoding = jpegDecoding(call);
    const Symbol contents = contentsOf(call), box = call.tensor("crop_window", DType::Int32);
    const auto badWindow = [](const std::string& text) {
        return Error(code::InvalidArgument, "crop_window is [top, left, height, width], not {}", text)
            .blaming(valueOf("crop_window"));
    };
    if (!box.shape().admits({4}))
        throw badWindow(box.type().text());
    const StaticShape sides = box.constant() ? box.asShape() : array::allDecidedBy("crop_window", 4);
    TensorType type = decodedType(call, Decoder::Still, decoding, DType::UInt8);
    type.shape = withSides(type.shape, sides[2], sides[3]);
    if (const std::optional<Error> error = faultIn(decoding))
        return array::doomed(call, {contents}, type, *error);
    return call.emit({contents, box}, type, [=](Frame& in) {
        const std::vector<Index> at = in[1].integers();
        if (in[1].shape() != Shape{4} || std::min(at[0], at[1]) < 0 || std::min(at[2], at[3]) <= 0)
            throw badWindow(valuesText(in[1]));
        Decoding cropping = decoding;
        cropping.window = {at[0], at[1], at[2], at[3]};
        return reading(in[0], [&](std::string_view bytes) {
            if (imageFormatOf(bytes) != ImageFormat::Jpeg)
                throw Error(code::NotAnImage, "decode_and_crop_jpeg reads nothing but JPEG");
            return decodeImage(bytes, cropping);
        });
    });
}

Value decodePng(Call& call) {
    const DType dtype = call.dtype("dtype");
    if (dtype != DType::UInt8 && dtype != DType::UInt16)
        throw badChoice("dtype", "tf.uint8 or tf.uint16", dtype);
    return emitDecoded(call, Decoder::Still, {}, dtype);
}

Value decodeAny(Call& call) {
    const DType dtype = call.dtype("dtype");
    const Symbol pixels = emitDecoded(call, Decoder::Any, {.allFrames = call.flag("expand_animations")},
                                      dtype == DType::UInt8 || dtype == DType::Float32 ? dtype : DType::UInt16);
    return call.use("tf.image.convert_image_dtype", {pixels, dtype});
}

void checkEncodable(const Tensor& image, ImageFormat format) {
    const Index channels = layoutOf(image.shape(), 3).channels;
    if (channels > 4 || (format == ImageFormat::Jpeg && channels % 2 == 0))
        throw Error(code::ShapeMismatch, "A {} cannot hold {} channels", nameOf(format), channels)
            .blaming(axisOf(0, 2));
}

Symbol emitJpeg(Call& call, const Symbol& image, const ParameterRef& quality, JpegEncoding encoding) {
    call.requireRank(0, image, 3);
    return call.emit({image, call.tensor(quality, DType::Int32)}, {DType::String, {}}, [encoding, quality](Frame& in) {
        checkEncodable(in[0], ImageFormat::Jpeg);
        JpegEncoding chosen = encoding;
        chosen.quality = static_cast<int>(array::integerIn(in[1], quality));
        if (chosen.quality < 0 || chosen.quality > 100)
            throw Error(code::InvalidArgument, "A JPEG's quality is 0 to 100, not {}", chosen.quality)
                .blaming(valueOf(quality));
        return Tensor::string(encodeJpeg(in[0], chosen));
    });
}

Value toPng(Call& call) {
    const Symbol image = call.tensor("image");
    call.requireDType("image", image, image.dtype() == DType::UInt8 || image.dtype() == DType::UInt16,
                      "uint8 or uint16");
    call.requireRank("image", image, 3, -1);
    const int level = static_cast<int>(std::clamp<Index>(call.integer("compression"), -1, 9));
    return call.emit({image}, {DType::String, image.shape().slice(0, image.rank() - 3)}, [level](Frame& in) {
        const Layout layout = layoutOf(in[0].shape(), -1);
        Tensor files = Tensor::allocate(DType::String, in[0].shape().slice(0, in[0].rank() - 3));
        for (Index i = 0; i < layout.count; ++i) {
            const Tensor one = in[0].view(i * layout.imageSize(), in[0].shape().slice(files.rank()));
            checkEncodable(one, ImageFormat::Png);
            files.mutableData<Bytes>()[i] = Bytes(encodePng(one, level));
        }
        return files;
    });
}

Value adjustQuality(Call& call) {
    const Term image(call, call.tensor("image"));
    array::requireKnownRank(call, 0, image.symbol());
    const Symbol bytes = image.apply("tf.image.convert_image_dtype", {DType::UInt8, true}).symbol();
    const Term file(call, emitJpeg(call, bytes, "jpeg_quality", {}));
    return file.apply("tf.io.decode_jpeg", {Value::size(bytes.shape()[-1]), {"dct_method", call["dct_method"]}})
        .apply("tf.image.convert_image_dtype", {image.dtype(), true});
}

} // namespace

void defineCodecs(const Definer& define) {
    const auto names = [](std::string_view name) { return namesUnder("tf.io. tf.image.", name); };
    constexpr auto jpegOptions = "channels=0, ratio=1, fancy_upscaling=True, try_recover_truncated=False, "
                                 "acceptable_fraction=1, dct_method='', name=None";
    define.as(OpKind::DecodeImage)
        .function(names("decode_jpeg"), fmt::format("contents, {}", jpegOptions),
                  "The pixels of a JPEG; it reads a PNG too.", decodeJpeg);
    define.as(OpKind::DecodeImage)
        .function(names("decode_and_crop_jpeg"), fmt::format("contents, crop_window, {}", jpegOptions),
                  "A part of the pixels of a JPEG.", decodeAndCrop);
    define.as(OpKind::DecodeImage)
        .function(names("decode_png"), "contents, channels=0, dtype=tf.uint8, name=None",
                  "The pixels of a PNG; it reads a JPEG too.", decodePng);
    define.as(OpKind::DecodeImage)
        .function(names("decode_gif"), "contents, name=None", "The frames of a GIF.",
                  [](Call& call) { return emitDecoded(call, Decoder::Gif, {}); });
    define.as(OpKind::DecodeImage)
        .function(names("decode_bmp"), "contents, channels=0, name=None", "The pixels of a BMP.",
                  [](Call& call) { return emitDecoded(call, Decoder::Bmp, {}); });
    define.as(OpKind::DecodeImage)
        .function(names("decode_image"), "contents, channels=None, dtype=tf.uint8, name=None, expand_animations=True",
                  "The pixels of a JPEG, PNG, GIF or BMP. Its rank is unknown, unless expand_animations is False.",
                  decodeAny);
    define.function(names("is_jpeg"), "contents, name=None", "Whether the bytes start as a JPEG does.", [](Call& call) {
        return Term(call, call.tensor(0, DType::String))
            .apply("tf.strings.substr", {0, 3})
            .apply("tf.equal", {Value::bytes("\xff\xd8\xff")});
    });
    define.function(names("extract_jpeg_shape"), "contents, output_type=tf.int32, name=None",
                    "The height, width and channels of a JPEG.", [](Call& call) {
                        const DType dtype = array::indexDType(call, "output_type");
                        return call.emit({contentsOf(call)}, {dtype, {3}}, [dtype](Frame& in) {
                            const Shape shape = reading(in[0], jpegShape);
                            return integerVector({shape.begin(), shape.end()}, dtype);
                        });
                    });
    define.as(OpKind::EncodeImage)
        .function(
            names("encode_jpeg"),
            "image, format='', quality=95, progressive=False, optimize_size=False, chroma_downsampling=True, name=None",
            "An image as the bytes of a JPEG.", [](Call& call) {
                return emitJpeg(call, call.tensor("image", DType::UInt8), "quality",
                                {.isProgressive = call.flag("progressive"),
                                 .isOptimised = call.flag("optimize_size"),
                                 .halvesColours = call.flag("chroma_downsampling")});
            });
    define.as(OpKind::EncodeImage)
        .function(names("encode_png"), "image, compression=-1, name=None", "An image as the bytes of a PNG.", toPng);
    define.as(OpKind::JpegQuality)
        .function("tf.image.adjust_jpeg_quality", "image, jpeg_quality, dct_method='', name=None",
                  "Encodes an image as a JPEG, and decodes it again.", adjustQuality);
    defineRandom(define.as(OpKind::JpegQuality), "jpeg_quality", "image, min_jpeg_quality, max_jpeg_quality",
                 "Adds the flaws of a JPEG of a random quality.",
                 byRandomFactor("tf.image.adjust_jpeg_quality", DType::Int32));
}

} // namespace shapescope::image
