#include "core/base/text.h"
#include "core/checks/torch/lowering/lowering.h"
#include "core/checks/torch/lowering/spellings.h"

#include <algorithm>

// Recorded calls and objects as Steps.

namespace shapescope::checks {
namespace {

Operand operandFor(const RecordedFlow& recorded, const live::Item& item, std::string name) {
    Operand operand{.name = std::move(name), .text = item.kind == live::Item::Kind::None ? "None" : item.text};
    operand.attribute = attributeNamed(operand.name);
    const auto known = recorded.values.find(item.value);
    const live::RecordedValue* value = recorded.recording.value(item.value);
    const bool isArray = value && value->holder != live::ValueType::Holder::Python;
    if (isArray)
        operand.type = known != recorded.values.end() ? known->second->type : live::Leaf::of(*value).type();
    else if ((operand.constant = value && value->constant ? value->constant : item.constant))
        operand.text = valuesText(*operand.constant);
    if (isArray && isAmong(operand.name, "mean std") && live::Leaf::of(*value).isExact() && value->shape &&
        value->shape->count() <= 4)
        operand.constant = live::Leaf::of(*value).tensor();
    for (const live::Item& part : item.items) {
        operand.items.push_back(operandFor(recorded, part, fmt::format("{}[{}]", operand.name, operand.items.size())));
        operand.items.back().position = operand.items.size() - 1;
    }
    return operand;
}

void addArguments(const RecordedFlow& recorded, const live::RecordedArguments& arguments, std::string_view parameters,
                  Step& step) {
    const std::vector<std::string_view> names = split(parameters, ' ');
    for (std::size_t i = 0; i < arguments.size(); ++i) {
        const live::RecordedArgument& argument = arguments[i];
        std::string name = !argument.name.empty() ? argument.name : i < names.size() ? std::string(names[i]) : "";
        Operand& operand =
            step.operands.emplace_back(operandFor(recorded, argument, name.empty() ? "the argument" : std::move(name)));
        operand.span = argument.at;
        operand.made = argument.made;
    }
}

/// For messages: what the person calls the image or the batch that a library hands to this step.
std::string nameOfHandedOn(const live::Recording& recording, const live::RecordedStep& step) {
    const live::RecordedStep* written = writtenAround(recording, step);
    if (step.kind != live::RecordedStep::Kind::Transform)
        return "its input";
    const bool isPlain = written && written->kind == step.kind && written->arguments.size() == 1 &&
                         written->arguments[0].at && written->arguments[0].at.text().size() <= 24;
    return isPlain ? std::string(written->arguments[0].at.text()) : "the image";
}

} // namespace

const live::RecordedStep* writtenAround(const live::Recording& recording, const live::RecordedStep& step) {
    const live::RecordedStep* around = &step;
    while (around && !around->at)
        around = recording.step(around->parent);
    return around;
}

StepPtr constructionFor(RecordedFlow& recorded, const live::RecordedObject& object) {
    StepPtr& known = recorded.constructions[object.id];
    if (known)
        return known;
    Step step{.op = object.className, .span = object.at, .name = object.nameAt};
    addArguments(recorded, object.arguments, "", step);
    for (const auto& [name, item] : object.attributes)
        if (!step.operand(name))
            step.operands.push_back(operandFor(recorded, item, name));
    return known = std::make_shared<Step>(std::move(step));
}

std::shared_ptr<Step> stepFor(RecordedFlow& recorded, const live::RecordedStep& call, int stage) {
    using enum live::RecordedStep::Kind;
    const live::RecordedObject* object = recorded.recording.object(call.object);
    const bool isOfObject = object && call.kind != Function && object->role != live::RecordedObject::Role::Function;
    const Spelling spelling = call.kind == Function || call.kind == Hidden ? Spelling() : spellingNamed(call.op);
    auto step = std::make_shared<Step>(
        Step{.op = call.op, .span = call.at, .name = call.nameAt, .stage = stage, .semantics = spelling.semantics});
    if (call.kind == Operator && !call.op.starts_with('.'))
        step->op = fmt::format("`{}`", call.op);
    if (isOfObject) {
        step->op += ".__call__";
        Operand& self = step->operands.emplace_back(
            Operand{.name = "self", .isObject = true, .construction = constructionFor(recorded, *object)});
        for (const auto& [name, item] : object->attributes) {
            Operand& field = self.items.emplace_back(operandFor(recorded, item, name));
            field.name = fmt::format("self[{}]", name);
            field.type.reset();
            field.items.clear();
        }
    }
    // What a library calls stands where it was made, or else where the person calls that library.
    if (const live::RecordedStep* around = call.at ? nullptr : writtenAround(recorded.recording, call); !call.at) {
        step->span = object && object->at ? object->at : object && object->defined ? object->defined : Span();
        step->name = object ? object->nameAt : Span();
        for (const live::RecordedStep* outer = &call; outer && !step->span;
             outer = recorded.recording.step(outer->parent))
            if (const live::RecordedObject* holder = recorded.recording.object(outer->object);
                holder || outer == around)
                step->span = holder && holder->at ? holder->at : outer->at;
    }
    addArguments(recorded, call.arguments, spelling.parameters, *step);
    if (!call.at && !step->is(OpKind::Loss) && step->operands.size() > std::size_t{isOfObject})
        step->operands[isOfObject].name = nameOfHandedOn(recorded.recording, call);
    if (const auto found = recorded.stages.stageOfStep.find(call.id); found != recorded.stages.stageOfStep.end())
        recorded.reportStages[step.get()] = found->second;
    return step;
}

const Operand* LoweredCall::setting(std::string_view names) const {
    const Operand* self = step->operand(0);
    for (const std::string_view name : split(names, ' ')) {
        const Operand* found = step->operand(name);
        if (!found && self && self->isObject)
            if (const auto field = std::ranges::find(self->items, fmt::format("self[{}]", name), &Operand::name);
                field != self->items.end())
                found = &*field;
        if (found && found->text != "None")
            return found;
    }
    return nullptr;
}

} // namespace shapescope::checks
