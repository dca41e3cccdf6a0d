#include "core/checks/torch/inquiry.h"

#include "core/base/cells.h"
#include "core/checks/explanations/entry.h"

#include <algorithm>

namespace shapescope::checks {

bool Inquiry::says(std::string_view phrases) const {
    return mishap.error && fitOf({.phrases = phrases}, normalisedMessage(mishap.error->message)) > 0;
}

const FlowValue* Inquiry::operand(std::size_t position) const {
    return op && position < op->operands.size() ? op->operands[position] : nullptr;
}

const Lane* Inquiry::lane() const {
    const live::RecordedPass* pass = recorded.recording.pass(mishap.record  ? mishap.record->pass
                                                             : mishap.batch ? mishap.batch->pass
                                                                            : 0);
    const auto found =
        std::ranges::find_if(recorded.lanes, [&](const Lane& one) { return pass && one.loader->id == pass->loader; });
    return found == recorded.lanes.end() ? nullptr : &*found;
}

const Lane* Inquiry::shortBatchLane() const {
    const auto lane = std::ranges::find(recorded.lanes, mishap.batch, &Lane::batch);
    return mishap.batch && lane != recorded.lanes.end() && mishap.batch->position > 0 &&
                   mishap.batch->size < lane->loader->batchSize
               ? &*lane
               : nullptr;
}

bool Inquiry::state(Code code, std::string message, std::string help) {
    found.code = code;
    found.message = std::move(message);
    found.help = std::move(help);
    return true;
}

void Inquiry::blame(const Span& span, std::string_view subject, std::string deed) {
    if (m_isSettled || !span)
        return;
    m_isSettled = true;
    found.cause.reset();
    if (span != found.place.span)
        found.cause = Cause{{0, span.line(), span}, fmt::format("{} on {} {}", subject, placeWords(span), deed), deed};
}

void Inquiry::blame(const StepPtr& step, std::string deed) {
    if (m_isSettled || !step || !step->span)
        return;
    // In a chain of methods, the line that counts is that of the name.
    const bool isChained = step->name && step->name.line() != step->span.line();
    blame(isChained ? Span{step->span.source, step->name.begin, step->span.end} : step->span,
          step->is(OpKind::Subscript) ? "indexing" : titleOf(*step), std::move(deed));
    if (found.cause)
        found.cause->step = step;
}

void Inquiry::blame(const FlowValue& value, std::string deed) {
    const StepPtr made = constructionOf(value.step);
    const bool isFirst = !m_isSettled;
    blame(made && made->span ? made : value.step, std::move(deed));
    if (isFirst && m_isSettled && found.cause)
        found.cause->step = value.step;
}

void Inquiry::offer(std::string title, Edit edit, std::string cost) {
    if (edit)
        found.proposals.push_back({std::move(title), std::move(edit), std::move(cost)});
}

const syntax::CodeIndex& Inquiry::codeOf(const Span& span) const {
    std::unique_ptr<syntax::CodeIndex>& code = m_code[span.source];
    if (!code)
        code = std::make_unique<syntax::CodeIndex>(span.source);
    return *code;
}

const syntax::Expression* Inquiry::expressionAt(const Span& span) const {
    return span ? codeOf(span).expressionAt(span.begin, span.end) : nullptr;
}

const syntax::For* Inquiry::loopAt(const Span& place) const {
    if (place)
        for (const syntax::Statement* statement : codeOf(place).statements())
            if (const auto* loop = statement->as<syntax::For>();
                loop && loop->span.line() <= place.line() && place.begin < loop->iterable->span.end)
                return loop;
    return nullptr;
}

const syntax::ClassDefinition* Inquiry::classOf(const live::RecordedObject* object) const {
    const syntax::ClassDefinition* innermost = nullptr;
    if (object && object->defined)
        for (const syntax::Statement* statement : codeOf(object->defined).statements())
            if (const auto* definition = statement->as<syntax::ClassDefinition>();
                definition && definition->span.begin <= object->defined.begin &&
                object->defined.begin <= definition->span.end)
                innermost = definition;
    return innermost;
}

const syntax::FunctionDefinition* Inquiry::methodOf(const live::RecordedObject* object, std::string_view name) const {
    if (const syntax::ClassDefinition* definition = classOf(object))
        for (const syntax::StatementPtr& member : definition->body)
            if (const auto* method = member->as<syntax::FunctionDefinition>(); method && method->function.name == name)
                return method;
    return nullptr;
}

Span Inquiry::definitionOf(const Span& target) const {
    const syntax::Expression* use = expressionAt(target);
    if (!use)
        return {};
    const syntax::CodeIndex& code = codeOf(target);
    const syntax::Statement* scope = &code.statementOf(*use);
    while (scope && !scope->as<syntax::ClassDefinition>())
        scope = code.parentOf(*scope);
    const bool isMember = scope && target.text().starts_with("self.");
    Span value;
    for (const syntax::Statement* statement : code.statements()) {
        const auto* assignment = statement->as<syntax::Assignment>();
        if (assignment && assignment->value && assignment->targets[0]->span.text() == target.text() &&
            (isMember ? scope->span.contains(statement->span) : !value || statement->span.end <= target.begin))
            value = assignment->value->span;
    }
    return value;
}

std::string nameOf(const FlowValue& op) {
    return op.step ? titleOf(*op.step) : "it";
}

Span firstLineOf(const Span& span) {
    return {span.source, span.begin,
            static_cast<std::uint32_t>(std::min<std::size_t>(span.end, span.source->text().find('\n', span.begin)))};
}

Index sizeAt(const FlowValue& value, int axis) {
    return axis < value.type.rank() && axis >= -value.type.rank() ? value.type.shape[axis].size : -1;
}

} // namespace shapescope::checks
