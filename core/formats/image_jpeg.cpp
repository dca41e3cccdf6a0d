#include "core/formats/image_codecs.h"

#include <cstdio>
#include <cstdlib>

// Each of these needs the header before it.
// clang-format off
#include <jpeglib.h>
#include <jerror.h>
// clang-format on

namespace shapescope {
namespace {

/// One of libjpeg's two state structs. Its errors leave as exceptions.
template <typename State>
struct Codec : State {
    jpeg_error_mgr errors{};

    explicit Codec(bool allowsTruncation = false) : State{} {
        this->err = jpeg_std_error(&errors);
        errors.error_exit = [](j_common_ptr state) {
            char message[JMSG_LENGTH_MAX];
            state->err->format_message(state, message);
            throw damagedImage(ImageFormat::Jpeg, message);
        };
        errors.emit_message = [](j_common_ptr state, int /*level*/) {
            if (state->err->msg_code == JWRN_JPEG_EOF)
                throw damagedImage(ImageFormat::Jpeg, "it is cut short");
        };
        if (allowsTruncation)
            errors.emit_message = [](j_common_ptr, int) {};
    }
    Codec(const Codec&) = delete;
    Codec& operator=(const Codec&) = delete;
    ~Codec() { jpeg_destroy(reinterpret_cast<j_common_ptr>(static_cast<State*>(this))); }
};

struct Decoder : Codec<jpeg_decompress_struct> {
    Decoder(std::string_view bytes, bool allowsTruncation) : Codec(allowsTruncation) {
        jpeg_create_decompress(this);
        jpeg_mem_src(this, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
        jpeg_read_header(this, TRUE);
    }
};

std::vector<JSAMPROW> rowsOf(Tensor image) {
    std::vector<JSAMPROW> rows(image.dim(0));
    for (Index y = 0; y < image.dim(0); ++y)
        rows[y] = image.mutableData<JSAMPLE>() + y * image.dim(1) * image.dim(2);
    return rows;
}

/// Adobe's programs store inks inverted.
Tensor rgbFromInks(const Tensor& inks, bool areInverted) {
    Tensor rgb = Tensor::allocate(DType::UInt8, {inks.dim(0), inks.dim(1), 3});
    const auto light = [&](Index i) { return areInverted ? inks.data<JSAMPLE>()[i] : 255 - inks.data<JSAMPLE>()[i]; };
    for (Index i = 0; i < rgb.size(); ++i)
        rgb.mutableData<JSAMPLE>()[i] = light(i / 3 * 4 + i % 3) * light(i / 3 * 4 + 3) / 255;
    return rgb;
}

/// The next rows, as wide as the decoder gives them.
Tensor scanlines(Decoder& decoder, Index count) {
    Tensor image = allocatePixels(DType::UInt8, {count, decoder.output_width, decoder.output_components});
    std::vector<JSAMPROW> rows = rowsOf(image);
    for (Index done = 0; done < count;)
        done += jpeg_read_scanlines(&decoder, &rows[done], count - done);
    return image;
}

/// libjpeg skips the blocks outside it, so that colours at its edge differ a little from those of the whole image.
Tensor partOf(Decoder& decoder, const std::array<Index, 4>& window) {
    const auto [top, left, height, width] = window;
    const Shape whole{decoder.output_height, decoder.output_width, decoder.output_components};
    if (top + height > whole[0] || left + width > whole[1])
        throw Error(code::CropTooLarge, "The window {} does not fit into an image of {}", Shape(window).text(),
                    whole.text());
    JDIMENSION first = left, columns = width;
    jpeg_crop_scanline(&decoder, &first, &columns);
    jpeg_skip_scanlines(&decoder, top);
    const Tensor wider = scanlines(decoder, height);
    Tensor part = Tensor::allocate(DType::UInt8, {height, width, whole[2]});
    for (Index y = 0; y < height; ++y)
        copyItems(part, y * width * whole[2], wider, (y * columns + left - first) * whole[2], width * whole[2]);
    return part;
}

} // namespace

Tensor decodeJpeg(std::string_view bytes, const Decoding& decoding) {
    Decoder decoder(bytes, decoding.allowsTruncation);
    const int channels = decoding.channels == 0 ? std::min(decoder.num_components, 3) : decoding.channels;
    const bool hasInks = channels == 3 && decoder.out_color_space == JCS_CMYK;
    decoder.out_color_space = hasInks ? JCS_CMYK : channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
    decoder.do_fancy_upsampling = decoding.smoothsColours;
    decoder.dct_method = decoding.isAccurate ? JDCT_ISLOW : JDCT_IFAST;
    decoder.scale_num = 1;
    decoder.scale_denom = decoding.shrinkBy;
    jpeg_calc_output_dimensions(&decoder);
    refuseHugeImage({decoder.output_height, decoder.output_width, decoder.output_components});
    jpeg_start_decompress(&decoder);
    const Tensor image =
        decoding.window ? partOf(decoder, *decoding.window) : scanlines(decoder, decoder.output_height);
    if (!decoding.window)
        jpeg_finish_decompress(&decoder);
    return hasInks ? rgbFromInks(image, decoder.saw_Adobe_marker) : image;
}

Shape jpegShape(std::string_view bytes) {
    const Decoder decoder(bytes, false);
    return {decoder.image_height, decoder.image_width, decoder.num_components};
}

std::string encodeJpeg(const Tensor& image, const JpegEncoding& encoding) {
    struct Output {
        unsigned char* bytes = nullptr;
        unsigned long size = 0;
        ~Output() { std::free(bytes); }
    } output;
    Codec<jpeg_compress_struct> encoder;
    jpeg_create_compress(&encoder);
    jpeg_mem_dest(&encoder, &output.bytes, &output.size);
    encoder.image_height = image.dim(0);
    encoder.image_width = image.dim(1);
    encoder.input_components = static_cast<int>(image.dim(2));
    encoder.in_color_space = image.dim(2) == 1 ? JCS_GRAYSCALE : JCS_RGB;
    jpeg_set_defaults(&encoder);
    jpeg_set_quality(&encoder, encoding.quality, TRUE);
    encoder.optimize_coding = encoding.isOptimised;
    encoder.density_unit = 1;
    encoder.X_density = encoder.Y_density = 300;
    if (encoding.isProgressive)
        jpeg_simple_progression(&encoder);
    if (!encoding.halvesColours)
        encoder.comp_info[0].h_samp_factor = encoder.comp_info[0].v_samp_factor = 1;
    jpeg_start_compress(&encoder, TRUE);
    jpeg_write_scanlines(&encoder, rowsOf(image).data(), encoder.image_height);
    jpeg_finish_compress(&encoder);
    return {reinterpret_cast<const char*>(output.bytes), output.size};
}

} // namespace shapescope
