#include "core/engine/dataset.h"

#include "core/engine/run.h"
#include "core/tensor/composite.h"

namespace shapescope {

void ElementIterator::pull(Chunk& out, std::size_t wanted) {
    m_run.cancel.check();
    std::size_t weight = 0;
    for (m_wanted = wanted; m_wanted > 0 && !m_ended && weight < chunkWeight; --m_wanted) {
        Element& element = out.emplace_back();
        try {
            m_ended = !next(element);
        } catch (const Fault& fault) {
            element.failure = failureOf(fault, m_run, element);
        } catch (const Error& error) {
            element.failure = failureOf(Fault(error, m_step), m_run, element);
        }
        if (m_ended) {
            out.pop_back();
        } else if (element.failure) {
            element.components.clear();
            return;
        } else {
            weight += weightOf(element);
        }
    }
}

std::size_t weightOf(std::span<const Tensor> components) {
    std::size_t weight = 0;
    for (const Tensor& component : components) {
        const Tensor& values = component.dtype() == DType::Variant ? storedValues(component) : component;
        const auto count = static_cast<std::size_t>(values.size());
        const std::size_t text = values.dtype() == DType::String && count > 0 ? values.stringAt().size() : 0;
        weight += sizeof(Tensor) + count * (itemSize(values.dtype()) + text);
    }
    return weight;
}

std::size_t weightOf(const Element& element) {
    return weightOf(element.components) + (element.lineage.parts ? element.lineage.parts->size() * sizeof(Lineage) : 0);
}

} // namespace shapescope
