#include "core/trace/python/budget.h"

#include "core/base/text.h"
#include "core/trace/python/faults.h"

#include <algorithm>

namespace shapescope::python {
namespace {

/// False if the nest is too deep or too large, or holds `container`. Counts its items in `seen`.
bool isModest(const Value& nest, const Value* container, int depth, std::size_t& seen) {
    const bool isDict = nest.is(Value::Kind::Dict);
    if (!isDict && !nest.isSequence())
        return true;
    seen += isDict ? nest.entries().size() : nest.items().size();
    if (depth > maxContainerDepth || seen > 5 * maxItems || (container && nest.identical(*container)))
        return false;
    const auto isFine = [&](const Value& item) { return isModest(item, container, depth + 1, seen); };
    return isDict ? std::ranges::all_of(nest.entries(), isFine, &DictEntries::value_type::second)
                  : std::ranges::all_of(nest.items(), isFine);
}

} // namespace

void Budget::spend(std::int64_t steps) {
    m_steps += steps;
    m_cancel.check();
}

void Budget::topUp() {
    m_stepLimit = std::max(m_stepLimit, m_steps + spareSteps);
}

Value Budget::bounded(Value value, const Span& span, const Value* container) {
    if (value.isText()) {
        spend(std::ssize(value.text()) / 256);
        if (value.text().size() > maxTextBytes)
            return m_faults.unknown(span, "This text is longer than " + counted(maxTextBytes, "byte"));
    }
    std::size_t seen = 0;
    const bool fits = isModest(value, container, 0, seen);
    spend(static_cast<std::int64_t>(seen / 8));
    return fits ? std::move(value)
                : m_faults.unknown(span, "This collection is too large, is nested too deeply, or holds itself");
}

} // namespace shapescope::python
