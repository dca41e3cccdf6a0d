#pragma once

#include "core/facts/dataflow.h"

namespace shapescope {

/// Turns the operands of traced calls into the values of a dataflow.
class OperandValues {
public:
    OperandValues(Dataflow& flow, std::size_t definitions) : m_flow(flow), m_defined(definitions + 1) {}

    /// What a call works on, where each of these is written, and its attributes.
    struct Bound {
        FlowValues operands;
        std::vector<const Operand*> written;
        std::map<Attr, const FlowValue*> attributes;
    };

    /// `inputs` stand for the step's own operands, if there are any.
    Bound bind(const Step& step, const std::vector<Operand>* inputs = nullptr);
    /// Null for an operand that holds neither numbers nor text.
    const FlowValue* valueOf(const Operand& operand);

    /// Null if it has not been described.
    const FlowValue* defined(int definition) const { return m_defined[definition]; }
    void define(int definition, const FlowValue& value);

private:
    const FlowValue* tensorOf(const Operand& operand);
    /// The draw that gave a Python value, or put a list in its order; null if there is none.
    const FlowValue* drawBehind(const Operand& operand) const;
    void collect(const Operand& operand, Bound& bound);

    Dataflow& m_flow;
    FlowValues m_defined;
    /// Python values have no definitions, and are known by where they were made. For each place, its latest draw.
    std::vector<std::pair<Span, const FlowValue*>> m_draws;
};

/// Adds what `data[key]` does, as a reversal, a cut and new axes, and gives the last of these.
FlowValue& addSubscript(Dataflow& flow, const FlowValue& data, const Operand& key, const FlowValue* indices,
                        const TensorType& type, const StepPtr& step);

} // namespace shapescope
