#include "core/formats/image_codecs.h"

#include <tiffio.h>

#include <bit>

namespace shapescope {
namespace {

/// libtiff over bytes in memory. It keeps the first error, and prints nothing.
class TiffFile {
public:
    explicit TiffFile(std::string_view bytes) : m_bytes(bytes) {
        TIFFOpenOptions* options = TIFFOpenOptionsAlloc();
        TIFFOpenOptionsSetMaxSingleMemAlloc(options, tmsize_t{1} << 30);
        TIFFOpenOptionsSetErrorHandlerExtR(options, keepError, this);
        TIFFOpenOptionsSetWarningHandlerExtR(
            options, [](TIFF*, void*, const char*, const char*, va_list) { return 1; }, nullptr);
        m_tiff.reset(TIFFClientOpenExt(
            "TIFF", "rm", this, read, [](thandle_t, void*, tmsize_t) { return tmsize_t{-1}; }, seek,
            [](thandle_t) { return 0; }, [](thandle_t self) -> toff_t { return of(self).m_bytes.size(); }, nullptr,
            nullptr, options));
        TIFFOpenOptionsFree(options);
        if (!m_tiff)
            throw damaged();
    }

    TIFF* get() const { return m_tiff.get(); }
    template <typename T>
    T field(ttag_t tag) const {
        T value = 0;
        TIFFGetFieldDefaulted(get(), tag, &value);
        return value;
    }
    Error damaged() const {
        return {code::NotAnImage, "The TIFF cannot be decoded: {}", m_error.empty() ? "it is damaged" : m_error};
    }

private:
    static TiffFile& of(thandle_t self) { return *static_cast<TiffFile*>(self); }

    static tmsize_t read(thandle_t self, void* target, tmsize_t count) {
        TiffFile& file = of(self);
        const std::size_t start = std::min<toff_t>(file.m_position, file.m_bytes.size());
        const std::size_t copied = file.m_bytes.copy(static_cast<char*>(target), count, start);
        file.m_position += copied;
        return static_cast<tmsize_t>(copied);
    }

    static toff_t seek(thandle_t self, toff_t offset, int from) {
        TiffFile& file = of(self);
        return file.m_position = offset + (from == SEEK_CUR   ? file.m_position
                                           : from == SEEK_END ? file.m_bytes.size()
                                                              : 0);
    }

    static int keepError(TIFF* /*tiff*/, void* self, const char* /*module*/, const char* format, va_list arguments) {
        char message[200];
        std::vsnprintf(message, sizeof message, format, arguments);
        if (of(self).m_error.empty())
            of(self).m_error = message;
        return 1;
    }

    std::string_view m_bytes;
    toff_t m_position = 0;
    std::string m_error;
    std::unique_ptr<TIFF, void (*)(TIFF*)> m_tiff{nullptr, TIFFClose};
};

ImageHeader headerOfTiff(const TiffFile& file) {
    const auto colours = file.field<std::uint16_t>(TIFFTAG_PHOTOMETRIC);
    const int samples = std::clamp<int>(file.field<std::uint16_t>(TIFFTAG_SAMPLESPERPIXEL), 1, 4);
    return {"TIFF", file.field<std::uint32_t>(TIFFTAG_IMAGELENGTH), file.field<std::uint32_t>(TIFFTAG_IMAGEWIDTH),
            colours == PHOTOMETRIC_PALETTE || colours == PHOTOMETRIC_SEPARATED ? 3 : samples,
            colours == PHOTOMETRIC_SEPARATED};
}

} // namespace

ImageHeader tiffHeader(std::string_view bytes) {
    return headerOfTiff(TiffFile(bytes));
}

Tensor decodeTiff(std::string_view bytes) {
    static_assert(std::endian::native == std::endian::little, "libtiff gives a pixel as one word, red lowest");
    const TiffFile file(bytes);
    const ImageHeader header = headerOfTiff(file);
    if (const auto kind = file.field<std::uint16_t>(TIFFTAG_SAMPLEFORMAT); kind != SAMPLEFORMAT_UINT)
        throw Error(code::NotAnImage, "The TIFF cannot be decoded to bytes: it holds {} numbers",
                    kind == SAMPLEFORMAT_INT ? "signed" : "floating-point");
    // Told that the colours have been multiplied by alpha, libtiff leaves them as they are.
    if (const std::uint16_t multiplied = EXTRASAMPLE_ASSOCALPHA; header.channels % 2 == 0)
        TIFFSetField(file.get(), TIFFTAG_EXTRASAMPLES, 1, &multiplied);
    Tensor image = allocatePixels(DType::UInt8, {header.height, header.width, 4});
    if (TIFFReadRGBAImageOriented(file.get(), header.width, header.height, image.mutableData<std::uint32_t>(),
                                  ORIENTATION_TOPLEFT, 1) == 0)
        throw file.damaged();
    return image;
}

} // namespace shapescope
