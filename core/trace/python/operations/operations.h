#pragma once

#include "core/syntax/tree.h"
#include "core/trace/python/objects.h"
#include "core/types/step.h"

namespace shapescope::python {

struct Runtime;

/// Python's data model: what operators, subscripts, attributes and the builtins do with values. The evaluator and the
/// ops in core/ops both work through it. What cannot be followed gives an Opaque; what Python refuses throws Fault.
class Operations {
public:
    explicit Operations(Runtime& runtime) : m_runtime(runtime) {}

    // attributes.cpp
    Value attribute(const Argument& object, std::string_view name, const CallSite& site);
    std::optional<Value> findAttribute(const Argument& object, std::string_view name, const CallSite& site);
    void setAttribute(const Value& object, const std::string& name, const Value& value, const CallSite& site);
    /// Nothing if the object has no such method.
    std::optional<Value> callMethod(const Argument& object, std::string_view name, const Arguments& arguments,
                                    const CallSite& site);

    // items.cpp
    Value item(const Argument& object, const Argument& key, const CallSite& site);
    void setItem(const Argument& object, const Argument& key, const Value& value, const CallSite& site);
    void deleteItem(const Argument& object, const Argument& key, const CallSite& site);
    /// `fallback` is what a defaultdict calls for a key that it lacks, or the number that a Counter gives.
    void setDefault(const Value& dict, const Value& fallback) { m_dictDefaults.emplace_back(dict, fallback); }
    bool isCounter(const Value& dict) const;

    // operators.cpp, comparisons.cpp and operations.cpp
    Value unary(syntax::UnaryOperator operation, const Argument& operand, const CallSite& site);
    Value binary(syntax::BinaryOperator operation, const Argument& left, const Argument& right, const CallSite& site);
    /// As `left += right`: a mutable `left` is changed, and is the result.
    Value inPlace(syntax::BinaryOperator operation, const Argument& left, const Argument& right, const CallSite& site);
    Value compare(syntax::ComparisonOperator operation, const Argument& left, const Argument& right,
                  const CallSite& site);

    // protocols.cpp
    /// A bool, or an Opaque.
    Value truth(const Value& value, const Span& span);
    Iterator::Contents contents(const Value& iterable, const Span& span, std::size_t most = SIZE_MAX);
    /// Throws code::Unsupported unless all the items are known.
    Values iterate(const Value& iterable, const Span& span);
    /// The key as a dict holds it. Throws for one that Python cannot hash.
    Value hashable(const Argument& key);

    // formatting.cpp
    /// `str(value)`, or an Opaque.
    Value text(const Value& value, const Span& span);
    /// `format(value, specification)` after a conversion such as `!r`, or an Opaque.
    Value formatted(const Value& value, char conversion, std::string_view specification, const Span& span);

    // operations.cpp
    bool isCallable(const Value& value) const;
    /// `super()` in the running method.
    Value makeSuper(const Span& span) const;
    [[noreturn]] void fail(const Span& span, Error error, const Arguments& operands = {}) const;
    /// As Budget's.
    void spend(std::int64_t steps);
    Value bounded(Value value, const Span& span, const Value* container = nullptr);

private:
    Value unknown(const Span& span, std::string reason);
    std::optional<Value> objectMember(const Argument& object, std::string_view name, const CallSite& site);
    Index position(const Argument& key, const Argument& object);
    std::vector<Index> positions(const Argument& slice, const Argument& object, Index length);
    Value dictItem(const Argument& object, const Argument& key, const CallSite& site);
    Value arithmetic(syntax::BinaryOperator operation, const Value& left, const Value& right, const Span& span);
    std::optional<Value> combined(syntax::BinaryOperator operation, const Value& left, const Value& right,
                                  const Span& span);
    std::optional<Value> overloaded(std::string_view method, std::string_view mirrored, const Argument& left,
                                    const Argument& right, const CallSite& site);
    [[noreturn]] void refuseOperands(std::string_view symbol, const Argument& left, const Argument& right,
                                     const Span& span) const;
    Value contains(const Argument& container, const Argument& member, const CallSite& site);
    Value order(syntax::ComparisonOperator operation, const Argument& left, const Argument& right,
                const CallSite& site);
    Value percentFormatted(const Value& format, const Value& values, const Span& span);

    Runtime& m_runtime;
    DictEntries m_dictDefaults;
};

/// "add" for `+`, as in `__add__`.
std::string methodOf(syntax::BinaryOperator operation);

} // namespace shapescope::python
