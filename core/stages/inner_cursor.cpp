#include "core/stages/inner_cursor.h"

#include "core/engine/run_state.h"

namespace shapescope {
namespace {

bool hasRecord(const Lineage& lineage) {
    return lineage.record.source >= 0 || (lineage.parts && std::ranges::any_of(*lineage.parts, hasRecord));
}

} // namespace

bool InnerCursor::next(Element& element, std::size_t expected) {
    // Only Cancelled is thrown in between, and that ends the run.
    ++m_run.state().wholeDepth;
    if (!m_cursor)
        m_cursor.emplace(m_dataset->iterate(m_run));
    const bool hasNext = m_cursor->next(element, expected);
    --m_run.state().wholeDepth;
    if (!hasNext || hasRecord(element.lineage))
        return hasNext;
    element.lineage = m_lineage;
    if (element.failure) {
        Fault fault = *element.failure;
        if (fault.witnesses.empty())
            fault.witnesses.emplace_back();
        for (Witness& witness : fault.witnesses)
            witness.records = m_run.placesOf(m_lineage);
        element.failure = std::make_shared<Fault>(std::move(fault));
    }
    return true;
}

} // namespace shapescope
