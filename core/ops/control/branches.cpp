#include "core/ops/array/support.h"
#include "core/ops/control/control_ops.h"
#include "core/trace/control_flow.h"
#include "core/trace/interpreter.h"
#include "core/trace/tracer.h"

#include <algorithm>

// tf.cond, tf.case and tf.switch_case.

namespace shapescope::control {
namespace {

struct Choice {
    Value function;
    std::string parameter;
    std::string title;
};

/// Calls the chosen function now if the selector is an eager tensor, and else traces them all.
Value choose(Call& call, const Symbol& selector, const std::vector<Choice>& choices) {
    for (const Choice& choice : choices)
        callable(call, choice.parameter, choice.function);
    if (call.isEager() && selector.constant()) {
        const Tensor& value = *selector.constant();
        const auto wanted =
            static_cast<std::size_t>(value.dtype() == DType::Bool ? !conditionHolds(value) : value.integerAt());
        return call.invoke(choices[std::min(wanted, choices.size() - 1)].function, {});
    }
    std::vector<Branch> branches;
    for (const Choice& choice : choices) {
        const auto graph = std::make_shared<Graph>(call.tracer().graph());
        const auto scope = Tracer::Scope::branch(call.tracer(), graph);
        branches.push_back({graph, {call.invoke(choice.function, {})}, choice.parameter, choice.title});
    }
    const Value &first = *branches.front().results[0], &last = *branches.back().results[0];
    if (first.isSequence() && last.isSequence() && first.kind() != last.kind())
        throw Error(code::BranchMismatch, "The result is a {} in {}, but a {} in {}", first.typeName(),
                    branches.front().title, last.typeName(), branches.back().title)
            .blaming(structureOf(branches.back().parameter));
    return emitBranches(call, selector, branches, {"The result"})[0];
}

Value cond(Call& call) {
    if (call["pred"].is(Value::Kind::Bool) && !call.isEager())
        throw Error(code::InvalidArgument, "cond needs a tensor to decide by, but gets a Python bool")
            .helping("Use a plain `if`")
            .blaming(valueOf("pred"));
    const Symbol pred = conditionFrom(call, call.tensor("pred"), "pred");
    const char *first = array::eitherName(call, "true_fn", "fn1"), *second = array::eitherName(call, "false_fn", "fn2");
    return choose(call, pred, {{call[first], first, "the true branch"}, {call[second], second, "the false branch"}});
}

/// From a dict, or a list of pairs.
DictEntries pairsIn(const Call& call, const char* parameter) {
    const Value& value = call[parameter];
    const bool isDict = value.is(Value::Kind::Dict);
    DictEntries pairs = isDict ? value.entries() : DictEntries();
    for (const Value& item : isDict ? Values() : value.isSequence() ? value.items() : Values{value}) {
        if (!item.isSequence() || item.items().size() != 2)
            throw Error(code::InvalidArgument, "{} needs pairs for {}, but gets {}", call.title(), parameter,
                        item.description())
                .blaming(structureOf(parameter));
        pairs.emplace_back(item.items()[0], item.items()[1]);
    }
    if (pairs.empty())
        throw Error(code::EmptyInput, "{} needs at least one branch", call.title()).blaming(valueOf(parameter));
    return pairs;
}

Value caseOf(Call& call) {
    std::vector<Symbol> conditions;
    std::vector<Choice> choices;
    for (const auto& [condition, function] : pairsIn(call, "pred_fn_pairs")) {
        conditions.push_back(call.convert(condition, "pred_fn_pairs", DType::Bool));
        choices.push_back({function, "pred_fn_pairs", fmt::format("branch {}", choices.size())});
    }
    const bool hasDefault = call.has("default"), isExclusive = call.flag("exclusive");
    if (hasDefault)
        choices.push_back({call["default"], "default", "the default branch"});
    const Symbol selector = call.emit(conditions, {DType::Int32, {}}, [=](Frame& in) {
        const std::vector<Tensor> all = in.rest();
        const auto holding = std::ranges::count_if(all, conditionHolds);
        // Without a default the last branch takes its place, and may hold beside another.
        const bool isSpare = !hasDefault && conditionHolds(all.back());
        if ((holding == 0 && !hasDefault) || (holding - isSpare > 1 && isExclusive))
            throw Error(code::AssertionFailed, "case needs one of its conditions to hold, but {} do", holding)
                .blaming(valueOf("pred_fn_pairs"));
        return Tensor::scalar(static_cast<std::int32_t>(std::ranges::find_if(all, conditionHolds) - all.begin()));
    });
    return choose(call, selector, choices);
}

Value switchCase(Call& call) {
    Symbol index = call.tensor("branch_index", DType::Int32);
    if (index.rank() != 0 && !call.isEager())
        index = call.emit({index}, {DType::Int32, {}}, [](Frame& in) {
            requireRank("branch_index", in[0], 0);
            return in[0];
        });
    const Value& given = call["branch_fns"];
    Values functions;
    if (given.isSequence() && !given.items().empty() && !given.items()[0].isSequence()) {
        functions = given.items();
    } else {
        const Value byNumber = Value::dict(pairsIn(call, "branch_fns"));
        for (Index i = 0; i < std::ssize(byNumber.entries()); ++i) {
            if (!byNumber.find(i))
                throw Error(code::InvalidArgument, "Branches are numbered from 0 without a gap, but {} is missing", i)
                    .blaming(valueOf("branch_fns"));
            functions.push_back(*byNumber.find(i));
        }
    }
    std::vector<Choice> choices;
    for (const Value& function : functions)
        choices.push_back({function, "branch_fns", fmt::format("branch {}", choices.size())});
    if (call.has("default"))
        choices.push_back({call["default"], "default", "the default branch"});
    if (choices.empty())
        throw Error(code::EmptyInput, "switch_case needs at least one branch").blaming(valueOf("branch_fns"));
    return choose(call, index, choices);
}

} // namespace

const Value& callable(const Call& call, const ParameterRef& parameter, const Value& value) {
    if (!call.tracer().interpreter().isCallable(value))
        throw Error(code::WrongArguments, "{} needs a function for {}, but gets {}", call.title(),
                    call.argument(parameter).keyword, value.description())
            .helping(value.hasSymbol() ? "Put `lambda:` before it" : "")
            .blaming(valueOf(parameter));
    return value;
}

Symbol conditionFrom(Call& call, const Symbol& given, const char* parameter) {
    if (given.dtype() == DType::Bool)
        return given;
    if (call.isEager() || call.tracer().stage() == 0)
        return call.emit({given}, {DType::Bool, {}}, [](Frame& in) { return Tensor::scalar(conditionHolds(in[0])); });
    return array::doomed(
        call, {given}, {DType::Bool, {}},
        Error(code::DTypeNotAllowed, "{} decides by a bool, but gets {}", call.title(), given.type().text())
            .helping("Compare it with something, as in x != 0")
            .blaming(dtypeOf(parameter)));
}

void defineBranches(const Definer& define) {
    define.as(OpKind::Branch)
        .function("tf.cond", "pred, true_fn=None, false_fn=None, name=None, *, strict=False, fn1=None, fn2=None",
                  "Runs one of two functions, as a tensor decides.", cond);
    define.as(OpKind::Branch)
        .function("tf.case", "pred_fn_pairs, default=None, exclusive=False, strict=False, name='case'",
                  "Runs the function of the first condition that holds.", caseOf);
    define.as(OpKind::Branch)
        .function("tf.switch_case", "branch_index, branch_fns, default=None, name='switch_case'",
                  "Runs the function with that number, or else the last.", switchCase);
}

} // namespace shapescope::control
