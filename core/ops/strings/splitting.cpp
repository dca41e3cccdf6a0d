#include "core/base/text.h"
#include "core/ops/array/support.h"
#include "core/ops/strings/strings.h"
#include "core/tensor/composite.h"

namespace shapescope::strings {
namespace {

constexpr std::size_t npos = std::string_view::npos;

/// Where the first byte is that is white space, or that is not; npos if there is none.
std::size_t findSpace(std::string_view text, bool isSpace) {
    for (std::size_t at = 0; at < text.size(); ++at)
        if ((text[at] == ' ' || (text[at] >= '\t' && text[at] <= '\r')) == isSpace)
            return at;
    return npos;
}

/// Appends the pieces of a text.
using Splitter = std::function<void(const Bytes& text, std::string_view separator, std::vector<Bytes>& pieces)>;

/// As Python's str.split.
Splitter atSeparator(Index limit) {
    return [limit](const Bytes& whole, std::string_view separator, std::vector<Bytes>& pieces) {
        const bool atSpaces = separator.empty();
        std::string_view text = whole.view();
        const auto skipSpaces = [&] {
            text.remove_prefix(atSpaces ? std::min(findSpace(text, false), text.size()) : 0);
        };
        if (limit != 0)
            skipSpaces();
        for (Index cuts = 0; !atSpaces || !text.empty() || cuts == limit; ++cuts) {
            const std::size_t end = cuts == limit ? npos : atSpaces ? findSpace(text, true) : text.find(separator);
            pieces.push_back(whole.part(text.substr(0, end)));
            if (end == npos) {
                if (atSpaces && cuts + 1 == limit)
                    pieces.emplace_back();
                return;
            }
            text.remove_prefix(end + separator.size());
            skipSpaces();
        }
    };
}

/// At each of the separator's bytes; without any, into single bytes.
Splitter atAnyOf(bool skipsEmpty) {
    return [skipsEmpty](const Bytes& whole, std::string_view separators, std::vector<Bytes>& pieces) {
        const std::string_view text = whole.view();
        for (std::size_t at = 0; separators.empty() && at < text.size(); ++at)
            pieces.push_back(whole.part(text.substr(at, 1)));
        for (std::size_t at = 0, end = 0; !separators.empty() && !text.empty() && end != npos; at = end + 1)
            if (end = text.find_first_of(separators, at); !skipsEmpty || (end != at && at < text.size()))
                pieces.push_back(whole.part(text.substr(at, end - at)));
    };
}

/// The pieces of all the strings, and where those of each end.
std::pair<Tensor, std::vector<Index>> piecesOf(Frame& in, const Splitter& splitter) {
    requireRank("sep", in[1], 0);
    std::vector<Bytes> pieces;
    pieces.reserve(32);
    std::vector<Index> ends{0};
    for (const Bytes& text : storedValues(in[0]).values<Bytes>()) {
        splitter(text, in[1].stringAt(), pieces);
        ends.push_back(std::ssize(pieces));
    }
    Tensor values = Tensor::allocate(DType::String, {std::ssize(pieces)});
    std::ranges::move(pieces, values.mutableData<Bytes>());
    return {std::move(values), std::move(ends)};
}

Dim pieceCount() {
    return Dim::unknown("Each string has its own number of pieces");
}

Dim rowCount(const Symbol& strings) {
    const Dim rows = strings.shape()[0];
    return rows.known() ? Dim::unknown("TensorFlow counts the rows of a split while running", rows.size, rows.size)
                        : rows;
}

/// A tensor of unknown rank is taken for a vector.
Value splitRagged(Call& call, const Symbol& strings, const Symbol& separator, Splitter splitter) {
    const bool isVector = strings.type().isDense() && (strings.rank() == 1 || strings.rank() < 0);
    const TensorType type =
        isVector ? TensorType::ragged(DType::String,
                                      {strings.staticValue() ? strings.shape()[0] : rowCount(strings), pieceCount()}, 1)
                 : splitType(strings, DType::String, pieceCount());
    return call.emit({strings, separator}, type, [isVector, splitter = std::move(splitter)](Frame& in) {
        if (isVector)
            requireRank(0, in[0], 1);
        auto [pieces, ends] = piecesOf(in, splitter);
        return splitValue(in[0], ends, std::move(pieces));
    });
}

Value splitSparse(Call& call, const Symbol& strings, const Symbol& separator, Splitter splitter) {
    call.requireRank(0, strings, 1);
    return call.emit(
        {strings, separator}, TensorType::sparse(DType::String, {rowCount(strings), pieceCount()}),
        [splitter = std::move(splitter)](Frame& in) {
            requireRank(0, in[0], 1);
            const auto [pieces, ends] = piecesOf(in, splitter);
            std::vector<Index> indices;
            Index longest = 0;
            for (Index row = 0; row < in[0].size(); ++row) {
                longest = std::max(longest, ends[row + 1] - ends[row]);
                for (Index i = 0; i < ends[row + 1] - ends[row]; ++i)
                    indices.insert(indices.end(), {row, i});
            }
            return Sparse::make(Tensor::vector(indices).reshaped({pieces.size(), 2}), pieces, {in[0].size(), longest});
        });
}

Symbol separatorOr(Call& call, const char* parameter, std::string_view fallback) {
    return call.has(parameter) ? scalarString(call, parameter) : call.constant(Tensor::string(fallback));
}

bool wantsSparse(const Call& call) {
    const std::string type = call.text("result_type");
    if (type != "SparseTensor" && type != "RaggedTensor")
        throw Error(code::InvalidArgument, "result_type must be 'SparseTensor' or 'RaggedTensor', but is {}",
                    excerpt(type))
            .blaming(valueOf("result_type"));
    return type == "SparseTensor";
}

Value splitStrings(Call& call) {
    return splitRagged(call, denseOrRagged(call, "input", DType::String), separatorOr(call, "sep", ""),
                       atSeparator(call.integer("maxsplit")));
}

Value splitVersion1(Call& call) {
    Symbol strings = denseOrRagged(call, call.has("source") ? "source" : "input", DType::String);
    if (strings.rank() == 0)
        strings = call.apply("tf.expand_dims", {strings, 0});
    const bool isSparse = wantsSparse(call), isDirect = isSparse && strings.rank() == 1;
    const Value pieces = (isDirect ? splitSparse : splitRagged)(call, strings, separatorOr(call, "sep", ""),
                                                                atSeparator(call.integer("maxsplit")));
    return isSparse && !isDirect ? call.use("RaggedTensor.to_sparse", {pieces}) : pieces;
}

Value splitAtAny(Call& call) {
    const Symbol strings = call.tensor("source", DType::String);
    call.requireRank("source", strings, 1);
    return (wantsSparse(call) ? splitSparse : splitRagged)(
        call, strings, separatorOr(call, call.has("delimiter") ? "delimiter" : "sep", " "),
        atAnyOf(call.flag("skip_empty")));
}

Value splitBytes(Call& call) {
    const Symbol strings = denseOrRagged(call, "input", DType::String);
    array::requireKnownRank(call, "input", strings);
    return splitRagged(call, strings, call.constant(Tensor::string("")), atAnyOf(false));
}

} // namespace

void defineSplitting(const Definer& define) {
    define.as(OpKind::SplitText)
        .function("tf.strings.split", "input, sep=None, maxsplit=-1, name=None",
                  "Cuts each string at a separator, or at white space. Several strings give a ragged tensor.",
                  splitStrings);
    define.as(OpKind::SplitText)
        .function("tf.compat.v1.strings.split",
                  "input=None, sep=None, maxsplit=-1, result_type='SparseTensor', source=None, name=None",
                  "Cuts each string at a separator, into a sparse tensor.", splitVersion1);
    define.as(OpKind::SplitText)
        .function("tf.compat.v1.string_split",
                  "source, sep=None, skip_empty=True, delimiter=None, result_type='SparseTensor', name=None",
                  "Cuts a vector of strings at any of several bytes, into a sparse tensor.", splitAtAny);
    define.as(OpKind::SplitBytes)
        .function("tf.strings.bytes_split", "input, name=None", "Cuts each string into single bytes.", splitBytes);
}

} // namespace shapescope::strings
