#include "core/trace/call.h"
#include "core/trace/convert.h"
#include "core/trace/needs_opaque.h"
#include "core/types/step.h"

#include <algorithm>

// Reading and checking a call's arguments.

namespace shapescope {
namespace {

using Kind = Value::Kind;

/// Runs a conversion, whose errors then blame the parameter.
template <typename Convert>
auto blaming(const ParameterRef& parameter, Convert convert) {
    try {
        return convert();
    } catch (Error& error) {
        if (error.suspects.empty() && !dynamic_cast<Fault*>(&error))
            error.suspects.push_back(error.code == code::DTypeMismatch ? dtypeOf(parameter)
                                     : error.code == code::KindMismatch || error.code == code::StructureMismatch
                                         ? structureOf(parameter)
                                         : valueOf(parameter));
        throw;
    }
}

[[noreturn]] void refuse(const Call& call, const ParameterRef& parameter, const Value& value, std::string_view wanted) {
    if (const Value* opaque = value.findOpaque())
        throw NeedsOpaque(*opaque);
    const std::string& name = call.argument(parameter).keyword;
    if (value.isNone() && value.sizeOrigin)
        throw Error(code::StaticSizeUnknown,
                    "{} needs {} for {}, but a size that is unknown before running reads as None", call.title(), wanted,
                    name)
            .blaming(valueOf(parameter));
    if (value.is(Kind::Array) && !value.symbol().isConstant())
        throw unsupported(call.title() + " of data that is not at hand");
    const bool isSymbolic = value.is(Kind::Tensor) && !value.symbol().isEager();
    throw Error(isSymbolic ? code::TensorAsPythonValue : code::InvalidArgument, "{} needs {} for {}, but gets {}{}",
                call.title(), wanted, name, isSymbolic ? "the tensor " : "", value.description())
        .blaming(valueOf(parameter));
}

std::string ranksText(int least, int most) {
    if (least == most)
        return least == 0 ? "a single value" : fmt::format("{} {}", least, least == 1 ? "axis" : "axes");
    if (most < 0)
        return fmt::format("at least {} {}", least, least == 1 ? "axis" : "axes");
    return fmt::format("{} {} {} axes", least, most == least + 1 ? "or" : "to", most);
}

bool allows(int least, int most, int rank) {
    return rank < 0 || (rank >= least && (most < 0 || rank <= most));
}

} // namespace

Symbol Call::named(Symbol symbol, const ParameterRef& parameter) {
    m_converted.emplace_back(symbol, argument(parameter).keyword);
    return symbol;
}

Symbol Call::convert(const Value& value, const ParameterRef& suspect, std::optional<DType> dtype) {
    if (dtype && value.is(Kind::Tensor) && value.symbol().type().isDense() && value.symbol().dtype() != dtype)
        throw Error(code::DTypeMismatch, "{} needs {} for {}, but gets {}", title(), nameOf(*dtype),
                    argument(suspect).keyword, value.description())
            .blaming(dtypeOf(suspect));
    return named(blaming(suspect, [&] { return toSymbol(*this, value, {dtype}); }), suspect);
}

Symbol Call::tensor(const ParameterRef& parameter, std::optional<DType> dtype) {
    return convert((*this)[parameter], parameter, dtype);
}

Symbol Call::tensorLike(const ParameterRef& parameter, DType hint) {
    return named(blaming(parameter, [&] { return toSymbol(*this, (*this)[parameter], {hint, true}); }), parameter);
}

Symbol Call::indexTensor(const ParameterRef& parameter) {
    const Value& value = (*this)[parameter];
    const Symbol symbol = value.hasSymbol() ? tensor(parameter) : tensorLike(parameter, DType::Int32);
    requireDType(parameter, symbol, symbol.dtype() == DType::Int32 || symbol.dtype() == DType::Int64, "int32 or int64");
    return symbol;
}

Symbol Call::anyTensor(const ParameterRef& parameter) {
    const Value& value = (*this)[parameter];
    return value.is(Kind::Tensor) ? named(value.symbol(), parameter) : tensor(parameter);
}

std::pair<Symbol, Symbol> Call::matchedTensors(const ParameterRef& first, const ParameterRef& second) {
    const bool secondLeads = !tensorDTypeIn((*this)[first]) && tensorDTypeIn((*this)[second]);
    const ParameterRef &leading = secondLeads ? second : first, &following = secondLeads ? first : second;
    const Symbol leader = tensor(leading);
    const Symbol follower = tensorLike(following, leader.dtype());
    const auto result = secondLeads ? std::pair(follower, leader) : std::pair(leader, follower);
    if (leader.dtype() != follower.dtype())
        throw Error(code::DTypeMismatch, "{} needs one dtype on both sides, but gets {} and {}", title(),
                    nameOf(result.first.dtype()), nameOf(result.second.dtype()))
            .blaming(dtypeOf(leading))
            .blaming(dtypeOf(following))
            .helping("TensorFlow never converts a tensor by itself: use tf.cast");
    return result;
}

std::vector<Symbol> Call::tensors(const ParameterRef& parameter) {
    const Value& value = (*this)[parameter];
    const Values items = value.isSequence() ? value.items() : Values{value};
    std::optional<DType> dtype = tensorDTypeIn(value);
    const auto leader = std::ranges::find_if(items, [](const Value& item) { return tensorDTypeIn(item).has_value(); });
    std::vector<Symbol> symbols;
    for (const Value& item : items) {
        const Symbol symbol = blaming(parameter, [&] { return toSymbol(*this, item, {dtype, true}); });
        if (dtype && symbol.dtype() != dtype)
            throw Error(code::DTypeMismatch, "{} needs one dtype for all of {}, but gets {} and {}", title(),
                        argument(parameter).keyword, nameOf(*dtype), nameOf(symbol.dtype()))
                .blaming(dtypeOf(parameter, static_cast<int>(symbols.size())))
                .blaming(dtypeOf(parameter, leader == items.end() ? 0 : static_cast<int>(leader - items.begin())))
                .helping("TensorFlow never converts a tensor by itself: use tf.cast");
        dtype = symbol.dtype();
        m_converted.emplace_back(symbol, fmt::format("{}[{}]", argument(parameter).keyword, symbols.size()));
        symbols.push_back(symbol);
    }
    return symbols;
}

Index Call::integer(const ParameterRef& parameter) const {
    const Value value = plainValue((*this)[parameter]);
    if (!value.isInteger())
        refuse(*this, parameter, value, "a whole number");
    return value.integer();
}

std::optional<Index> Call::optionalInteger(const ParameterRef& parameter) const {
    return has(parameter) ? std::optional(integer(parameter)) : std::nullopt;
}

std::vector<Index> Call::integers(const ParameterRef& parameter) const {
    const Value value = plainValue((*this)[parameter]);
    Values items = value.isSequence() ? value.items() : Values{value};
    if (value.is(Kind::Shape) && value.shape().hasRank()) {
        items.clear();
        for (const Dim& dim : value.shape().dims())
            items.push_back(Value::size(dim));
    }
    std::vector<Index> numbers;
    for (const Value& item : items) {
        const Value number = plainValue(item);
        if (!number.isInteger())
            refuse(*this, parameter, number, "whole numbers");
        numbers.push_back(number.integer());
    }
    return numbers;
}

double Call::real(const ParameterRef& parameter) const {
    const Value value = plainValue((*this)[parameter]);
    if (!value.isNumber())
        refuse(*this, parameter, value, "a number");
    return value.real();
}

bool Call::flag(const ParameterRef& parameter) const {
    const Value value = plainValue((*this)[parameter]);
    if (!value.isNone() && !value.isNumber())
        refuse(*this, parameter, value, "True or False");
    return !value.isNone() && value.real() != 0;
}

std::string Call::text(const ParameterRef& parameter) const {
    const Value value = plainValue((*this)[parameter]);
    if (!value.isText())
        refuse(*this, parameter, value, "text");
    return value.text();
}

DType Call::dtype(const ParameterRef& parameter) const {
    const std::optional<DType> dtype = toDType((*this)[parameter]);
    if (!dtype)
        refuse(*this, parameter, (*this)[parameter], "a dtype");
    return *dtype;
}

StaticShape Call::shape(const ParameterRef& parameter) const {
    return blaming(parameter, [&] { return toStaticShape((*this)[parameter]); });
}

void Call::requireRank(const ParameterRef& parameter, const Symbol& symbol, int rank) const {
    requireRank(parameter, symbol, rank, rank);
}

void Call::requireRank(const ParameterRef& parameter, const Symbol& symbol, int least, int most) const {
    if (!allows(least, most, symbol.rank()))
        throw Error(code::RankMismatch, "{} needs {} for {}, but gets {}", title(), ranksText(least, most),
                    argument(parameter).keyword, symbol.type().text())
            .blaming(rankOf(parameter));
}

void Call::requireDType(const ParameterRef& parameter, const Symbol& symbol, bool allowed,
                        std::string_view wanted) const {
    if (!allowed)
        throw Error(code::DTypeNotAllowed, "{} needs {} for {}, but gets {}", title(), wanted,
                    argument(parameter).keyword, symbol.type().text())
            .blaming(dtypeOf(parameter));
}

int checkedAxis(Index axis, int rank, const ParameterRef& parameter, const ParameterRef& tensor) {
    if (axis < -rank || axis >= rank)
        throw Error(code::AxisOutOfRange, "There is no axis {} among {} {}", axis, rank, rank == 1 ? "axis" : "axes")
            .blaming(valueOf(parameter))
            .blaming(rankOf(tensor));
    return static_cast<int>(axis < 0 ? axis + rank : axis);
}

void requireRank(const ParameterRef& parameter, const Tensor& tensor, int rank) {
    requireRank(parameter, tensor, rank, rank);
}

void requireRank(const ParameterRef& parameter, const Tensor& tensor, int least, int most) {
    if (!allows(least, most, tensor.rank()))
        throw Error(code::RankMismatch, "{} needs {}, but has the shape {}",
                    parameter.name.empty() ? "An argument" : parameter.name, ranksText(least, most),
                    tensor.shape().text())
            .blaming(rankOf(parameter));
}

} // namespace shapescope
