#include "core/ops/keras/feeding/stage_calls.h"
#include "core/ops/python/support.h"

// keras.preprocessing.text, which turns texts into lists of numbers.

namespace shapescope::keras {
namespace {

constexpr std::string_view punctuation = R"(filters='!"#$%&()*+\x2c-./:;<=>?@[\\]^_`{|}~\t\n')";

/// By Python's own methods of text, so that all agree about letters beyond ASCII.
std::vector<std::string> wordsIn(Call& call, const Value& given, const Fields& rules) {
    const Value plain = plainValue(given);
    if (!plain.is(Value::Kind::Str))
        throw unsupported("Splitting " + given.description() + " into words");
    std::string text = python::holds(call, rules["lower"]) ? call.use("str.lower", {plain}).text() : plain.text();
    std::vector<std::string> words;
    if (rules["char_level"].equals(true)) {
        for (const Value& letter : python::itemsOf(call, text))
            words.push_back(letter.text());
        return words;
    }
    const Value filters = rules["filters"], separator = rules["split"];
    if (!filters.isText() || !separator.isText() || separator.text().size() != 1 ||
        std::ranges::any_of(filters.text(), [](char c) { return c & 0x80; }))
        throw unsupported("Those filters or that separator");
    std::ranges::replace_if(
        text, [&](char c) { return filters.text().find(c) != std::string::npos; }, separator.text()[0]);
    for (const std::string_view word : split(text, separator.text()[0]))
        if (!word.empty())
            words.emplace_back(word);
    python::stateOf(call).spend(std::ssize(words) / 8);
    return words;
}

Fields::Entries settingsOf(const Call& call) {
    Fields::Entries entries;
    for (const Argument& argument : call.arguments())
        entries.emplace_back(argument.keyword, argument.value);
    return entries;
}

class Tokenizer : public Fields {
public:
    explicit Tokenizer(const Call& call) : Fields("Tokenizer", settingsOf(call)) {
        if (call.has("nb_words"))
            set("num_words", call["nb_words"]);
        for (const char* name : {"word_index", "index_word"})
            set(name, Value::dict());
    }

    static Tokenizer& of(const Call& call) {
        const auto self = python::known(call, call[0]).as<Tokenizer>();
        return self ? *self : throw unsupported(call.title() + " of " + call[0].description());
    }

    /// Why its words, or those of the call's texts, are not known; None if they are.
    Value unknownWords(const Call& call) const {
        const Value& texts = call[1];
        for (const Value& part : {(*this)["word_index"], (*this)["num_words"], (*this)["oov_token"], texts})
            if (const Value* opaque = part.findOpaque())
                return *opaque;
        const bool isListed = texts.isSequence() && std::ranges::all_of(texts.items(), &Value::isText);
        const bool isArray = texts.is(Value::Kind::Array) && texts.symbol().isConstant() && texts.symbol().rank() == 1;
        return isListed || isArray ? Value() : Opaque{call.site().span, "The words of these texts are not known"};
    }

    void fit(Call& call) {
        if (const Value cause = unknownWords(call); !cause.isNone()) {
            for (const char* name : {"word_index", "index_word"})
                set(name, cause);
            return;
        }
        for (const Value& text : python::itemsOf(call, call[1])) {
            for (const std::string& word : wordsIn(call, text, *this)) {
                if (m_counts[word]++ == 0)
                    m_words.push_back(word);
            }
        }
        std::vector<std::string> ranked = m_words;
        std::ranges::stable_sort(ranked, std::greater(), [&](const std::string& word) { return m_counts[word]; });
        if (const Value unknown = (*this)["oov_token"]; unknown.isText())
            ranked.insert(ranked.begin(), unknown.text());
        DictEntries numbers, words;
        std::map<std::string, std::size_t> places;
        for (Index number = 1; number <= std::ssize(ranked); ++number) {
            const auto [place, isNew] = places.try_emplace(ranked[number - 1], numbers.size());
            if (isNew)
                numbers.emplace_back(ranked[number - 1], number);
            numbers[place->second].second = number;
        }
        for (const auto& [word, number] : numbers)
            words.emplace_back(number, word);
        set("word_index", Value::dict(std::move(numbers)));
        set("index_word", Value::dict(std::move(words)));
    }

