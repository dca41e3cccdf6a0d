#include "core/ops/array/support.h"
#include "core/ops/control/control_ops.h"
#include "core/ops/python/support.h"
#include "core/trace/control_flow.h"
#include "core/types/step.h"

// The `input_signature` of a tf.function.

namespace shapescope::control {
namespace {

/// The tensors of a function that has an `input_signature`, with the shapes that its real arguments imply.
class Refinement {
public:
    void add(const Symbol& seen, const Symbol& refined) { m_refined.emplace_back(seen, refined); }

    /// Traces a call of the function again, if it took one of these tensors. Its Python code is not run again.
    void replay(Call& outer, const TapedCall& taped) {
        Arguments arguments = taped.arguments;
        bool differs = false;
        for (Argument& argument : arguments) {
            if (outer.tracer().interpreter().isCallable(argument.value) && !argument.value.as<Fields>())
                return;
            Values leaves = leavesOf(argument.value);
            for (Value& leaf : leaves) {
                if (const Symbol* refined = find(leaf)) {
                    leaf = *refined;
                    differs = true;
                }
            }
            argument.value = withLeaves(argument.value, leaves);
        }
        if (!differs)
            return;
        const Values seen = leavesOf(taped.result), again = resultsOf(outer, *taped.op, arguments);
        for (std::size_t i = 0; i < seen.size() && seen.size() == again.size(); ++i)
            if (seen[i].is(Value::Kind::Tensor) && again[i].is(Value::Kind::Tensor))
                add(seen[i].symbol(), again[i].symbol());
    }

    Value applied(const Value& result) const {
        Values leaves = leavesOf(result);
        for (Value& leaf : leaves) {
            if (const Symbol* refined = find(leaf); refined && refined->shape().compatibleWith(leaf.symbol().shape())) {
                const Symbol seen = leaf.symbol();
                leaf = seen.withType(seen.type().withShape(seen.shape().merged(refined->shape())));
            }
        }
        return withLeaves(result, leaves);
    }

private:
    static Values resultsOf(Call& outer, const Op& op, const Arguments& arguments) {
        try {
            return leavesOf(outer.tracer().callWithin(outer, op, arguments));
        } catch (const Fault& fault) {
            if (fault.code != code::Unsupported)
                throw;
            return {};
        }
    }

    const Symbol* find(const Value& leaf) const {
        if (!leaf.is(Value::Kind::Tensor))
            return nullptr;
        const auto found = std::ranges::find(m_refined, leaf.symbol(), &std::pair<Symbol, Symbol>::first);
        return found == m_refined.end() ? nullptr : &found->second;
    }

    std::vector<std::pair<Symbol, Symbol>> m_refined;
};

/// `refine` gets each tensor that has lost sizes, as the function sees it and as it is.
Arguments statedArguments(Call& call, const std::function<void(const Symbol&, const Symbol&)>& refine) {
    Arguments arguments = python::forwarded(call);
    const Values specs = call["signature"].isSequence() ? call["signature"].items() : Values();
    for (std::size_t i = 0; i < specs.size() && specs.size() <= arguments.size(); ++i) {
        Value& value = arguments[arguments.size() - specs.size() + i].value;
        const std::optional<TensorType> stated = fromSpec(specs[i]);
        if (!stated || !stated->isDense())
            continue;
        const Symbol given = call.convert(value, "args", stated->dtype);
        if (!stated->shape.compatibleWith(given.shape()))
            throw array::shapesDiffer("The function needs the shape in its input_signature", stated->shape,
                                      valueOf("signature"), given.shape(), valueOf("args", static_cast<int>(i)));
        value = given.withType(call.stamped(given.type().withShape(stated->shape)));
        if (const StaticShape both = given.shape().merged(stated->shape); both != stated->shape)
            refine(value.symbol(), given.withType(call.stamped(given.type().withShape(both))));
    }
    return arguments;
}

} // namespace

Arguments declaredArguments(Call& call) {
    return statedArguments(call, [](const Symbol&, const Symbol&) {});
}

Value invokedWithSignature(Call& call) {
    Tracer& tracer = call.tracer();
    Refinement refinement;
    const Arguments arguments = statedArguments(call, std::bind_front(&Refinement::add, &refinement));
    const auto tape = std::make_shared<std::vector<TapedCall>>();
    const auto outer = std::exchange(tracer.tape, tape);
    const Value result = call.invoke(call["function"], arguments);
    tracer.tape = outer;
    const auto scope = Tracer::Scope::function(tracer, std::make_shared<Graph>(tracer.graph()));
    for (const TapedCall& taped : *tape)
        if (taped.graph == tracer.graph()->parent())
            refinement.replay(call, taped);
    return refinement.applied(result);
}

} // namespace shapescope::control
