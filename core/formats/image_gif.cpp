#include "core/formats/image_codecs.h"

#include <gif_lib.h>

#include <cstring>

namespace shapescope {
namespace {

int readGifBytes(GifFileType* file, GifByteType* target, int count) {
    auto& rest = *static_cast<std::string_view*>(file->UserData);
    const std::size_t copied = rest.copy(reinterpret_cast<char*>(target), count);
    rest.remove_prefix(copied);
    return static_cast<int>(copied);
}

Error damaged(int error) {
    const char* reason = GifErrorString(error);
    return damagedImage(ImageFormat::Gif, reason ? reason : "it has no frame");
}

/// Draws a frame over what `canvas` holds.
void paint(Tensor canvas, GifFileType* file, int index) {
    const SavedImage& frame = file->SavedImages[index];
    const GifImageDesc& place = frame.ImageDesc;
    const ColorMapObject* palette = place.ColorMap ? place.ColorMap : file->SColorMap;
    GraphicsControlBlock control{.TransparentColor = NO_TRANSPARENT_COLOR};
    DGifSavedExtensionToGCB(file, index, &control);
    for (Index y = 0; y < place.Height && place.Top + y < canvas.dim(0); ++y) {
        for (Index x = 0; x < place.Width && place.Left + x < canvas.dim(1); ++x) {
            const int colour = frame.RasterBits[y * place.Width + x];
            if (colour == control.TransparentColor)
                continue;
            if (!palette || colour >= palette->ColorCount)
                throw damagedImage(ImageFormat::Gif, "it uses a colour that its palette lacks");
            std::memcpy(canvas.mutableData<char>() + ((place.Top + y) * canvas.dim(1) + place.Left + x) * 3,
                        &palette->Colors[colour], 3);
        }
    }
}

} // namespace

Tensor decodeGif(std::string_view bytes, const Decoding& decoding) {
    // Like TensorFlow, this keeps the whole frames of a file that lacks its closing mark, or has junk in its place.
    const std::string closed = std::string(bytes) + ';';
    bytes = closed;
    int error = 0;
    const std::unique_ptr<GifFileType, void (*)(GifFileType*)> file(
        DGifOpen(&bytes, readGifBytes, &error), [](GifFileType* open) { DGifCloseFile(open, nullptr); });
    if (!file)
        throw damaged(error);
    if ((DGifSlurp(file.get()) != GIF_OK && file->Error != D_GIF_ERR_WRONG_RECORD) || file->ImageCount == 0)
        throw damaged(file->Error);
    // TensorFlow takes the size of the largest frame, not that of the screen.
    Shape shape{decoding.allFrames ? file->ImageCount : 1, 0, 0, 3};
    for (const SavedImage& frame : std::span(file->SavedImages, file->ImageCount)) {
        shape[1] = std::max<Index>(shape[1], frame.ImageDesc.Height);
        shape[2] = std::max<Index>(shape[2], frame.ImageDesc.Width);
    }
    Tensor frames = allocatePixels(DType::UInt8, shape);
    const Index frameSize = shape.count(1, 4);
    std::memset(frames.mutableData<char>(), 0, frameSize);
    for (int i = 0; i < shape[0]; ++i) {
        if (i > 0)
            copyItems(frames, i * frameSize, frames, (i - 1) * frameSize, frameSize);
        paint(frames.row(i), file.get(), i);
    }
    return decoding.allFrames ? frames : frames.row(0);
}

} // namespace shapescope
