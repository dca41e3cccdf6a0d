#include "tests/support/image_oracle.h"

#include "core/base/error.h"
#include "core/base/random.h"
#include "core/formats/jpeg_part.h"

#include <cstdio>
#include <stdexcept>

// It needs the headers before it.
#include <jpeglib.h>

namespace shapescope::testing {
namespace {

/// A fuzzer would spend its time on larger ones.
constexpr Index mostItemsCompared = 1 << 18;

void requireAgreement(bool agrees, const char* otherwise) {
    if (!agrees)
        throw std::logic_error(otherwise);
}

struct PlainDecoder : jpeg_decompress_struct {
    jpeg_error_mgr errors{};

    PlainDecoder() : jpeg_decompress_struct{} {
        err = jpeg_std_error(&errors);
        errors.error_exit = [](j_common_ptr) { throw std::logic_error("libjpeg refuses a JPEG that was decoded"); };
        errors.emit_message = [](j_common_ptr, int) {};
        jpeg_create_decompress(this);
    }
    PlainDecoder(const PlainDecoder&) = delete;
    ~PlainDecoder() { jpeg_destroy_decompress(this); }
};

void compareWithLibjpeg(std::string_view file, const Tensor& image) {
    PlainDecoder decoder;
    jpeg_mem_src(&decoder, reinterpret_cast<const unsigned char*>(file.data()), file.size());
    jpeg_read_header(&decoder, TRUE);
    if (decoder.num_components != 1 && decoder.num_components != 3)
        return;
    decoder.dct_method = JDCT_IFAST;
    jpeg_start_decompress(&decoder);
    std::string row(std::size_t{decoder.output_width} * decoder.output_components, 0);
    for (Index y = 0; y < image.dim(0); ++y) {
        auto* start = reinterpret_cast<JSAMPROW>(row.data());
        jpeg_read_scanlines(&decoder, &start, 1);
        requireAgreement(image.row(y).bytes().view() == row, "libjpeg gives other pixels");
    }
    jpeg_finish_decompress(&decoder);
}

void compareWithPart(std::string_view file, const Tensor& image) {
    Random random(std::hash<std::string_view>()(file));
    const auto below = [&](Index limit) { return static_cast<Index>(random.below(limit)); };
    const Index top = below(image.dim(0)), left = below(image.dim(1)), depth = image.dim(2);
    const Index height = 1 + below(image.dim(0) - top), width = 1 + below(image.dim(1) - left);
    Tensor part = blankJpeg(file, {});
    fillJpeg(file, {}, {top, left, height, width}, part);
    const auto within = [&](const Tensor& all, Index y) {
        return all.row(y).view(left * depth, {width * depth}).bytes();
    };
    for (Index y = top; y < top + height; ++y)
        requireAgreement(within(part, y) == within(image, y), "A part has other pixels than the whole");
}

/// Only libpng gives 16 bits, of which the upper 8 are the usual ones.
void compareWithLibpng(std::string_view file, const Tensor& image) {
    const Tensor wide = decodeImage(file, {.sixteenBits = true});
    const auto isAlike = [](std::uint16_t theirs, std::uint8_t own) { return theirs >> 8 == own; };
    requireAgreement(std::ranges::equal(wide.values<std::uint16_t>(), image.values<std::uint8_t>(), isAlike),
                     "libpng gives other pixels");
}

} // namespace

void compareWithCodec(std::string_view file) {
    const std::optional<ImageFormat> format = imageFormatOf(file);
    if (format == ImageFormat::Jpeg && jpegShape(file).count() > mostItemsCompared)
        return;
    const Tensor image = decodeImage(file);
    try {
        if (format == ImageFormat::Png && image.size() <= mostItemsCompared)
            compareWithLibpng(file, image);
        if (format == ImageFormat::Jpeg) {
            compareWithLibjpeg(file, image);
            compareWithPart(file, image);
        }
    } catch (const Error& error) {
        throw std::logic_error("A file that was decoded fails the second time: " + error.message);
    }
}

} // namespace shapescope::testing
