#include "core/ops/array/support.h"
#include "core/ops/strings/strings.h"
#include "core/tensor/composite.h"

namespace shapescope::strings {
namespace {

struct NGrams {
    std::vector<Index> widths;
    std::string separator;
    std::string left;
    std::string right;
    /// -1 for one less than the width.
    Index padding = 0;
    bool keepsShort = false;

    void append(const Tensor& words, std::vector<Bytes>& grams) const {
        const std::size_t before = grams.size();
        for (const Index width : widths)
            append(words, width, padding < 0 ? width - 1 : std::min(padding, width - 1), grams);
        if (keepsShort && grams.size() == before && words.size() > 0)
            append(words, words.size() + 2 * padding, padding, grams);
    }
    void append(const Tensor& words, Index width, Index pads, std::vector<Bytes>& grams) const {
        if (width == 1 && pads == 0) {
            std::ranges::copy(words.values<Bytes>(), std::back_inserter(grams));
            return;
        }
        // They share one piece of memory.
        std::string text;
        std::vector<std::size_t> ends;
        for (Index start = -pads, count = words.size(); start + width <= count + pads; ++start) {
            for (Index i = start; i < start + width; ++i) {
                if (i > start)
                    text += separator;
                text += i < 0 ? std::string_view(left) : i < count ? words.stringAt(i) : std::string_view(right);
            }
            ends.push_back(text.size());
        }
        const Bytes all(text);
        std::size_t begin = 0;
        for (const std::size_t end : ends) {
            grams.push_back(all.part(all.view().substr(begin, end - begin)));
            begin = end;
        }
    }
};

NGrams nGramsOf(const Call& call) {
    NGrams grams{.widths = call.integers("ngram_width"),
                 .separator = call.text("separator"),
                 .keepsShort = call.flag("preserve_short_sequences")};
    if (std::ranges::any_of(grams.widths, [](Index width) { return width < 1; }))
        throw Error(code::InvalidArgument, "ngram_width must be at least 1").blaming(valueOf("ngram_width"));
    if (call.has("padding_width") && (!call.has("pad_values") || call.integer("padding_width") < 1))
        throw Error(code::InvalidArgument, "padding_width must be at least 1, and needs pad_values")
            .blaming(valueOf("padding_width"));
    if (const Value& pads = call["pad_values"]; !pads.isNone()) {
        const Values both = pads.isSequence() ? pads.items() : Values{pads, pads};
        if (both.size() < 2 || !both[0].isText() || !both[1].isText())
            throw Error(code::InvalidArgument, "pad_values must be a string or a pair of strings")
                .blaming(valueOf("pad_values"));
        grams.left = both[0].text();
        grams.right = both[1].text();
        grams.padding = call.optionalInteger("padding_width").value_or(-1);
        if (std::ranges::any_of(grams.widths, [](Index width) { return width > 1000; }) || grams.padding > 1000)
            throw unsupported("padded n-grams of more than 1,000 words");
    }
    return grams;
}

Value nGrams(Call& call) {
    const Symbol words = denseOrRagged(call, "data", DType::String);
    array::requireKnownRank(call, "data", words);
    call.requireRank("data", words, 1, -1);
    TensorType type = words.type().withShape(
        words.shape().replaced(words.rank() - 1, Dim::unknown("TensorFlow counts the n-grams while running")));
    if (words.kind() == TensorKind::Ragged && words.type().raggedRank + 1 < words.rank())
        throw unsupported("n-grams of a ragged tensor with dense inner axes");
    return call.emit({words}, type, [grams = nGramsOf(call)](Frame& in) {
        requireRank(0, storedValues(in[0]), 1, -1);
        Rows rows(in[0]);
        const std::vector<Index> starts =
            rows.splits.empty() ? std::vector<Index>{0, rows.items.size()} : rows.splits.back().integers();
        std::vector<Bytes> all;
        std::vector<Index> ends{0};
        for (std::size_t i = 1; i < starts.size(); ++i) {
            grams.append(rows.items.rows(starts[i - 1], starts[i]), all);
            ends.push_back(std::ssize(all));
        }
        Tensor texts = Tensor::allocate(DType::String, {std::ssize(all)});
        std::ranges::move(all, texts.mutableData<Bytes>());
        if (in[0].dtype() == DType::String)
            return texts.reshaped(in[0].shape().slice(0, in[0].rank() - 1) + Shape{ends.size() > 1 ? ends[1] : 1});
        rows.splits.back() = Tensor::vector(ends);
        return rows.over(std::move(texts));
    });
}

} // namespace

void defineNGrams(const Definer& define) {
    define.function("tf.strings.ngrams",
                    "data, ngram_width, separator=' ', pad_values=None, padding_width=None, "
                    "preserve_short_sequences=False, name=None",
                    "Joins each run of neighbouring words.", nGrams);
}

} // namespace shapescope::strings
