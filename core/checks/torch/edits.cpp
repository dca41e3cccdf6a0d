#include "core/checks/torch/edits.h"

#include "core/checks/fixes/links.h"
#include "core/checks/fixes/script_patching.h"
#include "core/checks/torch/lowering/lowering.h"

#include <algorithm>

namespace shapescope::checks {
namespace {

void addImportsFor(Rewrite& edit, const Span& span, std::string_view code) {
    constexpr std::pair<std::string_view, std::string_view> imports[] = {
        {"torch.", "import torch"},
        {"copy.", "import copy"},
        {"itertools.", "import itertools"},
        {"np.", "import numpy as np"},
        {"transforms.", "from torchvision import transforms"},
        {"tv_tensors.", "from torchvision import tv_tensors"},
        {"Image.", "from PIL import Image"}};
    for (const auto& [prefix, statement] : imports) {
        const std::size_t at = code.find(prefix);
        const bool isName =
            at != std::string_view::npos &&
            (at == 0 || (code[at - 1] != '.' && !std::isalnum(static_cast<unsigned char>(code[at - 1]))));
        if (const std::optional<Patch> patch = isName ? importPatch(span.source, statement) : std::nullopt)
            edit.replace(patch->span, patch->text);
    }
}

/// `own` is the part of the text that is not the person's.
Edit replacement(const Span& span, std::string text, std::string own) {
    return [=](Rewrite& edit) {
        edit.replace(span, text);
        addImportsFor(edit, span, own);
    };
}

/// What a record returns is known as a component from then on, and no longer as the result of its step.
bool standsFor(const RecordedFlow& recorded, const live::Item& item, const FlowValue& value) {
    const auto known = recorded.values.find(item.value);
    const FlowValue* own = known == recorded.values.end() ? nullptr : known->second;
    return own && (own == &value || (own->is(OpKind::Component) && own->data == &value && value.inFunction));
}

/// "transforms." or "nn.", as the script writes it for the op's object.
std::string prefixOf(const FlowValue& op) {
    const StepPtr made = constructionOf(op.step);
    if (made && made->span && made->name && made->name.begin > made->span.begin)
        return std::string(spanIn(made->span, made->span.begin, made->name.begin).text());
    return op.step->op.starts_with("torch.") ? "torch.nn." : "transforms.";
}

/// The rest of its last line is a comma, and perhaps a comment.
bool hasLinesOfItsOwn(const Span& item) {
    const std::string& text = item.source->text();
    return syntax::startsLine(item) && item.end < text.size() && text[item.end] == ',' &&
           syntax::endsLine(spanIn(item, item.begin, item.end + 1));
}

bool isListed(const Inquiry& inquiry, const Span& item) {
    const syntax::Expression* expression = inquiry.expressionAt(item);
    const syntax::Expression* holder = expression ? inquiry.codeOf(item).parentOf(*expression) : nullptr;
    const auto* call = holder ? holder->as<syntax::Call>() : nullptr;
    return holder &&
           (holder->as<syntax::Collection>() || (call && call->function->span.text().ends_with("Sequential")));
}

Edit besideItem(const Span& item, const std::string& code, bool isAfter, const std::string& own) {
    const std::string indent(syntax::leadOf(item));
    if (hasLinesOfItsOwn(item)) {
        const std::vector<Span> comments = syntax::CommentIndex(item.source).above(item.begin);
        const std::size_t at =
            isAfter ? syntax::linesOf(item).end : syntax::linesOf(comments.empty() ? item : comments.front()).begin;
        return replacement(spanIn(item, at, at), fmt::format("{}{},\n", indent, code), own);
    }
    const std::string gap = syntax::startsLine(item) ? ",\n" + indent : ", ";
    const std::size_t at = isAfter ? item.end : item.begin;
    return replacement(spanIn(item, at, at), isAfter ? gap + code : code + gap, own);
}

Edit listedBeside(const Inquiry& inquiry, const FlowValue& op, const std::string& made, bool isAfter) {
    const live::RecordedObject* object = inquiry.recorded.objectOf(op);
    const Span item = listedAt(inquiry, listAround(inquiry.recorded, op), object);
    if (!item || object->role == live::RecordedObject::Role::Dataset)
        return {};
    const std::string prefix = prefixOf(op), code = prefix + made;
    // The script has imported what it writes itself.
    const std::string own = object->at.text().starts_with(prefix) ? made : code;
    if (isListed(inquiry, item))
        return besideItem(item, code, isAfter, own);
    const std::string both =
        isAfter ? fmt::format("{}, {}", item.text(), code) : fmt::format("{}, {}", code, item.text());
    return replacement(item,
                       op.step->op.starts_with("torch.") ? fmt::format("{}Sequential({})", prefix, both)
                                                         : fmt::format("{}Compose([{}])", prefix, both),
                       own);
}

} // namespace

Edit wrapped(const Span& span, const std::string& pattern) {
    return span ? replacement(span, filledIn(pattern, span.text()), pattern) : Edit();
}

Edit computedFrom(const Inquiry& inquiry, const Span& span, const std::string& pattern) {
    const syntax::Expression* written = inquiry.expressionAt(span);
    const syntax::Expression* holder = written ? inquiry.codeOf(span).parentOf(*written) : nullptr;
    const bool isFree = written && (!holder || holder->as<syntax::Collection>() || holder->as<syntax::Call>());
    return wrapped(span, isFree ? pattern : "(" + pattern + ")");
}

Edit withArgument(const StepPtr& call, std::string parameter, std::string code) {
    if (!call || !call->span)
        return {};
    Step known = *call;
    if (!known.operand(parameter))
        known.operands.push_back({.name = parameter});
    return [known = std::move(known), parameter = std::move(parameter), code = std::move(code)](Rewrite& edit) {
        edit.setArgument(known, parameter, code);
        addImportsFor(edit, known.span, code);
    };
}

Edit withArgument(const FlowValue& op, std::string parameter, std::string code) {
    const StepPtr made = constructionOf(op.step);
    return withArgument(made ? made : op.step, std::move(parameter), std::move(code));
}

Edit allOf(std::vector<Edit> edits) {
    return !edits.empty() && std::ranges::all_of(edits, [](const Edit& edit) { return bool(edit); })
               ? inTurn(std::move(edits))
               : Edit();
}

const live::RecordedStep* writtenCallOf(const RecordedFlow& recorded, const FlowValue& op) {
    const live::RecordedStep* own = recorded.sightingOf(op).step;
    const live::RecordedStep* written = own ? writtenAround(recorded.recording, *own) : nullptr;
    return written && !written->arguments.empty() ? written : nullptr;
}

const live::RecordedStep* outermostCallOf(const RecordedFlow& recorded, const FlowValue& op) {
    const live::RecordedStep* outermost = nullptr;
    for (const live::RecordedStep* step = recorded.sightingOf(op).step; step;
         step = recorded.recording.step(step->parent))
        outermost = step->at && step->kind == live::RecordedStep::Kind::Module ? step : outermost;
    return outermost;
}

Span expressionOf(const RecordedFlow& recorded, const FlowValue& value) {
    for (const live::RecordedStep* step = recorded.sightingOf(value).step; step;
         step = recorded.recording.step(step->parent)) {
        if (!standsFor(recorded, step->result, value))
            break;
        if (step->at)
            return step->op.ends_with('=') && !value.is({OpKind::Equal, OpKind::NotEqual, OpKind::Compare}) ? Span()
                                                                                                            : step->at;
    }
    return {};
}

Span argumentOf(const RecordedFlow& recorded, const FlowValue& op, const FlowValue& operand) {
    for (const live::RecordedStep* step = recorded.sightingOf(op).step; step;
         step = recorded.recording.step(step->parent))
        for (const live::RecordedArgument& argument : step->arguments)
            if (argument.at && standsFor(recorded, argument, operand))
                return argument.at;
    return {};
}

Edit inPlaceOf(const RecordedFlow& recorded, const FlowValue& op, const std::string& pattern) {
    const live::RecordedStep* step = recorded.sightingOf(op).step;
    const Span data = step && step->at && op.data ? argumentOf(recorded, op, *op.data) : Span();
    if (!data || !step->at.contains(data))
        return {};
    const std::string code = filledIn(pattern, data.text());
    // `x /= 255`
    if (step->op.ends_with('='))
        return replacement(step->at, fmt::format("{} = {}", data.text(), code), pattern);
    return replacement(step->at, code, pattern);
}

const live::RecordedObject* listAround(const RecordedFlow& recorded, const FlowValue& op) {
    const live::RecordedStep* own = recorded.sightingOf(op).step;
    const live::RecordedStep* parent = own && !own->at ? recorded.recording.step(own->parent) : nullptr;
    const live::RecordedObject* list = parent ? recorded.recording.object(parent->object) : nullptr;
    return list && (list->attribute("transforms") || list->isA("Sequential")) ? list : nullptr;
}

Span listedAt(const Inquiry& inquiry, const live::RecordedObject* list, const live::RecordedObject* object) {
    if (!object)
        return {};
    const std::string_view name =
        object->name.empty() ? live::shortNameOf(object->className) : std::string_view(object->name);
    if (list && list->at && !list->at.contains(object->at))
        for (const syntax::Expression* item : inquiry.codeOf(list->at).expressions())
            if (list->at.contains(item->span) && item->span.text() == name && isListed(inquiry, item->span))
                return item->span;
    return object->at;
}

Edit listedBefore(const Inquiry& inquiry, const FlowValue& op, const std::string& made) {
    return listedBeside(inquiry, op, made, false);
}

Edit listedAfter(const Inquiry& inquiry, const FlowValue& op, const std::string& made) {
    return listedBeside(inquiry, op, made, true);
}

Edit listedInPlaceOf(const FlowValue& op, const std::string& made) {
    const StepPtr old = constructionOf(op.step);
    const std::string prefix = prefixOf(op);
    return old && old->span
               ? replacement(old->span, prefix + made, old->span.text().starts_with(prefix) ? made : prefix + made)
               : Edit();
}

Edit unlisted(const Inquiry& inquiry, const Span& item) {
    if (!isListed(inquiry, item))
        return {};
    const std::string& text = item.source->text();
    if (hasLinesOfItsOwn(item) || (syntax::startsLine(item) && syntax::endsLine(item)))
        return replacement(syntax::linesOf(item), "", "");
    if (text[item.end] == ',')
        return replacement(spanIn(item, item.begin, text.find_first_not_of(' ', item.end + 1)), "", "");
    const std::size_t before = inquiry.codeOf(item).comments().codeEndBefore(item.begin);
    return replacement(spanIn(item, before - (text[before - 1] == ','), item.end), "", "");
}

Edit movedBefore(const Inquiry& inquiry, const Span& item, const Span& other) {
    return isListed(inquiry, other) && item
               ? allOf({unlisted(inquiry, item), besideItem(other, std::string(item.text()), false, "")})
               : Edit();
}

Edit transformedAfter(const Inquiry& inquiry, const FlowValue& value, const std::string& made) {
    const RecordedFlow& recorded = inquiry.recorded;
    const live::RecordedObject* object = recorded.objectOf(value);
    if (!object || object->role != live::RecordedObject::Role::Dataset)
        return object ? listedAfter(inquiry, value, made) : Edit();
    for (const FlowValue* user : inquiry.facts.usersOf(value))
        if (recorded.objectOf(*user))
            return listedBefore(inquiry, *user, made);
    return withArgument(value, "transform", "transforms." + made);
}

} // namespace shapescope::checks
