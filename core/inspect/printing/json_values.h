#pragma once

#include <openssl/evp.h>

#include <cmath>
#include <string>

// How reports and written records spell what JSON has no value for.

namespace shapescope {

inline std::string base64(std::string_view bytes) {
    std::string encoded((bytes.size() + 2) / 3 * 4 + 1, '\0');
    encoded.resize(EVP_EncodeBlock(reinterpret_cast<unsigned char*>(encoded.data()),
                                   reinterpret_cast<const unsigned char*>(bytes.data()),
                                   static_cast<int>(bytes.size())));
    return encoded;
}

inline const char* nonFiniteName(double real) {
    return std::isnan(real) ? "NaN" : real > 0 ? "Infinity" : "-Infinity";
}

} // namespace shapescope
