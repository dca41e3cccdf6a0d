#pragma once

#include "core/trace/value.h"

#include <optional>
#include <string>
#include <string_view>

// What is known of Python's and TensorFlow's names beyond the ops in the registry.

namespace shapescope::python {

/// The path under which the registry knows an imported one: "tensorflow.compat.v2.image" is "tf.image".
std::string canonicalPath(std::string path);
/// A module of Python's own or a well-known library, which no file of the project can stand for.
bool isLibrary(std::string_view topLevelName);
/// Python defines it in every module.
bool isBuiltinName(std::string_view name);
/// Whether the value is an instance of the library's class; nothing if that class is not known.
std::optional<bool> isInstanceOf(const Value& value, std::string_view classPath);
/// The real object is known to have no such attribute.
bool surelyLacks(const Value& object, std::string_view attribute);
/// What to write in place of an attribute that a tensor lacks; empty if nothing comes to mind.
std::string_view tensorAttributeHelp(std::string_view attribute);

} // namespace shapescope::python
