#include "core/facts/facts.h"

#include <algorithm>
#include <set>

// The forward pass, and questions about the graph itself.

namespace shapescope {
namespace {

bool keepsNumbers(const FlowValue& value) {
    using enum OpKind;
    return value.data && value.is({Component, Identity, Cast, AssertShape, Reshape, ExpandDims, Squeeze}) &&
           (value.type.dtype != DType::Bool || value.data->type.dtype == DType::Bool);
}

} // namespace

Facts::Facts(const Dataflow& flow) : flow(flow), m_values(flow.values().size()) {
    for (const FlowValue& value : flow.values()) {
        for (const FlowValue* argument : value.arguments())
            m_values[argument->id].users.push_back(&value);
        inferScaling(value);
        inferPixels(value);
        inferDraws(value);
        inferMoves(value);
    }
    for (auto value = flow.values().rbegin(); value != flow.values().rend(); ++value) {
        const auto guards = [&](const FlowValue* user) {
            const FlowValue* test = user->is({OpKind::Branch, OpKind::Where}) ? user->operands.at(0) : nullptr;
            return isGuarded(*user) || (test && test != &*value && isFromSource(*test));
        };
        m_values[value->id].isGuarded =
            value->inFunction && !usersOf(*value).empty() && std::ranges::all_of(usersOf(*value), guards);
    }
    for (const FlowStage& stage : flow.stages())
        m_orders.push_back(inferOrder(stage));
}

FlowValues Facts::values(const OpPattern& pattern) const {
    FlowValues chosen;
    for (const FlowValue& value : flow.values())
        if (value.is(pattern) && value.step)
            chosen.push_back(&value);
    return chosen;
}

FlowStages Facts::stages(const OpPattern& pattern) const {
    FlowStages chosen;
    for (const FlowStage& stage : flow.stages())
        if (stage.is(pattern) && stage.isBuilt)
            chosen.push_back(&stage);
    return chosen;
}

FlowStages Facts::ends() const {
    std::set<const FlowStage*> read;
    for (const FlowStage& stage : flow.stages())
        read.insert(stage.inputs.begin(), stage.inputs.end());
    FlowStages ends;
    for (const FlowStage& stage : flow.stages())
        if (stage.isBuilt && (stage.id == flow.output || !read.contains(&stage)))
            ends.push_back(&stage);
    return ends;
}

FlowValues Facts::historyOf(const FlowValue& value) const {
    FlowValues history{&value};
    std::vector<bool> isSeen(m_values.size());
    for (std::size_t i = 0; i < history.size(); ++i) {
        for (const FlowValue* argument : history[i]->arguments()) {
            if (!isSeen[argument->id])
                history.push_back(argument);
            isSeen[argument->id] = true;
        }
    }
    return history;
}

FlowValues Facts::formsOf(const FlowValue& value) const {
    FlowValues forms{&value};
    std::vector<bool> isSeen(m_values.size());
    for (std::size_t i = 0; i < forms.size(); ++i) {
        for (const FlowValue* user : usersOf(*forms[i])) {
            const bool isChoice = user->is(OpKind::Branch) && user->operands[0] != forms[i];
            if (!isSeen[user->id] && (user->data == forms[i] || isChoice || user->is(OpKind::Component))) {
                isSeen[user->id] = true;
                forms.push_back(user);
            }
        }
    }
    forms.erase(forms.begin());
    std::ranges::sort(forms, {}, &FlowValue::id);
    return forms;
}

FlowValues Facts::componentsOf(const FlowValue& value) const {
    const FlowValue* earlier = &value;
    while (!earlier->is(OpKind::Component) && keepsNumbers(*earlier))
        earlier = earlier->data;
    FlowValues components = earlier->is(OpKind::Component) ? FlowValues{earlier} : FlowValues();
    FlowValues holders{&value};
    for (std::size_t i = 0; i < holders.size(); ++i) {
        for (const FlowValue* user : usersOf(*holders[i])) {
            if (user->data != holders[i] || !keepsNumbers(*user) || holders.back() == user)
                continue;
            holders.push_back(user);
            if (user->is(OpKind::Component))
                components.push_back(user);
        }
    }
    return components;
}

const FlowValue* Facts::makerOf(const OriginPtr& origin) const {
    if (!origin || !origin->step)
        return nullptr;
    const auto found = std::find_if(flow.values().rbegin(), flow.values().rend(), [&](const FlowValue& value) {
        return value.step.get() == &origin->step->written() && !value.is(OpKind::Component);
    });
    return found == flow.values().rend() ? nullptr : &*found;
}

const FlowValue& unwrapped(const FlowValue& value) {
    const FlowValue* earliest = &value;
    while (keepsNumbers(*earliest))
        earliest = earliest->data;
    return *earliest;
}

} // namespace shapescope
