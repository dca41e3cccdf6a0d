#include "core/pipeline/from_data/names.h"

#include "core/base/text.h"

#include <algorithm>

namespace shapescope::proposals {
namespace {

enum class CharacterKind { Separator, Digit, Upper, Lower };

CharacterKind characterKind(char c) {
    if (c >= '0' && c <= '9')
        return CharacterKind::Digit;
    if (c >= 'A' && c <= 'Z')
        return CharacterKind::Upper;
    return (c >= 'a' && c <= 'z') || (c & 0x80) != 0 ? CharacterKind::Lower : CharacterKind::Separator;
}

Split splitOfWord(std::string_view word) {
    constexpr std::pair<std::string_view, Split> spellings[] = {
        {"train training", Split::Train},
        {"test testing", Split::Test},
        {"val valid validate validation holdout heldout", Split::Validation},
        {"dev", Split::Dev},
        {"eval evaluation", Split::Eval}};
    for (const auto& [words, split] : spellings)
        if (isAmong(word, words))
            return split;
    return Split::None;
}

constexpr std::string_view fillerWords = "set data dataset split dir files images image imgs img";

/// "xtrain" and "trainset" are two words each.
std::vector<std::string> withCompoundsApart(const std::vector<std::string>& words) {
    std::vector<std::string> apart;
    for (const std::string& word : words) {
        std::size_t cut = word.size();
        for (std::size_t at = 1; at < word.size(); ++at) {
            const std::string front = word.substr(0, at), back = word.substr(at);
            if ((isAmong(front, "x y") && splitOfWord(back) != Split::None) ||
                (splitOfWord(front) != Split::None && (isAmong(back, "x y labels") || isAmong(back, fillerWords))))
                cut = at;
        }
        apart.push_back(word.substr(0, cut));
        if (cut < word.size())
            apart.push_back(word.substr(cut));
    }
    return apart;
}

} // namespace

std::vector<std::string> wordsOf(std::string_view name) {
    using enum CharacterKind;
    std::vector<std::string> words;
    CharacterKind before = Separator;
    for (const char c : name) {
        const CharacterKind kind = characterKind(c);
        if (kind != Separator) {
            if (kind != before && !(before == Upper && kind == Lower))
                words.emplace_back();
            words.back() += lowered({&c, 1});
        }
        before = kind;
    }
    return withCompoundsApart(words);
}

SplitName splitNameOf(std::string_view name) {
    // So MNIST calls its test split.
    SplitName result{lowered(name).starts_with("t10k") ? Split::Test : Split::None};
    for (std::string& word : wordsOf(name)) {
        if (const Split split = splitOfWord(word); split != Split::None)
            result.split = split;
        else if (!isAmong(word, fillerWords))
            result.rest.push_back(std::move(word));
    }
    return result;
}

Split splitOf(std::string_view name) {
    return splitNameOf(name).split;
}

std::optional<int> labelRank(std::string_view name) {
    constexpr std::string_view usual[] = {"label", "labels", "target", "targets", "class", "classes", "y", "category"};
    const auto* found = std::ranges::find(usual, lowered(name));
    return found == std::end(usual) ? std::nullopt : std::optional(static_cast<int>(found - usual));
}

} // namespace shapescope::proposals
