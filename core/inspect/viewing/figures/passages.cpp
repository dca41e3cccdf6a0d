#include "core/base/utf8.h"
#include "core/inspect/viewing/figures/making.h"

#include <algorithm>

// Strings and ids as text to read.

namespace shapescope::viewing {
namespace {

constexpr std::size_t mostPassageBytes = 6'000;

std::uint32_t endOf(const figure::Passage& passage) {
    return static_cast<std::uint32_t>(passage.text.size());
}

void addWord(figure::Passage& passage, std::string_view word, bool isUnknown, bool isSpaced) {
    if (passage.text.size() > mostPassageBytes)
        return;
    if (isSpaced && !passage.text.empty())
        passage.text += ' ';
    const std::uint32_t begin = endOf(passage);
    passage.text += printable(word, 200);
    if (isUnknown)
        passage.unknown.push_back({begin, endOf(passage)});
}

figure::Passage passageOfStrings(const Tensor& strings) {
    figure::Passage passage;
    if (strings.size() == 1) {
        const std::string_view text = strings.stringAt();
        const auto isBlank = [](char c) { return c == ' ' || (c >= '\t' && c <= '\r'); };
        for (std::size_t i = 0; i < text.size(); ++i)
            passage.length += !isBlank(text[i]) && (i == 0 || isBlank(text[i - 1]));
        passage.text = printable(text, mostPassageBytes);
        passage.isTokens = false;
    } else {
        for (passage.length = strings.size(); passage.length > 0 && strings.stringAt(passage.length - 1).empty();)
            --passage.length;
        passage.paddingAfter = strings.size() - passage.length;
        for (Index i = 0; i < passage.length; ++i)
            addWord(passage, strings.stringAt(i), false, true);
    }
    passage.kept = {0, endOf(passage)};
    return passage;
}

/// The ids [begin, end) are not padding.
struct IdRun {
    std::vector<Index> ids;
    Index begin = 0;
    Index end = 0;

    Index length() const { return end - begin; }
};

IdRun idRunOf(const Tensor& tensor, std::optional<Index> padding, bool mayLead) {
    IdRun run{castTo(tensor, DType::Int64).integers(), 0, tensor.size()};
    while (run.end > 0 && run.ids[run.end - 1] == padding)
        --run.end;
    while (mayLead && run.end == tensor.size() && run.begin < run.end && run.ids[run.begin] == padding)
        ++run.begin;
    return run;
}

/// Which of the words the first id stands for, if the ids are those of the first or the last words. Ids that look like
/// padding, but stand for further words, join the run.
std::optional<Index> alignWith(const Tensor& words, const Lexicon& lexicon, IdRun& run) {
    const auto fits = [&](Index id, Index word) {
        const auto found = lexicon.words.find(id);
        return found != lexicon.words.end() ? found->second == words.stringAt(word) : lexicon.isUnknown(id);
    };
    for (const Index first : {Index{0}, words.size() - run.length()}) {
        bool isAligned = run.length() <= words.size();
        for (Index i = 0; isAligned && i < run.length(); ++i)
            isAligned = fits(run.ids[run.begin + i], first + i);
        if (!isAligned)
            continue;
        while (run.end < std::ssize(run.ids) && first + run.length() < words.size() &&
               fits(run.ids[run.end], first + run.length()))
            ++run.end;
        return first;
    }
    return {};
}

figure::Passage passageOfIds(const ComponentView& view, const Tensor& ids, const std::optional<Tensor>& words) {
    static const Lexicon none;
    const Lexicon& lexicon = view.lexicon ? *view.lexicon : none;
    const bool isSpaced = !lexicon.hasCharacters;
    // Where the padding is a word too, only a padded batch adds it, and that does so at the end.
    IdRun run = idRunOf(ids, view.padding, !view.lexicon || lexicon.hasMask);
    const std::optional<Index> first = words ? alignWith(*words, lexicon, run) : std::nullopt;
    figure::Passage passage{.length = first ? words->size() : run.length(),
                            .paddingBefore = run.begin,
                            .paddingAfter = ids.size() - run.end};
    // Of the words that were cut off before, a few show where the text begins.
    for (Index i = std::max<Index>(0, first.value_or(0) - 8); i < first.value_or(0); ++i)
        addWord(passage, words->stringAt(i), false, isSpaced);
    passage.kept.begin = endOf(passage);
    for (Index i = 0; i < run.length(); ++i) {
        const Index id = run.ids[run.begin + i];
        const auto word = lexicon.words.find(id);
        const bool isUnknown = lexicon.isUnknown(id);
        passage.unknownCount += isUnknown;
        addWord(passage,
                word != lexicon.words.end() ? word->second
                : first                     ? std::string(words->stringAt(*first + i))
                : isUnknown                 ? "[UNK]"
                : view.lexicon              ? fmt::format("[{}]", id)
                                            : std::to_string(id),
                isUnknown, isSpaced);
    }
    passage.kept.end = endOf(passage);
    if (first) {
        passage.cutCount = words->size() - run.length();
        for (Index i = *first + run.length(); i < words->size(); ++i)
            addWord(passage, words->stringAt(i), false, isSpaced);
    }
    return passage;
}

} // namespace

std::string printable(std::string_view bytes, std::size_t limit) {
    std::string text;
    while (!bytes.empty() && text.size() < limit) {
        const char32_t point = takeCharacter(bytes);
        appendUtf8(text, point == '\n' ? U'↵' : point == invalidCharacter ? U'\uFFFD' : point < ' ' ? U' ' : point);
    }
    return bytes.empty() ? text : text + "…";
}

std::optional<Index> paddingOf(const Specimen& ids, bool isPadded) {
    if (ids.isString() || (ids.lexicon && ids.lexicon->hasMask))
        return 0;
    std::map<Index, Index> endings;
    for (const Tensor& part : ids.parts)
        if (const Index size = part.size(); size > 2 && part.realAt(size - 1) == part.realAt(size - 2))
            ++endings[part.integerAt(size - 1)];
    const auto commonest = std::ranges::max_element(endings, {}, &std::pair<const Index, Index>::second);
    const bool isRepeated = !endings.empty() && 4 * commonest->second > std::ssize(ids.parts);
    const bool isFixed = std::ranges::all_of(ids.parts, [&](const Tensor& part) { return part.shape() == ids.shape; });
    if (!isFixed && !isPadded)
        return {};
    return isRepeated ? commonest->first : isPadded || !ids.lexicon ? std::optional<Index>(0) : std::nullopt;
}

void addPassage(Figure& figure, const ComponentView& view, const Tensor& text, const std::optional<Tensor>& words) {
    figure::Passage passage = text.dtype() == DType::String ? passageOfStrings(text) : passageOfIds(view, text, words);
    if (passage.cutCount > 0)
        figure.flaws.insert(figure::Flaw::Cut);
    if (passage.length == 0)
        figure.flaws.insert(figure::Flaw::NoText);
    figure.panels.emplace_back(std::move(passage));
}

} // namespace shapescope::viewing
