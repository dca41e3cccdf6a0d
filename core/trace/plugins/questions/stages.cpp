#include "core/trace/plugins/questions/stages.h"

#include "core/base/text.h"
#include "core/trace/construct.h"
#include "core/trace/plugins/journal.h"
#include "core/trace/plugins/questions/arguments.h"
#include "core/trace/plugins/questions/assumed_items.h"
#include "core/trace/plugins/questions/live_answers.h"
#include "core/trace/plugins/questions/questions.h"
#include "core/trace/plugins/questions/unknown_datasets.h"
#include "core/trace/python/runtime.h"

#include <algorithm>

// Stages whose arguments or functions need values that are not known: what to ask for, and what stands in.

namespace shapescope::python {
namespace {

/// The stage has a type only because the items of an unknown list were assumed, here or in a stage that it reads.
bool restsOnAssumption(const std::vector<TracedStage>& stages) {
    std::vector<bool> rests(stages.size() + 1);
    for (const TracedStage& stage : stages)
        rests[stage.number] = (stage.op->stage->op == "from_tensor_slices" && stage.dataset && !stage.isBuilt) ||
                              std::ranges::any_of(stage.inputs, [&](int input) { return rests[input]; });
    return rests.back();
}

bool holdsNothing(const Value& value) {
    return value.isNone() || value.equals(false);
}

} // namespace

bool Stages::makesStage(const Op& op) const {
    const Tracer& tracer = m_runtime.tracer;
    return op.stage && tracer.recordsStages && tracer.stage() == 0 && !tracer.inFunction();
}

const Op* Stages::methodOf(const Argument& object, std::string_view name) const {
    if (!object.value.is(Kind::Opaque) && !m_questions.supplied.holds(object.value, object.span))
        return nullptr;
    const Op* op = m_runtime.tracer.registry().find("Dataset." + std::string(name));
    return op && makesStage(*op) && isUsedAsDataset(m_runtime.tracer, object, name) ? op : nullptr;
}

Value Stages::sourced(const Value& value, const Span& span) {
    const Op* source = m_runtime.tracer.registry().findStage("dataset");
    const bool needsSource = value.is(Kind::Opaque) ? !value.opaque().reported : value.isDataset();
    // The stages of a pipeline file are those that it lists.
    if (!needsSource || !m_journal.isKept || m_runtime.tracer.stageOf(value) != 0 || !source || !makesStage(*source))
        return value;
    return call(*source, {{value, span}}, {span, span});
}

void Stages::prepare(std::string_view path, Arguments& arguments) {
    if (!makesDataset(path) || m_runtime.tracer.stage() != 0)
        return;
    for (Argument& argument : arguments)
        if (const Value* answer =
                m_questions.unknownIn(argument.value) ? m_questions.answerFor(argument.span) : nullptr)
            argument.value = m_questions.standIn(*answer, argument.span);
}

Value Stages::finish(std::string_view path, const Value& result, const CallSite& site) {
    const std::string_view name = path.substr(path.rfind('.') + 1);
    if (result.is(Kind::Bool) && result.equals(false) &&
        isAmong(name, "exists Exists isdir is_dir IsDirectory isfile is_file"))
        m_questions.supplied.lacksData = true;
    // `apply` makes its stage by itself.
    m_journal.noteNewStages();
    const Value settled = settle(result);
    return settled.isDataset() && !m_runtime.tracer.inFunction() ? sourced(settled, site.span) : settled;
}

/// Puts the answers in place of the arguments that are not known, and asks for the rest.
void Stages::answer(const Op& op, const std::vector<std::string>& names, Arguments& arguments) {
    const SuppliedValues& supplied = m_questions.supplied;
    const auto withoutSupplied = [&](const Value& part, const Span& span) {
        return supplied.holds(part, span) ? m_runtime.faults.unknown(span, supplied.reasonFor(span)) : part;
    };
    for (std::size_t i = 0; i < names.size(); ++i) {
        Argument& argument = arguments[i];
        if ((supplied.isCaller || supplied.lacksData) && isRequired(op, names[i]))
            argument.value = byPart(argument.value, argument.span, withoutSupplied);
        if (takesDatasets(op, names[i]))
            argument.value = byPart(argument.value, argument.span,
                                    [&](const Value& part, const Span& span) { return sourced(part, span); });
    }
    const int number = static_cast<int>(m_runtime.tracer.trace().stages.size()) + 1;
    const auto answered = [&](const Value& part, const Span& span) {
        const std::optional<Value> opaque = m_questions.unknownIn(part);
        const Value* given = opaque ? m_questions.answerFor(span) : nullptr;
        if (opaque && !given)
            m_questions.ask(span, *opaque, number);
        return !given ? part : op.stage->op == "dataset" ? *given : m_questions.standIn(*given, span);
    };
    for (std::size_t i = 0; i < names.size(); ++i) {
        auto& [value, keyword, span] = arguments[i];
        if (const Value* given = names[i] == "generator" ? m_questions.answerFor(span) : nullptr)
            value = *given;
        else if (names[i] == "generator" && span && !isStreamed())
            m_questions.asked.push_back({span, Opaque{span, "The generator is not followed"}, number, true});
        else if (!takesDatasets(op, names[i]) && m_questions.unknownIn(value))
            value = byPart(value, span, answered);
    }
}

/// Puts stand-ins in place of unknown arguments where those keep the stage's type, and gives what they replace.
Arguments Stages::standIn(const Op& op, const std::vector<std::string>& names, Arguments& arguments) {
    Tracer& tracer = m_runtime.tracer;
    bool dropsRemainder = false;
    for (std::size_t i = 0; i < names.size(); ++i)
        dropsRemainder |= names[i] == "drop_remainder" && !holdsNothing(arguments[i].value);
    Arguments replaced;
    for (std::size_t i = 0; i < names.size(); ++i) {
        const bool isUnknown = arguments[i].value.findOpaque() && !op.takesOpaque;
        if (const auto neutral = isUnknown ? neutralFor(tracer, names[i], arguments[i], dropsRemainder) : std::nullopt)
            replaced.emplace_back(names[i], std::exchange(arguments[i].value, *neutral));
    }
    if (op.stage->op != "from_tensor_slices" || arguments.empty() || !arguments[0].value.findOpaque())
        return replaced;
    const Value assumed = byPart(arguments[0].value, arguments[0].span, [&](const Value& part, const Span& span) {
        const Value* opaque = part.findOpaque();
        const auto dtype =
            opaque && !opaque->opaque().reported ? assumedItems(span, m_runtime.modules.parsed()) : std::nullopt;
        const Dim length = Dim::unknown("It is the length of a list that is not at hand");
        return dtype ? withoutData(tracer, {*dtype, {length}}, span) : part;
    });
    if (!assumed.findOpaque()) {
        replaced.emplace_back("tensors", std::exchange(arguments[0].value, assumed));
        const Error note(code::AssumedSpec, "The data is not at hand: its type is assumed from the code that makes it");
        tracer.report(Finding::Kind::Note,
                      {note, arguments[0].span, static_cast<int>(tracer.trace().stages.size()) + 1});
    }
    return replaced;
}

bool Stages::isStreamed() const {
    return m_questions.live && m_questions.live->streams();
}

Value Stages::call(const Op& written, Arguments arguments, const CallSite& site) {
    Tracer& tracer = m_runtime.tracer;
    const Op& op = m_questions.live ? m_questions.live->open(written, arguments, site) : written;
    const std::vector<std::string> names = parameterNames(op, arguments);
    answer(op, names, arguments);
    const bool streams = isStreamed();
    const Arguments replaced = streams ? Arguments() : standIn(op, names, arguments);

    const int number = static_cast<int>(tracer.trace().stages.size()) + 1;
    m_journal.noteStage(number);
    const std::size_t firstFinding = tracer.trace().findings.size();
    const Value result = tracer.call(op, arguments, site);
    TracedStage& stage = tracer.trace().stages.back();
    if (m_questions.live)
        m_questions.live->close(stage);
    // However zip got its datasets, and whether or not it was built, they are its one argument.
    if (op.stage->op == "zip" && stage.arguments.size() == 1 && stage.arguments[0].keyword == "args") {
        Argument& given = stage.arguments[0];
        given = {"datasets", given.value.items().size() == 1 ? given.value.items()[0] : given.value, given.span};
    }
    for (const Argument& original : replaced) {
        stage.isBuilt = false;
        if (const auto passed = std::ranges::find(stage.arguments, original.keyword, &Argument::keyword);
            passed != stage.arguments.end())
            passed->value = original.value;
        if (const Opaque& opaque = original.value.findOpaque()->opaque(); !opaque.reported)
            tracer.report(Finding::Kind::Unsupported, {{code::Unsupported, opaque.reason}, opaque.span, number});
    }
    if (tracer.trace().findings.size() > firstFinding && restsOnAssumption(tracer.trace().stages))
        m_runtime.faults.soften(firstFinding);
    excuseErrors(firstFinding);
    for (const Argument& argument : arguments)
        if (const auto cause =
                stage.isBuilt || argument.value.findOpaque() ? std::nullopt : m_questions.unknownIn(argument.value))
            doubt(number, cause->opaque());
    if (const std::optional<Opaque> cause = m_runtime.taint.files()->takeStaleRead(); cause && !streams)
        doubtFile(number, *cause, firstFinding);
    m_runtime.budget.addWork(opWork);
    return settle(result);
}

} // namespace shapescope::python
