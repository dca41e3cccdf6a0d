#include "core/trace/python/journal.h"

#include "core/trace/python/state.h"

#include <algorithm>
#include <cmath>

namespace shapescope {

using namespace python;

namespace {

/// Takes the length of its text from `budget`, roughly.
bool isPlain(const Value& value, Index& budget) {
    budget -= value.isText() ? std::ssize(value.text()) : 2;
    if (budget < 0)
        return false;
    if (value.isSequence())
        return value.fields().empty() &&
               std::ranges::all_of(value.items(), [&](const Value& item) { return isPlain(item, budget); });
    if (value.is(Kind::Dict))
        return std::ranges::all_of(value.entries(), [&](const auto& entry) {
            return isPlain(entry.first, budget) && isPlain(entry.second, budget);
        });
    return value.isNone() || value.isText() || value.is(Kind::DType) ||
           (value.isNumber() && std::isfinite(value.real()));
}

/// It has a body, and that may leave a loop or function around it, so its text cannot stand alone.
bool mayJump(const syntax::Statement& statement) {
    const auto has = [&](std::string_view word) { return statement.span.text().find(word) != std::string_view::npos; };
    const bool isLoop = statement.as<syntax::For>() || statement.as<syntax::While>();
    return has("return") || (!isLoop && (has("break") || has("continue")));
}

} // namespace

std::optional<std::string> python::literalOf(const Value& value, std::size_t limit) {
    auto budget = static_cast<Index>(limit);
    return isPlain(value, budget) ? std::optional(value.repr()) : std::nullopt;
}

bool Interpreter::State::isJournaling() const {
    return journal.isKept && m_tracer.stage() == 0 && !m_tracer.inFunction();
}

Interpreter::State::Progress Interpreter::State::progress() const {
    return {journal.entries.size(), m_tracer.trace().stages.size(), assignments.size()};
}

void Interpreter::State::noteStatement(const Statement& statement, const Progress& before) {
    using enum syntax::StatementKind;
    const auto kind = statement.kind;
    const bool hasBody = kind == If || kind == While || kind == For || kind == Try || kind == With || kind == Match;
    const bool makesStages = m_tracer.trace().stages.size() > before.stages;
    if (hasBody && (makesStages || mayJump(statement)))
        return;
    if (!makesStages)
        journal.entries.resize(before.entries);
    JournalEntry entry{.scope = m_active->names, .statement = &statement, .makesStages = makesStages};
    if (!makesStages && !m_declaredGlobal.empty())
        for (std::size_t i = before.assignments; i < assignments.size(); ++i)
            if (const std::string& name = assignments[i].name;
                m_declaredGlobal.contains(name) && !syntax::contains(entry.globals, name))
                entry.globals.push_back(name);
    journal.entries.push_back(std::move(entry));
}

void Interpreter::State::noteParameters(const UserFunction& function, const NamespacePtr& names,
                                        const Arguments& arguments) {
    std::size_t position = 0;
    for (const syntax::Parameter& parameter : function.code->parameters) {
        JournalEntry entry{.scope = names, .parameter = parameter.name, .value = names->variables[parameter.name]};
        const bool isPositional = position < arguments.size() && arguments[position].keyword.empty() &&
                                  parameter.kind <= syntax::Parameter::Kind::Ordinary;
        const auto given = isPositional ? arguments.begin() + static_cast<Index>(position++)
                                        : std::ranges::find(arguments, parameter.name, &Argument::keyword);
        if (given != arguments.end()) {
            entry.argument = given->span;
            entry.argumentScope = m_active->names;
        } else if (parameter.defaultValue) {
            entry.argument = parameter.defaultValue->span;
            entry.argumentScope = function.closure;
        }
        journal.entries.push_back(std::move(entry));
    }
}

void Interpreter::State::noteStage(int number) {
    Moment& moment = journal.moments[number] = {journal.entries.size(), m_active->names};
    for (const Activation* running = m_active; running; running = running->caller)
        for (const Namespace* names = running->names.get(); names; names = names->parent.get())
            for (const auto& [name, value] : names->variables)
                if (auto text = literalOf(value))
                    moment.literals.try_emplace({names, name}, std::move(*text));
}

} // namespace shapescope
