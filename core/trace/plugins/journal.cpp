#include "core/trace/plugins/journal.h"

#include "core/trace/arrays/array.h"
#include "core/trace/python/runtime.h"

#include <algorithm>
#include <cmath>

namespace shapescope::python {
namespace {

/// Takes the length of its text from `budget`, roughly.
bool isPlain(const Value& value, Index& budget) {
    budget -= value.isText() ? std::ssize(value.text()) : 2;
    if (budget < 0 || value.taint())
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

/// A statement that runs more often than this lies in a loop, whose own entry stands for it.
constexpr int mostReadings = 20;

/// The same for all values that a change to this one reaches; null if nothing changes it.
const void* storageOf(const Value& value) {
    if (value.is(Kind::Array))
        return &value.array().storage();
    const auto instance = value.as<Instance>();
    return instance ? instance->members.get() : value.isText() || value.is(Kind::Name) ? nullptr : value.identity();
}

/// Visits the storage of the value, and of the first few things that it holds.
void forEachPart(const Value& value, int depth, const std::function<void(const void*)>& visit) {
    constexpr int mostLevels = 3;
    constexpr std::size_t mostParts = 64;
    visit(storageOf(value));
    const bool isLong = value.isSequence() && value.items().size() > mostParts;
    Values parts = isLong ? Values{value.items().front(), value.items().back()} : partsOf(value);
    if (const auto instance = value.as<Instance>())
        for (const auto& member : instance->members->variables)
            parts.push_back(member.second);
    for (std::size_t i = 0; depth < mostLevels && i < std::min(parts.size(), mostParts); ++i)
        forEachPart(parts[i], depth + 1, visit);
}

} // namespace

std::optional<std::string> literalOf(const Value& value, std::size_t limit) {
    auto budget = static_cast<Index>(limit);
    return isPlain(value, budget) ? std::optional(value.repr()) : std::nullopt;
}

bool JournalKeeper::isRecording() const {
    return isKept && m_runtime.tracer.stage() == 0 && !m_runtime.tracer.inFunction();
}

void JournalKeeper::starting(const syntax::Statement& /*statement*/) {
    if (isRecording())
        m_started[m_runtime.budget.depth()] = {m_journal.entries.size(), m_runtime.tracer.trace().stages.size(),
                                               m_runtime.scopes.assignments().size()};
}

void JournalKeeper::turning(const syntax::For& loop, Index turn) {
    if (isRecording())
        m_journal.entries.push_back({.scope = m_runtime.scopes.active->names, .statement = &loop, .turn = turn});
}

void JournalKeeper::finished(const syntax::Statement& statement) {
    if (!isRecording())
        return;
    const Progress& before = m_started[m_runtime.budget.depth()];
    const auto& assignments = m_runtime.scopes.assignments();
    using enum syntax::StatementKind;
    const auto kind = statement.kind;
    const bool hasBody = kind == If || kind == While || kind == For || kind == Try || kind == With || kind == Match;
    const bool makesStages = m_runtime.tracer.trace().stages.size() > before.stages;
    if (hasBody && (makesStages || mayJump(statement)))
        return;
    if (!makesStages)
        m_journal.entries.resize(before.entries);
    JournalEntry entry{.scope = m_runtime.scopes.active->names, .statement = &statement, .makesStages = makesStages};
    if (!makesStages && !m_runtime.scopes.declaredGlobal().empty())
        for (std::size_t i = before.assignments; i < assignments.size(); ++i)
            if (const std::string& name = assignments[i].name;
                m_runtime.scopes.declaredGlobal().contains(name) && !syntax::contains(entry.globals, name))
                entry.globals.push_back(name);
    if (!makesStages && ++m_readings[&statement] <= mostReadings)
        noteChanges(entry);
    m_journal.entries.push_back(std::move(entry));
}

void JournalKeeper::noteChanges(JournalEntry& entry) {
    const Effects effects =
        m_runtime.taint.effectsOf({entry.statement}, {.names = syntax::nameUse(*entry.statement).bound});
    std::set<const void*> changed;
    for (const Value& value : effects.changed) {
        changed.insert(storageOf(value));
        entry.draws |= value.is(Kind::Object) && value.asMutable();
    }
    for (const Value& value : effects.handed)
        forEachPart(value, 0, [&](const void* storage) { changed.insert(storage); });
    for (const auto& member : effects.entries)
        changed.insert(storageOf(member.first));
    for (const Effects::Variable& variable : effects.variables)
        changed.insert(variable.home.get());
    changed.erase(nullptr);
    for (const Activation* running = m_runtime.scopes.active; running && !changed.empty(); running = running->caller) {
        for (const Namespace* names = running->names.get(); names; names = names->parent.get()) {
            for (const auto& [name, value] : names->variables) {
                bool holdsOne = false;
                forEachPart(value, 0, [&](const void* storage) { holdsOne |= changed.contains(storage); });
                if (holdsOne)
                    entry.changed.emplace_back(names, name);
            }
        }
    }
}

void JournalKeeper::entering(const UserFunction& function, const NamespacePtr& names, const Arguments& arguments) {
    if (!isRecording())
        return;
    std::size_t position = 0;
    for (const syntax::Parameter& parameter : function.code->parameters) {
        JournalEntry entry{.scope = names, .parameter = parameter.name, .value = names->variables[parameter.name]};
        const bool isPositional = position < arguments.size() && arguments[position].keyword.empty() &&
                                  parameter.kind <= syntax::Parameter::Kind::Ordinary;
        const auto given = isPositional ? arguments.begin() + static_cast<Index>(position++)
                                        : std::ranges::find(arguments, parameter.name, &Argument::keyword);
        if (given != arguments.end()) {
            entry.argument = given->span;
            entry.argumentScope = m_runtime.scopes.active->names;
        } else if (parameter.defaultValue) {
            entry.argument = parameter.defaultValue->span;
            entry.argumentScope = function.closure;
        }
        m_journal.entries.push_back(std::move(entry));
    }
}

void JournalKeeper::noteStage(int number) {
    if (!isRecording())
        return;
    Moment& moment = m_journal.moments[number] = {m_journal.entries.size(), m_runtime.scopes.active->names};
    for (const Activation* running = m_runtime.scopes.active; running; running = running->caller)
        for (const Namespace* names = running->names.get(); names; names = names->parent.get())
            for (const auto& [name, value] : names->variables)
                if (auto text = literalOf(value))
                    moment.literals.try_emplace({names, name}, std::move(*text));
}

void JournalKeeper::noteNewStages() {
    while (isRecording() && m_journal.moments.size() < m_runtime.tracer.trace().stages.size())
        noteStage(static_cast<int>(m_journal.moments.size()) + 1);
}

} // namespace shapescope::python
