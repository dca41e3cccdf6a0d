#include "core/trace/call.h"

#include "core/base/text.h"
#include "core/trace/convert.h"
#include "core/trace/interpreter.h"
#include "core/trace/tracer.h"

#include <algorithm>
#include <charconv>
#include <stdexcept>

// Binding a call's arguments, and calling on from it.

namespace shapescope {
namespace {

Value defaultValue(Tracer& tracer, std::string_view text) {
    if (text == "None")
        return {};
    if (text == "True" || text == "False")
        return text == "True";
    if (Index number = 0; std::from_chars(text.begin(), text.end(), number).ptr == text.end())
        return number;
    if (const std::optional<DType> dtype = text.starts_with("tf.") ? dtypeNamed(text.substr(3)) : std::nullopt)
        return *dtype;
    if (text.starts_with('\'') && text.find('\\') == std::string_view::npos)
        return std::string(text.substr(1, text.size() - 2));
    Value value = tracer.interpreter().evaluate(std::make_shared<Source>(std::string(text)),
                                                {{"tf", Value::name("tf")}, {"np", Value::name("np")}});
    value.made = {};
    return value;
}

std::string_view operatorNamed(std::string_view method) {
    constexpr std::pair<std::string_view, std::string_view> operators[] = {
        {"add", "+"},    {"sub", "-"},  {"mul", "*"}, {"truediv", "/"}, {"floordiv", "//"},
        {"mod", "%"},    {"pow", "**"}, {"and", "&"}, {"or", "|"},      {"xor", "^"},
        {"matmul", "@"}, {"neg", "-"},  {"eq", "=="}, {"ne", "!="},     {"lt", "<"},
        {"le", "<="},    {"gt", ">"},   {"ge", ">="}, {"invert", "~"},  {"getitem", "Indexing"}};
    for (const auto& [name, symbol] : operators)
        if (method == name || (method.starts_with('r') && method.substr(1) == name))
            return symbol;
    return method;
}

} // namespace

Call::Call(Tracer& tracer, const Op& op, const Arguments& arguments, CallSite site, Call* outer)
    : m_tracer(tracer), m_op(op), m_site(std::move(site)), m_outer(outer) {
    bind(arguments);
    if (!outer)
        return;
    // What is handed on keeps its place in the user's text.
    for (Argument& argument : m_arguments) {
        for (const Argument& passed : outer->m_arguments) {
            const auto isConverted = [&](const auto& entry) {
                return entry.second == passed.keyword && argument.value.hasSymbol() &&
                       entry.first == argument.value.symbol();
            };
            const bool isSame = !passed.value.isNone() && passed.value.identical(argument.value);
            if (!argument.span && (isSame || std::ranges::any_of(outer->m_converted, isConverted)))
                argument.span = passed.span;
        }
    }
}

void Call::bind(const Arguments& arguments) {
    using enum Parameter::Kind;
    const std::vector<Parameter> parameters = parametersOf(m_op);
    const auto positionOf = [&](Parameter::Kind kind) {
        return static_cast<std::size_t>(std::ranges::find(parameters, kind, &Parameter::kind) - parameters.begin());
    };
    const std::size_t count = parameters.size(), rest = positionOf(ExtraPositional), extra = positionOf(ExtraKeywords);
    const auto ordinary = static_cast<std::size_t>(std::ranges::count(parameters, Ordinary, &Parameter::kind));
    m_passed.resize(count);
    for (const Parameter& parameter : parameters)
        m_arguments.emplace_back(std::string(parameter.name), parameter.kind == ExtraPositional ? Value::tuple({})
                                                              : parameter.kind == ExtraKeywords ? Value::dict()
                                                                                                : Value());
    std::size_t next = 0;
    for (const Argument& argument : arguments) {
        std::size_t at = 0;
        if (argument.keyword.empty()) {
            at = next < ordinary ? next++ : rest;
            if (at == count)
                throw Error(code::WrongArguments, "{} gets more arguments than it has parameters: {}", title(),
                            m_op.parameters);
        } else {
            while (at < count && (parameters[at].name != argument.keyword || at == rest))
                ++at;
            at = at == count ? extra : at;
        }
        if (at == count) {
            std::vector<std::string> names;
            for (const Parameter& parameter : parameters)
                if (parameter.name != "self")
                    names.emplace_back(parameter.name);
            const std::optional<std::string> meant = closestSpelling(argument.keyword, names);
            throw Error(code::WrongArguments, "{} has no parameter named {}", title(), argument.keyword)
                .helping(meant ? "Did you mean " + *meant + "?" : "Its parameters are " + joined(names));
        }
        Argument& bound = m_arguments[at];
        if (at == rest)
            bound.value.items().push_back(argument.value);
        else if (at == extra)
            bound.value.set(argument.keyword, argument.value);
        else if (m_passed[at])
            throw Error(code::WrongArguments, "{} gets two values for {}", title(), bound.keyword);
        else
            bound.value = argument.value;
        if (!m_passed[at])
            bound.span = argument.span;
        else if (argument.span.source == bound.span.source)
            bound.span.end = std::max(bound.span.end, argument.span.end);
        m_passed[at] = true;
    }
    for (std::size_t at = 0; at < count; ++at) {
        if (m_passed[at] || at == rest || at == extra)
            continue;
        if (parameters[at].defaultText.empty())
            throw Error(code::WrongArguments, "{} needs a value for {}", title(), parameters[at].name);
        m_arguments[at].value = defaultValue(m_tracer, parameters[at].defaultText);
    }
}

const Environment& Call::environment() const {
    return m_tracer.environment();
}

bool Call::isEager() const {
    return m_tracer.isEager();
}

bool Call::isPartOfPrimitive() const {
    return m_outer && (m_outer->m_op.semantics.kind != OpKind::Other || m_outer->isPartOfPrimitive());
}

std::string Call::title() const {
    if (m_outer)
        return m_outer->title();
    const std::string name = m_op.name.substr(m_op.name.rfind('.') + 1);
    if (name == "__call__")
        return m_op.name.substr(0, m_op.name.rfind('.'));
    return name.starts_with("__") ? std::string(operatorNamed(name.substr(2, name.size() - 4))) : name;
}

const Argument& Call::argument(const ParameterRef& parameter) const {
    if (parameter.position >= 0)
        return m_arguments.at(parameter.position);
    const auto found = std::ranges::find(m_arguments, parameter.name, &Argument::keyword);
    if (found == m_arguments.end())
        throw std::logic_error(m_op.name + " has no parameter " + parameter.name);
    return *found;
}

bool Call::wasPassed(const ParameterRef& parameter) const {
    return m_passed[&argument(parameter) - m_arguments.data()];
}

Value Call::use(std::string_view name, const Arguments& arguments) {
    const Op* op = m_tracer.registry().find(name);
    if (!op)
        throw unsupported(name);
    return m_tracer.callWithin(*this, *op, arguments);
}

Value Call::retrace(Values values) {
    const std::vector<Parameter> parameters = parametersOf(m_op);
    Arguments arguments;
    for (std::size_t i = 0; i < values.size(); ++i) {
        const Span& span = m_arguments[i].span;
        switch (parameters[i].kind) {
        case Parameter::Kind::Ordinary: arguments.emplace_back(std::move(values[i]), span); break;
        case Parameter::Kind::KeywordOnly:
            arguments.emplace_back(m_arguments[i].keyword, std::move(values[i]), span);
            break;
        case Parameter::Kind::ExtraPositional:
            for (const Value& item : values[i].items())
                arguments.emplace_back(item, span);
            break;
        case Parameter::Kind::ExtraKeywords:
            for (const auto& [key, value] : values[i].entries())
                arguments.emplace_back(key.text(), value, span);
        }
    }
    return m_tracer.callWithin(*this, m_op, arguments);
}

Value Call::invoke(const Value& function, const Arguments& arguments) {
    return m_tracer.interpreter().call(function, arguments, {m_site.span, m_site.name});
}

void Call::foresee(Error error) {
    if (!m_tracer.isConditional())
        m_tracer.report(Finding::Kind::Foreseen, Fault(std::move(error), step()));
}

void Call::note(Code code, std::string message) {
    m_tracer.report(Finding::Kind::Note, Fault(Error(code, std::move(message)), step()));
}

} // namespace shapescope
