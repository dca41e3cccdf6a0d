#include "core/live/reading/spool.h"

#include <unistd.h>

namespace shapescope::live {

void Spool::append(std::string_view bytes) {
    if (bytes.empty())
        return;
    if (!m_file)
        m_file.reset(std::tmpfile());
    if (!m_file || std::fwrite(bytes.data(), 1, bytes.size(), m_file.get()) != bytes.size() ||
        std::fflush(m_file.get()) != 0)
        throw cannotWrite("a temporary file for the live run's data");
    m_size += std::ssize(bytes);
}

Bytes Spool::read(Index offset, Index size) const {
    const Buffer buffer(size);
    if (size > 0 && pread(fileno(m_file.get()), buffer.data(), size, offset) != size)
        throw Error(code::FileCorrupt, "The live run's data cannot be read back: {}", std::strerror(errno));
    return {buffer, {buffer.data(), static_cast<std::size_t>(size)}};
}

Bytes Blob::read() const {
    return spool ? spool->read(offset, size) : Bytes();
}

} // namespace shapescope::live
