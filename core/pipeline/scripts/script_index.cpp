#include "core/pipeline/scripts/script_index.h"

#include "core/syntax/lexer.h"
#include "core/syntax/parse.h"
#include "core/syntax/walk.h"
#include "core/trace/python/facts.h"
#include "core/trace/python/limits.h"

#include <algorithm>

namespace shapescope {
namespace {

using python::JournalEntry;
using python::Namespace;

/// The variable at the bottom of `a.b[0].c`; null if there is none.
const syntax::Name* rootOf(const syntax::Expression& expression) {
    if (const auto* attribute = expression.as<syntax::Attribute>())
        return rootOf(*attribute->object);
    if (const auto* subscript = expression.as<syntax::Subscript>())
        return rootOf(*subscript->object);
    return expression.as<syntax::Name>();
}

const syntax::Call* callIn(const syntax::Statement& statement) {
    const auto* expression = statement.as<syntax::ExpressionStatement>();
    return expression ? expression->value->as<syntax::Call>() : nullptr;
}

/// The calls that stand as statements, outside nested functions.
void collectCalls(const syntax::Statement& statement, std::vector<const syntax::Call*>& calls) {
    if (const syntax::Call* call = callIn(statement))
        calls.push_back(call);
    if (!statement.as<syntax::FunctionDefinition>() && !statement.as<syntax::ClassDefinition>())
        syntax::forEachChild(
            statement, [](const syntax::Expression&) {},
            [&](const syntax::Statement& inner) { collectCalls(inner, calls); });
}

bool alwaysBinds(const JournalEntry& entry) {
    using enum syntax::StatementKind;
    if (!entry.statement || entry.turn >= 0)
        return true;
    const auto kind = entry.statement->kind;
    return kind == Assignment || kind == Import || kind == FunctionDefinition || kind == ClassDefinition;
}

} // namespace

std::string calledName(const syntax::Statement& statement) {
    const syntax::Call* call = callIn(statement);
    return call ? syntax::dottedName(*call->function) : "";
}

ScriptIndex::ScriptIndex(const Interpreter& interpreter) : m_interpreter(interpreter) {
    for (const JournalEntry& entry : entries())
        if (!entry.statement)
            findAlias(entry);
    for (const JournalEntry& entry : entries())
        if (entry.statement)
            for (const std::string& name : syntax::nameUse(*entry.statement).bound)
                m_aliases.erase({entry.scope.get(), name});
    for (std::size_t i = 0; i < entries().size(); ++i) {
        const JournalEntry& entry = entries()[i];
        if (entry.statement && entry.statement->as<syntax::Return>())
            continue;
        for (const Variable& variable : bound(i))
            m_writes[variable].push_back({i, alwaysBinds(entry)});
        if (entry.statement && entry.turn < 0)
            for (const Variable& variable : changed(entry))
                m_writes[variable].push_back({i, false});
    }
}

void ScriptIndex::findAlias(const JournalEntry& entry) {
    if (!entry.argumentScope)
        return;
    std::string name(entry.argument.text());
    // The object of a method that is called through `super()` is written nowhere.
    const auto outer = entry.argumentScope->variables.find(entry.parameter);
    if (!entry.argument && entry.argumentScope->facts && outer != entry.argumentScope->variables.end() &&
        outer->second.identical(entry.value) && entry.value.is(Value::Kind::Object))
        name = entry.parameter;
    if (syntax::isIdentifier(name) && entry.argumentScope->kind != Namespace::Kind::Comprehension)
        m_aliases[{entry.scope.get(), entry.parameter}] = {entry.argumentScope.get(), name};
}

ScriptIndex::Variable ScriptIndex::resolve(const Namespace* scope, const std::string& name) const {
    while (scope->parent && !(scope->facts ? scope->facts->locals.contains(name) : scope->variables.contains(name)))
        scope = scope->parent.get();
    if (const auto alias = m_aliases.find({scope, name}); alias != m_aliases.end())
        return resolve(alias->second.scope, alias->second.name);
    return {scope, name};
}

std::vector<ScriptIndex::Variable> ScriptIndex::resolve(const Namespace* scope, const syntax::Names& names) const {
    std::vector<Variable> variables;
    for (const std::string& name : names)
        variables.push_back(resolve(scope, name));
    return variables;
}

const std::vector<ScriptIndex::Write>& ScriptIndex::writes(const Variable& variable) const {
    static const std::vector<Write> none;
    const auto found = m_writes.find(variable);
    return found == m_writes.end() ? none : found->second;
}

std::vector<ScriptIndex::Variable> ScriptIndex::bound(std::size_t position) const {
    const JournalEntry& entry = entries()[position];
    if (!entry.statement) {
        const Variable parameter{entry.scope.get(), entry.parameter};
        return m_aliases.contains(parameter) ? std::vector<Variable>() : std::vector{parameter};
    }
    const syntax::NameUse use = entry.turn < 0 ? syntax::nameUse(*entry.statement)
                                               : syntax::targetUse(*entry.statement->to<syntax::For>().target);
    return resolve(entry.scope.get(), use.bound);
}

std::vector<ScriptIndex::Variable> ScriptIndex::changed(const JournalEntry& entry) const {
    const python::Changes changes = python::changesIn({entry.statement});
    std::vector<const syntax::Expression*> objects = changes.members;
    objects.insert(objects.end(), changes.containers.begin(), changes.containers.end());
    std::vector<const syntax::Call*> calls;
    collectCalls(*entry.statement, calls);
    for (const syntax::Call* call : calls) {
        if (call->function->as<syntax::Attribute>())
            objects.push_back(call->function.get());
        if (call->function->span.text().ends_with("shuffle") && !call->arguments.empty())
            objects.push_back(call->arguments[0].value.get());
    }

    std::vector<Variable> variables;
    for (const syntax::Expression* object : objects) {
        const syntax::Name* root = rootOf(*object);
        if (!root)
            continue;
        Variable variable = resolve(entry.scope.get(), root->name);
        const auto found = variable.scope->variables.find(variable.name);
        if (found == variable.scope->variables.end())
            continue;
        const Value& value = found->second;
        // What a method that makes stages does to its object has entries of its own.
        const bool isCovered = entry.makesStages && value.as<python::Instance>();
        if (!isCovered && !value.is(Value::Kind::Name) && !value.as<python::UserModule>() && !value.isDataset())
            variables.push_back(std::move(variable));
    }
    for (const auto& [scope, name] : entry.changed)
        if (Variable variable = resolve(scope, name); std::ranges::count(variables, variable) == 0)
            variables.push_back(std::move(variable));
    const Namespace* module = entry.scope.get();
    while (module->parent)
        module = module->parent.get();
    for (const std::string& name : entry.globals)
        variables.push_back({module, name});
    return variables;
}

ScriptIndex::Code ScriptIndex::valueOf(std::size_t position) const {
    const JournalEntry& entry = entries()[position];
    if (entry.statement)
        return {"list(", entry.statement->to<syntax::For>().iterable->span, entry.scope.get(),
                fmt::format(")[{}]", entry.turn)};
    const std::string_view written = entry.argument.text();
    const bool isWhole = entry.argument && !written.starts_with('*');
    const std::optional<std::string> literal = python::literalOf(entry.value);
    if (literal && (!isWhole || entry.argumentScope->kind == Namespace::Kind::Comprehension))
        return {*literal};
    if (isWhole)
        return {"", entry.argument, entry.argumentScope.get()};
    if (written.starts_with("**"))
        return {"",
                {entry.argument.source, entry.argument.begin + 2, entry.argument.end},
                entry.argumentScope.get(),
                "['" + entry.parameter + "']"};
    if (const auto instance = entry.value.as<python::Instance>())
        return {"", instance->type->nameSpan, instance->type->members->parent.get(), ""};
    return {python::literalOf(entry.value, python::maxTextBytes).value_or("...")};
}

std::vector<ScriptIndex::Variable> ScriptIndex::reads(const Code& code) const {
    const syntax::ExpressionPtr expression = code.span ? syntax::parseExpression(code.span).expression : nullptr;
    return expression ? resolve(code.scope, syntax::freeNames(*expression)) : std::vector<Variable>();
}

ScriptIndex::Reads ScriptIndex::reads(std::size_t position) const {
    const JournalEntry& entry = entries()[position];
    if (!entry.statement || entry.turn >= 0) {
        const Code code = valueOf(position);
        std::vector<Variable> variables = reads(code);
        return {variables, code.span.text().starts_with("lambda") ? variables : std::vector<Variable>()};
    }
    const Namespace* scope = entry.scope.get();
    const std::vector<Variable> all = resolve(scope, syntax::nameUse(*entry.statement).read);
    const auto* definition = entry.statement->as<syntax::FunctionDefinition>();
    if (!definition) {
        const auto has = [&](std::string_view word) {
            return entry.statement->span.text().find(word) != std::string_view::npos;
        };
        return {all, has("lambda") || has("def ") ? all : std::vector<Variable>()};
    }
    Reads result{.later = all};
    const auto add = [&](const syntax::Expression& expression) {
        for (Variable& variable : resolve(scope, syntax::freeNames(expression)))
            result.atOnce.push_back(std::move(variable));
    };
    for (const auto& decorator : definition->decorators)
        add(*decorator);
    for (const syntax::Parameter& parameter : definition->function.parameters)
        if (parameter.defaultValue)
            add(*parameter.defaultValue);
    return result;
}

bool ScriptIndex::isConstant(const Variable& variable) const {
    const auto known = m_isConstant.try_emplace(variable, false);
    if (!known.second)
        return known.first->second;
    const std::vector<Write>& all = writes(variable);
    bool holds = isGlobal(variable) && all.size() <= 1;
    if (holds && !all.empty()) {
        const JournalEntry& entry = entries()[all[0].entry];
        holds = !entry.makesStages && entry.turn < 0 &&
                std::ranges::all_of(reads(all[0].entry).atOnce, [&](const Variable& read) { return isConstant(read); });
    }
    return known.first->second = holds;
}

} // namespace shapescope
