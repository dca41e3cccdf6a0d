#pragma once

#include "core/trace/python/plugins.h"

namespace shapescope::python {

struct Runtime;

/// TensorFlow's tensors and NumPy's arrays, as Python's own operations find them.
class TensorValues : public Tensors {
public:
    explicit TensorValues(Runtime& runtime) : m_runtime(runtime) {}

    Value truth(const Value& tensor, const Span& span) override;
    Iterator::Contents rows(const Value& tensor, const Span& span, std::size_t most) override;
    Value key(const Argument& tensor) override;
    Value index(const Argument& tensor, const Argument& object) override;
    Error itemAssignmentError() const override;
    Error unknownSizeError(std::string_view symbol) const override;
    Value description(const Span& span) const override;
    Value either(const Value& first, const Value& second, const Value& cause) override;
    const Opaque* taintOf(const Value& tensor) override;

private:
    /// The Opaque for values that are not at hand.
    Value absent(const Value& tensor, const Span& span, std::string reason);

    Runtime& m_runtime;
    /// For each slot of the outermost graph that descends from an unknown tensor: why that is unknown.
    std::map<int, std::shared_ptr<const Opaque>> m_taints;
    /// How many nodes of that graph `m_taints` takes into account.
    std::size_t m_nodesSeen = 0;
};

} // namespace shapescope::python
