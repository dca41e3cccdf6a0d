#pragma once

#include "core/facts/dataflow.h"

// A look into the file that a source reads.

namespace shapescope::checks {

using Rows = std::vector<std::vector<std::string>>;
/// The first rows of a file, cut into fields. Throws Error.
Rows firstRows(const std::string& path, char delimiter, std::size_t count);

enum class FirstLine { Header, Data, Unclear };
/// By comparing which of its fields are numbers with the line below. `reader` is the call that has the delimiter.
FirstLine firstLineOf(const FlowStage& source, const Step& reader);

} // namespace shapescope::checks
