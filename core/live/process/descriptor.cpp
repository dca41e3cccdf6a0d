#include "core/live/process/descriptor.h"

#include "core/base/error.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <filesystem>

namespace shapescope::live {

Descriptor::Descriptor(int number) : m_number(number) {
    if (number < 0)
        throw Error(code::LimitExceeded, "The system refuses a live run: {}", std::strerror(errno));
}

Descriptor::~Descriptor() {
    if (m_number >= 0)
        close(m_number);
}

std::string Descriptor::readSome() {
    std::array<char, 1 << 16> buffer;
    const ssize_t size = TEMP_FAILURE_RETRY(read(m_number, buffer.data(), buffer.size()));
    if (size > 0)
        return {buffer.data(), static_cast<std::size_t>(size)};
    *this = {};
    return {};
}

bool Descriptor::isReadable(int milliseconds) const {
    pollfd entry{m_number, POLLIN, 0};
    return m_number >= 0 && TEMP_FAILURE_RETRY(poll(&entry, 1, milliseconds)) > 0;
}

bool Descriptor::send(std::string_view bytes) const {
    while (!bytes.empty()) {
        const ssize_t size = TEMP_FAILURE_RETRY(::send(m_number, bytes.data(), bytes.size(), MSG_NOSIGNAL));
        if (size < 0)
            return false;
        bytes.remove_prefix(size);
    }
    return true;
}

bool Descriptor::sendDescriptors(const std::vector<int>& numbers) const {
    char mark = '.';
    iovec payload{&mark, 1};
    const std::size_t size = numbers.size() * sizeof(int);
    std::vector<char> control(CMSG_SPACE(size));
    msghdr message{
        .msg_iov = &payload, .msg_iovlen = 1, .msg_control = control.data(), .msg_controllen = control.size()};
    cmsghdr* header = CMSG_FIRSTHDR(&message);
    header->cmsg_level = SOL_SOCKET;
    header->cmsg_type = SCM_RIGHTS;
    header->cmsg_len = CMSG_LEN(size);
    std::memcpy(CMSG_DATA(header), numbers.data(), size);
    return TEMP_FAILURE_RETRY(sendmsg(m_number, &message, MSG_NOSIGNAL | MSG_DONTWAIT)) == 1;
}

Connection::Connection(int type) {
    std::array ends{-1, -1};
    socketpair(AF_UNIX, type | SOCK_CLOEXEC, 0, ends.data());
    ours = Descriptor(ends[0]);
    theirs = Descriptor(ends[1]);
}

OutputPipe::OutputPipe() {
    std::array ends{-1, -1};
    ours = Descriptor(pipe2(ends.data(), O_CLOEXEC) == 0 ? ends[0] : -1);
    theirs = Descriptor(ends[1]);
}

Descriptor fileInMemory(std::string_view bytes) {
    Descriptor file(memfd_create("shapescope", MFD_CLOEXEC));
    if (pwrite(file.number(), bytes.data(), bytes.size(), 0) != std::ssize(bytes))
        throw Error(code::LimitExceeded, "There is not enough memory for a live run");
    return file;
}

Descriptor namelessFile() {
    std::error_code unusable;
    std::string path = (std::filesystem::temp_directory_path(unusable) / "shapescope-XXXXXX").string();
    const int number = mkostemp(path.data(), O_CLOEXEC);
    if (number < 0)
        throw Error(code::WriteFailed, "A live run needs a temporary file: {}", std::strerror(errno))
            .helping("Name a folder for it in TMPDIR");
    unlink(path.c_str());
    return Descriptor(number);
}

void waitForAny(std::initializer_list<const Descriptor*> descriptors) {
    std::vector<pollfd> entries;
    for (const Descriptor* descriptor : descriptors)
        entries.push_back({descriptor->number(), POLLIN, 0});
    poll(entries.data(), entries.size(), 25);
}

} // namespace shapescope::live
