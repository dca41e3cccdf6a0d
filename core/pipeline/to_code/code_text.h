#pragma once

#include "core/base/pipeline.h"

#include <string>
#include <string_view>
#include <vector>

// Pieces of a script's text, for python_code.cpp.

namespace shapescope {

/// A setting's code as one expression that can stand among arguments, with the values that answer for its parts.
std::string expressionText(const std::string& code, const Settings& answers = {});
/// The definitions, without the assignments that parameters override, and with the answers in their functions.
std::string definitionsText(const Pipeline& pipeline);
/// It states a type, and no value.
bool isTypeAlone(std::string_view answer);
/// `head(arguments)`, with a line for each argument if they do not fit on one.
std::string callText(std::string_view head, const std::vector<std::string>& arguments);
/// Each line behind a `#`.
std::string commentText(std::string_view text);

} // namespace shapescope
