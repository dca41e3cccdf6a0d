#include "core/base/text.h"
#include "core/trace/python/characters.h"
#include "core/trace/python/runtime.h"

#include <algorithm>
#include <cmath>

namespace shapescope::python {
using enum syntax::BinaryOperator;

namespace {

/// Nothing if the result needs more than 64 bits.
std::optional<Index> integerResult(syntax::BinaryOperator operation, Index a, Index b) {
    Index result = 1;
    bool overflows = false;
    switch (operation) {
    case Add: overflows = __builtin_add_overflow(a, b, &result); break;
    case Subtract: overflows = __builtin_sub_overflow(a, b, &result); break;
    case Multiply: overflows = __builtin_mul_overflow(a, b, &result); break;
    case FloorDivide: return b == -1 ? integerResult(Multiply, a, b) : a / b - (a % b != 0 && (a < 0) != (b < 0));
    case Modulo: return b == -1 ? 0 : a % b + (a % b != 0 && (a < 0) != (b < 0) ? b : 0);
    case Power:
        for (Index i = b > 64 ? 64 + b % 2 : b; i > 0 && !overflows; --i)
            overflows = __builtin_mul_overflow(result, a, &result);
        break;
    case ShiftLeft: return b < 0 || b > 62 ? std::nullopt : integerResult(Multiply, a, Index{1} << b);
    case ShiftRight: return b < 0 ? std::nullopt : std::optional(a >> std::min<Index>(b, 63));
    case BitAnd: return a & b;
    case BitOr: return a | b;
    default: return a ^ b;
    }
    return overflows ? std::nullopt : std::optional(result);
}

double realResult(syntax::BinaryOperator operation, double a, double b) {
    const auto modulo = [&] {
        const double rest = std::fmod(a, b);
        return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
    };
    switch (operation) {
    case Add: return a + b;
    case Subtract: return a - b;
    case Multiply: return a * b;
    case Divide: return a / b;
    case FloorDivide: return std::round((a - modulo()) / b);
    case Modulo: return modulo();
    default: return std::pow(a, b);
    }
}

Value sequenceLike(const Value& model, Values items) {
    return model.is(Kind::List) ? Value::list(std::move(items)) : Value::tuple(std::move(items));
}

Value setResult(syntax::BinaryOperator operation, const Set& left, const Set& right) {
    Values members;
    for (const Value& item : left.items())
        if (operation == BitOr || (right.table.find(item) != nullptr) == (operation == BitAnd))
            members.push_back(item);
    for (const Value& item : right.items())
        if ((operation == BitOr || operation == BitXor) && !left.table.find(item))
            members.push_back(item);
    Value result = Set::make(members);
    result.as<Set>()->isFrozen = left.isFrozen;
    return result;
}

} // namespace

Value Operations::unary(syntax::UnaryOperator operation, const Argument& operand, const CallSite& site) {
    using enum syntax::UnaryOperator;
    const Value& value = operand.value;
    if (value.is(Kind::Opaque))
        return m_runtime.taint.detached(value);
    if (operation == Await)
        return unknown(site.span, "await is not supported");
    if (operation == Not) {
        if (m_runtime.controlFlow().converts(value) && !value.isDataset())
            return m_runtime.controlFlow().negate(operand, site);
        const Value holds = truth(value, operand.span);
        return holds.is(Kind::Opaque) ? holds : Value(holds.equals(false));
    }
    if (operation == Plus && value.isNumber())
        return value;
    if (value.isNumber() && operation == Minus)
        return value.isInteger() ? arithmetic(Subtract, 0, value, site.span) : Value(-value.real());
    if (value.isInteger())
        return ~value.integer();
    const std::string_view method = operation == Minus ? "__neg__" : operation == Plus ? "__pos__" : "__invert__";
    if (auto result = callMethod(operand, method, {}, site))
        return *result;
    if (value.hasSymbol())
        return unknown(site.span, fmt::format("{} on {} is not supported", site.name.text(), value.description()));
    refuseOperands(site.name.text(), operand, operand, site.span);
}

Value Operations::binary(syntax::BinaryOperator operation, const Argument& left, const Argument& right,
                         const CallSite& site) {
    const Value& a = left.value;
    const Value& b = right.value;
    if (a.is(Kind::Opaque) || b.is(Kind::Opaque))
        return m_runtime.taint.detached(a.is(Kind::Opaque) ? a : b);
    const bool isBitwise = operation >= ShiftLeft;
    if (a.isNumber() && b.isNumber() && operation != MatrixMultiply && (!isBitwise || (a.isInteger() && b.isInteger())))
        return arithmetic(operation, a, b, site.span);
    if (a.isText() && operation == Modulo)
        return percentFormatted(a, b, site.span);
    if (auto result = combined(operation, a, b, site.span))
        return bounded(std::move(*result), site.span);
    const std::string method = methodOf(operation);
    if (auto result = overloaded("__" + method + "__", "__r" + method + "__", left, right, site))
        return *result;
    refuseOperands(symbolOf(operation), left, right, site.span);
}

Value Operations::arithmetic(syntax::BinaryOperator operation, const Value& left, const Value& right,
                             const Span& span) {
    if ((operation == Divide || operation == FloorDivide || operation == Modulo) && right.real() == 0)
        fail(span, Error(code::DivisionByZero, "This divides by zero").blaming(valueOf("divisor")),
             {{"divisor", right}});
    if (!left.isInteger() || !right.isInteger() || operation == Divide || (operation == Power && right.integer() < 0))
        return realResult(operation, left.real(), right.real());
    const std::optional<Index> result = integerResult(operation, left.integer(), right.integer());
    if (!result)
        return unknown(span, "Integers of more than 64 bits are not supported");
    return left.is(Kind::Bool) && right.is(Kind::Bool) && operation >= BitAnd ? Value(*result != 0) : Value(*result);
}

/// Of texts and containers.
std::optional<Value> Operations::combined(syntax::BinaryOperator operation, const Value& left, const Value& right,
                                          const Span& span) {
    if (operation == Add && left.kind() == right.kind() && left.isText())
        return textLike(left, left.text() + right.text());
    if (operation == Add && left.kind() == right.kind() && left.isSequence()) {
        Values items = left.items();
        items.insert(items.end(), right.items().begin(), right.items().end());
        return sequenceLike(left, std::move(items));
    }
    if (operation == Multiply && left.isInteger() && (right.isText() || right.isSequence()))
        return combined(operation, right, left, span);
    if (operation == Multiply && right.isInteger() && (left.isText() || left.isSequence())) {
        const std::size_t length = left.isText() ? left.text().size() : left.items().size();
        const Index times = length == 0 ? 0 : right.integer();
        if (times > 0 && static_cast<std::size_t>(times) > (left.isText() ? maxTextBytes : 5 * maxItems) / length)
            return unknown(span, "Repeating this " + counted(times, "time") + " makes it too long");
        std::string text;
        Values items;
        for (Index i = 0; i < times; ++i) {
            if (left.isText())
                text += left.text();
            else
                items.insert(items.end(), left.items().begin(), left.items().end());
        }
        return left.isText() ? textLike(left, std::move(text)) : sequenceLike(left, std::move(items));
    }
    if (operation == BitOr && left.is(Kind::Dict) && right.is(Kind::Dict)) {
        const Value both = Value::dict(left.entries());
        for (const auto& [key, value] : right.entries())
            both.set(key, value);
        return both;
    }
    if (left.as<Set>() && right.as<Set>() && (operation == Subtract || operation >= BitAnd))
        return setResult(operation, *left.as<Set>(), *right.as<Set>());
    return std::nullopt;
}

/// An op of a tensor or an array takes both operands in the order in which they are written.
std::optional<Value> Operations::overloaded(std::string_view method, std::string_view mirrored, const Argument& left,
                                            const Argument& right, const CallSite& site) {
    const auto precedence = [](const Value& value) {
        return value.is(Kind::Tensor) ? 2 + (value.symbol().kind() != TensorKind::Dense) : int{value.is(Kind::Array)};
    };
    const Value& owner = precedence(right.value) > precedence(left.value) ? right.value : left.value;
    const auto isUnknownSize = [](const Value& value) { return value.isNone() && value.sizeOrigin; };
    if (isUnknownSize(left.value) || isUnknownSize(right.value))
        return std::nullopt;
    if (!left.value.is(Kind::Object) && owner.hasSymbol() && !owner.isDataset()) {
        if (auto result = m_runtime.library().callMember(owner, method, {left, right}, site))
            return result;
        return unknown(site.span, fmt::format("{} on {} is not supported", site.name.text(), owner.description()));
    }
    if (auto result = callMethod(left, method, {right}, site))
        return result;
    return callMethod(right, mirrored, {left}, site);
}

void Operations::refuseOperands(std::string_view symbol, const Argument& left, const Argument& right,
                                const Span& span) const {
    const Arguments operands{{"left", left.value, left.span}, {"right", right.value, right.span}};
    for (const Argument& operand : operands) {
        if (operand.value.isNone() && operand.value.sizeOrigin)
            fail(span, m_runtime.tensors().unknownSizeError(symbol).blaming(valueOf(operand.keyword)), operands);
        if (operand.value.is(Kind::Object) || operand.value.is(Kind::Name))
            fail(span, unsupported(fmt::format("{} on {}", symbol, operand.value.description())));
    }
    fail(span,
         Error(code::PythonError, "{} does not work on {}{}", symbol, left.value.description(),
               &left == &right ? "" : " and " + right.value.description())
             .blaming(structureOf(right.value.isNone() || left.value.isNumber() ? "right" : "left")),
         operands);
}

} // namespace shapescope::python
