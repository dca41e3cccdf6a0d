#pragma once

#include <string>
#include <string_view>

namespace shapescope::testing {

/// Gives the bytes to one of our parsers, as a file in `folder` where it needs one, and checks and runs what comes of
/// them. An Error is a proper answer; any other exception escapes.
/// The targets are python, script, pipeline, pickle, numpy, idx, tfrecord, csv, image and recording.
void feed(std::string_view target, std::string_view bytes, const std::string& folder);

} // namespace shapescope::testing
