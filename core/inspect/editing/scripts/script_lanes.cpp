#include "core/base/line_diff.h"
#include "core/base/text.h"
#include "core/checks/fixes/script_patching.h"
#include "core/inspect/editing/scripts/script_editor.h"
#include "core/pipeline/edits.h"
#include "core/pipeline/inputs.h"
#include "core/pipeline/python_code.h"
#include "core/pipeline/to_code/code_text.h"
#include "core/pipeline/to_code/python_sources.h"
#include "core/syntax/walk.h"
#include "core/trace/plugins/questions/arguments.h"

#include <algorithm>

// New sources, stages that join lanes, and other inputs: all that needs variables for datasets.

namespace shapescope {
namespace {

constexpr std::string_view outOfReach = "the script has no place at which all its inputs are at hand";

void addLeafExpressions(const syntax::Expression& nest, std::vector<const syntax::Expression*>& leaves) {
    if (const auto* collection = nest.as<syntax::Collection>())
        for (const syntax::ExpressionPtr& item : collection->items)
            addLeafExpressions(*item, leaves);
    else if (const auto* dictionary = nest.as<syntax::Dictionary>())
        for (const syntax::Dictionary::Entry& entry : dictionary->entries)
            addLeafExpressions(*entry.value, leaves);
    else
        leaves.push_back(&nest);
}

bool mentions(const syntax::CodeIndex& code, std::string_view name) {
    return std::ranges::any_of(syntax::tokenize(code.module().source).tokens, [&](const syntax::Token& token) {
        return code.span(token.begin, token.end).text() == name;
    });
}

checks::Patch statementAtEnd(const syntax::CodeIndex& code, const std::string& text) {
    const bool lacksBreak = !code.text().empty() && !code.text().ends_with('\n');
    return {code.span(code.text().size(), code.text().size()), (lacksBreak ? "\n" : "") + text + "\n"};
}

} // namespace

std::string ScriptEditor::freshVariable(const syntax::CodeIndex& code) {
    std::string name = "ds";
    for (int number = 2; mentions(code, name); ++number)
        name = fmt::format("ds_{}", number);
    return name;
}

checks::Patches ScriptEditor::withConstants(Patches patches, const Stage& stage) const {
    const syntax::CodeIndex code(patches.back().span.source);
    const Span place = patches.back().span;
    const auto next = std::ranges::find_if(code.module().body, [&](const syntax::StatementPtr& statement) {
        return statement->span.end >= place.begin || statement == code.module().body.back();
    });
    for (const Setting& constant : stage.bindings)
        if (syntax::isIdentifier(constant.name) && !mentions(code, constant.name) && next != code.module().body.end())
            patches.insert(patches.begin(),
                           checks::statementBefore(code, **next, constant.name + " = " + argumentText(constant.code)));
    return patches;
}

Edited ScriptEditor::sourceInserted(int after, const Stage& stage, const Op& op) const {
    const WrittenStage* neighbour = m_list.stages.empty() ? nullptr : &written(std::max(after, 1));
    const syntax::CodeIndex& code = neighbour ? neighbour->code() : m_code.main().index();
    const syntax::Statement* statement = neighbour ? &code.lineStatementOf(*neighbour->expression) : nullptr;
    Patches patches;
    std::string call;
    const bool isOwn = op.name.starts_with("shapescope.");
    if (isOwn) {
        const SourceCode own = ownSourceCode({.base = m_list.base}, stage);
        for (const std::string& module : own.imports)
            if (const auto import = checks::importPatch(code.module().source, "import " + module))
                patches.push_back(*import);
        const std::size_t start = own.helper.find(' ') + 1;
        const std::string helper = own.helper.substr(start, own.helper.find('(') - start);
        call = helper.empty() ? own.arguments[0] : callText(helper, own.arguments);
        const syntax::Statement* top = statement;
        while (top && code.parentOf(*top))
            top = code.parentOf(*top);
        if (!helper.empty() && !mentions(code, helper))
            patches.push_back(top ? checks::statementBefore(code, *top, own.helper + "\n\n")
                                  : statementAtEnd(code, own.helper + "\n\n"));
        else if (!helper.empty() && editorText(code.text()).find(own.helper) == std::string::npos)
            throw Error(code::Unsupported, "{} needs a function called {}, and the script has that name already",
                        op.stage->title, helper);
    } else {
        call = stageCallText(stage, op, {});
    }
    const std::string text =
        freshVariable(code) + " = " + indentedBy(statement ? indentationOf(syntax::leadOf(statement->span)) : "", call);
    patches.push_back(!statement ? statementAtEnd(code, text)
                      : after > 0 && statement->as<syntax::Assignment>()
                          ? checks::statementAfter(*statement, text)
                          : checks::statementBefore(code, *statement, text));
    const OpenFile result = applied(withConstants(withImports(patches), stage));

    // A helper is traced as the stages that it is made of, so those are not compared.
    const std::vector<Stage>& stages = result.stageList().stages;
    auto old = m_list.stages.begin();
    int last = 0;
    for (const StageReport& one : result.outline().stages) {
        const std::string_view line = one.span ? one.span.source->lineText(one.span.begin) : "";
        const Stage& listed = stages[one.number - 1];
        if (old != m_list.stages.end() && old->op == listed.op && old->arguments == listed.arguments &&
            code.text().find(line) != std::string::npos)
            ++old;
        else
            last = one.number;
    }
    if (old != m_list.stages.end() || last == 0)
        throw Error(code::Unsupported,
                    "{} cannot be added there: the script would then make other stages than those asked for",
                    op.stage->title);
    return {result, last};
}

std::string ScriptEditor::variableOf(int number, const Variables& given) const {
    if (given.contains(number))
        return given.at(number);
    const WrittenStage& stage = m_code.stage(number);
    const std::string& outermost = m_file.outline().stage(number)->variable;
    const syntax::Expression* target = stage.expression ? stage.code().targetOf(*stage.expression) : nullptr;
    return !outermost.empty() || !target ? outermost : std::string(target->span.text());
}

OpenFile ScriptEditor::withVariables(const std::set<int>& stages, Variables& given) const {
    OpenFile file = m_file;
    for (const int number : stages) {
        const OpenFile before = file;
        const ScriptEditor editor(before);
        const WrittenStage& stage = editor.written(number);
        const syntax::CodeIndex& code = stage.code();
        const syntax::Statement& statement = code.lineStatementOf(*stage.expression);
        const std::string name = given[number] = freshVariable(code);
        const Span& value = stage.expression->span;
        const bool hasLines = value.source->lineOf(value.end) != value.line();
        Patches patches{
            checks::statementBefore(code, statement,
                                    fmt::format(fmt::runtime(hasLines ? "{} = ({})" : "{} = {}"), name, value.text())),
            {value, name}};
        if (const syntax::Expression* target = code.targetOf(*stage.expression))
            patches = {checks::statementAfter(statement, fmt::format("{} = {}", name, target->span.text()))};
        const std::optional<Edited> result = editor.firstThatGives({patches}, {{editor.m_list, number - 1}});
        if (!result || result->stage != number)
            throw refusal(number, "read elsewhere", "it has no variable of its own");
        file = result->file;
    }
    return file;
}

Edited ScriptEditor::joinInserted(int after, const Stage& stage, const Op& op, const Variables& given) const {
    const Stage added{.op = stage.op, .arguments = stage.arguments};
    const Pipeline list = withStageInserted(m_list, after, added);
    const int other = shapescope::inputsOf(list, after).at(0) + 1;
    const WrittenStage& above = written(after);
    const syntax::Expression* target = above.code().targetOf(*above.expression);
    if (const std::string name = variableOf(other, given); !name.empty()) {
        const std::string own(target ? target->span.text() : above.expression->span.text());
        const std::string call = stageCallText(added, op, {name, own});
        const checks::Patch patch =
            target ? checks::statementAfter(above.code().statementOf(*above.expression), own + " = " + call)
                   : checks::Patch{above.expression->span, call};
        if (std::optional<Edited> result = firstThatGives({withImports({patch})}, {{list, after}}))
            return std::move(*result);
    }
    if (!given.empty())
        throw refusal(after, fmt::format("followed by {}", op.stage->title), outOfReach);
    Variables names;
    const OpenFile named = withVariables({other}, names);
    return ScriptEditor(named).joinInserted(after, stage, op, names);
}

std::vector<const syntax::Expression*> ScriptEditor::inputExpressionsOf(int number) const {
    const WrittenStage& stage = written(number);
    std::vector<const syntax::Expression*> leaves;
    if (stage.isLink)
        leaves.push_back(syntax::methodOf(*stage.expression)->object.get());
    if (!stage.call || stage.op->stage->group == StageInfo::Group::Source)
        return leaves;
    for (const syntax::Argument& argument : stage.call->arguments)
        if (std::ranges::count(stage.arguments, &argument, &WrittenArgument::written) == 0)
            addLeafExpressions(*argument.value, leaves);
    return leaves;
}

std::optional<Edited> ScriptEditor::triedInputs(int number, const std::vector<int>& inputs,
                                                const Variables& given) const {
    const std::vector<int>& old = m_code.plan().stage(number).inputs;
    const std::vector<const syntax::Expression*> leaves = inputExpressionsOf(number);
    const syntax::CodeIndex& code = written(number).code();
    std::vector<std::string> texts;
    std::vector<int> positions;
    for (const int input : inputs) {
        const auto kept = std::ranges::find(old, input);
        texts.push_back(kept == old.end() || given.contains(input)
                            ? variableOf(input, given)
                            : std::string(leaves[kept - old.begin()]->span.text()));
        positions.push_back(input - 1);
    }
    if (std::ranges::count(texts, "") > 0)
        return std::nullopt;
    Patches patches;
    for (std::size_t i = 0; i < leaves.size() && leaves.size() == inputs.size(); ++i)
        if (inputs[i] != old[i])
            patches.push_back({leaves[i]->span, texts[i]});
    if (leaves.size() != inputs.size()) {
        const Span all = code.span(leaves.front()->span.begin, leaves.back()->span.end);
        const bool needsComma = texts.size() == 1 && code.text()[all.end] == ')';
        patches.push_back({all, joined(texts) + (needsComma ? "," : "")});
    }
    return firstThatGives({patches}, {{shapescope::withInputs(m_list, number - 1, positions)}});
}

Edited ScriptEditor::withInputs(int number, const std::vector<int>& inputs) const {
    const std::vector<int>& old = m_code.plan().stage(number).inputs;
    if (inputs == old)
        return {m_file};
    constexpr std::string_view deed = "given other inputs";
    const std::vector<const syntax::Expression*> leaves = inputExpressionsOf(number);
    if (old.empty() || leaves.size() != old.size())
        throw refusal(number, deed, "they are not written out in its call");
    if (inputs.empty() || std::ranges::count(inputs, 0) > 0 || (written(number).isLink && inputs.size() != old.size()))
        throw refusal(number, deed, "it takes " + counted(std::ssize(old), "input"));
    if (m_code.twinsOf(number).size() > 1)
        throw refusal(number, deed, "other datasets are made by the same code");
    if (std::optional<Edited> result = triedInputs(number, inputs, {}))
        return std::move(*result);
    // A new input needs a variable that still holds it, and one that goes must not take its code with it.
    std::set<int> unnamed;
    for (const int input : inputs)
        if (std::ranges::count(old, input) != std::ranges::count(inputs, input))
            unnamed.insert(input);
    for (std::size_t i = 0; i < old.size(); ++i)
        if (std::ranges::count(inputs, old[i]) == 0 && m_code.stage(old[i]).expression == leaves[i])
            unnamed.insert(old[i]);
    Variables names;
    const OpenFile named = withVariables(unnamed, names);
    if (std::optional<Edited> result = ScriptEditor(named).triedInputs(number, inputs, names))
        return std::move(*result);
    throw refusal(number, deed, outOfReach);
}

} // namespace shapescope
