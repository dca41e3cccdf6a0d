#include "core/ops/keras/vocabulary.h"

#include "core/base/files.h"
#include "core/base/text.h"
#include "core/ops/array/strided.h"
#include "core/ops/common/key_places.h"
#include "core/tensor/composite.h"
#include "core/trace/convert.h"
#include "core/trace/numbering.h"

#include <algorithm>
#include <unordered_map>

namespace shapescope::keras {
namespace {

struct Table : Object {
    Tensor tokens;
    KeyPlaces places;

    explicit Table(Tensor all) : tokens(std::move(all)) {
        for (Index i = 0; i < tokens.size(); ++i)
            if (!places.emplace(tokens.keyAt(i), i).second)
                throw Error(code::InvalidArgument, "The vocabulary holds {} twice", itemText(tokens, i));
    }
};

/// Of tokens that are equally common, the largest comes first.
Tensor commonest(const Tensor& all, const Tensor& excluded, Index most) {
    struct Seen {
        Index count = 0;
        Index place = 0;
    };
    std::unordered_map<std::string_view, Seen> seen;
    for (Index i = 0; i < all.size(); ++i) {
        Seen& entry = seen[all.keyAt(i)];
        entry = {entry.count + 1, i};
    }
    for (Index i = 0; i < excluded.size(); ++i)
        seen.erase(excluded.keyAt(i));
    std::vector<Index> places;
    for (const auto& entry : seen)
        places.push_back(entry.second.place);
    std::ranges::sort(places, std::greater(), [&](Index i) {
        const bool isText = all.dtype() == DType::String;
        return std::tuple(seen[all.keyAt(i)].count, isText ? 0 : all.integerAt(i), all.keyAt(i));
    });
    places.resize(std::clamp<Index>(most, 0, std::ssize(places)));
    return array::takenAlong(all.reshaped({all.size()}), 0, places);
}

Term linesOf(Call& call, DType dtype) {
    const std::string text = readFile(call.environment().resolve(call.text("vocabulary")));
    Values lines;
    for (const std::string_view line : split(text, '\n'))
        lines.emplace_back(std::string(line.substr(0, line.size() - line.ends_with('\r'))));
    if (lines.back().text().empty())
        lines.pop_back();
    const Term texts(call, call.convert(Value::list(std::move(lines)), "vocabulary", DType::String));
    return dtype == DType::String ? texts : texts.apply("tf.strings.to_number", {dtype});
}

} // namespace

Vocabulary::Vocabulary(Call& call, DType dtype, Value mask, Value unknown, Index unknownCount)
    : m_dtype(dtype), m_encoding(encodingOf(call, "int one_hot multi_hot count tf_idf")),
      m_most(call.optionalInteger("max_tokens")), m_isPadded(call.flag("pad_to_max_tokens") && m_most),
      m_mask(std::move(mask)), m_unknown(std::move(unknown)), m_unknownCount(unknownCount) {
    if (!call.has("vocabulary")) {
        set(call, call.constant(Tensor::allocate(dtype, {0})));
        return;
    }
    Symbol tokens =
        (call["vocabulary"].isText() ? linesOf(call, dtype) : asTokens({call, call.tensorLike("vocabulary", dtype)}))
            .symbol();
    call.requireRank("vocabulary", tokens, 1);
    call.requireDType("vocabulary", tokens, tokens.dtype() == dtype, nameOf(dtype));
    // What get_vocabulary gave starts with the special tokens.
    const Tensor special = toTensor(Value::list(specialTokens()), {dtype});
    if (const Tensor* given = tokens.constant();
        given && given->size() >= special.size() && toPython(given->rows(0, special.size())).equals(toPython(special)))
        tokens = call.constant(given->rows(special.size(), given->size()));
    set(call, tokens);
}

Values Vocabulary::specialTokens() const {
    Values special(m_unknownCount, m_unknown);
    if (!m_mask.isNone() && m_encoding == Encoding::Int)
        special.insert(special.begin(), m_mask);
    return special;
}

void Vocabulary::set(Call& call, Symbol tokens) {
    m_tokens = std::move(tokens);
    m_table = call.emit({m_tokens}, {DType::Variant, {}},
                        [](Frame& in) { return Tensor::holding(std::make_shared<Table>(in[0])); });
}

void Vocabulary::adapt(Call& call, const Term& tokens) {
    const Tensor excluded =
        toTensor(Value::list(m_mask.isNone() ? Values{m_unknown} : Values{m_unknown, m_mask}), {m_dtype});
    const Index most = m_most.value_or(INT64_MAX) - std::ssize(specialTokens());
    call.requireDType("data", tokens.symbol(), asTokens(tokens).dtype() == m_dtype, nameOf(m_dtype));
    set(call, call.emit({asTokens(tokens).symbol()},
                        {m_dtype, {Dim::unknown("The size of the vocabulary depends on the data")}},
                        [=](Frame& in) { return commonest(storedValues(in[0]), excluded, most); }));
}

Term Vocabulary::allTokens(Call& call) const {
    const Symbol special = call.constant(toTensor(Value::list(specialTokens()), {m_dtype}));
    return {call, call.use("tf.concat", {Value::list(std::vector{special, m_tokens}), 0})};
}

Term Vocabulary::lookUp(Call& call, const Term& given) const {
    const Term tokens = asTokens(given);
    call.requireDType("inputs", tokens.symbol(), tokens.dtype() == m_dtype, nameOf(m_dtype));
    if (tokens.symbol().kind() == TensorKind::Sparse)
        throw unsupported(call.title() + " on a sparse tensor");
    std::vector inputs{tokens.symbol(), m_table};
    if (m_unknownCount > 1)
        inputs.push_back(tokens
                             .apply(m_dtype == DType::String ? "tf.strings.to_hash_bucket_fast" : "tf.math.floormod",
                                    {m_unknownCount})
                             .symbol());
    const Index first = std::ssize(specialTokens()), firstUnknown = first - m_unknownCount;
    const Tensor mask = m_mask.isNone() ? Tensor() : toTensor(m_mask, {m_dtype});
    const auto kernel = [=](Frame& in) {
        const Tensor& keys = storedValues(in[0]);
        const auto& places = in[1].object<Table>()->places;
        Tensor numbers = Tensor::allocate(DType::Int64, keys.shape());
        for (Index i = 0; i < keys.size(); ++i) {
            Index& number = numbers.mutableData<Index>()[i];
            if (mask.size() > 0 && keys.keyAt(i) == mask.keyAt(0))
                number = firstUnknown - 1;
            else if (const auto found = places.find(keys.keyAt(i)); found != places.end())
                number = first + found->second;
            else if (first > firstUnknown)
                number = firstUnknown + (in.size() > 2 ? storedValues(in[2]).integerAt(i) : 0);
            else
                throw Error(code::InvalidArgument, "{} is not in the vocabulary, and num_oov_indices is 0",
                            itemText(keys, i))
                    .blaming(valueOf("inputs"));
        }
        return withStoredValues(in[0], numbers);
    };
    const Term numbers(call, call.emit(inputs, tokens.symbol().type().withDType(DType::Int64), kernel));
    if (m_encoding == Encoding::Int)
        numbered(numbers.symbol(), tokens.symbol(),
                 {.words = m_tokens,
                  .first = first,
                  .firstUnknown = firstUnknown,
                  .endUnknown = first,
                  .hasMask = firstUnknown > 0});
    return encoded(call, numbers, m_encoding,
                   m_isPadded ? Value(*m_most) : Term(call, m_tokens).apply("tf.size") + first, DType::Int64);
}

Term Vocabulary::tokensAt(Call& call, const Term& numbers) const {
    const Term all(call,
                   call.use("tf.concat", {Value::list(Values{allTokens(call), Value::list(Values{m_unknown})}), 0}));
    const Term last = all.apply("tf.size").cast(DType::Int64) - 1;
    // Any number outside the vocabulary comes to the unknown token at the end.
    const Term places =
        numbers.cast(DType::Int64).apply("tf.clip_by_value", {-1, last}).apply("tf.math.floormod", {last + 1});
    return all.apply("tf.gather", {places});
}

} // namespace shapescope::keras
