#include "core/base/text.h"
#include "core/checks/explanations/entry.h"

#include <algorithm>

namespace shapescope::checks {

std::string normalisedMessage(std::string_view text) {
    std::string result;
    for (const char c : lowered(text)) {
        const bool isSpace = std::isspace(static_cast<unsigned char>(c)) != 0;
        if (c != '`' && c != '\'' && c != '"' && !(isSpace && result.ends_with(' ')))
            result += isSpace ? ' ' : c;
    }
    return result;
}

std::size_t fitOf(const Entry& entry, const std::string& message) {
    std::size_t best = 0;
    for (const std::string_view written : split(entry.phrases, '|')) {
        const std::string phrase = normalisedMessage(written);
        std::size_t at = 0;
        for (const std::string_view piece : split(phrase, '*'))
            if (at != std::string::npos && (at = message.find(piece, at)) != std::string::npos)
                at += piece.size();
        if (at != std::string::npos)
            best = std::max(best, phrase.size());
    }
    return best;
}

const std::vector<Entry>& torchEntries() {
    static const std::vector<Entry> all = [] {
        std::vector<Entry> both = torchDataEntries();
        std::ranges::copy(torchModelEntries(), std::back_inserter(both));
        return both;
    }();
    return all;
}

std::optional<Code> codeOfTorchMessage(std::string_view text) {
    const auto fit = [message = normalisedMessage(text)](const Entry& entry) { return fitOf(entry, message); };
    const Entry& best = *std::ranges::max_element(torchEntries(), {}, fit);
    return fit(best) > 0 ? std::optional(best.code) : std::nullopt;
}

} // namespace shapescope::checks
