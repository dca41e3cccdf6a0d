#include "core/base/text.h"
#include "core/trace/python/library_names.h"
#include "core/trace/python/state.h"

#include <algorithm>

namespace shapescope {

using namespace python;

namespace {

using ParameterKind = syntax::Parameter::Kind;

bool isPositional(const syntax::Parameter& parameter) {
    return parameter.kind == ParameterKind::Ordinary || parameter.kind == ParameterKind::PositionalOnly;
}

bool isDictView(const Argument& argument) {
    return argument.value.is(Kind::Object) && argument.value.typeName() == "dict_values";
}

/// It does with `dict.values()` what it does with a list.
bool takesDictViews(const Op& op) {
    return !op.name.starts_with("dict_values.") &&
           !isAmong(op.name, "isinstance type tf.concat tf.stack tf.constant tf.convert_to_tensor tf.io.decode_csv "
                             "tf.data.Dataset.from_tensor_slices");
}

/// Roughly what an op that gave this result has cost.
Index workOf(const Op& op, const Arguments& arguments, const Value& result) {
    // A session computes its whole graph again each time, however small the result.
    if (op.name.ends_with("Session.run") || op.name == "Tensor.eval")
        return maxLoopWork / 16;
    // NumPy's draws are made of several ops each, and may give a Python number.
    const Index fixed = op.name.starts_with("np.random.") || op.name.starts_with("RandomState.") ? 5 * opWork : 0;
    if (!result.hasSymbol())
        return fixed;
    const Index items = result.symbol().isConstant() ? result.symbol().shape().count().value_or(1) : 0;
    // Each item of a product is a sum along the last axis of the first factor.
    const bool isProduct = op.name.find("matmul") != std::string::npos || op.name.ends_with(".dot");
    const bool hasAxis = isProduct && arguments[0].value.hasSymbol() && arguments[0].value.symbol().rank() > 0;
    const Index terms = hasAxis ? arguments[0].value.symbol().shape()[-1].size : 1;
    return fixed + opWork + items * std::max<Index>(terms / 16, 1);
}

std::string titleOf(const UserFunction& function) {
    return function.name == "<lambda>" ? "The lambda" : function.name;
}

/// A method that is called through its class, as in `map(str.lower, words)`, may get anything as its object.
bool suitsAsSelf(const Op& op, std::string_view owner, const Arguments& arguments) {
    constexpr std::string_view builtIn[] = {"str", "bytes", "list", "tuple", "dict", "set"};
    return std::ranges::count(builtIn, owner) == 0 || arguments.empty() || !op.parameters.starts_with("self") ||
           arguments[0].value.typeName() == owner;
}

} // namespace

Value Interpreter::State::callExpression(const syntax::Call& call) {
    const Value callee = reference(*call.function);
    Arguments arguments;
    std::optional<Value> unknownPart;
    for (const syntax::Argument& argument : call.arguments) {
        const Span& span = argument.value->span;
        Value value = given(*argument.value, argument.name);
        if (argument.kind == syntax::Argument::Kind::ExtraPositional) {
            const auto [items, rest] = contents(value, span);
            for (const Value& item : items)
                arguments.emplace_back(item, argument.span);
            unknownPart = rest ? rest : unknownPart;
        } else if (argument.kind != syntax::Argument::Kind::ExtraKeywords) {
            arguments.emplace_back(argument.name, std::move(value), span);
        } else if (value.is(Kind::Dict)) {
            for (const auto& [key, item] : value.entries())
                arguments.emplace_back(key.isText() ? key.text() : key.repr(), item, argument.span);
        } else {
            unknownPart = value.is(Kind::Opaque) ? value : unknown(span, "Only a dict can be spread with **");
        }
    }
    if (unknownPart)
        return *unknownPart;
    const auto* member = call.function->as<syntax::Attribute>();
    const Span& name = member ? member->nameSpan : call.function->span;
    const bool describesModel =
        isJournaling() && (isAmong(name.text(), "Input InputLayer Dense compile") ||
                           std::ranges::count(arguments, "input_shape", &Argument::keyword) > 0);
    if (describesModel)
        modelCalls.push_back({std::string(name.text()), arguments});
    return this->call(callee, arguments, {call.span, name});
}

Value Interpreter::State::call(const Value& callee, const Arguments& arguments, const CallSite& site) {
    return call(callee, arguments, site, m_active->isConverted ? AutoGraph::On : AutoGraph::Off);
}

Value Interpreter::State::call(const Value& callee, const Arguments& arguments, const CallSite& site,
                               AutoGraph autoGraph) {
    if (callee.is(Kind::Opaque)) {
        ++m_unknownCalls;
        return callee;
    }
    if (m_depth >= maxDepth || isExhausted())
        return unknown(site.span, "This call is nested too deeply, or the code before it has taken too many steps");
    const Temporarily depth(m_depth, m_depth + 1);
    if (callee.is(Kind::Name))
        return callLibrary(callee.text(), arguments, site);
    if (const auto function = callee.as<UserFunction>())
        return callFunction(function, arguments, site, autoGraph);
    if (const auto bound = callee.as<BoundFunction>()) {
        Arguments all = bound->arguments;
        std::erase_if(all, [&](const Argument& given) {
            return !given.keyword.empty() && std::ranges::count(arguments, given.keyword, &Argument::keyword) > 0;
        });
        all.insert(all.end(), arguments.begin(), arguments.end());
        std::stable_partition(all.begin(), all.end(),
                              [](const Argument& argument) { return argument.keyword.empty(); });
        return call(bound->function, all, site, autoGraph);
    }
    if (const auto type = callee.as<UserClass>())
        return construct(type, arguments, site);
    if (callee.as<Instance>())
        return callInstance(callee, arguments, site, autoGraph);
    if (const auto object = callee.as())
        if (std::optional<Value> result = object->call(m_owner, arguments, site))
            return *result;
    if (std::optional<Value> result = callMethod(callee, "__call__", arguments, site))
        return *result;
    if (callee.is(Kind::Object))
        return unknown(site.span, "Calling " + callee.description() + " is not supported");
    fail(site.span,
         Error(code::PythonError, "This is {}, which cannot be called", callee.description())
             .blaming(valueOf("function")),
         {{"function", callee, site.name}});
}

bool Interpreter::State::isCallable(const Value& value) const {
    if (const auto instance = value.as<Instance>())
        return instance->type->find("__call__") || !instance->type->foreignBase.empty();
    return value.is(Kind::Name) || value.as<UserFunction>() || value.as<BoundFunction>() || value.as<UserClass>() ||
           value.as<NativeFunction>() || findMember(value, "__call__");
}

Value Interpreter::State::callLibrary(std::string_view path, const Arguments& arguments, CallSite site) {
    if (const Op* op = findOp(path)) {
        site.viaVersion1 |= path.starts_with("tf.compat.v1.");
        noteVersion1(path, site.span);
        if (const std::string_view owner = path.substr(0, path.find('.')); !suitsAsSelf(*op, owner, arguments)) {
            const Value& self = arguments[0].value;
            return self.is(Kind::Opaque)
                       ? self
                       : unknown(site.span, fmt::format("{} on {} is not supported", path, self.description()));
        }
        return callOp(*op, arguments, site);
    }
    if (path.ends_with("Error") || path.ends_with("Exception") || path == "StopIteration") {
        Values given;
        for (const Argument& argument : arguments)
            given.push_back(argument.value);
        return Fields::make(std::string(path), {{"args", Value::tuple(std::move(given))}});
    }
    ++m_unknownCalls;
    return unknown(site.span, std::string(path) + " is not supported");
}

Value Interpreter::State::callOp(const Op& op, const Arguments& arguments, const CallSite& site) {
    spend(4);
    if (std::ranges::any_of(arguments, isDictView) && takesDictViews(op)) {
        Arguments listed = arguments;
        for (Argument& argument : listed)
            if (isDictView(argument))
                argument.value = (*argument.value.as<Fields>())["_items"];
        return callOp(op, listed, site);
    }
    Value result;
    try {
        result = makesStage(op) ? callStage(op, arguments, site) : m_tracer.call(op, arguments, site);
    } catch (const Fault& fault) {
        // Only of TensorFlow's own ops are all the parameters known.
        const bool isComplete = (op.name.starts_with("tf.") && !op.name.starts_with("tf.keras.")) ||
                                op.name.starts_with("Dataset.") || op.name.starts_with("Tensor.");
        if (fault.code != code::WrongArguments || isComplete || fault.span != site.span)
            throw;
        result = Opaque{site.span, op.name + " with these arguments is not supported"};
    }
    m_work += workOf(op, arguments, result);
    if (result.isDataset() && !m_tracer.inFunction())
        result = sourced(result, site.span);
    // `apply` makes its stage by itself.
    while (isJournaling() && journal.moments.size() < m_tracer.trace().stages.size())
        noteStage(static_cast<int>(journal.moments.size()) + 1);
    if (result.is(Kind::Opaque)) {
        ++m_unknownCalls;
        loseCertainty();
    }
    return result;
}

std::optional<Value> Interpreter::State::callMethod(const Argument& object, std::string_view name,
                                                    const Arguments& arguments, const CallSite& site) {
    if (object.value.as<Instance>()) {
        const std::optional<Value> method = classMember(object.value, nullptr, name, site);
        return method ? std::optional(call(*method, arguments, site)) : std::nullopt;
    }
    const Op* op = findMember(object.value, name);
    if (!op)
        return std::nullopt;
    Arguments all{{object.value, object.span}};
    all.insert(all.end(), arguments.begin(), arguments.end());
    return callOp(*op, all, site);
}

Value Interpreter::State::callFunction(const std::shared_ptr<UserFunction>& function, const Arguments& arguments,
                                       const CallSite& site, AutoGraph autoGraph) {
    const syntax::Function& code = *function->code;
    if (code.isAsync)
        return unknown(site.span, "An async function is not supported");
    auto names = std::make_shared<Namespace>(
        Namespace{Namespace::Kind::Function, function->closure, &m_facts.try_emplace(&code, code).first->second});
    bind(*function, arguments, site.span, names->variables);
    if (isJournaling())
        noteParameters(*function, names, arguments);
    const bool isConverted = function->autoGraph == UserFunction::AutoGraph::AsItsCaller
                                 ? autoGraph == AutoGraph::On
                                 : function->autoGraph == UserFunction::AutoGraph::Always;
    if (!code.isGenerator)
        return runFunction(*function, std::move(names), isConverted, site.span, nullptr);
    return Iterator::makeLazy([this, function, names, span = site.span] {
        Iterator::Contents yielded;
        try {
            runFunction(*function, names, false, span, &yielded);
        } catch (const GeneratorStopped&) {
            // `yielded.rest` says why.
        }
        return yielded;
    });
}

Value Interpreter::State::runFunction(const UserFunction& function, NamespacePtr names, bool isConverted,
                                      const Span& site, Iterator::Contents* yielded) {
    Activation activation{.names = std::move(names),
                          .function = &function,
                          .caller = m_active,
                          .isConverted = isConverted,
                          .yielded = yielded,
                          .outerDoubts = m_doubts};
    const Temporarily active(m_active, &activation);
    std::vector<Span> callers = m_tracer.callers;
    callers.push_back(site);
    const Temporarily chain(m_tracer.callers, std::move(callers));
    execute(function.code->body);

    const Exits& exits = activation.exits;
    // A call that has only raised, under an unknown condition, has no result of its own.
    std::optional<Value> result = exits.returned.equals(true) ? exits.result : Value();
    for (const auto& [possible, condition] : activation.possibleResults)
        result = result ? either(possible, *result, condition) : possible;
    return result ? *result : unknown(site, titleOf(function) + " raises an exception");
}

void Interpreter::State::bind(const UserFunction& function, const Arguments& arguments, const Span& site,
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
        fail(site, Error(code::WrongArguments, "{} {}", titleOf(function), complaint));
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

Value Interpreter::State::makeFunction(const syntax::Function& code, const Span& definition) {
    auto function = std::make_shared<UserFunction>();
    function->name = code.name;
    function->code = &code;
    function->definition = definition;
    function->closure = m_active->names;
    while (function->closure->kind == Namespace::Kind::Class)
        function->closure = function->closure->parent;
    tracked(function->closure);
    for (const syntax::Parameter& parameter : code.parameters)
        function->defaults.push_back(parameter.defaultValue ? std::optional(guarded(*parameter.defaultValue))
                                                            : std::nullopt);
    Value value = Value::object(std::move(function));
    value.made = definition;
    return value;
}

Value Interpreter::State::decorated(Value value, const syntax::Expressions& decorators) {
    for (std::size_t i = decorators.size(); i-- > 0;) {
        const Span& span = decorators[i]->span;
        const Value decorator = guarded(*decorators[i]);
        // One that only registers its target leaves it as it is.
        const bool registers = span.text().find("register") != std::string_view::npos ||
                               span.text().find("export") != std::string_view::npos || span.text().starts_with("gin.");
        if (!decorator.is(Kind::Opaque) || !registers)
            value = call(decorator, {{value, span}}, {span, span});
    }
    return value;
}

} // namespace shapescope
