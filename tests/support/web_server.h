#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <thread>

namespace shapescope::testing {

struct WebRequest {
    std::string path;
    /// The first byte that is asked for; 0 without a range.
    std::size_t from = 0;
};

/// A web server on the loopback address, on a thread of its own. It answers each request with the bytes that the
/// function gives, and closes the connection.
class WebServer {
public:
    explicit WebServer(std::function<std::string(const WebRequest&)> answer);
    ~WebServer();

    /// "http://127.0.0.1:PORT/"
    std::string address() const;

    /// `status` may be followed by header lines.
    static std::string response(std::string_view status, std::string_view body);
    /// The part of `file` that was asked for.
    static std::string serving(const WebRequest& request, std::string_view file);

private:
    int m_socket;
    std::uint16_t m_port = 0;
    std::thread m_thread;
};

} // namespace shapescope::testing
