#include "core/ops/python/support.h"

#include <algorithm>

// operator, and the parts of collections and itertools that build on the builtins.

namespace shapescope::python {
namespace {

Value counter(Call& call) {
    Value counts = Value::dict();
    countInto(call, counts, call[0]);
    stateOf(call).setDefault(counts, 0);
    return counts;
}

Value itemGetter(const Value& key) {
    return NativeFunction::make([key](Interpreter& interpreter, const Arguments& arguments, const CallSite& site) {
        return interpreter.operations().item(arguments.empty() ? Argument(Value()) : arguments[0], key, site);
    });
}

} // namespace

void defineTools(const Definer& define) {
    using enum syntax::BinaryOperator;
    constexpr std::pair<std::string_view, syntax::BinaryOperator> operations[] = {
        {"add", Add},        {"sub", Subtract},         {"mul", Multiply},
        {"truediv", Divide}, {"floordiv", FloorDivide}, {"mod", Modulo}};
    for (const auto& entry : operations)
        define.function(namesUnder("operator.", entry.first), "a, b", "The operator as a function.",
                        [entry](Call& call) {
                            return stateOf(call).binary(entry.second, call.argument(0), call.argument(1), call.site());
                        });
    define.function("operator.itemgetter", "item", "A function that takes one item.",
                    [](Call& call) { return itemGetter(call[0]); });

    define.function("collections.defaultdict", "default_factory=None, other=None",
                    "A dict that makes the values that it lacks.", [](Call& call) {
                        Value dict = call.use("dict", {call[1]});
                        if (call.has(0))
                            stateOf(call).setDefault(dict, call[0]);
                        return dict;
                    });
    define.function("collections.Counter", "iterable=()", "How often each item occurs.", counter);
    define.function("dict.most_common", "self, n=None", "A Counter's pairs, commonest first.", [](Call& call) {
        const Value pairs = call.use("sorted", {call.use("dict.items", {call[0]}), itemGetter(1), true});
        return stateOf(call).item(pairs, Value::slice({}, call[1], {}), call.site());
    });

    define.function("itertools.accumulate", "iterable, func=None", "The running totals.", [](Call& call) {
        Values totals = itemsOf(call, call[0]);
        for (std::size_t i = 1; i < totals.size(); ++i)
            totals[i] = call.invoke(call.has(1) ? call[1] : Value::name("operator.add"), {totals[i - 1], totals[i]});
        return Iterator::make({std::move(totals)});
    });
    define.function("itertools.repeat", "object, times=None", "One item, again and again.", [](Call& call) {
        if (!call.has(1))
            throw unsupported("Repeating without end in Python");
        return call.use("iter", {stateOf(call).binary(Multiply, Value::list(Values{call[0]}), call[1], call.site())});
    });
}

} // namespace shapescope::python
