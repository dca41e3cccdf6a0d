#include "core/ops/array/support.h"
#include "core/ops/keras/vocabulary.h"
#include "core/trace/needs_opaque.h"

// StringLookup, IntegerLookup and TextVectorization.

namespace shapescope::keras {
namespace {

Behaviour lookup(Call& call, DType dtype) {
    const Index unknownCount = call.integer("num_oov_indices");
    if (unknownCount < 0 || unknownCount > 1'000'000)
        throw Error(code::InvalidArgument, "num_oov_indices cannot be {}", unknownCount)
            .blaming(valueOf("num_oov_indices"));
    const auto vocabulary =
        std::make_shared<Vocabulary>(call, dtype, call["mask_token"], call["oov_token"], unknownCount);
    return {.apply =
                [vocabulary, inverts = call.flag("invert")](Call& inner, const Term& x) {
                    return inverts ? vocabulary->tokensAt(inner, x) : vocabulary->lookUp(inner, x);
                },
            .adapt = [vocabulary](Call& inner, const Term& examples) { vocabulary->adapt(inner, examples); },
            .vocabulary = [vocabulary](Call& inner) { return vocabulary->allTokens(inner); }};
}

/// From texts to their tokens.
struct Tokeniser {
    Value standardise;
    Value split;
    Value ngrams;

    Term operator()(Call& call, Term texts) const {
        call.requireDType(1, texts.symbol(), texts.dtype() == DType::String, "strings");
        if (standardise.isText()) {
            if (standardise.text().starts_with("lower"))
                texts = texts.apply("tf.strings.lower");
            if (standardise.text().ends_with("punctuation"))
                texts = texts.apply("tf.strings.regex_replace", {"[[:punct:]]", ""});
        } else if (!standardise.isNone()) {
            texts = {call, call.invoke(standardise, {Value(texts)})};
        }
        if (!split.isNone()) {
            const Symbol symbol = known(texts).symbol();
            if (symbol.rank() > 1 && !symbol.shape()[-1].compatibleWith(1))
                throw Error(code::ShapeMismatch, "TextVectorization needs one text for each example, but gets {}",
                            symbol.type().text())
                    .blaming(axisOf(1, symbol.rank() - 1));
            if (symbol.rank() > 1)
                texts = texts.apply("tf.squeeze", {-1});
            texts = split.equals("whitespace")  ? texts.apply("tf.strings.split")
                    : split.equals("character") ? texts.apply("tf.strings.unicode_split", {"UTF-8"})
                                                : Term(call, call.invoke(split, {Value(texts)}));
        }
        return ngrams.isNone() ? known(texts) : known(texts).apply("tf.strings.ngrams", {ngrams});
    }

    /// What a function of the user's gave.
    static const Term& known(const Term& term) {
        const Value value = term;
        if (value.is(Value::Kind::Opaque))
            throw NeedsOpaque(value);
        if (!value.is(Value::Kind::Tensor))
            throw Error(code::InvalidArgument, "The function must give a tensor of strings, not {}",
                        value.description());
        return term;
    }
};

/// Cuts or pads the last axis.
Term toLength(Call& call, const Term& numbers, const Value& length) {
    const Symbol& symbol = numbers.symbol();
    if (symbol.kind() == TensorKind::Ragged) {
        Values shape(std::max(symbol.rank(), 1));
        for (int axis = 0; axis < symbol.rank(); ++axis)
            shape[axis] = Value::size(symbol.shape()[axis]);
        shape.back() = length;
        return numbers.apply("RaggedTensor.to_tensor", {{"shape", Value::list(std::move(shape))}});
    }
    if (length.isNone())
        return numbers;
    call.requireRank(1, symbol, 1, -1);
    array::requireKnownRank(call, 1, symbol);
    const auto fit = [size = length.integer()](Frame& in) {
        requireRank(1, in[0], 1, -1);
        const Shape outer = in[0].shape().slice(0, in[0].rank() - 1);
        const Index own = in[0].shape().back();
        Tensor result = Tensor::zeros(DType::Int64, outer + Shape{size});
        for (Index row = 0; row < outer.count(); ++row)
            copyItems(result, row * size, in[0], row * own, std::min(own, size));
        return result;
    };
    return {call,
            call.emit({symbol}, {DType::Int64, symbol.shape().replaced(symbol.rank() - 1, length.integer())}, fit)};
}

Behaviour textVectorization(Call& call) {
    Tokeniser tokeniser{call["standardize"], call["split"], call["ngrams"]};
    if (tokeniser.standardise.isText())
        chosen(call, "standardize", "lower_and_strip_punctuation lower strip_punctuation");
    if (tokeniser.split.isText())
        chosen(call, "split", "whitespace character");
    if (tokeniser.ngrams.isInteger())
        tokeniser.ngrams = call.use("list", {call.use("range", {1, call.integer("ngrams") + 1})});
    const auto vocabulary = std::make_shared<Vocabulary>(call, DType::String, "", "[UNK]", 1);
    const Value length = call.has("output_sequence_length") ? Value(call.integer("output_sequence_length")) : Value();
    const bool isDense = vocabulary->encoding() == Encoding::Int && !call.flag("ragged");
    const auto apply = [=](Call& inner, const Term& texts) {
        const Term numbers = vocabulary->lookUp(inner, tokeniser(inner, texts));
        const Term result = isDense ? toLength(inner, numbers, length) : numbers;
        TensorType type = result.symbol().type();
        type.meaning = numbers.symbol().type().meaning;
        result.symbol().refine(std::move(type));
        return result;
    };
    return {.apply = apply,
            .adapt = [=](Call& inner, const Term& texts) { vocabulary->adapt(inner, tokeniser(inner, texts)); },
            .vocabulary = [vocabulary](Call& inner) { return vocabulary->allTokens(inner); }};
}

} // namespace

void defineLookupLayers(const Definer& define) {
    defineLayer(
        define.as(OpKind::Lookup), "StringLookup",
        "max_tokens=None, num_oov_indices=1, mask_token=None, oov_token='[UNK]', vocabulary=None, idf_weights=None, "
        "invert=False, output_mode='int', pad_to_max_tokens=False, sparse=False",
        "Numbers strings by a vocabulary.", [](Call& call) { return lookup(call, DType::String); }, Learns::Vocabulary);
    defineLayer(
        define.as(OpKind::Lookup), "IntegerLookup",
        "max_tokens=None, num_oov_indices=1, mask_token=None, oov_token=-1, vocabulary=None, vocabulary_dtype='int64', "
        "idf_weights=None, invert=False, output_mode='int', sparse=False, pad_to_max_tokens=False",
        "Numbers integers by a vocabulary.", [](Call& call) { return lookup(call, DType::Int64); }, Learns::Vocabulary);
    defineLayer(define, "TextVectorization",
                "max_tokens=None, standardize='lower_and_strip_punctuation', split='whitespace', ngrams=None, "
                "output_mode='int', output_sequence_length=None, pad_to_max_tokens=False, vocabulary=None, "
                "idf_weights=None, sparse=False, ragged=False",
                "Splits texts into tokens, and numbers those by a vocabulary.", textVectorization, Learns::Vocabulary);
}

} // namespace shapescope::keras
