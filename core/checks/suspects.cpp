#include "core/checks/blame.h"
#include "core/checks/steps.h"
#include "core/tensor/composite.h"

#include <algorithm>

// What a fault is about: its operands, and the sizes that they had or should have had.

namespace shapescope::checks {
namespace {

std::optional<Shape> seenShape(const Fault& fault, const Operand& operand, int item) {
    for (const auto& [name, value] : fault.seen)
        if (name == operand.name && item-- <= 0)
            return outerShape(value);
    return std::nullopt;
}

SuspectOperand lookUp(const Fault& fault, const Operand& argument, const Suspect& suspect) {
    const bool isItem = suspect.item >= 0 && suspect.item < std::ssize(argument.items);
    const Operand& operand = isItem ? argument.items[suspect.item] : argument;
    SuspectOperand found{.operand = &operand,
                         .type = operand.type ? &*operand.type : nullptr,
                         .aspect = suspect.aspect,
                         .axis = suspect.axis,
                         .name = labelOf(operand),
                         .seen = seenShape(fault, argument, suspect.item)};
    if (found.type && found.type->dataset && found.type->dataset->stage != 0) {
        const ElementType& element = found.type->dataset->element;
        const int component = element.components.size() == 1 ? 0 : isItem ? -1 : suspect.item;
        if (component >= 0 && component < std::ssize(element.components)) {
            found.type = &element.components[component];
            found.component = component;
            found.name = componentName(element, component);
            found.seen.reset();
        }
    }
    return found;
}

} // namespace

std::string componentName(const ElementType& element, int component) {
    if (element.components.size() == 1)
        return "the element";
    const std::string name = element.names()[component];
    return name.empty() || std::isdigit(static_cast<unsigned char>(name[0])) ? "component " + name : name;
}

std::vector<SuspectOperand> suspectsOf(const Fault& fault) {
    std::vector<SuspectOperand> all;
    if (!fault.step)
        return all;
    for (const Suspect& suspect : fault.suspects)
        if (const Operand* operand = fault.step->operand(suspect.parameter))
            all.push_back(lookUp(fault, *operand, suspect));
    return all;
}

std::optional<std::vector<Index>> statedShape(const Step& step) {
    const Operand* shape = step.operand("shape");
    if (!shape || (shape->type && !shape->constant))
        return std::nullopt;
    if (shape->constant)
        return integersOf(shape);
    std::vector<Index> sizes;
    for (const Operand& item : shape->items)
        sizes.push_back(static_cast<Index>(numberOf(&item).value_or(-1)));
    return sizes;
}

const FlowStage* shortBatchOf(const Dataflow& flow, const Fault& fault) {
    const FlowStage* above = fault.stage ? flow.stage(fault.stage).input() : nullptr;
    const DatasetType* input = above ? above->type.get() : nullptr;
    for (const Witness& witness : fault.witnesses) {
        for (std::size_t i = 0; input && i < std::min(witness.components.size(), input->element.components.size());
             ++i) {
            const TensorType& type = input->element.components[i];
            const FlowStage* batch = isBatched(type) ? flow.stageAt(madeBy(type.shape[0].origin)) : nullptr;
            const Shape shape = outerShape(witness.components[i]);
            if (batch && shape.rank() > 0 && static_cast<double>(shape[0]) < batch->number(Attr::BatchSize))
                return batch;
        }
    }
    return nullptr;
}

} // namespace shapescope::checks
