#include "core/inspect/downloading/transfer.h"

#include "core/base/text.h"

#include <curl/curl.h>

#include <utility>

namespace shapescope {
namespace {

constexpr long secondsOfSilence = 60;

/// One request for the rest of a file.
class Transfer {
public:
    Transfer(const RemoteFile& file, PartialFile& partial, const std::function<void()>& tick)
        : m_file(file), m_partial(partial), m_tick(tick) {}

    /// Why the file is not complete; empty if libcurl has no complaint.
    std::string run(const std::string& address) {
        CURL* curl = m_curl.get();
        char details[CURL_ERROR_SIZE] = "";
        curl_easy_setopt(curl, CURLOPT_URL, address.c_str());
        curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
        curl_easy_setopt(curl, CURLOPT_USERAGENT, "shapescope");
        curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
        curl_easy_setopt(curl, CURLOPT_MAXREDIRS, 10L);
        curl_easy_setopt(curl, CURLOPT_FAILONERROR, 1L);
        curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
        curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, secondsOfSilence);
        curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
        curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, secondsOfSilence);
        curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, details);
        curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, &Transfer::onBytes);
        curl_easy_setopt(curl, CURLOPT_WRITEDATA, this);
        curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, &Transfer::onTick);
        curl_easy_setopt(curl, CURLOPT_XFERINFODATA, this);
        curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
        if (m_partial.size() > 0)
            curl_easy_setopt(curl, CURLOPT_RANGE, fmt::format("{}-", m_partial.size()).c_str());
        const CURLcode result = curl_easy_perform(curl);
        curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, nullptr);
        if (m_thrown)
            std::rethrow_exception(m_thrown);
        if (result == CURLE_HTTP_RETURNED_ERROR)
            return fmt::format("the server answered with the status {}", status());
        return !m_refusal.empty() || result == CURLE_OK ? m_refusal : *details ? details : curl_easy_strerror(result);
    }

private:
    long status() const {
        long number = 0;
        curl_easy_getinfo(m_curl.get(), CURLINFO_RESPONSE_CODE, &number);
        return number;
    }

    bool accept(std::string_view bytes) {
        if (!std::exchange(m_hasBegun, true) && status() != 206) {
            if (trimmed(bytes).starts_with('<')) {
                m_refusal = "the server sent a web page in place of the file";
                return false;
            }
            m_partial.clear();
        }
        if (m_partial.size() + std::ssize(bytes) > m_file.size) {
            m_partial.clear();
            m_refusal = fmt::format("the server sent more than the file's {}", counted(m_file.size, "byte"));
            return false;
        }
        m_partial.append(bytes);
        return true;
    }

    /// Exceptions wait until libcurl has returned.
    bool guarded(const std::function<bool()>& step) {
        try {
            return step();
        } catch (...) {
            m_thrown = std::current_exception();
            return false;
        }
    }

    static std::size_t onBytes(char* bytes, std::size_t /*one*/, std::size_t count, Transfer* self) {
        return self->guarded([&] { return self->accept({bytes, count}); }) ? count : 0;
    }

    static int onTick(Transfer* self, curl_off_t, curl_off_t, curl_off_t, curl_off_t) {
        return !self->guarded([&] {
            self->m_tick();
            return true;
        });
    }

    const RemoteFile& m_file;
    PartialFile& m_partial;
    const std::function<void()>& m_tick;
    std::unique_ptr<CURL, void (*)(CURL*)> m_curl{curl_easy_init(), curl_easy_cleanup};
    bool m_hasBegun = false;
    std::string m_refusal;
    std::exception_ptr m_thrown;
};

} // namespace

std::string fetchFrom(const std::string& address, const RemoteFile& file, PartialFile& partial,
                      const std::function<void()>& tick) {
    const bool resumes = partial.size() > 0;
    while (partial.size() < file.size) {
        const std::int64_t before = partial.size();
        const std::string reason = Transfer(file, partial, tick).run(address);
        if (partial.size() <= before)
            return reason.empty() ? fmt::format("the server has only {} of its {}", grouped(partial.size()),
                                                counted(file.size, "byte"))
                                  : reason;
    }
    if (partial.sha256() == file.sha256)
        return {};
    partial.clear();
    return resumes ? fetchFrom(address, file, partial, tick)
                   : "what arrived has another SHA-256 checksum than the published file";
}

} // namespace shapescope
