#include "core/trace/convert.h"
#include "core/trace/python/runtime.h"

#include <algorithm>

namespace shapescope::python {
using enum syntax::ComparisonOperator;

namespace {

Value negatedIf(bool negates, const Value& answer) {
    return negates && answer.is(Kind::Bool) ? Value(answer.integer() == 0) : answer;
}

bool satisfies(syntax::ComparisonOperator operation, std::partial_ordering order) {
    return operation == Less        ? std::is_lt(order)
           : operation == LessEqual ? std::is_lteq(order)
           : operation == Greater   ? std::is_gt(order)
                                    : std::is_gteq(order);
}

} // namespace

Value Operations::compare(syntax::ComparisonOperator operation, const Argument& left, const Argument& right,
                          const CallSite& site) {
    const Value& a = left.value;
    const Value& b = right.value;
    if (a.is(Kind::Opaque) || b.is(Kind::Opaque))
        return a.is(Kind::Opaque) ? a : b;
    if (operation == Is || operation == IsNot)
        return (a.identical(b) || (a.is(Kind::Name) && a.equals(b))) == (operation == Is);
    if (operation == In || operation == NotIn)
        return negatedIf(operation == NotIn, contains(right, left, site));
    if (operation != Equal && operation != NotEqual)
        return order(operation, left, right, site);

    const bool isEqual = operation == Equal;
    if (a.isNone() || b.isNone() || a.isDataset() || b.isDataset())
        return a.identical(b) == isEqual;
    if (a.hasSymbol() || b.hasSymbol()) {
        const std::string_view method = isEqual ? "__eq__" : "__ne__";
        if (auto result = overloaded(method, method, left, right, site))
            return *result;
    }
    for (const Value* side : {&a, &b})
        if (const Value* opaque = side->findOpaque())
            return *opaque;
    if (a.is(Kind::DType) || b.is(Kind::DType))
        return (toDType(a) == toDType(b)) == isEqual;
    if (a.is(Kind::Object) || b.is(Kind::Object) || a.is(Kind::Shape) || b.is(Kind::Shape))
        if (const auto result = overloaded("__eq__", "__eq__", left, right, site))
            return negatedIf(!isEqual, *result);
    if (a.isSequence() && a.kind() == b.kind() && a.items().size() == b.items().size()) {
        for (std::size_t i = 0; i < a.items().size(); ++i) {
            if (a.items()[i].identical(b.items()[i]))
                continue;
            const Value same = truth(compare(Equal, a.items()[i], b.items()[i], site), site.span);
            if (!same.equals(true))
                return negatedIf(!isEqual, same);
        }
        return isEqual;
    }
    return a.equals(b) == isEqual;
}

Value Operations::order(syntax::ComparisonOperator operation, const Argument& left, const Argument& right,
                        const CallSite& site) {
    const Value& a = left.value;
    const Value& b = right.value;
    if (a.isInteger() && b.isInteger())
        return satisfies(operation, a.integer() <=> b.integer());
    if (a.isNumber() && b.isNumber())
        return satisfies(operation, a.real() <=> b.real());
    if (a.isText() && a.kind() == b.kind())
        return satisfies(operation, a.text() <=> b.text());
    if (a.isSequence() && a.kind() == b.kind()) {
        const auto [one, other] = std::ranges::mismatch(a.items(), b.items(), &Value::equals);
        if (one == a.items().end() || other == b.items().end())
            return satisfies(operation, a.items().size() <=> b.items().size());
        return compare(operation, *one, *other, site);
    }
    constexpr std::string_view methods[] = {"__lt__", "__le__", "__gt__", "__ge__"};
    const int which = static_cast<int>(operation) - static_cast<int>(Less);
    if (auto result = overloaded(methods[which], methods[which ^ 2], left, right, site))
        return *result;
    refuseOperands(symbolOf(operation), left, right, site.span);
}

Value Operations::contains(const Argument& container, const Argument& member, const CallSite& site) {
    const Value& whole = container.value;
    const auto set = whole.as<Set>();
    if (set || whole.is(Kind::Dict)) {
        const Value key = hashable(member);
        const Value& table = set ? set->table : whole;
        spend(std::ssize(table.entries()) / 16);
        return key.is(Kind::Opaque) ? key : Value(table.find(key) != nullptr);
    }
    if (whole.isText()) {
        if (!member.value.isText())
            refuseOperands("in", member, container, site.span);
        return whole.text().find(member.value.text()) != std::string::npos;
    }
    if (const auto answer = callMethod(container, "__contains__", {member}, site))
        return truth(*answer, site.span);
    const auto [items, rest] = contents(whole, container.span);
    Value answer = rest.value_or(false);
    for (const Value& item : items) {
        const Value same = item.identical(member.value) ? true : truth(compare(Equal, member, item, site), site.span);
        if (same.equals(true))
            return true;
        if (same.is(Kind::Opaque))
            answer = same;
    }
    return answer;
}

} // namespace shapescope::python
