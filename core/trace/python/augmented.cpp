#include "core/trace/arrays/array.h"
#include "core/trace/python/state.h"

// `target += value` and its siblings, which change a mutable target in place.

namespace shapescope {

using namespace python;

void Interpreter::State::update(const syntax::AugmentedAssignment& statement) {
    const Expression& target = *statement.target;
    const CallSite access{target.span, target.span};
    const auto* subscript = target.as<syntax::Subscript>();
    const auto* member = target.as<syntax::Attribute>();
    const auto updated = [&](Value old) {
        old.made = old.made ? old.made : target.span;
        const Argument right = operand(*statement.value);
        const CallSite site{statement.span, {statement.span.source, target.span.end, right.span.begin}};
        Value result = inPlace(statement.operation, {std::move(old), target.span}, right, site);
        result.made = statement.span;
        return result;
    };
    // The parts of the target are evaluated once.
    if (subscript) {
        const Argument object = operand(*subscript->object), key = operand(*subscript->index);
        if (const auto replacement = setItem(object, key, updated(item(object, key, access)), access))
            assign(*subscript->object, *replacement);
    } else if (member) {
        const Argument object = operand(*member->object);
        const Value old = resolved(attribute(object, member->name, {target.span, member->nameSpan}), target.span);
        setAttribute(object.value, member->name, updated(old), access);
    } else {
        assign(target, updated(evaluate(target)));
    }
}

Value Interpreter::State::inPlace(syntax::BinaryOperator operation, const Argument& left, const Argument& right,
                                  const CallSite& site) {
    using enum syntax::BinaryOperator;
    const Value& target = left.value;
    const std::string name = methodOf(operation);
    // An array leaves the operation to a tensor, which makes a new one.
    if (target.is(Kind::Array) && !target.array().isScalar && !right.value.is(Kind::Tensor)) {
        const Op& op = *findMember(target, "__" + name + "__");
        if (const Value result = callOp(op, {left, right, {"out", target, left.span}}, site); result.is(Kind::Opaque))
            target.array().invalidate(m_tracer, result.opaque());
        return target;
    }
    if (target.as<Instance>())
        if (auto result = callMethod(left, "__i" + name + "__", {right}, site))
            return *result;

    Argument operand = right;
    if (target.is(Kind::List) && operation == Add && !right.value.hasSymbol()) {
        auto [items, rest] = contents(right.value, right.span);
        operand.value = rest ? *rest : bounded(Value::list(std::move(items)), right.span, &target);
        if (operand.value.is(Kind::List) && !m_isTrial && target.items().size() < maxItems) {
            target.items().insert(target.items().end(), operand.value.items().begin(), operand.value.items().end());
            return target;
        }
    }
    Value result = binary(operation, left, operand, site);
    // A trial must leave the old container as it was, for the other alternative.
    if (m_isTrial || result.kind() != target.kind())
        return result;
    if (target.is(Kind::List))
        target.items() = result.items();
    else if (target.is(Kind::Dict))
        target.entries() = result.entries();
    else if (const auto set = target.as<Set>(); set && result.as<Set>() && !set->isFrozen)
        set->table = result.as<Set>()->table;
    else
        return result;
    return target;
}

} // namespace shapescope
