#pragma once

#include "core/trace/value.h"
#include "core/types/element_type.h"

#include <nlohmann/json.hpp>

// The values in a dialogue. The script could have written them, so reading throws Error for whatever does not fit.

namespace shapescope::live {

struct Reply {
    nlohmann::json fields;
    /// What its arrays refer to.
    Bytes data;
    /// The data files that Python has opened since the reply before.
    std::vector<std::string> read;
};

Value valueFrom(const nlohmann::json& item, const Bytes& data);
/// Dense, ragged or sparse.
Tensor tensorFrom(const nlohmann::json& item, const Bytes& data);
/// Of a dense tensor. It appends to `data`.
nlohmann::json itemFor(const Tensor& tensor, std::string& data);

Error unreadableAnswer();
/// Turns what the JSON library throws into that Error.
template <typename Read>
auto readingAnswer(const Read& read) {
    try {
        return read();
    } catch (const nlohmann::json::exception&) {
        throw unreadableAnswer();
    }
}

} // namespace shapescope::live
