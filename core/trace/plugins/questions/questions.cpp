#include "core/trace/plugins/questions/questions.h"

#include "core/base/text.h"
#include "core/trace/construct.h"
#include "core/trace/control_flow.h"
#include "core/trace/convert.h"
#include "core/trace/plugins/questions/live_answers.h"
#include "core/trace/plugins/questions/python_calls.h"
#include "core/trace/python/runtime.h"

#include <algorithm>

namespace shapescope::python {

std::string questionName(std::string_view code) {
    std::vector<std::string> lines;
    for (const std::string_view line : split(code, '\n'))
        lines.emplace_back(trimmed(line));
    return joined(lines, " ");
}

bool isSpec(const Value& value) {
    const Values leaves = leavesOf(value);
    return !leaves.empty() &&
           std::ranges::all_of(leaves, [](const Value& leaf) { return leaf.as<Fields>() && fromSpec(leaf); });
}

void Questions::answer(const std::string& name, const Value& value) {
    m_answers[name] = value;
    m_runtime.taint.vouch(value);
}

const Value* Questions::answerFor(const Span& span) const {
    const auto found = span && !m_answers.empty() ? m_answers.find(questionName(span.text())) : m_answers.end();
    return found == m_answers.end() ? nullptr : &found->second;
}

std::optional<bool> Questions::outcomeOf(const Span& condition, bool isKnown) {
    const bool isWatched = live && m_runtime.tracer.stage() == 0 && !m_runtime.tracer.inFunction();
    return isWatched && (!isKnown || supplied.isCaller) ? live->outcome(condition) : std::nullopt;
}

Value Questions::standIn(const Value& answer, const Span& span) {
    if (!isSpec(answer))
        return answer;
    Values leaves = leavesOf(answer);
    for (Value& leaf : leaves)
        leaf = withoutData(m_runtime.tracer, *fromSpec(leaf), span);
    return withLeaves(answer, leaves);
}

std::optional<Value> Questions::unknownIn(const Value& value) {
    if (const Value* opaque = value.findOpaque())
        return *opaque;
    for (const Value& leaf : leavesOf(value))
        if (const Opaque* cause = leaf.hasSymbol() && !leaf.isDataset() ? m_runtime.tensors().taintOf(leaf) : nullptr)
            return *cause;
    return std::nullopt;
}

void Questions::ask(const Span& span, const Value& opaque, int stage) {
    const auto lacksFile = [&](const Finding& finding) {
        return finding.fault.code == code::FileMissing && finding.fault.span == opaque.opaque().span;
    };
    if (span && (!opaque.opaque().reported || std::ranges::any_of(m_runtime.tracer.trace().findings, lacksFile)))
        asked.push_back({span, opaque, stage});
}

void Questions::askCondition(const Opaque& cause, int stage) {
    // Where an argument is tainted, it is the one to ask for.
    if (std::ranges::count(asked, stage, &Unanswered::stage) > 0)
        return;
    for (const auto& [condition, opaque] : m_conditions)
        if (opaque.opaque().span == cause.span)
            return ask(condition, opaque, stage);
}

void Questions::undecided(const Span& condition, const Value& cause, std::size_t stagesBefore) {
    if (!condition || cause.opaque().reported)
        return;
    if (m_runtime.tracer.trace().stages.size() > stagesBefore)
        asked.push_back({condition, cause, static_cast<int>(stagesBefore) + 1, true});
    else if (m_conditions.size() < maxUnknowns)
        m_conditions.emplace_back(condition, cause);
}

Value Questions::review(const syntax::Expression& expression, Value value, bool hasUnknownPart) {
    const Span& span = expression.span;
    const int stage = m_runtime.tracer.stage();
    const bool isCaptured = stage != 0 && value.hasSymbol() && !value.isDataset() &&
                            (expression.as<syntax::Name>() || expression.as<syntax::Attribute>());
    const Opaque* taint = isCaptured ? m_runtime.tensors().taintOf(value) : nullptr;
    const bool isNeeded = stage != 0 && (value.is(Kind::Opaque) || taint || callsPython(expression));
    if (!isNeeded && !supplied.holds(value, span))
        return value;
    if (const Value* given = answerFor(span))
        return standIn(*given, span);
    if (live && isNeeded && callsPython(expression) && !value.is(Kind::Opaque) && live->runsPython(span))
        return value;
    if (const auto* name = live && isNeeded ? expression.as<syntax::Name>() : nullptr)
        if (std::optional<Value> real = live->variable(name->name))
            return std::move(*real);
    if (isNeeded && value.is(Kind::Opaque))
        askInStage(expression, value, hasUnknownPart);
    else if (taint)
        ask(span, *taint, stage);
    else if (isNeeded) // A py_function has a type without an answer, but no values.
        asked.push_back({span, Opaque{span, "The Python code is not followed"}, stage, true});
    return value;
}

/// In a stage's function, the innermost expression that is not known is the one to ask for.
void Questions::askInStage(const syntax::Expression& expression, const Value& opaque, bool hasUnknownPart) {
    const int stage = m_runtime.tracer.stage();
    const syntax::Expression* root = &expression;
    while (root->as<syntax::Attribute>() || root->as<syntax::Subscript>())
        root = root->as<syntax::Attribute>() ? root->to<syntax::Attribute>().object.get()
                                             : root->to<syntax::Subscript>().object.get();
    const auto isThis = [&](const Unanswered& question) {
        return question.stage == stage && question.opaque.identical(opaque);
    };
    const auto* name = root->as<syntax::Name>();
    const bool isPassedOn = name && name->name != "self" &&
                            m_runtime.scopes.active->names->variables.contains(name->name) &&
                            std::ranges::any_of(asked, isThis);
    // `params['size']` says more than `params`.
    const auto* subscript = expression.as<syntax::Subscript>();
    if (subscript && !asked.empty() && asked.back().span == subscript->object->span &&
        subscript->index->as<syntax::String>())
        asked.back().span = expression.span;
    else if (!hasUnknownPart && !isPassedOn)
        ask(expression.span, opaque, stage);
}

bool Questions::excuses(const Fault& fault) const {
    return supplied.blamedBy(fault) || (supplied.followsFromAbsence(fault) && !m_runtime.tracer.inFunction());
}

Value Questions::excuse(const Fault& fault) {
    const std::optional<Span> blamed = supplied.blamedBy(fault);
    if (!blamed)
        return m_runtime.faults.unknown(fault.span ? fault.span : m_runtime.tracer.statement,
                                        fault.message + ", while some of the script's data is missing");
    Value opaque = m_runtime.faults.unknown(*blamed, supplied.reasonFor(*blamed));
    if (fault.stage != 0)
        ask(*blamed, opaque, fault.stage);
    return opaque;
}

} // namespace shapescope::python
