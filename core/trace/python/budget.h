#pragma once

#include "core/base/cancel.h"
#include "core/base/temporarily.h"
#include "core/trace/python/limits.h"
#include "core/trace/value.h"

namespace shapescope::python {

class Faults;

/// Holds the running code to the limits in limits.h.
class Budget {
public:
    Budget(Faults& faults, const Cancel& cancel) : m_faults(faults), m_cancel(cancel) {}

    /// Throws Cancelled when asked to.
    void spend(std::int64_t steps);
    std::int64_t steps() const { return m_steps; }
    bool isExhausted() const { return m_steps > m_stepLimit; }
    /// Leaves enough for one more statement of the main module.
    void topUp();
    /// Forgets all that has been spent.
    void reset() { m_steps = m_work = 0; }

    /// Counts what an op has computed, in items.
    void addWork(std::int64_t items) { m_work += items; }
    std::int64_t work() const { return m_work; }

    /// How often a session has run a graph.
    std::int64_t graphRuns = 0;

    /// One level deeper, for as long as the result lives.
    Temporarily<int> nested() { return {m_depth, m_depth + 1}; }
    int depth() const { return m_depth; }
    bool isTooDeep() const { return m_depth >= maxDepth; }

    /// The value, or an Opaque if it is too large, is nested too deeply, or holds `container`.
    Value bounded(Value value, const Span& span, const Value* container = nullptr);

private:
    Faults& m_faults;
    const Cancel& m_cancel;
    std::int64_t m_steps = 0;
    std::int64_t m_stepLimit = maxSteps;
    std::int64_t m_work = 0;
    int m_depth = 0;
};

} // namespace shapescope::python
