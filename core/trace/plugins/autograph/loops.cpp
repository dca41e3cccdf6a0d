#include "core/trace/construct.h"
#include "core/trace/control_flow.h"
#include "core/trace/plugins/autograph/autograph.h"
#include "core/trace/python/expressions.h"
#include "core/trace/python/runtime.h"
#include "core/trace/python/statements.h"
#include "core/trace/python/targets.h"

// A `for` or a `while` on tensors, which becomes a loop in the graph.

namespace shapescope::python {
namespace {

/// The value of `variable` is stated as `(variable, shape)` in the loop's options.
std::vector<std::optional<StaticShape>> invariantsFor(const std::string& variable, const syntax::Block& body,
                                                      const std::function<Value(const syntax::Expression&)>& shapeOf) {
    const auto* first = body.front()->as<syntax::ExpressionStatement>();
    const auto* call = first ? first->value->as<syntax::Call>() : nullptr;
    if (!call || !call->function->span.text().ends_with("set_loop_options"))
        return {};
    for (const syntax::Argument& argument : call->arguments) {
        const auto* pairs = argument.value->as<syntax::Collection>();
        if (argument.name != "shape_invariants" || !pairs)
            continue;
        for (const auto& item : pairs->items) {
            const auto* pair = item->as<syntax::Collection>();
            if (!pair || pair->items.size() != 2 || pair->items[0]->span.text() != variable)
                continue;
            const Value shape = shapeOf(*pair->items[1]);
            return {shape.is(Kind::Shape) ? shape.shape() : StaticShape::unknownRank()};
        }
    }
    return {};
}

} // namespace

void AutoGraph::loop(const syntax::Statement& statement, const syntax::Block& body,
                     const std::optional<Argument>& sequence) {
    const Changes changes = changesIn({&statement});
    if (changes.mayReturn || changes.mayYield)
        m_runtime.faults.fail(statement.span, unsupported("Leaving a function from a loop over tensors"));
    const Span header = sequence ? sequence->span : statement.to<syntax::While>().condition->span;
    const CallSite site{header, header};
    const auto giveUpOn = [&](const Value& value) {
        if (const Value* opaque = value.findOpaque())
            m_runtime.faults.giveUp(*opaque);
        return value;
    };

    Loop traced{.parameter = "variables"};
    std::vector<Place> carried;
    std::vector<Place> made;
    Values initial;
    for (const Place& place : changes.places()) {
        if (!place.member && !liveness().atTurnOf(statement).contains(place.name))
            continue;
        const std::optional<Value> value = read(m_runtime, place);
        (value && !value->isNone() ? carried : made).push_back(place);
        if (!value || value->isNone())
            continue;
        const auto shapeOf = [&](const syntax::Expression& shape) {
            return m_runtime.library().call("tf.TensorShape", {operand(m_runtime, shape)}, site);
        };
        traced.variables.push_back({place.name, giveUpOn(*value), invariantsFor(place.name, body, shapeOf)});
        initial.push_back(*value);
    }
    const std::size_t turn = carried.size();
    const std::size_t broke = turn + 1;
    traced.variables.push_back({"The count of turns", 0});
    traced.variables.push_back({"The break", false});
    const Value length = sequence ? giveUpOn(m_runtime.library().call("len", {*sequence}, site)) : Value();

    const auto install = [&](const Values& values) {
        for (std::size_t i = 0; i < carried.size(); ++i)
            write(m_runtime, carried[i], values[i]);
    };
    const auto test = [&](const Values& values) -> Value {
        if (sequence)
            return giveUpOn(m_runtime.operations.compare(syntax::ComparisonOperator::Less, values[turn], length, site));
        return tensorCondition(giveUpOn(evaluate(m_runtime, *statement.to<syntax::While>().condition)), header);
    };
    traced.test = [&](const Values& values) {
        install(values);
        return giveUpOn(chooseByTensor(
                            values[broke], [] { return Value(false); }, [&] { return test(values); }, header))
            .symbol();
    };
    traced.body = [&](const Values& values) {
        install(values);
        const Temporarily trial(m_runtime.scopes.isTrial, true);
        const Temporarily exits(m_runtime.scopes.active->exits, {});
        if (sequence)
            assign(m_runtime, *statement.to<syntax::For>().target,
                   m_runtime.operations.item(*sequence, values[turn], site));
        execute(m_runtime, body);
        Values next;
        for (const Place& place : carried)
            next.push_back(read(m_runtime, place).value_or(Value()));
        next.push_back(m_runtime.operations.binary(syntax::BinaryOperator::Add, values[turn], 1, site));
        next.push_back(m_runtime.scopes.active->exits.broke);
        for (const Place& place : made)
            next.push_back(read(m_runtime, place).value_or(Value()));
        return next;
    };
    const Value results =
        traceConstruct(m_runtime.tracer, sequence ? "for" : "while", "variables", {{Value::tuple(initial), header}},
                       header, [&](Call& call) { return Value::tuple(emitLoop(call, traced)); });
    install(giveUpOn(results).items());
    for (std::size_t i = 0; i < made.size(); ++i)
        write(m_runtime, made[i], results.items()[broke + 1 + i]);
}

} // namespace shapescope::python
