#include "core/trace/control_flow.h"
#include "core/trace/python/state.h"

#include <algorithm>

// Python's control flow on tensors, which becomes branches and loops in the graph.

namespace shapescope {

using namespace python;

namespace {

constexpr Value Exits::*exitFlags[] = {&Exits::returned, &Exits::broke, &Exits::continued};

Branch emptyBranch(const Tracer& tracer, bool isFirst) {
    return {std::make_shared<Graph>(tracer.graph()),
            {},
            isFirst ? "if_true" : "if_false",
            isFirst ? "the true branch" : "the false branch"};
}

/// A branch's results as an operand that blame can follow.
Argument operandFor(const Branch& branch) {
    Values results;
    for (const auto& result : branch.results)
        results.push_back(result.value_or(Value()));
    return {results.size() == 1 ? results[0] : Value::tuple(results), results.empty() ? Span() : results[0].made};
}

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

const Liveness& Interpreter::State::liveness() {
    const syntax::Function& code = *m_active->function->code;
    return m_liveness.try_emplace(&code, code).first->second;
}

/// Traces a piece of syntax as if it were a call of an op, so that it has a step in the record.
Value Interpreter::State::traceConstruct(std::string name, std::string parameters, const Arguments& arguments,
                                         const Span& span, TraceFunction trace) {
    const Op op{
        .name = std::move(name), .parameters = std::move(parameters), .trace = std::move(trace), .takesOpaque = true};
    return m_tracer.call(op, arguments, {span, span});
}

Value Interpreter::State::tensorCondition(const Value& condition, const Span& span) {
    const Symbol& symbol = condition.symbol();
    const Arguments operands{{"condition", condition, span}};
    if (symbol.dtype() != DType::Bool || symbol.kind() != TensorKind::Dense)
        fail(
            span,
            Error(code::TensorAsBool, "A tensor that is a condition must be bool, but this is {}", symbol.type().text())
                .helping("Compare it with something, or write `is not None` to test whether it is given")
                .blaming(dtypeOf("condition")),
            operands);
    if (std::ranges::any_of(symbol.shape().dims(), [](const Dim& dim) { return dim.size > 1; }))
        fail(span,
             Error(code::TensorAsBool, "A condition must be one true or false, but this one has the shape {}",
                   symbol.shape().text())
                 .helping("Use tf.reduce_all or tf.reduce_any for one answer, or tf.where to choose item by item")
                 .blaming(rankOf("condition")),
             operands);
    return condition;
}

Value Interpreter::State::chooseByTensor(const Argument& condition, const std::function<Value()>& first,
                                         const std::function<Value()>& second, const Span& span) {
    if (condition.value.symbol().dtype() != DType::Bool)
        return unknown(span, "`and` and `or` on a tensor that is not bool are not supported");
    std::vector<Branch> branches;
    for (const auto* alternative : {&first, &second}) {
        Branch& branch = branches.emplace_back(emptyBranch(m_tracer, alternative == &first));
        const auto scope = Tracer::Scope::branch(m_tracer, branch.graph);
        branch.results = {(*alternative)()};
    }
    return traceConstruct(
        "if", "condition, if_true, if_false", {condition, operandFor(branches[0]), operandFor(branches[1])}, span,
        [&](Call& call) { return emitBranches(call, call.anyTensor("condition"), branches, {"The value"})[0]; });
}

void Interpreter::State::branchOnTensor(const Argument& condition, const Statements& statements, const Action& first,
                                        const Action& second) {
    const std::vector<Place> places = changesIn(statements).places();
    const NameSet& live = liveness().after(*statements.back());
    std::vector<std::optional<Value>> before;
    for (const Place& place : places)
        before.push_back(read(place));
    const Exits exitsBefore = m_active->exits;

    std::vector<Branch> branches;
    std::vector<std::optional<Value>> after[2];
    Exits exits[2];
    for (int side = 0; side < 2; ++side) {
        const auto scope =
            Tracer::Scope::branch(m_tracer, branches.emplace_back(emptyBranch(m_tracer, side == 0)).graph);
        const Temporarily trial(m_isTrial, true);
        side == 0 ? first() : second();
        exits[side] = std::exchange(m_active->exits, exitsBefore);
        for (const Place& place : places)
            after[side].push_back(read(place));
        for (std::size_t i = places.size(); i-- > 0;)
            write(places[i], before[i]);
    }

    std::vector<std::string> names;
    std::vector<std::function<void(const Value&)>> receivers;
    const auto carry = [&](std::string name, const std::optional<Value>& one, const std::optional<Value>& other,
                           auto receiver) {
        names.push_back(std::move(name));
        branches[0].results.push_back(one);
        branches[1].results.push_back(other);
        receivers.emplace_back(receiver);
    };
    const bool hasReturned[] = {exits[0].returned.equals(true), exits[1].returned.equals(true)};
    for (std::size_t i = 0; i < places.size(); ++i) {
        const Place& place = places[i];
        const auto one = hasReturned[0] ? std::nullopt : after[0][i];
        const auto other = hasReturned[1] ? std::nullopt : after[1][i];
        if ((!place.member && !live.contains(place.name)) || (!one && !other))
            continue;
        if ((!one && !hasReturned[0]) || (!other && !hasReturned[1]))
            fail(condition.span,
                 Error(code::BranchMismatch, "{} is set only if this tensor is {}, and is read afterwards", place.name,
                       one ? "true" : "false")
                     .helping("Give it a value before the `if`, or in both branches"));
        carry(place.name, one, other, [&](const Value& value) { write(place, value); });
    }
    if (exits[0].result || exits[1].result)
        carry("The result", exits[0].result, exits[1].result,
              [&](const Value& value) { m_active->exits.result = value; });
    for (const auto flag : exitFlags) {
        m_active->exits.*flag = exits[0].*flag;
        if (!(exits[0].*flag).equals(exits[1].*flag))
            carry("", exits[0].*flag, exits[1].*flag,
                  [this, flag](const Value& value) { m_active->exits.*flag = value; });
    }

    const Value merged =
        traceConstruct("if", "condition, if_true, if_false",
                       {condition, operandFor(branches[0]), operandFor(branches[1])}, condition.span, [&](Call& call) {
                           return Value::tuple(emitBranches(call, call.anyTensor("condition"), branches, names));
                       });
    if (merged.is(Kind::Opaque)) {
        m_active->exits = exitsBefore;
        fail(merged.opaque().span, Error(code::Unsupported, merged.opaque().reason));
    }
    for (std::size_t i = 0; i < receivers.size(); ++i)
        receivers[i](merged.items()[i]);
}

/// Runs the rest of a block only where a tensor has not decided to leave it.
void Interpreter::State::guardRest(const syntax::Block& block, std::size_t from) {
    const auto flag = *std::ranges::find_if(exitFlags, [&](auto each) { return (m_active->exits.*each).hasSymbol(); });
    const auto proceed = [&] {
        m_active->exits.*flag = false;
        if (flag == &Exits::returned)
            m_active->exits.result.reset();
        execute(block, from);
    };
    branchOnTensor(
        {m_active->exits.*flag, block[from - (from > 0)]->span}, statementsOf(block, from),
        [&] { m_active->exits.*flag = true; }, proceed);
}

/// A `for` over `sequence`, or a `while`.
void Interpreter::State::loopOnTensor(const Statement& statement, const syntax::Block& body,
                                      const std::optional<Argument>& sequence) {
    const Changes changes = changesIn({&statement});
    if (changes.mayReturn || changes.mayYield)
        fail(statement.span, unsupported("Leaving a function from a loop over tensors"));
    const Span header = sequence ? sequence->span : statement.to<syntax::While>().condition->span;
    const CallSite site{header, header};
    const auto giveUpOn = [&](const Value& value) {
        if (const Value* opaque = value.findOpaque())
            fail(opaque->opaque().span, Error(code::Unsupported, opaque->opaque().reason));
        return value;
    };

    Loop loop{.parameter = "variables"};
    std::vector<Place> carried;
    std::vector<Place> made;
    Values initial;
    for (const Place& place : changes.places()) {
        if (!place.member && !liveness().atTurnOf(statement).contains(place.name))
            continue;
        const std::optional<Value> value = read(place);
        (value && !value->isNone() ? carried : made).push_back(place);
        if (!value || value->isNone())
            continue;
        const auto shapeOf = [&](const Expression& shape) {
            return callLibrary("tf.TensorShape", {operand(shape)}, site);
        };
        loop.variables.push_back({place.name, giveUpOn(*value), invariantsFor(place.name, body, shapeOf)});
        initial.push_back(*value);
    }
    const std::size_t turn = carried.size();
    const std::size_t broke = turn + 1;
    loop.variables.push_back({"The count of turns", 0});
    loop.variables.push_back({"The break", false});
    const Value length = sequence ? giveUpOn(callLibrary("len", {*sequence}, site)) : Value();

    const auto install = [&](const Values& values) {
        for (std::size_t i = 0; i < carried.size(); ++i)
            write(carried[i], values[i]);
    };
    const auto test = [&](const Values& values) -> Value {
        if (sequence)
            return giveUpOn(compare(syntax::ComparisonOperator::Less, values[turn], length, site));
        return tensorCondition(giveUpOn(evaluate(*statement.to<syntax::While>().condition)), header);
    };
    loop.test = [&](const Values& values) {
        install(values);
        return giveUpOn(chooseByTensor(
                            values[broke], [] { return Value(false); }, [&] { return test(values); }, header))
            .symbol();
    };
    loop.body = [&](const Values& values) {
        install(values);
        const Temporarily trial(m_isTrial, true);
        const Temporarily exits(m_active->exits, {});
        if (sequence)
            assign(*statement.to<syntax::For>().target, item(*sequence, values[turn], site));
        execute(body);
        Values next;
        for (const Place& place : carried)
            next.push_back(read(place).value_or(Value()));
        next.push_back(binary(syntax::BinaryOperator::Add, values[turn], 1, site));
        next.push_back(m_active->exits.broke);
        for (const Place& place : made)
            next.push_back(read(place).value_or(Value()));
        return next;
    };
    const Value results = traceConstruct(sequence ? "for" : "while", "variables", {{Value::tuple(initial), header}},
                                         header, [&](Call& call) { return Value::tuple(emitLoop(call, loop)); });
    install(giveUpOn(results).items());
    for (std::size_t i = 0; i < made.size(); ++i)
        write(made[i], results.items()[broke + 1 + i]);
}

} // namespace shapescope
