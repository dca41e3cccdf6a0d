#include "core/inspect/explain.h"

#include "core/base/text.h"
#include "core/checks/explanations/entry.h"

#include <algorithm>

namespace shapescope {
namespace {

using checks::Entry;

const std::vector<Entry>& entries() {
    static const std::vector<Entry> all = [] {
        using namespace checks;
        std::vector<Entry> joined;
        for (const auto family : {stageEntries, tensorEntries, pythonEntries, dataEntries, orderEntries, valueEntries,
                                  lossEntries, modelEntries, evaluationEntries, ownEntries})
            std::ranges::copy(family(), std::back_inserter(joined));
        return joined;
    }();
    return all;
}

/// The example with the lines that start with `own`, and without those of the other version.
std::string versionOf(std::string_view example, char own) {
    std::string text;
    for (const std::string_view line : split(trimmed(example), '\n'))
        if (const bool isMarked = line.starts_with('-') || line.starts_with('+'); !isMarked || line[0] == own)
            text.append(line.substr(isMarked)).push_back('\n');
    if (text.starts_with("format") || example.find("import tensorflow") != std::string_view::npos)
        return text;
    return (example.find("np.") == std::string_view::npos ? "" : "import numpy as np\n") +
           ("import tensorflow as tf\n\n" + text);
}

/// In small letters, with single spaces and without quotes, which differ from one version of TensorFlow to the next.
std::string normalised(std::string_view text) {
    std::string result;
    for (const char c : lowered(text)) {
        const bool isSpace = std::isspace(static_cast<unsigned char>(c)) != 0;
        if (c != '`' && c != '\'' && c != '"' && !(isSpace && result.ends_with(' ')))
            result += isSpace ? ' ' : c;
    }
    return result;
}

/// The length of the longest phrase that the message holds.
std::size_t fitOf(const Entry& entry, const std::string& message) {
    std::size_t best = 0;
    for (const std::string_view written : split(entry.phrases, '|')) {
        const std::string phrase = normalised(written);
        std::size_t at = 0;
        for (const std::string_view piece : split(phrase, '*'))
            if (at != std::string::npos && (at = message.find(piece, at)) != std::string::npos)
                at += piece.size();
        if (at != std::string::npos)
            best = std::max(best, phrase.size());
    }
    return best;
}

} // namespace

const std::vector<Explanation>& explanations() {
    static const std::vector<Explanation> all = [] {
        std::vector<Explanation> made;
        for (const Entry& entry : entries())
            made.push_back({entry.code, std::string(entry.title), std::string(entry.text),
                            versionOf(entry.example, '-'), versionOf(entry.example, '+')});
        return made;
    }();
    return all;
}

std::vector<const Explanation*> findExplanations(std::string_view query) {
    const std::string message = normalised(trimmed(query));
    std::string asCode = message;
    std::ranges::replace_if(
        asCode, [](char c) { return c == ' ' || c == '_'; }, '-');
    std::vector<std::pair<std::size_t, const Explanation*>> fits;
    for (std::size_t i = 0; i < entries().size(); ++i) {
        const Entry& entry = entries()[i];
        // Shapescope's own messages end with their code, in brackets.
        const bool isNamed =
            asCode == entry.code.name || message.find("[" + std::string(entry.code.name) + "]") != std::string::npos;
        if (const std::size_t fit = isNamed ? std::string::npos : fitOf(entry, message); fit > 0)
            fits.emplace_back(fit, &explanations()[i]);
    }
    std::ranges::stable_sort(fits, std::greater(), &std::pair<std::size_t, const Explanation*>::first);
    std::vector<const Explanation*> found;
    for (const auto& fit : fits)
        found.push_back(fit.second);
    return found;
}

} // namespace shapescope
