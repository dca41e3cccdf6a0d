#pragma once

#include "core/trace/python/calls.h"

// The user's own classes and their instances.

namespace shapescope::python {

struct Runtime;

void defineClass(Runtime& runtime, const syntax::ClassDefinition& definition);
Value blankInstance(Runtime& runtime, const std::shared_ptr<UserClass>& type);
Value construct(Runtime& runtime, const std::shared_ptr<UserClass>& type, const Arguments& arguments,
                const CallSite& site);
Value callInstance(Runtime& runtime, const Value& instance, const Arguments& arguments, const CallSite& site,
                   Calls::Conversion conversion);
/// `receiver` is an instance or a class. With `after`, only the ancestors that follow that class are searched.
std::optional<Value> classMember(Runtime& runtime, const Value& receiver, const UserClass* after, std::string_view name,
                                 const CallSite& site);
Value makeSuper(const Runtime& runtime, const Span& span);
/// The function itself, under any decorators that only wrap it; null if it is none.
std::shared_ptr<UserFunction> functionIn(const Value& member);

} // namespace shapescope::python
