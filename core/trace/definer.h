#pragma once

#include "core/trace/call.h"

#include <string>
#include <string_view>

namespace shapescope {

/// Registers ops briefly. `names` is the op's name and then its aliases, with spaces between.
class Definer {
public:
    explicit Definer(Registry& registry, Semantics semantics = {}) : m_registry(registry), m_semantics(semantics) {}

    /// For ops of this kind: `define.as(OpKind::Cast).function(...)`. An op that only calls others needs none.
    Definer as(OpKind kind, Traits traits = {}) const { return Definer(m_registry, {kind, traits}); }
    Definer as(Semantics semantics) const { return Definer(m_registry, semantics); }
    /// For ops with further traits.
    Definer with(Traits traits) const { return as(m_semantics.kind, m_semantics.traits | traits); }
    /// For another spelling of a registered op, with its operands in the same order.
    Definer like(std::string_view name) const;

    void function(std::string_view names, std::string parameters, std::string_view help, TraceFunction trace) const;
    /// Applies to the values of a ragged tensor too.
    void elementwise(std::string_view names, std::string parameters, std::string_view help, TraceFunction trace) const;
    /// Is traced even if its arguments are or hold values that are not known.
    void tolerant(std::string_view names, std::string parameters, std::string_view help, TraceFunction trace) const;
    /// Tolerant, and makes or changes a model.
    void modelling(std::string_view names, std::string parameters, std::string_view help, TraceFunction trace) const;
    /// Of an object, which is its one parameter, `self`.
    void property(std::string_view names, std::string_view help, TraceFunction trace) const;
    void constant(std::string_view names, std::string_view help, TraceFunction trace) const;
    /// Takes anything, changes nothing that a pipeline can see, and gives None.
    void ignored(std::string_view names, std::string_view help) const;

private:
    void add(std::string_view names, Op op) const;

    Registry& m_registry;
    Semantics m_semantics;
};

/// "a.x a.y b.x b.y" from "a. b." and "x y".
std::string namesUnder(std::string_view prefixes, std::string_view names);

} // namespace shapescope
