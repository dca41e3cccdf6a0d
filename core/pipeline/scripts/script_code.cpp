#include "core/pipeline/scripts/script_code.h"

#include "core/pipeline/library.h"
#include "core/syntax/walk.h"
#include "core/trace/plugins/bypasses.h"
#include "core/trace/plugins/journal.h"
#include "core/trace/plugins/questions/arguments.h"

#include <algorithm>

namespace shapescope {
namespace {

/// Where a call has that value for an argument; `written` stays null if none has.
void locateArgument(WrittenArgument& argument, const syntax::RestoredCode& file, const syntax::Expression& value) {
    const syntax::Expression* parent = file.index().parentOf(value);
    if (!parent || !parent->as<syntax::Call>())
        return;
    for (const syntax::Argument& written : parent->to<syntax::Call>().arguments)
        if (written.value.get() == &value)
            argument = {argument.name,
                        std::string(valueSpanOf(written).text()),
                        argument.value,
                        &file,
                        &parent->to<syntax::Call>(),
                        &written};
}

/// `apply` hands on the dataset to what another call has made of the arguments.
const syntax::Call* callWithArguments(const syntax::Expression& expression) {
    const auto* call = expression.as<syntax::Call>();
    const syntax::Attribute* method = syntax::methodOf(expression);
    if (!method || (method->name != "apply" && method->name != std::string(syntax::bypassMark) + "apply"))
        return call;
    return call->arguments.size() == 1 ? call->arguments[0].value->as<syntax::Call>() : nullptr;
}

/// It says where a value is kept: `size`, `config.size`, `settings["size"]`.
bool isVariable(const syntax::Expression& expression) {
    if (const auto* item = expression.as<syntax::Subscript>())
        return item->index->as<syntax::String>() && isVariable(*item->object);
    return !syntax::dottedName(expression).empty();
}

} // namespace

const WrittenArgument* WrittenStage::argument(std::string_view name) const {
    const auto found = std::ranges::find(arguments, name, &WrittenArgument::name);
    return found == arguments.end() ? nullptr : &*found;
}

ScriptCode::ScriptCode(const Plan& plan) : m_plan(plan), m_sources(filesRun(plan)) {
    for (const TracedStage& traced : plan.stages())
        if (!plan.recorded())
            m_stages.push_back(written(traced));
}

const syntax::RestoredCode* ScriptCode::fileOf(const Span& span) const {
    if (std::ranges::count(m_sources, span.source) == 0)
        return nullptr;
    const auto known = std::ranges::find(m_files, span.source, &syntax::RestoredCode::written);
    return known != m_files.end() ? &*known : &m_files.emplace_back(span.source);
}

WrittenStage ScriptCode::written(const TracedStage& traced) const {
    WrittenStage stage{&writtenOp(traced), traced.op != &python::bypassOp(), fileOf(traced.site.span)};
    stage.expression = stage.file ? stage.file->find(traced.site.span) : nullptr;
    if (!stage.expression)
        stage.file = nullptr;
    else if (stage.op->stage->op != "dataset")
        stage.call = callWithArguments(*stage.expression);
    const bool isMethod = stage.op->parameters.starts_with("self");
    stage.isLink = isMethod && stage.expression && syntax::methodOf(*stage.expression) &&
                   !syntax::dottedName(*syntax::methodOf(*stage.expression)->object).ends_with("data.Dataset");
    for (const Argument& given : traced.arguments) {
        if (given.keyword == "self" && stage.enabled && given.span && given.span.source == traced.site.name.source &&
            traced.site.span.contains(given.span) && given.span.begin > traced.site.name.begin)
            stage.isLink = false;
        if (python::takesDatasets(*stage.op, given.keyword))
            continue;
        WrittenArgument argument{given.keyword, std::string(given.span.text()), &given.value};
        const syntax::RestoredCode* file = stage.op->stage->op == "dataset" ? nullptr : fileOf(given.span);
        if (const syntax::Expression* value = file ? file->find(given.span) : nullptr)
            locateArgument(argument, *file, *value);
        if (argument.code.empty() || argument.code.starts_with('*'))
            argument.code = python::literalOf(given.value).value_or(argument.code);
        const std::vector<Parameter> parameters = parametersOf(*stage.op);
        const auto parameter = std::ranges::find(parameters, given.keyword, &Parameter::name);
        if (parameter == parameters.end() || parameter->kind != Parameter::Kind::ExtraKeywords)
            stage.arguments.push_back(std::move(argument));
    }
    if (stage.call)
        addUnboundArguments(stage);
    // A lone number is where a range stops.
    if (stage.op->stage->op == "range" && stage.argument("start") && !stage.argument("stop"))
        std::ranges::find(stage.arguments, "start", &WrittenArgument::name)->name = "stop";
    return stage;
}

/// Those that tracing has not given to a parameter: of a bypassed stage, of one that they do not fit, or for
/// `**kwargs`.
void ScriptCode::addUnboundArguments(WrittenStage& stage) const {
    const bool isBound = !stage.arguments.empty();
    // Keras's own functions have other parameters than the stages that stand for them.
    if (stage.op->stage->op.starts_with("keras_"))
        return;
    const std::vector<Parameter> parameters = parametersOf(*stage.op);
    std::size_t next = stage.isLink ? 1 : 0;
    for (const syntax::Argument& written : stage.call->arguments) {
        WrittenArgument argument{written.name};
        if (written.kind == syntax::Argument::Kind::Positional && !isBound && next < parameters.size()) {
            argument.name = parameters[next].name;
            next += parameters[next].kind == Parameter::Kind::Ordinary;
        }
        if (argument.name.empty() || python::takesDatasets(*stage.op, argument.name) || stage.argument(argument.name) ||
            std::ranges::count(stage.arguments, &written, &WrittenArgument::written) > 0)
            continue;
        locateArgument(argument, *stage.file, *written.value);
        stage.arguments.push_back(std::move(argument));
    }
}

std::vector<int> ScriptCode::twinsOf(int number) const {
    const WrittenStage& own = stage(number);
    std::vector<int> twins;
    for (int other = 1; other <= std::ssize(m_stages); ++other)
        if (other == number ||
            (own.expression && stage(other).expression == own.expression && stage(other).op == own.op))
            twins.push_back(other);
    return twins;
}

std::optional<WrittenDefinition> ScriptCode::definitionOf(const WrittenArgument& argument) const {
    if (!argument.written || !argument.value || !isVariable(*argument.written->value))
        return std::nullopt;
    const Value& value = *argument.value;
    const std::optional<FunctionInfo> function = m_plan.interpreter().describeFunction(value);
    const Span& made = function ? function->definition : value.made;
    const syntax::RestoredCode* file = fileOf(made);
    if (!file)
        return std::nullopt;
    const syntax::Expression* expression = file->find(made);
    if (function && !expression)
        for (const syntax::Statement* statement : file->index().statements())
            if (statement->as<syntax::FunctionDefinition>() && file->writtenSpan(statement->span) == made)
                return WrittenDefinition{file, statement->span, true};
    if (!expression || expression == argument.written->value.get() || (!function && !python::literalOf(value, 2'000)))
        return std::nullopt;
    // A list may have been filled since.
    const auto* list = expression->as<syntax::Collection>();
    if ((list && list->items.size() != value.items().size()) || value.is(Value::Kind::Dict))
        return std::nullopt;
    return WrittenDefinition{file, expression->span, function.has_value()};
}

const Op& writtenOp(const TracedStage& stage) {
    return stage.op == &python::bypassOp() ? *library().find("Dataset." + std::string(stage.site.name.text()))
                                           : *stage.op;
}

std::vector<SourcePtr> filesRun(const Plan& plan) {
    std::vector<SourcePtr> sources = plan.interpreter().sources();
    // The calls that Shapescope makes of a script's functions are placed in the script's own file.
    std::erase_if(sources, [&](const SourcePtr& source) {
        return source->place().kind == SourcePlace::Kind::ImportedModule && source->text().starts_with("_ = ") &&
               source->place().file == std::get<Script>(plan.subject()).file;
    });
    return sources;
}

Span valueSpanOf(const syntax::Argument& argument) {
    Span span = argument.span;
    if (argument.kind == syntax::Argument::Kind::Keyword) {
        const std::size_t start = span.text().find_first_not_of(" \t\r\n\\", span.text().find('=') + 1);
        span.begin += static_cast<std::uint32_t>(start);
    }
    return span.text().starts_with('#') ? argument.value->span : span;
}

} // namespace shapescope
