#pragma once

#include "core/types/element_type.h"
#include "core/types/step.h"

namespace shapescope {

class Run;

using Chunk = std::vector<Element>;

/// One pass over a dataset. It is used by one thread at a time.
class Iterator {
public:
    virtual ~Iterator() = default;

    /// Appends between 1 and `wanted` elements, or none at the end and ever after. Throws nothing but Cancelled.
    virtual void pull(Chunk& out, std::size_t wanted) = 0;
};
using IteratorPtr = std::unique_ptr<Iterator>;

/// A stage's immutable description; each pass makes a fresh iterator.
class Dataset : public Object {
public:
    virtual IteratorPtr iterate(Run& run) const = 0;
};
using DatasetPtr = std::shared_ptr<const Dataset>;

/// An iterator that makes one element at a time, and may throw.
class ElementIterator : public Iterator {
public:
    /// An Error from `next` becomes a failed element that surfaces at `step`.
    ElementIterator(Run& run, StepPtr step) : m_run(run), m_step(std::move(step)) {}

    void pull(Chunk& out, std::size_t wanted) final;

protected:
    /// False at the end. Before it throws, it sets the element's lineage and moves past what was wrong, since
    /// ignore_errors calls it again.
    virtual bool next(Element& element) = 0;
    Run& run() const { return m_run; }
    const StepPtr& step() const { return m_step; }
    /// How many elements the pull under way still wants, the next one included.
    std::size_t wanted() const { return m_wanted; }

private:
    Run& m_run;
    StepPtr m_step;
    std::size_t m_wanted = 0;
    bool m_ended = false;
};

/// Roughly how many bytes these tensors keep alive.
std::size_t weightOf(std::span<const Tensor> components);
/// The same, with the lineages of its examples.
std::size_t weightOf(const Element& element);
/// A pull stops early once its elements weigh this much.
inline constexpr std::size_t chunkWeight = std::size_t{2} << 20;
/// No pull asks for more.
inline constexpr std::size_t chunkLength = 4096;

} // namespace shapescope
