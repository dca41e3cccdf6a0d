#include "core/trace/python/operations/operations.h"

#include "core/trace/arrays/array.h"
#include "core/trace/python/classes.h"
#include "core/trace/python/runtime.h"

namespace shapescope::python {

std::string methodOf(syntax::BinaryOperator operation) {
    constexpr std::string_view names[] = {"add",    "sub",    "mul",    "truediv", "floordiv", "mod", "pow",
                                          "matmul", "lshift", "rshift", "and",     "or",       "xor"};
    return std::string(names[static_cast<int>(operation)]);
}

Value Operations::inPlace(syntax::BinaryOperator operation, const Argument& left, const Argument& right,
                          const CallSite& site) {
    Taint& taint = m_runtime.taint;
    const Value& target = left.value;
    const std::string name = methodOf(operation);
    if (target.is(Kind::Opaque)) {
        taint.touch(target, taint.causeHere(target));
        return target;
    }
    // An array leaves the operation to a tensor, which makes a new one.
    if (target.is(Kind::Array) && !target.array().isScalar && !right.value.is(Kind::Tensor)) {
        const Arguments arguments{left, right, {"out", target, left.span}};
        const Value result = *m_runtime.library().callMember(target, "__" + name + "__", arguments, site);
        if (result.is(Kind::Opaque))
            taint.change(target, taint.causeHere(result));
        return target;
    }
    if (target.as<Instance>())
        if (auto result = callMethod(left, "__i" + name + "__", {right}, site))
            return *result;

    const bool isTrial = m_runtime.scopes.isTrial;
    Argument operand = right;
    if (target.is(Kind::List) && operation == syntax::BinaryOperator::Add && !right.value.hasSymbol()) {
        auto [items, rest] = contents(right.value, right.span);
        operand.value = rest ? *rest : bounded(Value::list(std::move(items)), right.span, &target);
        if (operand.value.is(Kind::List) && !isTrial && target.items().size() < maxItems) {
            target.items().insert(target.items().end(), operand.value.items().begin(), operand.value.items().end());
            return target;
        }
    }
    Value result = binary(operation, left, operand, site);
    const auto set = target.as<Set>();
    if (result.is(Kind::Opaque) && (target.is(Kind::List) || target.is(Kind::Dict) || set))
        taint.change(target, taint.causeHere(result));
    if (isTrial || result.kind() != target.kind())
        return result;
    if (target.is(Kind::List))
        target.items() = result.items();
    else if (target.is(Kind::Dict))
        target.entries() = result.entries();
    else if (set && result.as<Set>() && !set->isFrozen)
        set->table = result.as<Set>()->table;
    else
        return result;
    return target;
}

bool Operations::isCallable(const Value& value) const {
    return m_runtime.calls.isCallable(value);
}

Value Operations::makeSuper(const Span& span) const {
    return python::makeSuper(m_runtime, span);
}

void Operations::fail(const Span& span, Error error, const Arguments& operands) const {
    m_runtime.faults.fail(span, std::move(error), operands);
}

Value Operations::unknown(const Span& span, std::string reason) {
    return m_runtime.faults.unknown(span, std::move(reason));
}

void Operations::spend(std::int64_t steps) {
    m_runtime.budget.spend(steps);
}

Value Operations::bounded(Value value, const Span& span, const Value* container) {
    return m_runtime.budget.bounded(std::move(value), span, container);
}

} // namespace shapescope::python
