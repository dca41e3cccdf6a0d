#include "core/base/text.h"
#include "core/base/utf8.h"
#include "core/trace/value.h"

#include <fmt/core.h>

namespace shapescope {
namespace {

using Kind = Value::Kind;

std::string floatText(double number) {
    std::string text = fmt::format("{}", number);
    return text.find_first_of(".en") == std::string::npos ? text + ".0" : text;
}

/// As Python's repr of text or bytes, without the b.
std::string quotedText(std::string_view text, bool isBytes) {
    const char quote =
        text.find('\'') != std::string_view::npos && text.find('"') == std::string_view::npos ? '"' : '\'';
    const std::string special = std::string("\\\n\r\t") + quote, escaped = std::string("\\nrt") + quote;
    std::string quoted(1, quote);
    for (const char letter : text) {
        const auto byte = static_cast<unsigned char>(letter);
        if (const std::size_t at = special.find(letter); at != std::string::npos)
            quoted += {'\\', escaped[at]};
        else if (byte < ' ' || byte == 0x7F || (byte > 0x7F && isBytes))
            quoted += fmt::format("\\x{:02x}", byte);
        else
            quoted += letter;
    }
    return quoted + quote;
}

std::string itemsText(const Value& sequence) {
    std::vector<std::string> parts;
    for (const Value& item : sequence.items())
        parts.push_back((sequence.fields().empty() ? "" : sequence.fields()[parts.size()] + "=") + item.repr());
    return joined(parts);
}

std::string shapeText(const StaticShape& shape) {
    Values sizes;
    for (const Dim& dim : shape.dims())
        sizes.push_back(Value::size(dim));
    return "TensorShape(" + (shape.hasRank() ? Value::list(sizes) : Value()).repr() + ")";
}

} // namespace

std::string Value::typeName() const {
    switch (m_kind) {
    case Kind::None: return "NoneType";
    case Kind::Ellipsis: return "ellipsis";
    case Kind::Bool: return "bool";
    case Kind::Int: return "int";
    case Kind::Float: return "float";
    case Kind::Str: return "str";
    case Kind::Bytes: return "bytes";
    case Kind::Tuple: return "tuple";
    case Kind::List: return "list";
    case Kind::Dict: return "dict";
    case Kind::Slice: return "slice";
    case Kind::DType: return "DType";
    case Kind::Shape: return "TensorShape";
    case Kind::Tensor: {
        constexpr const char* names[] = {"Tensor", "RaggedTensor", "SparseTensor", "Dataset"};
        return names[static_cast<int>(symbol().kind())];
    }
    case Kind::Array: return "ndarray";
    case Kind::Name: return "function";
    case Kind::Object: return as()->typeName();
    case Kind::Opaque: break;
    }
    return "unknown";
}

std::string Value::repr() const {
    switch (m_kind) {
    case Kind::None: return "None";
    case Kind::Ellipsis: return "Ellipsis";
    case Kind::Bool: return integer() ? "True" : "False";
    case Kind::Int: return std::to_string(integer());
    case Kind::Float: return floatText(real());
    case Kind::Str: return quotedText(text(), !isUtf8(text()));
    case Kind::Bytes: return "b" + quotedText(text(), true);
    case Kind::Tuple: return "(" + itemsText(*this) + (items().size() == 1 && fields().empty() ? ",)" : ")");
    case Kind::List: return "[" + itemsText(*this) + "]";
    case Kind::Slice: return "slice(" + itemsText(*this) + ")";
    case Kind::Dict: {
        std::vector<std::string> parts;
        for (const auto& [key, value] : entries())
            parts.push_back(key.repr() + ": " + value.repr());
        return "{" + joined(parts) + "}";
    }
    case Kind::DType: return fmt::format("tf.{}", nameOf(dtype()));
    case Kind::Shape: return shapeText(shape());
    case Kind::Tensor:
    case Kind::Array: return symbol().type().text();
    case Kind::Name: return text();
    case Kind::Object: return as()->repr();
    case Kind::Opaque: break;
    }
    return "<unknown>";
}

std::string Value::description() const {
    if (isSequence() || is(Kind::Dict))
        return fmt::format("a {} of {}", typeName(), is(Kind::Dict) ? entries().size() : items().size());
    if (is(Kind::Array))
        return "an array of " + repr();
    if (isText())
        return "the text " + excerpt(text(), 40);
    if (is(Kind::Object))
        return (std::string_view("AEIOUaeiou").find(typeName()[0]) == std::string_view::npos ? "a " : "an ") +
               typeName();
    return repr();
}

std::string Fields::repr() const {
    std::vector<std::string> parts;
    for (const auto& [name, value] : m_entries)
        parts.push_back(name + "=" + value.repr());
    return m_typeName + "(" + joined(parts) + ")";
}

} // namespace shapescope
