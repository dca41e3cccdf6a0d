#pragma once

#include "core/base/text.h"
#include "core/trace/convert.h"
#include "core/trace/definer.h"
#include "core/trace/interpreter.h"
#include "core/trace/python/limits.h"
#include "core/trace/python/operations/operations.h"
#include "core/trace/tracer.h"

// For ops that work on Python's own values.

namespace shapescope::python {

inline Interpreter& interpreterOf(const Call& call) {
    return call.tracer().interpreter();
}
inline Operations& stateOf(const Call& call) {
    return interpreterOf(call).operations();
}
/// Throws code::Unsupported, with the Opaque's own place and reason, if the value is one.
const Value& known(const Call& call, const Value& value);
/// All the items of an iterable; throws code::Unsupported unless they are known.
Values itemsOf(const Call& call, const Value& iterable);
bool holds(const Call& call, const Value& condition);
/// Adds the items, or the counts in a dict, to a Counter.
void countInto(const Call& call, const Value& counts, const Value& items);
/// A str, bytes or a pathlib.Path, as text.
std::string pythonText(const Call& call, const Value& path);
/// The positional arguments `args` and the keyword arguments `kwargs`, for passing on.
Arguments forwarded(const Call& call);

void defineBuiltins(const Definer& define);
void defineIteration(const Definer& define);
void defineContainers(const Definer& define);
void defineTextMethods(const Definer& define);
void defineNumbers(const Definer& define);
void defineModules(const Definer& define);
void definePaths(const Definer& define);
void defineFiles(const Definer& define);
void defineDataHelpers(const Definer& define);
void defineFlags(const Definer& define);
void definePatterns(const Definer& define);
void defineTools(const Definer& define);
void defineTypes(const Definer& define);
void defineShapes(const Definer& define);

} // namespace shapescope::python
