#include "core/base/text.h"
#include "core/formats/number_text.h"
#include "core/ops/strings/strings.h"
#include "core/tensor/composite.h"

namespace shapescope::strings {
namespace {

std::string joinedItems(const Tensor& row, std::string_view separator) {
    std::string text;
    for (Index i = 0; i < row.size(); ++i)
        text.append(i > 0 ? separator : "").append(row.stringAt(i));
    return text;
}

template <typename AnyShape>
Error shapesDiffer(const AnyShape& first, const AnyShape& second, int item) {
    return Error(code::ShapeMismatch, "join needs single strings or tensors of one shape, but gets {} and {}",
                 first.text(), second.text())
        .blaming(axisOf("inputs", -1, item));
}

Value join(Call& call) {
    if (!call["inputs"].isSequence() || call["inputs"].items().empty())
        throw Error(code::InvalidArgument, "join needs a list of tensors, but gets {}", call["inputs"].description())
            .blaming(structureOf("inputs"))
            .helping("To join the items of one tensor, use tf.strings.reduce_join");
    if (std::ranges::count(call["inputs"].items(), "RaggedTensor", &Value::typeName) > 0)
        return call.use("tf.ragged.map_flat_values",
                        {Value::name("tf.strings.join"), call["inputs"], call["separator"]});
    std::vector<Symbol> parts;
    std::optional<StaticShape> shape;
    bool allScalar = true;
    for (const Value& item : call["inputs"].items()) {
        const Symbol& part = parts.emplace_back(call.convert(item, "inputs", DType::String));
        allScalar &= part.rank() == 0;
        if (part.rank() > 0 && shape && !shape->compatibleWith(part.shape()))
            throw shapesDiffer(*shape, part.shape(), static_cast<int>(parts.size()) - 1);
        if (part.rank() > 0)
            shape = shape ? shape->merged(part.shape()) : part.shape();
    }
    return call.emit(
        parts, {DType::String, shape.value_or(allScalar ? StaticShape() : StaticShape::unknownRank())},
        [separator = call.text("separator")](Frame& in) {
            Shape common;
            for (int part = 0; part < in.size(); ++part) {
                if (in[part].rank() > 0 && common.rank() > 0 && common != in[part].shape())
                    throw shapesDiffer(common, in[part].shape(), part);
                common = in[part].rank() > 0 ? in[part].shape() : common;
            }
            Tensor result = Tensor::allocate(DType::String, common);
            for (Index i = 0; i < result.size(); ++i) {
                std::string text;
                for (int part = 0; part < in.size(); ++part)
                    text.append(part > 0 ? separator : "").append(in[part].stringAt(in[part].rank() > 0 ? i : 0));
                result.mutableData<Bytes>()[i] = Bytes(text);
            }
            return result;
        });
}

/// The first of them varies fastest in the joined text.
std::vector<int> joinedAxes(const Tensor* written, int rank) {
    std::vector<int> axes;
    for (Index i = 0; i < (written ? written->size() : rank); ++i)
        axes.push_back(checkedAxis(written ? written->integerAt(i) : rank - 1 - i, rank, "axis", "inputs"));
    return axes;
}

Tensor joinAlong(const Tensor& strings, const std::vector<int>& axes, bool keepsAxes, std::string_view separator) {
    Shape kept;
    std::vector<int> order = axes;
    Index each = 1;
    for (int axis = strings.rank() - 1; axis >= 0; --axis) {
        const auto times = std::ranges::count(axes, axis);
        if (times > 1)
            throw Error(code::InvalidArgument, "axis names axis {} twice", axis).blaming(valueOf("axis"));
        if (times == 0)
            order.push_back(axis);
        if (times == 0 || keepsAxes)
            kept = kept.inserted(0, times == 0 ? strings.dim(axis) : 1);
        each *= times == 0 ? 1 : strings.dim(axis);
    }
    Tensor result = Tensor::allocate(DType::String, kept);
    for (Index i = 0; i < result.size(); ++i) {
        std::string text;
        for (Index k = 0; k < each; ++k) {
            Index at = 0, rest = i * each + k;
            for (const int axis : order) {
                at += rest % strings.dim(axis) * strings.shape().count(axis + 1, strings.rank());
                rest /= strings.dim(axis);
            }
            text.append(k > 0 ? separator : "").append(strings.stringAt(at));
        }
        result.mutableData<Bytes>()[i] = Bytes(text);
    }
    return result;
}

Value reduceRagged(Call& call, const Symbol& strings) {
    const std::string separator = call.text("separator");
    if (call.flag("keepdims") ||
        (call.has("axis") && checkedAxis(call.integer("axis"), strings.rank(), "axis", "inputs") != strings.rank() - 1))
        throw unsupported("reduce_join on a ragged tensor, other than along its last axis or all");
    if (call.has("axis"))
        return emitJoinedRows(call, strings, [separator](const Tensor& row) {
            // TensorFlow puts no separator after the empty strings at the start of a row.
            Index first = 0;
            while (first < row.size() && row.stringAt(first).empty())
                ++first;
            return joinedItems(row.rows(first, row.size()), separator);
        });
    return call.emit({strings}, {DType::String, {}},
                     [separator](Frame& in) { return Tensor::string(joinedItems(storedValues(in[0]), separator)); });
}

Value reduceJoin(Call& call) {
    const Symbol strings = denseOrRagged(call, "inputs", DType::String);
    if (strings.kind() == TensorKind::Ragged)
        return reduceRagged(call, strings);
    const bool keepsAxes = call.flag("keepdims");
    std::vector<Symbol> inputs{strings};
    if (call.has("axis"))
        inputs.push_back(call.tensor("axis", DType::Int32));
    const bool areKnown = !call.has("axis") || inputs[1].constant();
    StaticShape shape =
        keepsAxes && strings.shape().hasRank() ? StaticShape::ofRank(strings.rank()) : StaticShape::unknownRank();
    if (areKnown && strings.shape().hasRank()) {
        const std::vector<int> axes = joinedAxes(call.has("axis") ? inputs[1].constant() : nullptr, strings.rank());
        shape = strings.shape();
        for (int axis = strings.rank() - 1; axis >= 0; --axis)
            if (std::ranges::count(axes, axis) > 0)
                shape = keepsAxes ? shape.replaced(axis, 1) : shape.removed(axis);
    }
    return call.emit(inputs, {DType::String, shape}, [keepsAxes, separator = call.text("separator")](Frame& in) {
        return joinAlong(in[0], joinedAxes(in.size() > 1 ? &in[1] : nullptr, in[0].rank()), keepsAxes, separator);
    });
}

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
        for (Index start = -pads; start + width <= words.size() + pads; ++start) {
            std::string text;
            for (Index i = start; i < start + width; ++i)
                text.append(i > start ? separator : "")
                    .append(i < 0              ? left
                            : i < words.size() ? words.stringAt(i)
                                               : right);
            grams.emplace_back(text);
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
    requireKnownRank(call, "data", words);
    call.requireRank("data", words, 1, -1);
    TensorType type = words.type().withShape(
        words.shape().replaced(words.rank() - 1, Dim::unknown("TensorFlow counts the n-grams while running")));
    if (words.kind() == TensorKind::Ragged && words.type().raggedRank + 1 < words.rank())
        throw unsupported("n-grams of a ragged tensor with dense inner axes");
    return call.emit({words}, type, [grams = nGramsOf(call)](Frame& in) {
        Rows rows(in[0]);
        const std::vector<Index> starts =
            rows.splits.empty() ? std::vector<Index>{0, rows.items.size()} : rows.splits.back().integers();
        std::vector<Bytes> all;
        std::vector<Index> ends{0};
        for (std::size_t i = 1; i < starts.size(); ++i) {
            grams.append(rows.items.rows(starts[i - 1], starts[i]), all);
            ends.push_back(std::ssize(all));
        }
        if (in[0].dtype() == DType::String)
            return Tensor::vector(all).reshaped(in[0].shape().slice(0, in[0].rank() - 1) +
                                                Shape{ends.size() > 1 ? ends[1] : 1});
        rows.splits.back() = Tensor::vector(ends);
        return rows.over(Tensor::vector(all));
    });
}

std::string printedItem(const Tensor& item) {
    if (item.dtype() == DType::String) {
        constexpr std::string_view special = "\n\r\t\"'\\", letters = "nrt\"'\\";
        std::string text = "\"";
        for (const char c : item.stringAt()) {
            const std::size_t at = special.find(c);
            const bool isControl = (c >= 0 && c < ' ') || c == 127;
            text += at != special.npos ? std::string{'\\', letters[at]}
                    : isControl        ? fmt::format("\\{:03o}", c)
                                       : std::string{c};
        }
        return text + '"';
    }
    if (!isFloating(item.dtype()))
        return item.dtype() == DType::Bool ? std::to_string(item.integerAt()) : itemText(item, 0);
    // The few digits that are always exact, unless they lose something.
    const bool isWide = item.dtype() == DType::Float64;
    const std::string brief = fmt::format("{:.{}g}", item.realAt(), isWide ? 15 : 6);
    Tensor again = Tensor::allocate(item.dtype(), {});
    parseNumber(brief, again, 0);
    return again.realAt() == item.realAt() ? brief : fmt::format("{:.{}g}", item.realAt(), isWide ? 17 : 9);
}

/// As tf.print shows it: `edge` items at either end of each axis.
std::string summary(const Tensor& tensor, Index edge, int depth) {
    if (tensor.rank() == 0)
        return printedItem(tensor);
    std::vector<std::string> parts(edge == 0 && tensor.dim(0) > 0);
    for (Index i = 0; i < tensor.dim(0); ++i) {
        if (i == edge && tensor.dim(0) > 2 * edge) {
            parts.emplace_back("...");
            i = tensor.dim(0) - edge - 1;
        } else {
            parts.push_back(summary(tensor.row(i), edge, depth + 1));
        }
    }
    return "[" +
           joined(parts,
                  tensor.rank() == 1 ? " " : std::string(tensor.rank() - 1, '\n') + std::string(depth + 1, ' ')) +
           "]";
}

Value format(Call& call) {
    std::vector<Symbol> inputs;
    for (const Value& item : call["inputs"].isSequence() ? call["inputs"].items() : Values{call["inputs"]})
        inputs.push_back(call.convert(item, "inputs"));
    const std::string text = call.text("template"), placeholder = call.text("placeholder");
    std::vector<std::string> between;
    for (std::size_t at = 0, end = 0; end != std::string::npos; at = end + placeholder.size())
        between.push_back(
            text.substr(at, (end = placeholder.empty() ? std::string::npos : text.find(placeholder, at)) - at));
    if (between.size() != inputs.size() + 1)
        throw Error(code::InvalidArgument, "The template has {}, but there are {}",
                    counted(std::ssize(between) - 1, "placeholder"), counted(std::ssize(inputs), "input"))
            .blaming(valueOf("template"))
            .blaming(structureOf("inputs"));
    return call.emit(inputs, {DType::String, {}}, [between, edge = call.integer("summarize")](Frame& in) {
        std::string result = between[0];
        for (int i = 0; i < in.size(); ++i)
            result += summary(in[i], edge < 0 ? in[i].size() : std::min(edge, in[i].size()), 0) + between[i + 1];
        return Tensor::string(result);
    });
}

} // namespace

Value emitJoinedRows(Call& call, const Symbol& input, std::function<std::string(const Tensor&)> joinRow) {
    const int raggedRank = std::min(input.type().raggedRank, input.rank() - 2);
    const StaticShape shape = input.shape().slice(0, input.rank() - 1);
    TensorType type =
        raggedRank > 0 ? TensorType::ragged(DType::String, shape, raggedRank) : TensorType{DType::String, shape};
    type.splitsDType = input.type().splitsDType;
    return call.emit({input}, type, [raggedRank, joinRow = std::move(joinRow)](Frame& in) {
        Rows rows(in[0]);
        if (rows.splits.empty())
            return Tensor::string(joinRow(rows.items));
        const Tensor starts = rows.splits.back();
        Tensor texts = Tensor::allocate(DType::String, {starts.size() - 1});
        for (Index i = 0; i < texts.size(); ++i)
            texts.mutableData<Bytes>()[i] =
                Bytes(joinRow(rows.items.rows(starts.integerAt(i), starts.integerAt(i + 1))));
        const Tensor& values = storedValues(in[0]);
        rows.splits.resize(std::max(raggedRank, 0));
        return rows.over(values.rank() > 1 ? texts.reshaped(values.shape().slice(0, values.rank() - 1)) : texts);
    });
}

void defineJoining(const Definer& define) {
    define.function("tf.strings.join tf.compat.v1.string_join", "inputs, separator='', name=None",
                    "Joins the strings of several tensors, item by item.", join);
    define.function("tf.strings.reduce_join tf.compat.v1.reduce_join",
                    "inputs, axis=None, keepdims=False, separator='', name=None", "Joins the strings along some axes.",
                    reduceJoin);
    define.function("tf.strings.ngrams",
                    "data, ngram_width, separator=' ', pad_values=None, padding_width=None, "
                    "preserve_short_sequences=False, name=None",
                    "Joins each run of neighbouring words.", nGrams);
    define.function("tf.strings.format", "template, inputs, placeholder='{}', summarize=3, name=None",
                    "One string with tensors printed into a template.", format);
}

} // namespace shapescope::strings
