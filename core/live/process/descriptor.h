#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

// Files, pipes and sockets that are shared with another process. Whatever fails here throws Error.

namespace shapescope::live {

/// Owns a file descriptor.
class Descriptor {
public:
    Descriptor() = default;
    /// Takes the result of a system call, and throws if that failed.
    explicit Descriptor(int number);
    Descriptor(Descriptor&& other) noexcept : m_number(std::exchange(other.m_number, -1)) {}
    Descriptor& operator=(Descriptor other) noexcept {
        std::swap(m_number, other.m_number);
        return *this;
    }
    ~Descriptor();

    /// Negative if there is none.
    int number() const { return m_number; }
    explicit operator bool() const { return m_number >= 0; }

    /// Waits for the next bytes. At the end there are none, and it is closed.
    std::string readSome();
    /// Whether `readSome` would return at once.
    bool isReadable(int milliseconds = 0) const;
    /// To a socket. False if the other end is closed.
    bool send(std::string_view bytes) const;
    bool sendDescriptors(const std::vector<int>& numbers) const;

private:
    int m_number = -1;
};

/// Two connected sockets.
struct Connection {
    /// `type` is SOCK_STREAM or SOCK_SEQPACKET.
    explicit Connection(int type);

    Descriptor ours;
    Descriptor theirs;
};

/// We read what they write.
struct OutputPipe {
    OutputPipe();

    Descriptor ours;
    Descriptor theirs;
};

Descriptor fileInMemory(std::string_view bytes);
/// An empty one on disk, which has no name and so is gone with its last descriptor.
Descriptor namelessFile();
/// Until one of them can be read, or a short while has passed, so that the caller can look at its Cancel.
void waitForAny(std::initializer_list<const Descriptor*> descriptors);

} // namespace shapescope::live
