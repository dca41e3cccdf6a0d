#pragma once

#include "core/graph/frame.h"

namespace shapescope {

/// Bounds the loops of a kernel where the environment is bounded. One that is made while another lives on the same
/// thread shares that one's allowance, so that loops within loops end too.
class WorkMeter {
public:
    explicit WorkMeter(const Environment& environment);
    WorkMeter(const WorkMeter&) = delete;
    WorkMeter& operator=(const WorkMeter&) = delete;
    ~WorkMeter();

    /// For one turn that handled these tensors. Throws code::Unsupported once the allowance is spent.
    void countTurn(std::span<const Tensor> values);

private:
    bool m_isBounded;
};

} // namespace shapescope
