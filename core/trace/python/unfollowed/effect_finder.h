#pragma once

#include "core/trace/python/unfollowed/conduct.h"
#include "core/trace/python/unfollowed/effects.h"

#include <set>

namespace shapescope::python {

struct Runtime;

/// Reads code without running it, to find its Effects. For each expression it works out the existing values that it may
/// give, along every path and through every function that may be called. It changes nothing.
class EffectFinder {
public:
    /// For code that stands in the running scope.
    explicit EffectFinder(Runtime& runtime, OwnPlaces own = {});

    Effects of(const Statements& statements) &&;
    Effects of(const syntax::Expression& expression) &&;
    Effects ofCall(const Value& callee, const std::vector<Given>& arguments) &&;
    Effects ofCall(const UnfollowedCall& call, const Conduct& conduct) &&;
    Effects ofCallbacks(const Values& callbacks) &&;

    /// As UnfollowedCall::patternOf. An Opaque goes by the expression that made it.
    std::string patternOf(const Values& values);

private:
    /// What the variables of one piece of code may hold. All calls of a function share one.
    struct Frame {
        /// Where the names are that it and its enclosing frames do not bind.
        NamespacePtr scope;
        Frame* enclosing = nullptr;
        const FunctionFacts* facts = nullptr; ///< Null for the outermost.
        std::map<std::string, Values, std::less<>> names;
        Values results;
        int pass = 0;
        bool isBeingRead = false;
    };

    struct Definition {
        Value function;
        Frame* frame = nullptr;
    };

    /// Reads twice, so that what a loop assigns at its end reaches its start.
    Effects settled(const std::function<void()>& readOnce);
    bool isSpent() const;

    // effect_statements.cpp
    void read(const syntax::Statement& statement, Frame& frame);
    void readUpdate(const syntax::AugmentedAssignment& update, Frame& frame);
    void bind(const std::string& name, const Values& values, Frame& frame);
    void assign(const syntax::Expression& target, const Values& values, Frame& frame);
    void assignAttribute(const Value& object, const std::string& name);
    void assignItem(const Value& object, const Values& keys, const Values& values);

    // effect_expressions.cpp
    Values valuesOf(const syntax::Expression& expression, Frame& frame);
    Values possibleValuesOf(const syntax::Expression& expression, Frame& frame);
    Values lookUp(const std::string& name, const Frame& frame) const;
    /// Nothing if the attribute is a library's, and has no value of its own.
    std::optional<Values> attributeOf(const Value& object, const std::string& name);
    Values subscripted(const syntax::Subscript& subscript, Frame& frame);
    Values itemsOf(const Values& containers);
    Values textOf(const syntax::Expression& expression, Frame& frame);
    Value freshList(Values items);
    Value functionFor(const syntax::Function& code, Frame& frame);

    // effect_calls.cpp
    Values resultsOf(const syntax::Call& call, Frame& frame);
    Values invoke(const Value& callee, const std::string& name, std::vector<Given> arguments);
    Values invoke(const UserFunction& function, const std::vector<Given>& arguments);
    Values invoke(UnfollowedCall call);
    void add(const UnfollowedCall& call, const Conduct& conduct);
    void callBack(const Value& value, bool callsAnyMethod, int depth = 0);

    Runtime& m_runtime;
    OwnPlaces m_own;
    Effects m_effects;
    Frame m_outermost;
    std::map<std::pair<const syntax::Function*, const Namespace*>, Frame> m_frames;
    /// The functions that the code itself defines, each with the frame that it stands in.
    std::map<const syntax::Function*, Definition> m_defined;
    std::map<const UserClass*, Value> m_instances;
    /// What the code assigns to attributes of that name, of whichever object.
    std::map<std::string, Values, std::less<>> m_attributes;
    /// The lists that stand for containers which the code itself makes.
    std::map<const void*, Value> m_fresh;
    std::set<const void*> m_calledBack;
    /// Off for code that is parsed only to be read once, whose tree does not last.
    bool m_callsFunctions = true;
    int m_pass = 0;
    int m_depth = 0;
    std::int64_t m_steps = 0;
};

/// Adds those that are not there yet, and tells whether there were any.
bool merge(Values& values, const Values& more);

} // namespace shapescope::python
