#pragma once

#include "core/trace/call.h"

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

// Branches and loops inside a graph, for tf.cond, tf.while_loop and the Python that AutoGraph turns into them.

namespace shapescope {

/// An object that passes through branches and loops as one tensor, as a TensorArray does.
class Carrier : public PythonObject {
public:
    virtual Symbol cargo() const = 0;
    virtual Value withCargo(Symbol cargo) const = 0;
};

/// The leaves of nested lists, tuples and dicts, in tf.nest's order. None is a leaf.
Values leavesOf(const Value& nest);
/// A nest like `nest`, of the same Python types, that holds `leaves`.
Value withLeaves(const Value& nest, const Values& leaves);
/// Lists and tuples count as alike.
bool sameNest(const Value& first, const Value& second);

/// A value that is read only where it was never meant to be computed.
Symbol neverRead(Call& call, const TensorType& type);
/// The effect of a node that runs these functions.
Effect effectOf(const std::vector<FunctionPtr>& functions);
/// The one item of a condition, while running.
bool conditionHolds(const Tensor& condition);

struct Branch {
    std::shared_ptr<Graph> graph;
    /// A nest for each result; nothing where this branch's result will not be read.
    std::vector<std::optional<Value>> results;
    std::string parameter; ///< Of the call, for blame.
    std::string title;     ///< For messages: "the true branch".
};

/// A bool picks the first of two branches if it is true; an integer picks by position, or else the last.
/// `names` says what each result is, for messages.
Values emitBranches(Call& call, const Symbol& selector, const std::vector<Branch>& branches,
                    const std::vector<std::string>& names);

struct Loop {
    struct Variable {
        std::string name; ///< For messages.
        Value initial;    ///< A nest.
        /// For each leaf, the shape that it keeps, if that is not the shape that it starts with.
        std::vector<std::optional<StaticShape>> invariants;
    };

    std::vector<Variable> variables;
    std::string parameter; ///< Of the call: the one that holds the initial values, for blame.
    std::function<Symbol(const Values&)> test;
    /// Gives the variables' next values. Any further values are results that only a turn of the loop makes.
    std::function<Values(const Values&)> body;
    Symbol mostTurns; ///< May be null.
};

/// Gives what the body gives on its last turn.
Values emitLoop(Call& call, const Loop& loop);

} // namespace shapescope
