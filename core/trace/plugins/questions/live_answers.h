#pragma once

#include "core/trace/tracer.h"

namespace shapescope::python {

/// What a live run of the script has found out, for one trace. core/live/tensorflow has the implementation.
class LiveAnswers {
public:
    virtual ~LiveAnswers() = default;

    /// Before a stage is traced: puts real values in place of arguments. Gives the op to trace, which is another one
    /// if TensorFlow is to compute the stage.
    virtual const Op& open(const Op& op, Arguments& arguments, const CallSite& site) = 0;
    /// After that.
    virtual void close(TracedStage& stage) = 0;
    /// TensorFlow computes the stage that is open.
    virtual bool streams() const = 0;

    /// Of a variable that a function of the open stage reads from outside.
    virtual std::optional<Value> variable(const std::string& name) = 0;
    /// For the open stage's next py_function or the like. Empty if the live run knows of none.
    virtual MultiKernel pythonKernel(Call& call, const std::vector<TensorType>& results) = 0;
    /// The Python that this call runs is the live run's matter.
    virtual bool runsPython(const Span& call) const = 0;
    /// Of an `if` that always went the same way.
    virtual std::optional<bool> outcome(const Span& condition) = 0;
    /// Of a flag that the script's arguments have set.
    virtual std::optional<Value> flag(const std::string& name) const = 0;
};

} // namespace shapescope::python
