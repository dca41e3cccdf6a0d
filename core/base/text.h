#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace shapescope {

/// 10000 as "10,000".
std::string grouped(std::int64_t number);
/// "1 batch", "79 batches". The plural defaults to the singular with an s.
std::string counted(std::int64_t number, std::string_view singular, std::string_view plural = {});
std::string joined(const std::vector<std::string>& parts, std::string_view separator = ", ");
std::vector<std::string_view> split(std::string_view text, char separator);
std::string_view trimmed(std::string_view text);
/// Lowers ASCII letters only.
std::string lowered(std::string_view text);
/// `names` are separated by spaces.
bool isAmong(std::string_view name, std::string_view names);

/// A Python string literal that reads back as `text`.
std::string pythonQuoted(std::string_view text);
/// Quoted for a message: cut to `limit` bytes, with anything unprintable escaped.
std::string excerpt(std::string_view bytes, std::size_t limit = 60);

/// The candidate that `word` is most likely a misspelling of.
std::optional<std::string> closestSpelling(std::string_view word, const std::vector<std::string>& candidates);

} // namespace shapescope
