#include "core/trace/python/calls.h"

#include "core/base/text.h"
#include "core/trace/python/classes.h"
#include "core/trace/python/expressions.h"
#include "core/trace/python/runtime.h"
#include "core/trace/python/statements.h"
#include "core/trace/python/unfollowed/alternatives.h"

#include <algorithm>

namespace shapescope::python {
namespace {

using ParameterKind = syntax::Parameter::Kind;

bool isPositional(const syntax::Parameter& parameter) {
    return parameter.kind == ParameterKind::Ordinary || parameter.kind == ParameterKind::PositionalOnly;
}

std::string titleOf(const UserFunction& function) {
    return function.name == "<lambda>" ? "The lambda" : function.name;
}

Arguments withBound(const BoundFunction& bound, const Arguments& arguments) {
    Arguments all = bound.arguments;
    std::erase_if(all, [&](const Argument& given) {
        return !given.keyword.empty() && std::ranges::count(arguments, given.keyword, &Argument::keyword) > 0;
    });
    all.insert(all.end(), arguments.begin(), arguments.end());
    std::stable_partition(all.begin(), all.end(), [](const Argument& argument) { return argument.keyword.empty(); });
    return all;
}

} // namespace

Value Calls::call(const Value& callee, const Arguments& arguments, const CallSite& site) {
    return call(callee, arguments, site, m_runtime.scopes.active->isConverted ? Conversion::On : Conversion::Off);
}

Value Calls::call(const Value& callee, const Arguments& arguments, const CallSite& site, Conversion conversion) {
    Faults& faults = m_runtime.faults;
    if (callee.is(Kind::Opaque))
        return m_runtime.taint.callUnknown(callee, arguments, site);
    if (m_runtime.budget.isTooDeep() || m_runtime.budget.isExhausted()) {
        Value opaque =
            faults.unknown(site.span, "This call is nested too deeply, or the code before it has taken too many steps");
        m_runtime.taint.skipCall(callee, arguments, opaque);
        return opaque;
    }
    const auto nested = m_runtime.budget.nested();
    if (callee.is(Kind::Name))
        return m_runtime.library().call(callee.text(), arguments, site);
    if (const auto function = callee.as<UserFunction>())
        return callFunction(function, arguments, site, conversion);
    if (const auto bound = callee.as<BoundFunction>())
        return call(bound->function, withBound(*bound, arguments), site, conversion);
    if (const auto type = callee.as<UserClass>())
        return construct(m_runtime, type, arguments, site);
    if (callee.as<Instance>())
        return callInstance(m_runtime, callee, arguments, site, conversion);
    if (const auto object = callee.as())
        if (std::optional<Value> result = object->call(m_runtime.interpreter, arguments, site))
            return *result;
    if (std::optional<Value> result = m_runtime.operations.callMethod(callee, "__call__", arguments, site))
        return *result;
    if (callee.is(Kind::Object))
        return call(faults.unknown(site.span, "Calling " + callee.description() + " is not supported"), arguments,
                    site);
    faults.fail(site.span,
                Error(code::PythonError, "This is {}, which cannot be called", callee.description())
                    .blaming(valueOf("function")),
                {{"function", callee, site.name}});
}

bool Calls::isCallable(const Value& value) const {
    if (const auto instance = value.as<Instance>())
        return instance->type->find("__call__") || !instance->type->foreignBase.empty();
    return value.is(Kind::Name) || value.as<UserFunction>() || value.as<BoundFunction>() || value.as<UserClass>() ||
           value.as<NativeFunction>() || m_runtime.library().hasMember(value, "__call__");
}

const FunctionFacts& Calls::factsOf(const syntax::Function& code) {
    return m_facts.try_emplace(&code, code).first->second;
}

Value Calls::callFunction(const std::shared_ptr<UserFunction>& function, const Arguments& arguments,
                          const CallSite& site, Conversion conversion) {
    const syntax::Function& code = *function->code;
    if (code.isAsync) {
        Value opaque = m_runtime.faults.unknown(site.span, "An async function is not supported");
        m_runtime.taint.skipCall(Value::object(function), arguments, opaque);
        return opaque;
    }
    auto names = std::make_shared<Namespace>(Namespace{Namespace::Kind::Function, function->closure, &factsOf(code)});
    bind(*function, arguments, site.span, names->variables);
    for (Observer* observer : m_runtime.plugins.observers)
        observer->entering(*function, names, arguments);
    const bool isConverted = function->conversion == UserFunction::Conversion::AsItsCaller
                                 ? conversion == Conversion::On
                                 : function->conversion == UserFunction::Conversion::Always;
    if (!code.isGenerator)
        return runFunction(*function, std::move(names), isConverted, site.span, nullptr);
    const auto produce = [this, function, names, arguments, span = site.span](const Iterator::Sink* sink) {
        Iterator::Contents yielded;
        try {
            runFunction(*function, names, false, span, &yielded, sink);
        } catch (const GeneratorStopped&) {
            if (!m_runtime.scopes.abandonsGenerators)
                m_runtime.taint.skipCall(Value::object(function), arguments, *yielded.rest);
        }
        return yielded;
    };
    return Iterator::makeLazy(produce, BoundFunction::make(Value::object(function), arguments));
}

Value Calls::runFunction(const UserFunction& function, NamespacePtr names, bool isConverted, const Span& site,
                         Iterator::Contents* yielded, const Iterator::Sink* sink) {
    Activation activation{.names = std::move(names),
                          .function = &function,
                          .caller = m_runtime.scopes.active,
                          .isConverted = isConverted,
                          .yielded = yielded,
                          .sink = sink,
                          .outerDoubts = m_runtime.faults.doubts};
    const Temporarily active(m_runtime.scopes.active, &activation);
    std::vector<Span> callers = m_runtime.tracer.callers;
    callers.push_back(site);
    const Temporarily chain(m_runtime.tracer.callers, std::move(callers));
    execute(m_runtime, function.code->body);

    if (!activation.possibleResults.empty())
        m_runtime.taint.apply(activation.effectsAfterReturn, activation.possibleResults[0].second);
    const Exits& exits = activation.exits;
    // A call that has only raised, under an unknown condition, has no result of its own.
    std::optional<Value> result = exits.returned.equals(true) ? exits.result : Value();
    for (const auto& [possible, condition] : activation.possibleResults)
        result = result ? either(m_runtime, possible, *result, condition) : possible;
    return result ? *result : m_runtime.faults.unknown(site, titleOf(function) + " raises an exception");
}

void Calls::bind(const UserFunction& function, const Arguments& arguments, const Span& site,
                 Variables& variables) const {
    const std::vector<syntax::Parameter>& parameters = function.code->parameters;
    const auto ofKind = [&](ParameterKind kind) {
        return std::ranges::find(parameters, kind, &syntax::Parameter::kind);
    };
    const auto extra = ofKind(ParameterKind::ExtraPositional);
    const auto keywords = ofKind(ParameterKind::ExtraKeywords);
    if (extra != parameters.end())
        variables[extra->name] = Value::tuple({});
    if (keywords != parameters.end())
        variables[keywords->name] = Value::dict();
    const Index places = std::ranges::count_if(parameters, isPositional);
    const Index given = std::ranges::count(arguments, "", &Argument::keyword);
    const auto refuse = [&](const std::string& complaint) {
        m_runtime.faults.fail(site, Error(code::WrongArguments, "{} {}", titleOf(function), complaint));
    };
    Index next = 0;
    for (const Argument& argument : arguments) {
        if (argument.keyword.empty()) {
            if (next < places)
                variables[parameters[next++].name] = argument.value;
            else if (extra != parameters.end())
                variables[extra->name].items().push_back(argument.value);
            else
                refuse(fmt::format("takes {}, but is given {}", counted(places, "argument"), given));
            continue;
        }
        const auto named = std::ranges::find(parameters, argument.keyword, &syntax::Parameter::name);
        if (named != parameters.end() &&
            (named->kind == ParameterKind::Ordinary || named->kind == ParameterKind::KeywordOnly)) {
            if (!variables.try_emplace(named->name, argument.value).second)
                refuse("is given two values for " + named->name);
        } else if (keywords != parameters.end()) {
            variables[keywords->name].set(argument.keyword, argument.value);
        } else {
            refuse("has no parameter named " + argument.keyword);
        }
    }
    for (std::size_t i = 0; i < parameters.size(); ++i) {
        if (variables.contains(parameters[i].name))
            continue;
        if (!function.defaults[i])
            refuse(fmt::format("is given {}, and so nothing for {}", counted(std::ssize(arguments), "argument"),
                               parameters[i].name));
        variables[parameters[i].name] = *function.defaults[i];
    }
}

Value Calls::makeFunction(const syntax::Function& code, const Span& definition) {
    auto function = std::make_shared<UserFunction>();
    function->name = code.name;
    function->code = &code;
    function->definition = definition;
    function->closure = m_runtime.scopes.active->names;
    while (function->closure->kind == Namespace::Kind::Class)
        function->closure = function->closure->parent;
    m_runtime.scopes.tracked(function->closure);
    for (const syntax::Parameter& parameter : code.parameters)
        function->defaults.push_back(parameter.defaultValue ? std::optional(guarded(m_runtime, *parameter.defaultValue))
                                                            : std::nullopt);
    Value value = Value::object(std::move(function));
    value.made = definition;
    return value;
}

Value Calls::decorated(Value value, const syntax::Expressions& decorators) {
    for (std::size_t i = decorators.size(); i-- > 0;) {
        const Span& span = decorators[i]->span;
        const Value decorator = guarded(m_runtime, *decorators[i]);
        // One that only registers its target leaves it as it is.
        const bool registers = span.text().find("register") != std::string_view::npos ||
                               span.text().find("export") != std::string_view::npos || span.text().starts_with("gin.");
        if (!decorator.is(Kind::Opaque) || !registers)
            value = call(decorator, {{value, span}}, {span, span});
    }
    return value;
}

} // namespace shapescope::python
