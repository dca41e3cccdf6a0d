#include "core/ops/version1/support.h"

// What tf.contrib.layers and slim have besides layers.

namespace shapescope::version1 {
namespace {

using Default = python::Version1::Default;

/// What `arg_scope` gives, and what its `with` gives.
struct ArgumentScope : PythonObject {
    std::string typeName() const override { return "ArgumentScope"; }

    std::vector<Default> defaults;
    std::size_t outerCount = 0;
};

Value argumentScope(Call& call) {
    const auto scope = std::make_shared<ArgumentScope>();
    if (const auto other = call[0].as<ArgumentScope>())
        scope->defaults = other->defaults;
    else if (!call[0].isSequence() || call[0].findOpaque())
        scope->defaults.push_back(
            {nullptr, {"arg_scope", Opaque{call.site().span, "What this arg_scope sets is not known"}}});
    for (const Value& function : call[0].isSequence() ? call[0].items() : Values())
        if (const Op* op = function.is(Kind::Name) ? dialectOf(call).findOp(function.text()) : nullptr)
            for (const auto& [name, value] : call["kwargs"].entries())
                scope->defaults.push_back({op, {name.text(), value}});
    return Value::object(scope);
}

Value enterArgumentScope(Call& call) {
    ArgumentScope& scope = *call[0].as<ArgumentScope>();
    std::vector<Default>& open = dialectOf(call).defaults;
    scope.outerCount = open.size();
    open.insert(open.end(), scope.defaults.begin(), scope.defaults.end());
    const auto whole = std::make_shared<ArgumentScope>();
    whole->defaults = open;
    return Value::object(whole);
}

/// Applies the parameter `layer` once for each list of leading arguments.
Value stacked(Call& call, const std::vector<Values>& leading) {
    Value result = call["inputs"];
    for (const Values& first : leading) {
        Arguments arguments{result};
        arguments.insert(arguments.end(), first.begin(), first.end());
        for (const auto& [name, value] : call["kwargs"].entries())
            if (!name.equals("scope"))
                arguments.emplace_back(name.text(), value);
        result = call.invoke(call["layer"], arguments);
    }
    return result;
}

Value stackLayers(Call& call) {
    if (!call["stack_args"].isSequence())
        throw unsupported("stack of " + call["stack_args"].description());
    std::vector<Values> leading;
    for (const Value& item : call["stack_args"].items())
        leading.push_back(item.isSequence() ? item.items() : Values{item});
    return stacked(call, leading);
}

Value repeatLayer(Call& call) {
    constexpr Index mostRepetitions = 1'000;
    const Index count = call.integer("repetitions");
    if (count < 0 || count > mostRepetitions)
        throw unsupported("That many repetitions");
    return stacked(call, std::vector<Values>(count, call["args"].items()));
}

} // namespace

void defineContribHelpers(const Definer& define) {
    define.tolerant("tf.contrib.layers.arg_scope", "list_ops_or_scope, **kwargs",
                    "Within this, those layers have other defaults.", argumentScope);
    define.function("ArgumentScope.__enter__", "self", "Opens the scope.", enterArgumentScope);
    define.function("ArgumentScope.__exit__", "self, *exception", "Closes the scope.", [](Call& call) {
        std::vector<Default>& open = dialectOf(call).defaults;
        while (open.size() > call[0].as<ArgumentScope>()->outerCount)
            open.pop_back();
        return Value();
    });
    define.function("tf.contrib.layers.repeat", "inputs, repetitions, layer, *args, **kwargs",
                    "Applies a layer several times.", repeatLayer);
    define.function("tf.contrib.layers.stack", "inputs, layer, stack_args, **kwargs",
                    "Applies a layer once for each of some arguments.", stackLayers);
    define.function("tf.contrib.layers.one_hot_encoding", "labels, num_classes, *args, **kwargs", "One-hot rows.",
                    [](Call& call) {
                        return call.use("tf.one_hot", {call[0], call[1]});
                    });
    define.tolerant(namesUnder("tf.contrib.layers.", "l2_regularizer l1_regularizer l1_l2_regularizer"),
                    "*args, **kwargs", "A penalty on weights.", [](Call&) { return Fields::make("GraphPenalty", {}); });
    define.function("GraphPenalty.__call__", "self, weights", "The penalty (shape only).", [](Call& call) {
        const Symbol weights = call.tensor("weights");
        return shaped(call, {weights}, weights.dtype(), {});
    });
}

} // namespace shapescope::version1
