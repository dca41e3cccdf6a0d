#pragma once

#include "core/pipeline/plan.h"

namespace shapescope::ui {

/// The components that most likely hold the image and the label; -1 where there is none.
struct Roles {
    int image = -1;
    int label = -1;

    static Roles of(const DatasetType& type);
};

/// One element seen as the examples in it: one, or those of a batch.
class Examples {
public:
    /// `element` must outlive this.
    Examples(const DatasetType& type, const Roles& roles, const Element& element);

    Index count() const { return m_count; }
    /// A tensor of no items if there is none.
    Tensor image(Index i) const;
    std::optional<Index> label(Index i) const;
    RecordId record(Index i) const;

private:
    const Element& m_element;
    Roles m_roles;
    /// How many leading axes of the image count examples.
    int m_axes = 0;
    Index m_count = 1;
};

} // namespace shapescope::ui
