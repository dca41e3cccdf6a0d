#include "core/base/text.h"
#include "core/trace/python/classes.h"
#include "core/trace/python/runtime.h"
#include "core/trace/python/unfollowed/effect_finder.h"

#include <re2/re2.h>

#include <algorithm>

// Calls in code that is only read, and the user's functions that unknown code may call.

namespace shapescope::python {
namespace {

constexpr int mostCallDepth = 30;

/// The arguments that may reach the parameter at that position.
Values argumentsFor(const syntax::Parameter& parameter, std::size_t position, const std::vector<Given>& arguments) {
    using Form = syntax::Parameter::Kind;
    Values values;
    std::size_t next = 0;
    for (const Given& argument : arguments) {
        const bool isSpread = argument.keyword == "*";
        const bool isPositional = argument.keyword.empty();
        const bool fits = isPositional
                              ? next == position || (next > position && parameter.kind == Form::ExtraPositional)
                              : argument.keyword == parameter.name || parameter.kind == Form::ExtraKeywords;
        if (fits || (isSpread && position >= next))
            merge(values, argument.values);
        next += isPositional;
    }
    return values;
}

} // namespace

Values EffectFinder::resultsOf(const syntax::Call& call, Frame& frame) {
    std::vector<Given> arguments;
    for (const syntax::Argument& argument : call.arguments) {
        const Values values = valuesOf(*argument.value, frame);
        const bool isSpread = argument.kind >= syntax::Argument::Kind::ExtraPositional;
        arguments.push_back({isSpread ? "*" : argument.name, isSpread ? itemsOf(values) : values});
    }
    Values results;
    const auto* member = call.function->as<syntax::Attribute>();
    if (!member) {
        for (const Value& callee : valuesOf(*call.function, frame))
            merge(results, invoke(callee, std::string(call.function->span.text()), arguments));
        return results;
    }
    for (const Value& object : valuesOf(*member->object, frame)) {
        if (std::optional<Values> callees = attributeOf(object, member->name)) {
            if (membersOf(object) && !m_attributes[member->name].empty())
                callees = callees->front().is(Kind::Opaque) ? m_attributes[member->name] : *callees;
            for (const Value& callee : *callees)
                merge(results, invoke(callee, member->name, arguments));
        } else {
            const std::string path =
                object.is(Kind::Opaque) ? object.opaque().origin : object.typeName() + "." + member->name;
            merge(results, invoke({path, member->name, {object}, arguments}));
        }
    }
    return results;
}

Values EffectFinder::invoke(const Value& callee, const std::string& name, std::vector<Given> arguments) {
    if (callee.is(Kind::Name))
        return invoke({callee.text(), callee.text().substr(callee.text().rfind('.') + 1), {}, std::move(arguments)});
    if (callee.is(Kind::Opaque))
        return invoke({callee.opaque().origin, name, {callee}, std::move(arguments)});
    if (const auto function = functionIn(callee))
        return invoke(*function, arguments);
    if (const auto bound = callee.as<BoundFunction>()) {
        for (auto given = bound->arguments.rbegin(); given != bound->arguments.rend(); ++given)
            arguments.insert(arguments.begin(), {given->keyword, {given->value}});
        return invoke(bound->function, name, std::move(arguments));
    }
    if (const auto type = callee.as<UserClass>()) {
        Value& self = m_instances[type.get()];
        if (self.isNone()) {
            const auto instance = std::make_shared<Instance>();
            instance->type = type;
            self = Value::object(instance);
        }
        for (const Given& argument : arguments)
            for (const std::string& field : type->fields)
                merge(m_attributes[field], argument.values);
        if (type->find("__init__"))
            invoke(attributeOf(self, "__init__")->front(), "__init__", std::move(arguments));
        return {self};
    }
    const auto instance = callee.as<Instance>();
    if (instance && instance->type->find("__call__"))
        return invoke(attributeOf(callee, "__call__")->front(), "__call__", std::move(arguments));
    if (!callee.is(Kind::Object))
        return {};
    return invoke({instance ? instance->type->foreignBase : callee.typeName() + ".__call__",
                   "__call__",
                   {callee},
                   std::move(arguments)});
}

Values EffectFinder::invoke(const UserFunction& function, const std::vector<Given>& arguments) {
    if (!m_callsFunctions)
        return {};
    const syntax::Function& code = *function.code;
    Frame& frame = m_frames[{&code, function.closure.get()}];
    frame.scope = function.closure;
    frame.facts = &m_runtime.calls.factsOf(code);
    if (const auto defined = m_defined.find(&code); defined != m_defined.end())
        frame.enclosing = defined->second.frame;
    bool isDue = frame.pass < m_pass;
    for (std::size_t i = 0; i < code.parameters.size(); ++i) {
        const syntax::Parameter& parameter = code.parameters[i];
        Values values = argumentsFor(parameter, i, arguments);
        m_steps += std::ssize(values) / 16;
        if (i < function.defaults.size() && function.defaults[i])
            values.push_back(*function.defaults[i]);
        // Sizes decide nothing that is looked for, and each new one would have the function read again.
        std::erase_if(values, [this](const Value& value) {
            const auto isSize = [](const Value& item) { return item.is(Kind::Int); };
            return isSize(value) || (m_fresh.contains(value.identity()) && !value.items().empty() &&
                                     std::ranges::all_of(value.items(), isSize));
        });
        Values& known = frame.names[parameter.name];
        if (parameter.kind < syntax::Parameter::Kind::ExtraPositional)
            isDue |= merge(known, values);
        else
            isDue |= merge((known.empty() ? known.emplace_back(freshList({})) : known[0]).items(), values);
    }
    if (m_depth >= mostCallDepth)
        m_steps = maxReadingSteps + 1;
    if (isDue && !frame.isBeingRead && !isSpent()) {
        frame.pass = m_pass;
        const Temporarily reading(frame.isBeingRead, true);
        const Temporarily depth(m_depth, m_depth + 1);
        for (const auto& statement : code.body)
            read(*statement, frame);
    }
    return frame.results;
}

Values EffectFinder::invoke(UnfollowedCall call) {
    if (m_steps += 4; isSpent())
        return {};
    call.patternOf = [this](const Values& values) { return patternOf(values); };
    const Conduct conduct = m_runtime.library().conductOf(call);
    add(call, conduct);
    const bool isOfText = std::ranges::any_of(call.receivers, &Value::isText);
    if (isOfText && call.name == "format") {
        static const RE2 field(R"(\{[^}]*\})");
        std::string pattern = patternOf(call.receivers);
        RE2::GlobalReplace(&pattern, field, "*");
        return {pattern};
    }
    if (isAmong(call.path, "os.path.join pathlib.Path str")) {
        std::vector<std::string> parts;
        for (const Given& argument : call.arguments)
            parts.push_back(patternOf(argument.values));
        return {joined(parts, "/")};
    }
    if (conduct.sharesGlobals)
        return {m_runtime.taint.sharing(Opaque{}, {moduleOf(m_outermost.scope)})};
    Values results{Opaque{.origin = conduct.losesOrigin ? "" : call.path}};
    if (!conduct.sharesArguments)
        return results;
    Values given;
    for (const Given& argument : call.arguments)
        merge(given, argument.values);
    for (const Value& receiver : call.receivers)
        if (m_fresh.contains(receiver.identity()))
            merge(receiver.items(), given);
    merge(results, given);
    merge(results, call.receivers);
    if (isAmong(call.name, "get pop next setdefault"))
        merge(results, itemsOf(results));
    return results;
}

void EffectFinder::add(const UnfollowedCall& call, const Conduct& conduct) {
    merge(m_effects.changed, conduct.changed);
    merge(m_effects.handed, conduct.handed);
    for (const std::string& file : conduct.files)
        if (std::ranges::count(m_effects.files, file) == 0)
            m_effects.files.push_back(file);
    if (conduct.changesGlobals)
        m_effects.handed.push_back(moduleOf(m_outermost.scope));
    if (isAmong(call.path, "isinstance issubclass type len print hasattr getattr callable id super"))
        return;
    for (const Value& receiver : call.receivers)
        if (receiver.as<Instance>())
            callBack(receiver, conduct.isForeign);
    for (const Given& argument : call.arguments)
        for (const Value& value : argument.values)
            callBack(value, conduct.isForeign);
}

/// A known library calls only those methods of an object that its own class has, or `__call__`.
void EffectFinder::callBack(const Value& value, bool callsAnyMethod, int depth) {
    const auto instance = value.as<Instance>();
    const bool isFunction = functionIn(value) || value.as<BoundFunction>();
    const bool isContainer = value.isSequence() || value.is(Kind::Dict);
    if ((!instance && !isFunction && !isContainer) || depth > maxContainerDepth ||
        !m_calledBack.insert(value.identity()).second)
        return;
    if (isContainer) {
        const Values parts = partsOf(value);
        m_steps += std::ssize(parts) / 64;
        for (const Value& part : parts)
            callBack(part, callsAnyMethod, depth + 1);
        return;
    }
    const std::vector<Given> unknown{{"*", {Opaque{}}}};
    Values methods = isFunction ? Values{value} : Values();
    std::vector<std::shared_ptr<UserClass>> classes;
    if (instance) {
        classes = instance->type->ancestors;
        classes.push_back(instance->type);
    }
    for (const auto& type : classes)
        for (const auto& [name, member] : type->members->variables)
            if (functionIn(member) && name != "__init__" &&
                (callsAnyMethod || !instance->type->foreignBase.empty() || name == "__call__"))
                methods.push_back(BoundFunction::make(member, {value}));
    // A function that the code itself defines is gone with the finder.
    const auto function = functionIn(value);
    if (!methods.empty() && !(function && m_defined.contains(function->code)))
        merge(m_effects.callbacks, {value});
    for (const Value& method : methods)
        invoke(method, "", unknown);
}

} // namespace shapescope::python
