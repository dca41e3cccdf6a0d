#pragma once

#include "core/base/error.h"
#include "core/base/source.h"
#include "core/tensor/element.h"

namespace shapescope {

struct Step;

/// An element that took part in a failure, as it entered the failing stage.
struct Witness {
    std::vector<RecordPlace> records; ///< The first few that it was made from.
    std::vector<Tensor> components;
};

/// An Error with the place where it surfaced.
struct Fault : Error {
    std::shared_ptr<const Step> step; ///< For the checks. Null where no call failed.
    Span span;                        ///< What to underline.
    int stage = 0;
    /// While running: the values of the step's tensor operands, by parameter name.
    std::vector<std::pair<std::string, Tensor>> seen;
    std::vector<Witness> witnesses;

    Fault(Error error, std::shared_ptr<const Step> step);
    Fault(Error error, Span span, int stage) : Error(std::move(error)), span(std::move(span)), stage(stage) {}
};

} // namespace shapescope
