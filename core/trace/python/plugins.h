#pragma once

#include "core/syntax/parse.h"
#include "core/trace/python/objects.h"
#include "core/trace/python/unfollowed/conduct.h"
#include "core/types/step.h"

// What the evaluator asks of a framework. The implementations are in core/trace/plugins.

namespace shapescope::python {

using Action = std::function<void()>;
using Thunk = std::function<Value()>;

/// The modules and builtins that are not written in the user's Python. A path is dotted, as in Value::Kind::Name.
class Library {
public:
    virtual ~Library() = default;

    /// The top-level module is surely installed, and no file of the project stands for it.
    virtual bool provides(std::string_view module) const = 0;
    /// The name needs no import.
    virtual bool predefines(std::string_view name) const = 0;
    virtual bool knows(std::string_view path) const = 0;
    /// Importing `*` from its module surely gives this name.
    virtual bool exports(const std::string& path) const = 0;
    /// The value of a constant, or else the Name.
    virtual Value named(const std::string& path, const CallSite& site) = 0;
    virtual Value call(std::string_view path, const Arguments& arguments, const CallSite& site) = 0;

    virtual bool hasMember(const Value& object, std::string_view name) const = 0;
    /// The value of a property, or a bound method.
    virtual std::optional<Value> member(const Argument& object, std::string_view name, const CallSite& site) = 0;
    /// Calls a method of `owner`, which is among `arguments`. Nothing if it has no such method.
    virtual std::optional<Value> callMember(const Value& owner, std::string_view name, const Arguments& arguments,
                                            const CallSite& site) = 0;
    /// The error for an attribute that the real object is known to lack. Its suspect is "object".
    virtual std::optional<Error> lacking(const Value& object, std::string_view name) const = 0;
    /// For a new instance of a subclass of a library's class: the object that has the members of that class.
    /// Nothing if these are not known.
    virtual std::optional<Value> baseOf(const Value& instance, const CallSite& site) = 0;
    /// Runs the body of a `with`.
    virtual void within(const Value& manager, const Action& body) = 0;

    virtual Conduct conductOf(const UnfollowedCall& call) const = 0;
    /// No call can change this Object.
    virtual bool isImmutable(const Value& object) const = 0;
};

/// How tensors and arrays behave where Python needs a value of its own. These throw Fault where the framework raises.
class Tensors {
public:
    virtual ~Tensors() = default;

    virtual Value truth(const Value& tensor, const Span& span) = 0;
    virtual Iterator::Contents rows(const Value& tensor, const Span& span, std::size_t most) = 0;
    /// As a dict holds it.
    virtual Value key(const Argument& tensor) = 0;
    /// As the Python value by which it indexes `object`.
    virtual Value index(const Argument& tensor, const Argument& object) = 0;
    virtual Error itemAssignmentError() const = 0;
    /// For an operator that gets the None of a size that is not known before running.
    virtual Error unknownSizeError(std::string_view symbol) const = 0;
    /// The Opaque that stands for text into which a tensor is formatted.
    virtual Value description(const Span& span) const = 0;

    /// A value of the type that both have, whose contents are not known because of `cause`; or else that Opaque.
    virtual Value either(const Value& first, const Value& second, const Value& cause) = 0;
    /// Why its contents are not known; null if nothing that was not followed has a part in them.
    virtual const Opaque* taintOf(const Value& tensor) = 0;
};

/// Gives Python's control flow another meaning where a tensor decides.
class ControlFlow {
public:
    enum class Misuse { ReturnWithoutElse, ConditionBecomesTensor, ExitFromPythonLoop };

    virtual ~ControlFlow() = default;

    virtual bool converts(const Value& condition) const = 0;
    virtual Value negate(const Argument& operand, const CallSite& site) = 0;
    virtual Value logical(bool isAnd, const Argument& left, const Thunk& right, const Span& span) = 0;
    virtual Value choose(const Argument& condition, const Thunk& first, const Thunk& second, const Span& span) = 0;
    virtual void branch(const syntax::If& statement, const Argument& condition) = 0;
    /// The first value of a `while`'s condition, if it takes that to tell whether the loop is converted.
    virtual std::optional<Value> tryCondition(const syntax::Expression& condition) = 0;
    /// A `for` over `sequence`, or a `while`.
    virtual void loop(const syntax::Statement& statement, const syntax::Block& body,
                      const std::optional<Argument>& sequence) = 0;
    /// Runs the rest of a block only where a tensor has not decided to leave it.
    virtual void guardRest(const syntax::Block& block, std::size_t from) = 0;
    virtual Error errorFor(Misuse misuse) const = 0;
};

/// Puts a person's answers in place of what is not known, and notes what else to ask.
class Answers {
public:
    virtual ~Answers() = default;

    /// Sees the value of each expression, and gives the value to go on with.
    virtual Value review(const syntax::Expression& expression, Value value, bool hasUnknownPart) = 0;
    /// For the expression that is written there; null if there is none.
    virtual const Value* answerFor(const Span& span) const = 0;
    /// How a live run has decided that condition. For one that `isKnown`, only if its value may not be the real one.
    virtual std::optional<bool> outcomeOf(const Span& condition, bool isKnown) = 0;
    /// The fault may come from a value that is not the script's own, so it is a question and no error.
    virtual bool excuses(const Fault& fault) const = 0;
    /// The Opaque that stands for the result of such a fault.
    virtual Value excuse(const Fault& fault) = 0;
};

/// Is told what the evaluator does.
class Observer {
public:
    virtual ~Observer() = default;

    /// Before any of it runs.
    virtual void loaded(const syntax::Module& /*module*/) {}
    virtual void starting(const syntax::Statement& /*statement*/) {}
    /// Not after a fault that goes on to a caller or a handler.
    virtual void finished(const syntax::Statement& /*statement*/) {}
    virtual void turning(const syntax::For& /*loop*/, Index /*turn*/) {}
    /// `name` is the last word of what is called.
    virtual void calling(std::string_view /*name*/, const Arguments& /*arguments*/) {}
    /// The parameters have their values in `names`, and the caller is still running.
    virtual void entering(const UserFunction& /*function*/, const NamespacePtr& /*names*/,
                          const Arguments& /*arguments*/) {}
    /// Before a variable or an attribute is set.
    virtual void assigning(const NamespacePtr& /*home*/, const std::string& /*name*/, const Value& /*value*/) {}
    virtual void unfollowed(const UnfollowedCall& /*call*/, const Conduct& /*conduct*/, const Value& /*result*/) {}
    /// Both alternatives were run, starting when there were that many stages. `condition` is nowhere unless an answer
    /// for it would decide.
    virtual void undecided(const Span& /*condition*/, const Value& /*cause*/, std::size_t /*stagesBefore*/) {}
};

struct Plugins {
    Library* library = nullptr;
    Tensors* tensors = nullptr;
    ControlFlow* controlFlow = nullptr;
    Answers* answers = nullptr;
    std::vector<Observer*> observers;
    /// May put another value in the place of an expression's. Mostly it is empty.
    std::function<void(const syntax::Expression&, Value&)> amend;
};

} // namespace shapescope::python
