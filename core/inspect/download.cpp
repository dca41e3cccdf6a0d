#include "core/inspect/download.h"

#include "core/base/error.h"
#include "core/base/text.h"

#include <curl/curl.h>
#include <fmt/format.h>
#include <openssl/evp.h>
#include <sys/file.h>

#include <array>
#include <cstring>
#include <filesystem>
#include <memory>
#include <utility>

namespace shapescope {
namespace {

namespace fs = std::filesystem;

constexpr long secondsOfSilence = 60;

Error cannotWrite(const fs::path& path, const std::string& reason = std::strerror(errno)) {
    return {code::WriteFailed, "Cannot write {}: {}", path.string(), reason};
}

/// A file that is being fetched. It stays when this goes, so that the next attempt can go on from its end.
class PartialFile {
public:
    explicit PartialFile(const fs::path& target)
        : m_target(target), m_path(target.string() + ".part"), m_file(std::fopen(m_path.c_str(), "a+b")) {
        if (!m_file)
            throw cannotWrite(m_path);
        if (flock(fileno(m_file.get()), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
            throw cannotWrite(m_path, "another download is writing it");
        std::setvbuf(m_file.get(), nullptr, _IONBF, 0);
        m_size = static_cast<std::int64_t>(fs::file_size(m_path));
    }

    std::int64_t size() const { return m_size; }

    void append(std::string_view bytes) {
        if (std::fwrite(bytes.data(), 1, bytes.size(), m_file.get()) != bytes.size())
            throw cannotWrite(m_path);
        m_size += std::ssize(bytes);
    }

    void clear() {
        fs::resize_file(m_path, 0);
        m_size = 0;
    }

    std::string sha256() const {
        const std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> digest(EVP_MD_CTX_new(), EVP_MD_CTX_free);
        EVP_DigestInit(digest.get(), EVP_sha256());
        std::vector<char> block(1 << 20);
        std::rewind(m_file.get());
        while (const std::size_t count = std::fread(block.data(), 1, block.size(), m_file.get()))
            EVP_DigestUpdate(digest.get(), block.data(), count);
        std::array<unsigned char, 32> hash{};
        EVP_DigestFinal(digest.get(), hash.data(), nullptr);
        return fmt::format("{:02x}", fmt::join(hash, ""));
    }

    void commit() const { fs::rename(m_path, m_target); }

private:
    struct Closer {
        void operator()(std::FILE* file) const { std::fclose(file); }
    };

    fs::path m_target;
    fs::path m_path;
    std::unique_ptr<std::FILE, Closer> m_file;
    std::int64_t m_size = 0;
};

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

/// Asks again for as long as that brings more of the file. Gives the reason for giving up; empty if the file is right.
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

std::vector<std::string> addressesOf(const KnownDataset& dataset) {
    const char* mirror = std::getenv("SHAPESCOPE_MIRROR");
    if (!mirror || !*mirror)
        return dataset.addresses;
    return {fmt::format("{}{}{}/", mirror, std::string_view(mirror).ends_with('/') ? "" : "/", dataset.name)};
}

void fetch(const KnownDataset& dataset, const RemoteFile& file, const std::function<void(std::int64_t)>& progress) {
    PartialFile partial(fs::path(dataset.cacheFolder()) / file.name);
    std::vector<std::string> reasons;
    for (const std::string& address : addressesOf(dataset)) {
        const std::string reason = fetchFrom(address + file.name, file, partial, [&] { progress(partial.size()); });
        if (reason.empty())
            return partial.commit();
        reasons.push_back(fmt::format("from {}: {}", address, reason));
    }
    throw Error(code::FileMissing, "Cannot download {} {}", file.name, joined(reasons, "; nor "));
}

std::string byHand(const KnownDataset& dataset) {
    std::vector<std::string> names;
    for (const RemoteFile& file : dataset.files)
        names.push_back(file.name);
    return fmt::format("Try again to go on from where it stopped, or get {} by hand from {} and put {} into {}",
                       joined(names), dataset.addresses[0], names.size() == 1 ? "it" : "them", dataset.cacheFolder());
}

} // namespace

std::string download(const KnownDataset& dataset, const DownloadProgress& progress, const Cancel& cancel) {
    const fs::path folder = dataset.cacheFolder();
    try {
        fs::create_directories(folder);
        std::int64_t done = 0;
        const auto report = [&](std::int64_t more) {
            cancel.check();
            if (progress)
                progress(done + more, dataset.size());
        };
        for (const RemoteFile& file : dataset.files) {
            if (std::error_code missing; std::cmp_not_equal(fs::file_size(folder / file.name, missing), file.size))
                fetch(dataset, file, report);
            done += file.size;
            report(0);
        }
    } catch (const fs::filesystem_error& error) {
        throw cannotWrite(error.path1(), error.code().message()).helping(byHand(dataset));
    } catch (Error& error) {
        throw std::move(error).helping(byHand(dataset));
    }
    return folder / dataset.files[0].name;
}

} // namespace shapescope
