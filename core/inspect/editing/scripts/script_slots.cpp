#include "core/base/text.h"
#include "core/inspect/editing/scripts/script_editor.h"
#include "core/syntax/names.h"
#include "core/syntax/walk.h"
#include "core/trace/plugins/libraries/library_names.h"

#include <algorithm>

// Where in a script a link can go, and where it means what it meant before.

namespace shapescope {
namespace {

using syntax::CodeIndex;
using syntax::StatementKind;

bool isScope(const syntax::Statement& statement) {
    return statement.kind == StatementKind::FunctionDefinition || statement.kind == StatementKind::ClassDefinition;
}

/// The statements around it within its function, from the inside out.
std::vector<const syntax::Statement*> statementsAround(const CodeIndex& code, const syntax::Statement& statement) {
    std::vector<const syntax::Statement*> around;
    for (const auto* outer = code.parentOf(statement); outer && !isScope(*outer); outer = code.parentOf(*outer))
        around.push_back(outer);
    return around;
}

/// The branches and loops on which it depends whether, and how often, the code there runs within its function.
std::vector<const void*> conditionsOf(const CodeIndex& code, const syntax::Statement& statement,
                                      const syntax::Expression* expression) {
    std::vector<const void*> conditions;
    for (; expression && code.parentOf(*expression); expression = code.parentOf(*expression))
        if (const auto* outer = code.parentOf(*expression); outer->as<syntax::Conditional>())
            conditions.push_back(expression);
    const syntax::Statement* inner = &statement;
    for (const syntax::Statement* outer : statementsAround(code, statement)) {
        const auto* branch = outer->as<syntax::If>();
        const bool isMain = branch && branch->condition->span.text().starts_with("__name__");
        if (!isMain && outer->kind != StatementKind::With)
            conditions.push_back(&code.blockOf(*inner));
        inner = outer;
    }
    return conditions;
}

/// Null at the top level.
const syntax::Statement* scopeOf(const CodeIndex& code, const syntax::Statement& statement) {
    const auto around = statementsAround(code, statement);
    return code.parentOf(around.empty() ? statement : *around.back());
}

/// Those of its arguments, and of the functions of the same file that those name.
syntax::Names namesReadBy(const WrittenStage& stage) {
    syntax::Names names;
    const auto add = [&](const syntax::Names& more) {
        std::ranges::copy_if(more, std::back_inserter(names),
                             [&](const std::string& name) { return !syntax::contains(names, name); });
    };
    for (const syntax::Argument& argument : stage.expression->to<syntax::Call>().arguments)
        add(syntax::freeNames(*argument.value));
    for (std::size_t i = 0; i < names.size(); ++i)
        for (const syntax::Statement* statement : stage.code().statements())
            if (const auto* definition = statement->as<syntax::FunctionDefinition>();
                definition && definition->function.name == names[i])
                add(syntax::freeNames(definition->function));
    return names;
}

/// Its code finds the same variables, with the same values, at `place` in the statement `there`.
bool readsTheSame(const WrittenStage& stage, const CodeIndex& code, const syntax::Statement& there,
                  std::uint32_t place) {
    const syntax::Statement& here = stage.code().statementOf(*stage.expression);
    const syntax::Statement* const scopes[] = {scopeOf(stage.code(), here), scopeOf(code, there)};
    const auto [first, last] = std::minmax(stage.expression->span.end, place);
    syntax::Names changed;
    for (const syntax::Statement* scope : scopes)
        if (scopes[0] != scopes[1] && scope && scope->as<syntax::FunctionDefinition>())
            std::ranges::copy(syntax::localNames(scope->to<syntax::FunctionDefinition>().function),
                              std::back_inserter(changed));
    for (const syntax::Statement* statement : code.statements())
        if (statement->span.begin >= first && statement->span.end <= last &&
            std::ranges::count(scopes, scopeOf(code, *statement)) > 0)
            std::ranges::copy(syntax::nameUse(*statement).bound, std::back_inserter(changed));
    // The dataset itself is meant to be another there.
    if (const syntax::Expression* target = stage.code().targetOf(*stage.expression); target && scopes[0] == scopes[1])
        std::erase(changed, target->span.text());
    return std::ranges::none_of(namesReadBy(stage), [&](const std::string& name) {
        const bool isEverywhere = isAmong(name, "tf np") || python::isBuiltinName(name);
        return &code != &stage.code() ? !isEverywhere : syntax::contains(changed, name);
    });
}

} // namespace

std::vector<ScriptEditor::Slot> ScriptEditor::slotsAfter(int number, bool prefersReader) const {
    std::vector<Slot> own, readers;
    const auto atValue = [](const syntax::RestoredCode* file, const syntax::Expression* value, auto patch) {
        return Slot{file, &file->index().statementOf(*value), value,
                    [=](const std::string& link, const std::vector<Span>& comments) {
                        return patch(file->index(), *value, link, comments);
                    }};
    };
    const auto atStatement = [](const syntax::RestoredCode* file, const syntax::Statement* statement,
                                std::string_view variable, bool isAfter) {
        return Slot{file, statement, nullptr, [=](const std::string& link, const std::vector<Span>& comments) {
                        const std::string text = fmt::format("{0} = {0}{1}", variable, link);
                        return Patches{isAfter ? checks::statementAfter(*statement, text, comments)
                                               : checks::statementBefore(file->index(), *statement, text, comments)};
                    }};
    };
    const WrittenStage& stage = m_code.stage(number);
    if (stage.expression) {
        if (const syntax::Call* next = stage.code().nextLinkOf(*stage.expression))
            own.push_back(atValue(stage.file, next, checks::linkBefore));
        own.push_back(atValue(stage.file, stage.expression, checks::linkAfter));
        if (const syntax::Expression* target = stage.code().targetOf(*stage.expression))
            for (const auto* outer : statementsAround(stage.code(), stage.code().statementOf(*stage.expression)))
                own.push_back(atStatement(stage.file, outer, target->span.text(), true));
    }
    if (const std::vector<int> all = readersOf(number); all.size() == 1 && m_code.stage(all[0]).isLink) {
        const WrittenStage& reader = m_code.stage(all[0]);
        const syntax::Statement& statement = reader.code().statementOf(*reader.expression);
        readers.push_back(atValue(reader.file, reader.expression, checks::linkBefore));
        if (const syntax::Expression& receiver = *syntax::methodOf(*reader.expression)->object;
            syntax::isPrimary(receiver) && !receiver.as<syntax::Call>())
            for (const auto* outer : statementsAround(reader.code(), statement))
                readers.push_back(atStatement(reader.file, outer, receiver.span.text(), false));
        // A new stage is not to depend on a condition that only the one above it has.
        prefersReader |= !own.empty() && conditionsOf(reader.code(), statement, reader.expression).size() <
                                             conditionsOf(stage.code(), *own[0].statement, stage.expression).size();
    }
    std::vector<Slot> slots = prefersReader ? readers : own;
    std::ranges::copy(prefersReader ? own : readers, std::back_inserter(slots));
    const std::vector<Span>& callers = m_code.plan().stage(number).callers;
    for (auto caller = callers.rbegin(); caller != callers.rend(); ++caller)
        if (const syntax::RestoredCode* file = m_code.fileOf(*caller); file && file->find(*caller))
            slots.push_back(atValue(file, file->find(*caller), checks::linkAfter));
    const Interpreter& interpreter = m_code.plan().interpreter();
    for (const Assignment& assignment : interpreter.assignments())
        if (interpreter.tracer().stageOf(assignment.value) == number &&
            m_code.fileOf(assignment.span) == &m_code.main())
            for (const syntax::Statement* statement : m_code.main().index().statements())
                if (m_code.main().writtenSpan(statement->span) == assignment.span)
                    slots.push_back(atStatement(&m_code.main(), statement, assignment.name, true));
    return slots;
}

std::vector<checks::Patches> ScriptEditor::waysToMove(const std::vector<int>& stages, int after, bool prefersReader,
                                                      std::string& obstacle) const {
    std::vector<Patches> ways;
    for (const Slot& slot : slotsAfter(after, prefersReader)) {
        const CodeIndex& code = slot.file->index();
        Patches patches;
        const auto add = [&](int number) {
            const WrittenStage& stage = m_code.stage(number);
            if (!stage.isLink)
                return false;
            const CodeIndex& own = stage.code();
            const Patches added =
                slot.add(std::string(own.linkOf(*stage.expression).text()),
                         &own == &code ? checks::commentsOfLink(own, *stage.expression) : std::vector<Span>());
            const bool keepsCondition = conditionsOf(own, own.statementOf(*stage.expression), stage.expression) ==
                                        conditionsOf(code, *slot.statement, slot.expression);
            if (!keepsCondition || !readsTheSame(stage, code, *slot.statement, added.back().span.begin)) {
                if (obstacle.empty())
                    obstacle = keepsCondition ? "its code reads a variable that is not the same at that place"
                                              : "it would enter or leave an `if` or a loop";
                return false;
            }
            patches.push_back(checks::linkRemoval(own, *stage.expression));
            std::ranges::copy(&own == &code ? added : withImports(added), std::back_inserter(patches));
            return true;
        };
        if (std::ranges::all_of(stages, add))
            ways.push_back(std::move(patches));
    }
    return ways;
}

} // namespace shapescope
