#include "core/formats/wav.h"

#include "core/base/error.h"
#include "core/base/text.h"

#include <sndfile.hh>

#include <algorithm>
#include <mutex>

namespace shapescope {
namespace {

/// A file in memory, for libsndfile.
struct SoundBytes {
    std::string_view view;
    std::string written;
    sf_count_t position = 0;

    static SoundBytes& of(void* file) { return *static_cast<SoundBytes*>(file); }

    SndfileHandle open(int mode, int format = 0, int channels = 0, int rate = 0) {
        SF_VIRTUAL_IO io{[](void* file) -> sf_count_t { return std::ssize(of(file).view); },
                         [](sf_count_t offset, int whence, void* file) {
                             SoundBytes& self = of(file);
                             const sf_count_t from = whence == SEEK_CUR   ? self.position
                                                     : whence == SEEK_END ? std::ssize(self.view)
                                                                          : 0;
                             return self.position = std::clamp<sf_count_t>(from + offset, 0, std::ssize(self.view));
                         },
                         [](void* target, sf_count_t count, void* file) {
                             SoundBytes& self = of(file);
                             const auto copied = static_cast<sf_count_t>(
                                 self.view.copy(static_cast<char*>(target), count, self.position));
                             self.position += copied;
                             return copied;
                         },
                         [](const void* source, sf_count_t count, void* file) {
                             SoundBytes& self = of(file);
                             self.view =
                                 self.written.replace(self.position, count, static_cast<const char*>(source), count);
                             self.position += count;
                             return count;
                         },
                         [](void* file) { return of(file).position; }};
        // Opening writes to the library's global state.
        static std::mutex opening;
        const std::scoped_lock lock(opening);
        return {io, this, mode, format, channels, rate};
    }
};

/// As its header says, of which the library reads what is there.
Index statedDataSize(SndfileHandle& file) {
    SF_CHUNK_INFO chunk{.id = "data", .id_size = 4};
    SF_CHUNK_ITERATOR* found = sf_get_chunk_iterator(file.rawHandle(), &chunk);
    return found && sf_get_chunk_size(found, &chunk) == 0 ? chunk.datalen : 0;
}

} // namespace

Sound decodeWav(std::string_view bytes) {
    if (!bytes.starts_with("RIFF"))
        throw Error(code::InvalidArgument, "This is no WAV file: it starts with {}", excerpt(bytes, 20));
    SoundBytes memory{bytes};
    SndfileHandle file = memory.open(SFM_READ);
    if (!file.rawHandle())
        throw Error(code::InvalidArgument, "The header of this WAV file is damaged");
    if (file.format() != (SF_FORMAT_WAV | SF_FORMAT_PCM_16))
        throw Error(code::InvalidArgument, "Only plain WAV files of 16-bit samples can be decoded")
            .helping("Convert the file to 16-bit PCM");
    Sound sound{Tensor::allocate(DType::Int16, {file.frames(), file.channels()}), file.samplerate()};
    if (file.readf(sound.samples.mutableData<std::int16_t>(), file.frames()) != file.frames() ||
        statedDataSize(file) / (Index{2} * file.channels()) > file.frames())
        throw Error(code::InvalidArgument, "This WAV file is cut off after {}", counted(file.frames(), "sample"));
    return sound;
}

std::string encodeWav(const Sound& sound) {
    SoundBytes memory;
    {
        const int channels = static_cast<int>(std::min<Index>(sound.samples.dim(1), 1 << 16));
        SndfileHandle file = memory.open(SFM_WRITE, SF_FORMAT_WAV | SF_FORMAT_PCM_16, channels, sound.rate);
        if (!file.rawHandle())
            throw Error(code::InvalidArgument, "No WAV file has {} at a rate of {}", counted(channels, "channel"),
                        sound.rate);
        file.writef(sound.samples.data<std::int16_t>(), sound.samples.dim(0));
    }
    return std::move(memory.written);
}

} // namespace shapescope
