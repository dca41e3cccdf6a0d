#pragma once

#include "core/trace/registry.h"

// The arguments of a stage's call, as they are written.

namespace shapescope {
class Tracer;
}

namespace shapescope::python {

/// The name of each argument's parameter; empty where there is none.
std::vector<std::string> parameterNames(const Op& op, const Arguments& arguments);
bool takesDatasets(const Op& op, std::string_view parameter);
bool isRequired(const Op& op, std::string_view parameter);
/// Where each item is written; none unless `span` is a display with as many.
std::vector<Span> itemSpans(const Value& nest, const Span& span);
/// Applies `change` to each part of an argument that was written on its own.
Value byPart(const Value& value, const Span& span, const std::function<Value(const Value&, const Span&)>& change);
/// What lets a stage's type be worked out without the argument, where that plays no part in it.
std::optional<Value> neutralFor(Tracer& tracer, std::string_view parameter, const Argument& argument,
                                bool dropsRemainder);

} // namespace shapescope::python
