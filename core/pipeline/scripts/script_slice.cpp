#include "core/pipeline/scripts/script_slice.h"

#include "core/trace/plugins/libraries/library_names.h"
#include "core/trace/plugins/version1.h"

#include <algorithm>

// Which entries are needed, and under which names. The text is in script_slice_text.cpp.

namespace shapescope {

using python::JournalEntry;

void ScriptSlice::needForStage(int stage, const Code& code) {
    for (const Variable& variable : m_index.reads(code))
        need(variable, {m_index.journal().moments.at(stage).entries, stage});
}

void ScriptSlice::needStatementAt(const Span& span) {
    const std::vector<JournalEntry>& entries = m_index.entries();
    const auto found = std::ranges::find_if(entries, [&](const JournalEntry& entry) {
        return entry.statement && entry.turn < 0 && entry.statement->span.contains(span);
    });
    if (found != entries.end())
        include(found - entries.begin());
}

void ScriptSlice::needTaintAt(const Span& span) {
    const std::vector<JournalEntry>& entries = m_index.entries();
    const auto found = std::ranges::find_if(entries, [&](const JournalEntry& entry) {
        return entry.statement && entry.turn < 0 && entry.statement->span.contains(span);
    });
    if (found != entries.end() && !found->makesStages && !found->statement->as<syntax::Return>())
        include(found - entries.begin());
}

/// The entries before `time` that have a part in the variable's value then, the latest first.
std::vector<std::size_t> ScriptSlice::writers(const Variable& variable, std::size_t time) const {
    std::vector<std::size_t> found;
    const std::vector<ScriptIndex::Write>& all = m_index.writes(variable);
    for (auto write = all.rbegin(); write != all.rend(); ++write) {
        if (write->entry >= time)
            continue;
        found.push_back(write->entry);
        if (write->replaces)
            break;
    }
    return found;
}

void ScriptSlice::need(const Variable& variable, Use use) {
    if (std::ranges::find(m_needed, variable) == m_needed.end())
        m_needed.push_back(variable);
    if (use.stage != 0) {
        std::vector<Binding>& bindings = m_bindings[use.stage];
        if (std::ranges::find(bindings, variable, &Binding::variable) != bindings.end())
            return;
        const auto& literals = m_index.journal().moments.at(use.stage).literals;
        const auto literal = literals.find({variable.scope, variable.name});
        if (literal != literals.end() && !m_index.isConstant(variable))
            return bindings.push_back({variable, literal->second, true});
        bindings.push_back({variable});
    }
    m_defined.insert(variable);
    for (const std::size_t entry : writers(variable, use.time)) {
        include(entry);
        followFunctions(entry, use);
    }
}

void ScriptSlice::include(std::size_t entry) {
    if (!m_included.insert(entry).second)
        return;
    for (const Variable& variable : m_index.bound(entry))
        if (m_defined.insert(variable).second && std::ranges::find(m_needed, variable) == m_needed.end())
            m_needed.push_back(variable);
    for (const Variable& variable : m_index.reads(entry).atOnce)
        need(variable, {entry});
}

/// The functions that an entry defines, or passes on, read their variables when they are used.
void ScriptSlice::followFunctions(std::size_t entry, Use use) {
    if (!m_followed.insert({entry, use.time, use.stage}).second)
        return;
    const ScriptIndex::Reads reads = m_index.reads(entry);
    for (const Variable& variable : reads.later)
        need(variable, use);
    for (const Variable& variable : reads.atOnce)
        for (const std::size_t earlier : writers(variable, entry))
            followFunctions(earlier, use);
}

/// The statements that matter although they set no variable by name.
void ScriptSlice::includeSettings() {
    const auto isUndefined = [&](const Variable& variable) {
        return m_index.isGlobal(variable) && m_index.writes(variable).empty() && variable.name != "tf" &&
               variable.name != "np" && !m_interpreter.version1().findOp(variable.name) &&
               !python::isBuiltinName(variable.name);
    };
    const bool lacksNames = std::ranges::any_of(m_needed, isUndefined);
    const bool readsFlags = std::ranges::count(m_needed, "FLAGS", &Variable::name) > 0;
    const std::size_t end = m_index.journal().moments.empty() ? 0 : m_index.journal().moments.rbegin()->second.entries;
    std::size_t lastDraw = 0;
    for (const std::size_t entry : m_included)
        if (m_index.entries()[entry].draws)
            lastDraw = entry;
    bool isSeeded = false;
    for (std::size_t i = 0; i < end; ++i) {
        const syntax::Statement* statement = m_index.entries()[i].statement;
        if (!statement)
            continue;
        const std::string called = calledName(*statement);
        const auto* import = statement->as<syntax::Import>();
        const bool setsMode =
            called.ends_with("seed") || called.ends_with("_eager_execution") || called.ends_with("_v2_behavior");
        // After a seed, each draw decides what the next one gives.
        isSeeded |= called.ends_with("seed");
        if (setsMode || (isSeeded && m_index.entries()[i].draws && i < lastDraw) ||
            (readsFlags && called.find("DEFINE_") != std::string::npos) ||
            (lacksNames && import && import->items[0].name == "*"))
            include(i);
    }
}

std::string ScriptSlice::freshName(const std::string& stem) {
    for (int number = 2;; ++number)
        if (std::string name = fmt::format("{}_{}", stem, number); m_taken.insert(name).second)
            return name;
}

void ScriptSlice::chooseNames() {
    const auto keepsName = [&](const Variable& variable) {
        const auto found = variable.scope->variables.find(variable.name);
        const std::vector<ScriptIndex::Write>& writes = m_index.writes(variable);
        const syntax::Statement* first = writes.empty() ? nullptr : m_index.entries()[writes[0].entry].statement;
        return m_index.isGlobal(variable) || (!variable.scope->parent && found == variable.scope->variables.end()) ||
               (first && (first->as<syntax::Import>() || first->as<syntax::ClassDefinition>())) ||
               (!variable.scope->parent && found->second.is(Value::Kind::Name));
    };
    std::set<std::string> defined;
    for (const Variable& variable : m_needed) {
        m_taken.insert(variable.name);
        if (keepsName(variable)) {
            m_names[variable] = variable.name;
            defined.insert(variable.name);
        }
    }
    for (const Variable& variable : m_needed)
        if (m_defined.contains(variable) && !m_names.contains(variable))
            m_names[variable] = defined.insert(variable.name).second ? variable.name : freshName(variable.name);
    // A binding hides other variables from its own stage only.
    for (const auto& stage : m_bindings) {
        for (const Binding& binding : stage.second) {
            const auto clashes = [&](const Binding& other) {
                return m_names.contains(other.variable) && m_names[other.variable] == binding.variable.name;
            };
            if (!m_names.contains(binding.variable))
                m_names[binding.variable] = std::ranges::any_of(stage.second, clashes)
                                                ? freshName(binding.variable.name)
                                                : binding.variable.name;
        }
    }
}

void ScriptSlice::keepEarlierValues() {
    for (auto& stage : m_bindings) {
        const std::size_t time = m_index.journal().moments.at(stage.first).entries;
        for (Binding& binding : stage.second) {
            const std::vector<ScriptIndex::Write>& writes = m_index.writes(binding.variable);
            const auto next = std::ranges::find_if(writes, [&](const ScriptIndex::Write& write) {
                return write.entry >= time && m_included.contains(write.entry);
            });
            if (binding.isLiteral || next == writes.end() || writers(binding.variable, time).empty())
                continue;
            const syntax::Statement* statement = m_index.entries()[next->entry].statement;
            if (statement && statement->as<syntax::Import>())
                continue;
            std::string& kept = m_kept[next->entry][binding.variable];
            if (kept.empty())
                kept = freshName(nameOf(binding.variable));
            binding.code = kept;
        }
    }
}

void ScriptSlice::settle() {
    includeSettings();
    chooseNames();
    keepEarlierValues();
}

std::string ScriptSlice::nameOf(const Variable& variable) const {
    const auto found = m_names.find(variable);
    return found == m_names.end() ? variable.name : found->second;
}

Settings ScriptSlice::bindings(int stage) const {
    Settings settings;
    if (const auto found = m_bindings.find(stage); found != m_bindings.end())
        for (const Binding& binding : found->second)
            if (!binding.code.empty())
                settings.set(nameOf(binding.variable), binding.code);
    return settings;
}

} // namespace shapescope
