#pragma once

#include "core/base/pipeline.h"
#include "core/trace/tracer.h"

#include <string>
#include <vector>

namespace shapescope {

/// A function or method of a script that makes a dataset, going by its text.
struct Builder {
    /// "input_fn", "Loader.build", or "Loader" for a constructor.
    std::string name;
    Span definition;
    /// Python that calls it, with `...` for each value that it needs and `given` lacks.
    std::string call;
    /// Another builder mentions it.
    bool isHelper = false;

    /// The last stage that was made while it ran; 0 if none.
    int lastStage(const Trace& trace) const;
    /// It was traced as the function of a stage, or for one.
    bool servesStage(const Trace& trace) const;
};

/// In the order in which they are written.
std::vector<Builder> buildersIn(const std::string& script, const Settings& given = {});

} // namespace shapescope
