#include "core/base/text.h"
#include "core/base/utf8.h"
#include "core/trace/control_flow.h"
#include "core/trace/convert.h"
#include "core/trace/python/characters.h"
#include "core/trace/python/runtime.h"

#include <re2/re2.h>

#include <algorithm>
#include <cmath>

// str(), format() and the % operator.

namespace shapescope::python {
namespace {

struct Specification {
    std::string fill, align, sign, alternate, zero, width, grouping, precision, type;

    bool read(std::string_view text) {
        static const RE2 grammar(
            R"((?:(.)?([<>=^]))?([-+ ])?(#)?(0)?(\d{1,4})?([,_])?(?:\.(\d{1,3}))?([bdeEfFgGosxX%])?)");
        return RE2::FullMatch({text.data(), text.size()}, grammar, &fill, &align, &sign, &alternate, &zero, &width,
                              &grouping, &precision, &type);
    }
};

/// The number without its sign; nothing if the type does not fit it.
std::optional<std::string> digitsOf(const Value& number, const Specification& spec) {
    const bool isWhole = spec.type.empty() ? number.isInteger() : spec.type.find_first_of("bdoxX") == 0;
    if (spec.type == "s" || (isWhole && !number.isInteger()))
        return std::nullopt;
    std::string digits;
    const double size = std::abs(number.real());
    if (isWhole) {
        const auto bits = static_cast<std::uint64_t>(number.integer());
        digits =
            fmt::format(fmt::runtime("{:" + spec.alternate + spec.type + "}"), number.integer() < 0 ? 0 - bits : bits);
    } else if (spec.type.empty() && spec.precision.empty()) {
        digits = Value(size).repr();
    } else {
        const bool isPercent = spec.type == "%";
        const std::string type = isPercent ? "f" : spec.type.empty() ? "g" : spec.type;
        digits = fmt::format(fmt::runtime("{:." + (spec.precision.empty() ? "6" : spec.precision) + type + "}"),
                             isPercent ? size * 100 : size);
        digits += isPercent ? "%" : "";
    }
    if (!spec.grouping.empty())
        for (std::size_t at = std::min(digits.find_first_not_of("0123456789"), digits.size()); at > 3;)
            digits.insert(at -= 3, spec.grouping);
    return digits;
}

std::string padded(const std::string& sign, const std::string& body, const Specification& spec, bool isNumber) {
    const int spare = std::max(0, (spec.width.empty() ? 0 : std::stoi(spec.width)) - characterCount(sign + body));
    const auto filler = [&](int count) {
        return joined(std::vector<std::string>(count, !spec.fill.empty()  ? spec.fill
                                                      : spec.zero.empty() ? " "
                                                                          : "0"),
                      "");
    };
    const char align = !spec.align.empty() ? spec.align[0] : !isNumber ? '<' : spec.zero.empty() ? '>' : '=';
    if (align == '=')
        return sign + filler(spare) + body;
    const int before = align == '>' ? spare : align == '^' ? spare / 2 : 0;
    return filler(before) + sign + body + filler(spare - before);
}

Value scalarOf(const Value& value) {
    return value.is(Kind::Array) && value.symbol().rank() == 0 ? plainValue(value) : value;
}

} // namespace

Value Operations::text(const Value& value, const Span& span) {
    if (value.is(Kind::Str))
        return value;
    if (const Value* opaque = value.findOpaque())
        return *opaque;
    if (auto own = callMethod({value, span}, "__str__", {}, {span, span}))
        return *own;
    if (const auto exception = value.as<Fields>(); exception && (*exception)["args"].isSequence())
        return (*exception)["args"].items().empty() ? Value("") : text((*exception)["args"].items()[0], span);
    const Value plain = scalarOf(value);
    if (std::ranges::any_of(leavesOf(plain), &Value::hasSymbol))
        return m_runtime.tensors().description(span);
    return plain.repr();
}

Value Operations::formatted(const Value& value, char conversion, std::string_view specification, const Span& span) {
    Value shown = scalarOf(value);
    if (conversion != 0 || !shown.isNumber() || specification.empty())
        shown = conversion != 0 && conversion != 's' && (shown.isText() || shown.is(Kind::Shape)) ? Value(shown.repr())
                                                                                                  : text(shown, span);
    if (shown.is(Kind::Opaque) || specification.empty())
        return shown;
    Specification spec;
    const bool isRead = spec.read(specification);
    if (isRead && shown.isText() && (spec.type.empty() || spec.type == "s")) {
        const std::size_t most = spec.precision.empty() ? std::string::npos : std::stoul(spec.precision);
        return padded("", shown.text().substr(0, most), spec, false);
    }
    const auto digits = isRead && shown.isNumber() ? digitsOf(shown, spec) : std::nullopt;
    if (!digits)
        return unknown(
            span, fmt::format("The format {} for {} is not supported", excerpt(specification), shown.description()));
    return padded(std::signbit(shown.real()) ? "-" : spec.sign == "-" ? "" : spec.sign, *digits, spec, true);
}

Value Operations::percentFormatted(const Value& format, const Value& values, const Span& span) {
    static const RE2 field(R"(([^%]*)%(?:\((\w+)\))?([-+ 0#]*)(\d*)((?:\.\d+)?)([a-zA-Z%]))");
    const Values given = values.is(Kind::Tuple) ? values.items() : Values{values};
    std::size_t next = 0;
    re2::StringPiece rest(format.text());
    std::string result, literal, key, flags, width, precision, type;
    while (RE2::Consume(&rest, field, &literal, &key, &flags, &width, &precision, &type)) {
        result += literal + (type == "%" ? "%" : "");
        if (type == "%")
            continue;
        if (key.empty() && next == given.size())
            fail(span, Error(code::PythonError, "The format has more fields than there are values"));
        Value value = scalarOf(key.empty() ? given[next++] : item(values, key, {span, span}));
        const bool isText = type == "s" || type == "r";
        if (type == "i" || type == "d") {
            type = "d";
            value = value.is(Kind::Float) ? m_runtime.library().call("int", {value}, {span, span}) : value;
        }
        const auto has = [&](char flag) { return flags.find(flag) != std::string::npos; };
        const std::string specification =
            fmt::format("{}{}{}{}{}{}",
                        has('-') ? "<"
                        : isText ? ">"
                                 : "",
                        has('+') ? "+" : "", has('0') && !isText ? "0" : "", width, precision, isText ? "" : type);
        if (format.is(Kind::Bytes) && value.is(Kind::Bytes))
            value = Value(value.text());
        Value piece = formatted(value, isText ? type[0] : '\0', specification, span);
        if (!piece.isText())
            return piece;
        result += piece.text();
    }
    if (rest.find('%') != re2::StringPiece::npos)
        return unknown(span, "This format is not supported");
    if (next < given.size() && !values.is(Kind::Dict))
        fail(span, Error(code::PythonError, "The format has fewer fields than there are values"));
    return bounded(textLike(format, result + std::string(rest)), span);
}

} // namespace shapescope::python
