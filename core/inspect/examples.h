#pragma once

#include "core/inspect/spec.h"

namespace shapescope {

/// One example among those that leave a stage.
struct ExampleIndex {
    /// In place of `element`: the first one that fails, wherever it is.
    static constexpr Index firstFailure = -1;

    /// Failed elements count too.
    Index element = 0;
    /// Within a batch.
    Index position = 0;

    bool operator==(const ExampleIndex&) const = default;
};

/// One element seen as the examples in it: one, or those of a batch.
class Examples {
public:
    /// `element` must outlive this.
    Examples(const DatasetSpec& type, const Element& element);

    Index count() const { return m_count; }
    /// A tensor of no items if there is none.
    Tensor image(Index i) const { return m_image < 0 ? Tensor() : part(m_image, i); }
    /// The example's share of a component, as a dense tensor. One of no items if it has none, or that is not dense.
    Tensor part(int component, Index i) const;
    std::optional<Index> label(Index i) const;
    RecordId record(Index i) const;

private:
    const Element& m_element;
    int m_image = -1;
    int m_label = -1;
    /// How many leading axes of the image count examples.
    int m_axes = 0;
    Index m_count = 1;
};

} // namespace shapescope
