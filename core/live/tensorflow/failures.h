#pragma once

#include "core/live/recording.h"
#include "core/trace/call.h"

#include <nlohmann/json_fwd.hpp>

// What goes wrong in the live run's Python, as faults of the traced script.

namespace shapescope::live {

/// The absolute path of the file that it lies in, as the probe names it.
std::string pathOf(const Span& span);
/// The `text` of a reply's place, nearest to its line. It lies in `near`'s source if that is its file.
Span spanAt(const nlohmann::json& place, const Span& near, const Recording& recording);
/// Of an element or of a py_function, as a fault of `step`.
Fault faultFrom(const nlohmann::json& failure, const StepPtr& step, const Recording& recording);
/// The exception that has ended the script, in one line.
Error errorFrom(const RecordedError& failure);
/// For an argument that mixes text and numbers. `reply` is the one for that argument.
Fault mixtureFault(Call& call, const Span& argument, const nlohmann::json& reply);

} // namespace shapescope::live