    std::vector<std::vector<Index>> sequences(Call& call) const {
        const Value index = (*this)["word_index"], limit = (*this)["num_words"], unknown = (*this)["oov_token"];
        if (!index.is(Value::Kind::Dict) || !(limit.isNone() || limit.isInteger()))
            throw unsupported("A Tokenizer with such a word_index or num_words");
        std::map<std::string, Index, std::less<>> numbers;
        for (const auto& [word, number] : index.entries())
            if (word.isText() && number.isInteger())
                numbers[word.text()] = number.integer();
        const auto other = unknown.isText() ? numbers.find(unknown.text()) : numbers.end();
        std::vector<std::vector<Index>> all;
        for (const Value& text : python::itemsOf(call, call[1])) {
            std::vector<Index>& sequence = all.emplace_back();
            for (const std::string& word : wordsIn(call, text, *this)) {
                auto found = numbers.find(word);
                if (found == numbers.end() ||
                    (limit.isInteger() && limit.integer() != 0 && found->second >= limit.integer()))
                    found = other;
                if (found != numbers.end())
                    sequence.push_back(found->second);
            }
        }
        return all;
    }

private:
    /// In the order of their first use.
    std::vector<std::string> m_words;
    std::map<std::string, Index> m_counts;
};

Value textsToSequences(Call& call) {
    const Tokenizer& tokenizer = Tokenizer::of(call);
    if (const Value cause = tokenizer.unknownWords(call); !cause.isNone())
        return Opaque{cause.opaque().span, cause.opaque().reason, cause.opaque().reported,
                      std::string(tokenListsOrigin)};
    Values lists;
    for (const std::vector<Index>& sequence : tokenizer.sequences(call))
        lists.push_back(Value::list(sequence));
    return Value::list(std::move(lists));
}

Value textsToMatrix(Call& call) {
    const Tokenizer& tokenizer = Tokenizer::of(call);
    const Value limit = tokenizer["num_words"], index = tokenizer["word_index"];
    const Dim columns = limit.isInteger() && limit.integer() > 0 ? Dim(limit.integer())
                        : limit.isNone() && index.is(Value::Kind::Dict) && !index.taint()
                            ? Dim(std::ssize(index.entries()) + 1)
                            : Dim::unknown("It is the number of words");
    const Value& texts = call[1];
    const Dim rows = texts.isSequence() && !texts.taint()             ? Dim(std::ssize(texts.items()))
                     : texts.hasSymbol() && texts.symbol().rank() > 0 ? texts.symbol().shape()[0]
                                                                      : Dim::unknown("It is the number of texts");
    return arrayWithoutValues(call, {DType::Float64, {rows, columns}}, "The matrix of a Tokenizer has no values here");
}

/// Python's hashes differ from run to run, so any fixed one gives numbers that a run could give.
Value hashedWords(Call& call) {
    const Index buckets = call.integer("n") - 1;
    if (buckets < 1)
        throw unsupported("one_hot with fewer than 2 numbers");
    std::vector<Index> numbers;
    for (const std::string& word : wordsIn(call, call[0], Fields("rules", settingsOf(call)))) {
        std::uint64_t hash = call.environment().seed;
        for (const char byte : word)
            hash = mixed(hash, static_cast<unsigned char>(byte));
        numbers.push_back(static_cast<Index>(hash % static_cast<std::uint64_t>(buckets)) + 1);
    }
    return Value::list(numbers);
}

} // namespace

void defineTextPreparation(const Definer& define) {
    const std::string rules = fmt::format("{}, lower=True, split=' '", punctuation);
    define.tolerant("tf.keras.preprocessing.text.Tokenizer",
                    "num_words=None, " + rules + ", char_level=False, oov_token=None, *, nb_words=None",
                    "Numbers words by how often they come.",
                    [](Call& call) { return Value::object(std::make_shared<Tokenizer>(call)); });
    define.tolerant("Tokenizer.fit_on_texts", "self, texts", "Counts the words of the texts.", [](Call& call) {
        Tokenizer::of(call).fit(call);
        return Value();
    });
    define.tolerant("Tokenizer.texts_to_sequences", "self, texts", "A list of numbers for each text.",
                    textsToSequences);
    define.tolerant("Tokenizer.texts_to_matrix Tokenizer.sequences_to_matrix", "self, texts, mode='binary'",
                    "The shape of a matrix with a column for each word.", textsToMatrix);
    define.function("tf.keras.preprocessing.text.one_hot", "input_text, n, " + rules, "A hash below n for each word.",
                    hashedWords);
    define.function("tf.keras.preprocessing.text.text_to_word_sequence", "input_text, " + rules, "The words of a text.",
                    [](Call& call) {
                        const std::vector<std::string> words =
                            wordsIn(call, call[0], Fields("rules", settingsOf(call)));
                        return Value::list(Values(words.begin(), words.end()));
                    });
}

} // namespace shapescope::keras
