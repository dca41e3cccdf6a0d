#include "core/base/text.h"
#include "core/formats/number_text.h"
#include "core/ops/strings/strings.h"

namespace shapescope::strings {
namespace {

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

void defineFormatting(const Definer& define) {
    define.as(OpKind::JoinText)
        .function("tf.strings.format", "template, inputs, placeholder='{}', summarize=3, name=None",
                  "One string with tensors printed into a template.", format);
}

} // namespace shapescope::strings
