#pragma once

#include "core/base/pipeline.h"

namespace shapescope {

class Interpreter;

/// Traces the parameters, the definitions and then the stages, so that stage N of the trace is `stages[N - 1]`,
/// whatever is wrong with it. `overrides` replace parameters and the variables of the definitions.
void tracePipeline(const Pipeline& pipeline, const Settings& overrides, Interpreter& interpreter);

/// Makes each of these names stand for its value, whatever the code assigns to it. A type alone, or a value for an
/// expression, answers a question.
void pinSettings(const Settings& settings, const std::string& file, Interpreter& interpreter);

} // namespace shapescope
