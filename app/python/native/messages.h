#pragma once

#include "core/inspect/open_file.h"

#include <nlohmann/json.hpp>

// The JSON that passes between the package and its library.

namespace shapescope::binding {

using Json = nlohmann::ordered_json;

/// From `file`, `folder`, `seed`, `pipeline`, `set` and `prefers_training`. Throws Error.
OpenFile openRequested(const Json& request, Inference extent, const Cancel& cancel);
/// The nest of the element, with a `kind`, `dtype` and `shape` at each leaf. Throws Error for what no array holds.
Json specJson(const ElementSpec& element);
/// Of a `snapshot`, or of a file as for `openRequested`. It gives `report`, as the command line's JSON, `text`, as it
/// prints it, a snapshot's `script`, and a few `thumbnails`.
Json checkedJson(const Json& request, const Cancel& cancel);
/// Of the exception that is being handled: its `text`, and its `diagnostic` as in a report.
Json failureJson();

} // namespace shapescope::binding
