#pragma once

#include "core/engine/dataset.h"
#include "core/ops/python/bodies/crossing.h"

namespace shapescope {

namespace python {
class Body;
}

/// The elements that a function of the user's yields. Kernels may capture it.
class GeneratorSource {
public:
    /// `question` is the expression that is asked for if the function cannot be followed.
    GeneratorSource(Call& call, const Value& function, const Span& question, python::ElementReader read);

    /// The function's arguments are the frame's inputs from `first` on.
    DatasetPtr dataset(const Frame& in, int first = 0) const;

private:
    friend class GeneratorPass;

    std::shared_ptr<python::Body> m_body;
    python::ElementReader m_read;
    StepPtr m_step;
    /// It is made anew for each element of another dataset.
    bool m_isInner;
};

} // namespace shapescope
