#include "core/inspect/downloading/partial_file.h"

#include <fmt/format.h>
#include <openssl/evp.h>
#include <sys/file.h>

#include <array>
#include <vector>

namespace shapescope {

PartialFile::PartialFile(const std::filesystem::path& target)
    : m_target(target), m_path(target.string() + ".part"), m_file(std::fopen(m_path.c_str(), "a+b")) {
    if (!m_file)
        throw cannotWrite(m_path);
    if (flock(fileno(m_file.get()), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        throw cannotWrite(m_path, "another download is writing it");
    std::setvbuf(m_file.get(), nullptr, _IONBF, 0);
    m_size = static_cast<std::int64_t>(std::filesystem::file_size(m_path));
}

void PartialFile::append(std::string_view bytes) {
    if (std::fwrite(bytes.data(), 1, bytes.size(), m_file.get()) != bytes.size())
        throw cannotWrite(m_path);
    m_size += std::ssize(bytes);
}

void PartialFile::clear() {
    std::filesystem::resize_file(m_path, 0);
    m_size = 0;
}

std::string PartialFile::sha256() const {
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

} // namespace shapescope
