#include "core/formats/image_codecs.h"
#include "core/formats/jpeg_part.h"
#include "core/formats/jpeg_scan.h"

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

    Decoder(std::string_view bytes, const Decoding& decoding) : Decoder(bytes, decoding.allowsTruncation) {
        const int channels = decoding.channels == 0 ? std::min(num_components, 3) : decoding.channels;
        if (channels != 3 || out_color_space != JCS_CMYK)
            out_color_space = channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
        do_fancy_upsampling = decoding.smoothsColours;
        dct_method = decoding.isAccurate ? JDCT_ISLOW : JDCT_IFAST;
        scale_num = 1;
        scale_denom = decoding.shrinkBy;
        jpeg_calc_output_dimensions(this);
        refuseHugeImage({output_height, output_width, output_components});
    }

    bool hasInks() const { return out_color_space == JCS_CMYK; }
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

/// Calls `read` with a decoder that has started, and says whether a JpegScan has taken that over.
template <typename Read>
void readScan(std::string_view bytes, const Decoding& decoding, Read read) {
    for (const bool triesQuickly : {true, false}) {
        try {
            Decoder decoder(bytes, decoding);
            jpeg_start_decompress(&decoder);
            const std::unique_ptr<JpegScan> scan = triesQuickly ? JpegScan::takeOver(decoder) : nullptr;
            return read(decoder, scan != nullptr);
        } catch (const JpegScan::Irregular&) {
            continue;
        }
    }
}

Tensor pixelsOf(Decoder& decoder, const Decoding& decoding, bool isTakenOver) {
    const Tensor image =
        decoding.window ? partOf(decoder, *decoding.window) : scanlines(decoder, decoder.output_height);
    if (!decoding.window && !isTakenOver)
        jpeg_finish_decompress(&decoder);
    return decoder.hasInks() ? rgbFromInks(image, decoder.saw_Adobe_marker) : image;
}

} // namespace

Tensor decodeJpeg(std::string_view bytes, const Decoding& decoding) {
    Tensor image;
    readScan(bytes, decoding,
             [&](Decoder& decoder, bool isTakenOver) { image = pixelsOf(decoder, decoding, isTakenOver); });
    return image;
}

Tensor blankJpeg(std::string_view bytes, const Decoding& decoding) {
    const Decoder decoder(bytes, decoding);
    return allocatePixels(DType::UInt8,
                          {decoder.output_height, decoder.output_width, std::min(decoder.output_components, 3)});
}

void fillJpeg(std::string_view bytes, const Decoding& decoding, const std::array<Index, 4>& box, Tensor& image) {
    readScan(bytes, decoding, [&](Decoder& decoder, bool isTakenOver) {
        // Only of a file that was taken over is it known that its end holds no error.
        if (!isTakenOver || decoder.hasInks() || !decoding.smoothsColours || decoding.shrinkBy != 1)
            return copyItems(image, 0, pixelsOf(decoder, decoding, isTakenOver), 0, image.size());
        // Colours are smoothed from their neighbours, which the outermost pixels lack.
        constexpr Index margin = 4;
        const auto [top, left, height, width] = box;
        JDIMENSION first = std::max<Index>(left - margin, 0);
        JDIMENSION columns = std::min(left + width + margin, image.dim(1)) - first;
        jpeg_crop_scanline(&decoder, &first, &columns);
        jpeg_skip_scanlines(&decoder, top);
        std::vector<JSAMPROW> rows = rowsOf(image.rows(top, top + height));
        for (JSAMPROW& row : rows)
            row += first * image.dim(2);
        for (Index done = 0; done < height;)
            done += jpeg_read_scanlines(&decoder, &rows[done], height - done);
    });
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
