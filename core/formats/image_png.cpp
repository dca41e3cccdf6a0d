#include "core/formats/image_codecs.h"
#include "core/formats/png_rows.h"
#include "core/tensor/loops.h"

#include <png.h>

#include <cstring>

namespace shapescope {
namespace {

[[noreturn]] void fail(png_structp /*png*/, png_const_charp message) {
    throw damagedImage(ImageFormat::Png, message);
}

void ignore(png_structp /*png*/, png_const_charp /*message*/) {}

struct Reader {
    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, nullptr, fail, ignore);
    png_infop info = png_create_info_struct(png);
    ~Reader() { png_destroy_read_struct(&png, &info, nullptr); }
};

struct Writer {
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, fail, ignore);
    png_infop info = png_create_info_struct(png);
    ~Writer() { png_destroy_write_struct(&png, &info); }
};

void readPngBytes(png_structp png, png_bytep target, std::size_t count) {
    auto& rest = *static_cast<std::string_view*>(png_get_io_ptr(png));
    if (count > rest.size())
        fail(png, "it is cut short");
    std::memcpy(target, rest.data(), count);
    rest.remove_prefix(count);
}

void appendToString(png_structp png, png_bytep source, std::size_t count) {
    static_cast<std::string*>(png_get_io_ptr(png))->append(reinterpret_cast<const char*>(source), count);
}

/// Without alpha, and with grey in all three.
Tensor coloursOf(const Tensor& pixels) {
    Loops loops;
    loops.add(pixels.shape().count(0, 2), pixels.dim(2));
    loops.add(3, pixels.dim(2) < 3 ? 0 : 1);
    return loops.read(pixels, 0, {pixels.dim(0), pixels.dim(1), 3});
}

} // namespace

Tensor decodePng(std::string_view bytes, const Decoding& decoding) {
    const Reader reader;
    png_structp png = reader.png;
    std::string_view rest = bytes;
    png_set_read_fn(png, &rest, readPngBytes);
    png_read_info(png, reader.info);
    const int type = png_get_color_type(png, reader.info);
    const bool hasClearColour = png_get_valid(png, reader.info, PNG_INFO_tRNS) != 0;
    const int own = type == PNG_COLOR_TYPE_PALETTE ? 3 + hasClearColour : png_get_channels(png, reader.info);
    const int channels = decoding.channels == 0 ? own : decoding.channels;
    if ((channels == own || channels == 3) && type != PNG_COLOR_TYPE_PALETTE && !hasClearColour &&
        !decoding.sixteenBits && png_get_bit_depth(png, reader.info) == 8 &&
        png_get_interlace_type(png, reader.info) == PNG_INTERLACE_NONE) {
        const Shape shape{png_get_image_height(png, reader.info), png_get_image_width(png, reader.info), own};
        refuseHugeImage({shape[0], shape[1], std::max(own, channels)});
        if (std::optional<Tensor> pixels = plainPngPixels(bytes, shape))
            return channels == own ? std::move(*pixels) : coloursOf(*pixels);
    }

    png_set_expand(png);
    // TensorFlow's added alpha is the highest value of the file's own depth, even where that is below 8 bits.
    if (channels % 2 == 1)
        png_set_strip_alpha(png);
    else
        png_set_add_alpha(png, (1 << png_get_bit_depth(png, reader.info)) - 1, PNG_FILLER_AFTER);
    if (channels >= 3)
        png_set_gray_to_rgb(png);
    else if ((type & PNG_COLOR_MASK_COLOR) != 0)
        png_set_rgb_to_gray(png, PNG_ERROR_ACTION_NONE, 0.299, 0.587);
    const bool staysWide = decoding.sixteenBits && png_get_bit_depth(png, reader.info) == 16;
    if (staysWide)
        png_set_swap(png);
    else
        png_set_strip_16(png);
    const int passes = png_set_interlace_handling(png);
    png_read_update_info(png, reader.info);

    Tensor image = allocatePixels(staysWide ? DType::UInt16 : DType::UInt8,
                                  {png_get_image_height(png, reader.info), png_get_image_width(png, reader.info),
                                   png_get_channels(png, reader.info)});
    for (int pass = 0; pass < passes; ++pass)
        for (Index y = 0; y < image.dim(0); ++y)
            png_read_row(png, image.row(y).mutableData<png_byte>(), nullptr);
    png_set_crc_action(png, PNG_CRC_QUIET_USE, PNG_CRC_QUIET_USE);
    png_read_end(png, reader.info);
    if (decoding.sixteenBits && !staysWide) {
        image = castTo(image, DType::UInt16);
        for (std::uint16_t& value : std::span(image.mutableData<std::uint16_t>(), image.size()))
            value *= 257;
    }
    return image;
}

std::string encodePng(const Tensor& image, int compression) {
    constexpr int types[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA, PNG_COLOR_TYPE_RGB,
                             PNG_COLOR_TYPE_RGB_ALPHA};
    std::string bytes;
    const Writer writer;
    png_structp png = writer.png;
    png_set_write_fn(png, &bytes, appendToString, [](png_structp) {});
    png_set_compression_level(png, compression);
    png_set_IHDR(png, writer.info, image.dim(1), image.dim(0), image.dtype() == DType::UInt16 ? 16 : 8,
                 types[image.dim(2) - 1], PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    png_write_info(png, writer.info);
    png_set_swap(png);
    for (Index y = 0; y < image.dim(0); ++y)
        png_write_row(png, image.row(y).data<png_byte>());
    png_write_end(png, nullptr);
    return bytes;
}

} // namespace shapescope
