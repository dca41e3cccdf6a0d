#include "tests/support/web_server.h"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cstdlib>
#include <stdexcept>

namespace shapescope::testing {
namespace {

WebRequest requestOn(int connection) {
    std::string head;
    for (char byte = 0; !head.ends_with("\r\n\r\n") && read(connection, &byte, 1) == 1;)
        head += byte;
    constexpr std::string_view rangeHeader = "Range: bytes=";
    const std::size_t path = head.find(' ') + 1, range = head.find(rangeHeader);
    return {head.substr(path, head.find(' ', path) - path),
            range == std::string::npos ? 0 : std::stoul(head.substr(range + rangeHeader.size()))};
}

} // namespace

WebServer::WebServer(std::function<std::string(const WebRequest&)> answer) : m_socket(socket(AF_INET, SOCK_STREAM, 0)) {
    setenv("no_proxy", "127.0.0.1", 1);
    sockaddr_in place{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof place;
    auto* general = reinterpret_cast<sockaddr*>(&place);
    if (bind(m_socket, general, size) != 0 || listen(m_socket, 4) != 0 || getsockname(m_socket, general, &size) != 0)
        throw std::runtime_error("Cannot listen on the loopback address");
    m_port = ntohs(place.sin_port);
    m_thread = std::thread([this, answer = std::move(answer)] {
        for (int connection = 0; (connection = accept(m_socket, nullptr, nullptr)) >= 0; close(connection)) {
            const std::string bytes = answer(requestOn(connection));
            send(connection, bytes.data(), bytes.size(), MSG_NOSIGNAL);
        }
    });
}

WebServer::~WebServer() {
    shutdown(m_socket, SHUT_RDWR);
    m_thread.join();
    close(m_socket);
}

std::string WebServer::address() const {
    return fmt::format("http://127.0.0.1:{}/", m_port);
}

std::string WebServer::response(std::string_view status, std::string_view body) {
    return fmt::format("HTTP/1.1 {}\r\nContent-Length: {}\r\nConnection: close\r\n\r\n{}", status, body.size(), body);
}

std::string WebServer::serving(const WebRequest& request, std::string_view file) {
    if (request.from == 0)
        return response("200 OK", file);
    return response(
        fmt::format("206 Partial Content\r\nContent-Range: bytes {}-{}/{}", request.from, file.size() - 1, file.size()),
        file.substr(request.from));
}

} // namespace shapescope::testing
