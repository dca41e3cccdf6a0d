#include "core/base/text.h"
#include "core/syntax/walk.h"
#include "core/trace/control_flow.h"
#include "core/trace/convert.h"
#include "core/trace/python/assumed_items.h"
#include "core/trace/python/library_names.h"
#include "core/trace/python/state.h"

#include <algorithm>

// Stages whose arguments or functions need values that are not known: what to ask for, and what stands in.

namespace shapescope {

using namespace python;

namespace {

/// The name of each argument's parameter; empty where there is none.
std::vector<std::string> parameterNames(const Op& op, const Arguments& arguments) {
    const std::vector<Parameter> parameters = parametersOf(op);
    std::vector<std::string> names;
    std::size_t next = 0;
    for (const Argument& argument : arguments) {
        if (!argument.keyword.empty() || next == parameters.size()) {
            names.push_back(argument.keyword);
            continue;
        }
        names.emplace_back(parameters[next].name);
        next += parameters[next].kind != Parameter::Kind::ExtraPositional;
    }
    return names;
}

bool takesDatasets(const Op& op, std::string_view parameter) {
    return parameter == "self" || (parameter == "args" && op.stage->op == "zip") ||
           std::ranges::any_of(op.stage->fields, [&](const Field& field) {
               return field.parameter == parameter &&
                      (field.kind == Field::Kind::Input || field.kind == Field::Kind::Inputs);
           });
}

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

/// The expressions of a written tuple, list or dict, one for each item of its value; else none.
std::vector<Span> itemSpans(const Value& nest, const Span& span) {
    const syntax::ExpressionPtr written = span ? syntax::parseExpression(span).expression : nullptr;
    std::vector<Span> spans;
    if (const auto* collection = written && nest.isSequence() ? written->as<syntax::Collection>() : nullptr)
        for (const auto& item : collection->items)
            spans.push_back(item->span);
    if (const auto* dictionary = written && nest.is(Kind::Dict) ? written->as<syntax::Dictionary>() : nullptr)
        for (const auto& entry : dictionary->entries)
            spans.push_back(entry.value->span);
    const std::size_t count = nest.isSequence() ? nest.items().size() : nest.is(Kind::Dict) ? nest.entries().size() : 0;
    return spans.size() == count ? spans : std::vector<Span>();
}

} // namespace

std::string python::questionName(std::string_view code) {
    std::vector<std::string> lines;
    for (const std::string_view line : split(code, '\n'))
        lines.emplace_back(trimmed(line));
    return joined(lines, " ");
}

bool python::isSpec(const Value& value) {
    const Values leaves = leavesOf(value);
    return !leaves.empty() &&
           std::ranges::all_of(leaves, [](const Value& leaf) { return leaf.as<Fields>() && fromSpec(leaf); });
}

bool Interpreter::State::makesStage(const Op& op) const {
    return op.stage && m_tracer.recordsStages && m_tracer.stage() == 0 && !m_tracer.inFunction();
}

const Value* Interpreter::State::answerFor(const Span& span) const {
    const auto found = span && !answers.empty() ? answers.find(questionName(span.text())) : answers.end();
    return found == answers.end() ? nullptr : &found->second;
}

void Interpreter::State::ask(const Span& span, const Value& opaque, int stage) {
    const auto lacksFile = [&](const Finding& finding) {
        return finding.fault.code == code::FileMissing && finding.fault.span == opaque.opaque().span;
    };
    if (span && (!opaque.opaque().reported || std::ranges::any_of(m_tracer.trace().findings, lacksFile)))
        questions.push_back({span, opaque, stage});
}

Value Interpreter::State::standIn(const Value& answer, const Span& span) {
    if (!isSpec(answer))
        return answer;
    Values leaves = leavesOf(answer);
    for (Value& leaf : leaves)
        leaf = withoutData(*fromSpec(leaf), span);
    return withLeaves(answer, leaves);
}

Value Interpreter::State::withoutData(const TensorType& type, const Span& span) {
    const Error missing = Error(code::NeedsInput, "Only the type of {} is known", excerpt(questionName(span.text())))
                              .helping("Give data in its place, such as np.load('file.npy')");
    return traceConstruct("stand-in", "", {}, span, [&](Call& call) {
        const Symbol symbol = call.emit({}, type, [missing](Frame&) -> Tensor { throw missing; }, {Effect::Deferred});
        return call.isEager() && type.isDense() ? Value::array(symbol) : symbol;
    });
}

/// In a stage's function, the innermost expression that is not known is the one to ask for.
Value Interpreter::State::askedInStage(const Expression& expression, Value opaque, bool hasUnknownPart) {
    if (const Value* answer = answerFor(expression.span))
        return standIn(*answer, expression.span);
    // A py_function has a type without an answer, but no values.
    if (!opaque.is(Kind::Opaque)) {
        questions.push_back(
            {expression.span, Opaque{expression.span, "Python code is not run"}, m_tracer.stage(), true});
        return opaque;
    }
    const Expression* root = &expression;
    while (root->as<syntax::Attribute>() || root->as<syntax::Subscript>())
        root = root->as<syntax::Attribute>() ? root->to<syntax::Attribute>().object.get()
                                             : root->to<syntax::Subscript>().object.get();
    const auto isThis = [&](const Unanswered& question) {
        return question.stage == m_tracer.stage() && question.opaque.identical(opaque);
    };
    const auto* name = root->as<syntax::Name>();
    const bool isPassedOn = name && name->name != "self" && m_active->names->variables.contains(name->name) &&
                            std::ranges::any_of(questions, isThis);
    // `params['size']` says more than `params`.
    const auto* subscript = expression.as<syntax::Subscript>();
    if (subscript && !questions.empty() && questions.back().span == subscript->object->span &&
        subscript->index->as<syntax::String>())
        questions.back().span = expression.span;
    else if (!hasUnknownPart && !isPassedOn)
        ask(expression.span, opaque, m_tracer.stage());
    return opaque;
}

/// Applies `change` to each part of an argument that was written on its own.
Value Interpreter::State::byPart(const Value& value, const Span& span,
                                 const std::function<Value(const Value&, const Span&)>& change) {
    const std::vector<Span> spans = itemSpans(value, span);
    if (spans.empty())
        return change(value, span);
    Value changed = value.is(Kind::Dict)   ? Value::dict(value.entries())
                    : value.is(Kind::List) ? Value::list(value.items())
                                           : Value::tuple(value.items());
    changed.made = value.made;
    for (std::size_t i = 0; i < spans.size(); ++i) {
        Value& item = value.is(Kind::Dict) ? changed.entries()[i].second : changed.items()[i];
        item = byPart(item, spans[i], change);
    }
    return changed;
}

/// A dataset that no stage made, or one that is not known, gets a source of its own.
Value Interpreter::State::sourced(const Value& value, const Span& span) {
    const Op* source = m_tracer.registry().findStage("dataset");
    const bool needsSource = value.is(Kind::Opaque) ? !value.opaque().reported : value.isDataset();
    // The stages of a pipeline file are those that it lists.
    if (!needsSource || !journal.isKept || m_tracer.stageOf(value) != 0 || !source || !makesStage(*source))
        return value;
    return callStage(*source, {{value, span}}, {span, span});
}

/// What lets a stage's type be worked out without the argument, where that plays no part in it.
std::optional<Value> Interpreter::State::neutralFor(std::string_view parameter, const Argument& argument,
                                                    bool dropsRemainder) {
    const Span span = argument.span ? argument.span : m_tracer.statement;
    if (isAmong(parameter, "num_parallel_calls num_parallel_reads deterministic cycle_length block_length seed name "
                           "buffer_size compression_type"))
        return isAmong(parameter, "buffer_size seed") ? Value(1) : Value();
    if (parameter == "directory")
        return withoutData({DType::String, {}}, span);
    if (isAmong(parameter, "filenames file_pattern"))
        return withoutData({DType::String, StaticShape::unknownRank()}, span);
    if (isAmong(parameter, "record_bytes header_bytes footer_bytes size shift stride") ||
        (parameter == "batch_size" && !dropsRemainder))
        return withoutData({DType::Int64, {}}, span);
    return std::nullopt;
}

Value Interpreter::State::callStage(const Op& op, Arguments arguments, const CallSite& site) {
    const std::vector<std::string> names = parameterNames(op, arguments);
    const std::vector<TracedStage>& stages = m_tracer.trace().stages;
    for (std::size_t i = 0; i < names.size(); ++i)
        if (takesDatasets(op, names[i]))
            arguments[i].value = byPart(arguments[i].value, arguments[i].span,
                                        [&](const Value& part, const Span& span) { return sourced(part, span); });

    const int number = static_cast<int>(stages.size()) + 1;
    const auto answered = [&](const Value& part, const Span& span) {
        const Value* opaque = part.findOpaque();
        const Value* answer = opaque ? answerFor(span) : nullptr;
        if (opaque && !answer)
            ask(span, *opaque, number);
        return !answer ? part : op.stage->op == "dataset" ? *answer : standIn(*answer, span);
    };
    bool dropsRemainder = false;
    for (std::size_t i = 0; i < names.size(); ++i) {
        if (names[i] == "generator") {
            const Span& span = arguments[i].span;
            if (const Value* answer = answerFor(span))
                arguments[i].value = *answer;
            else if (span)
                questions.push_back({span, Opaque{span, "A generator is not run"}, number, true});
        } else if (arguments[i].value.findOpaque() && !takesDatasets(op, names[i]))
            arguments[i].value = byPart(arguments[i].value, arguments[i].span, answered);
        dropsRemainder |= names[i] == "drop_remainder" && !holdsNothing(arguments[i].value);
    }
    Arguments replaced;
    for (std::size_t i = 0; i < names.size(); ++i) {
        const bool isUnknown = arguments[i].value.findOpaque() && !op.takesOpaque;
        if (const auto neutral = isUnknown ? neutralFor(names[i], arguments[i], dropsRemainder) : std::nullopt)
            replaced.emplace_back(names[i], std::exchange(arguments[i].value, *neutral));
    }

    if (op.stage->op == "from_tensor_slices" && !arguments.empty() && arguments[0].value.findOpaque()) {
        const Value assumed = byPart(arguments[0].value, arguments[0].span, [&](const Value& part, const Span& span) {
            const Value* opaque = part.findOpaque();
            const auto dtype = opaque && !opaque->opaque().reported ? assumedItems(span, m_modules) : std::nullopt;
            return dtype ? withoutData({*dtype, {Dim::unknown("It is the length of a list that is not at hand")}}, span)
                         : part;
        });
        if (!assumed.findOpaque()) {
            replaced.emplace_back("tensors", std::exchange(arguments[0].value, assumed));
            const Error note(code::AssumedSpec,
                             "The data is not at hand: its type is assumed from the code that makes it");
            m_tracer.report(Finding::Kind::Note, {note, arguments[0].span, number});
        }
    }

    if (isJournaling())
        noteStage(number);
    const std::size_t firstFinding = m_tracer.trace().findings.size();
    Value result = m_tracer.call(op, arguments, site);
    TracedStage& stage = m_tracer.trace().stages.back();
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
            m_tracer.report(Finding::Kind::Unsupported, {{code::Unsupported, opaque.reason}, opaque.span, number});
    }
    if (m_tracer.trace().findings.size() > firstFinding && restsOnAssumption(stages))
        softenFindings(firstFinding);
    if (!stage.isBuilt)
        loseCertainty();
    return result;
}

/// An unknown value counts as a dataset where it is used as only a dataset is.
bool Interpreter::State::seemsDataset(const Argument& object, std::string_view method) const {
    if (m_tracer.stageOf(object.value) != 0)
        return true;
    if (object.value.opaque().reported || !object.span)
        return false;
    if (isAmong(method, "batch padded_batch ragged_batch unbatch prefetch interleave flat_map"))
        return true;
    const std::string_view statement = m_tracer.statement.text();
    const std::string receiver = lowered(object.span.text());
    const bool isNamedSo =
        receiver.ends_with("dataset") || receiver == "ds" || receiver.ends_with("_ds") || receiver.starts_with("ds_");
    const auto has = [&](std::string_view piece) { return statement.find(piece) != std::string_view::npos; };
    return isAmong(method, "map filter shuffle repeat cache take skip") &&
           (isNamedSo || has(".batch(") || has(".prefetch(") || has("num_parallel_calls"));
}

} // namespace shapescope
