#pragma once

#include "core/base/error.h"
#include "core/live/recorded_values.h"

#include <nlohmann/json.hpp>

namespace shapescope::live {

/// One JSON object of a recording. A field that is left out, or null, has its default; one of another type is damage.
/// It refers to its JSON.
class Fields {
public:
    explicit Fields(const nlohmann::json& object);

    /// Null if it is left out.
    const nlohmann::json* find(const char* key) const;
    bool has(const char* key) const { return m_object.contains(key); }
    bool flag(const char* key) const;
    /// From -2^53 to 2^53.
    std::optional<Index> integer(const char* key) const;
    /// Not negative; 0 if it is left out. For ids too.
    Index count(const char* key) const;
    std::optional<double> real(const char* key) const;
    /// Finite and not negative.
    double seconds() const;
    std::string text(const char* key) const;
    std::vector<std::string> texts(const char* key) const;
    std::vector<Index> integers(const char* key) const;
    const nlohmann::json::array_t& list(const char* key) const;
    /// The position of its text among `names`, which are separated by spaces; `otherwise` if it is none of them.
    template <typename Enum>
    Enum choice(const char* key, std::string_view names, Enum otherwise) const {
        return static_cast<Enum>(position(key, names, static_cast<int>(otherwise)));
    }

private:
    int position(const char* key, std::string_view names, int otherwise) const;

    const nlohmann::json& m_object;
};

Error damagedRecording(std::string_view what);
/// Empty for anything but an integer from -2^53 to 2^53.
std::optional<Index> integerIn(const nlohmann::json& json);
/// A bool, a number, a string or a flat list of one of these; else empty.
std::optional<Tensor> constantIn(const nlohmann::json& json);

} // namespace shapescope::live
