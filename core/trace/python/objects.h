#pragma once

#include "core/trace/value.h"

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace shapescope::syntax {
struct Function;
}

// The objects that Python code itself makes.

namespace shapescope::python {

struct FunctionFacts;
struct UserClass;

using Kind = Value::Kind;
using Variables = std::map<std::string, Value, std::less<>>;

struct Namespace {
    enum class Kind { Module, Function, Class, Comprehension };

    Kind kind = Kind::Module;
    std::shared_ptr<Namespace> parent;
    const FunctionFacts* facts = nullptr; ///< Of a function.
    Variables variables;
    /// Of a module: any name may be defined in it, as after `from unknown import *`.
    bool isOpenEnded = false;
    /// Of a module: the modules of libraries from which it imports `*`.
    std::vector<std::string> starred;
};
using NamespacePtr = std::shared_ptr<Namespace>;

struct UserFunction : PythonObject {
    enum class Binding { Method, Static, Class, Property };
    /// Whether tensors may decide its control flow.
    enum class Conversion { AsItsCaller, Always, Never };

    std::string typeName() const override { return "function"; }
    std::string repr() const override { return "<function " + name + ">"; }

    std::string name;
    const syntax::Function* code = nullptr;
    Span definition;
    NamespacePtr closure;
    std::vector<std::optional<Value>> defaults; ///< One for each parameter.
    std::weak_ptr<UserClass> owner;
    Binding binding = Binding::Method;
    Conversion conversion = Conversion::AsItsCaller;
    std::optional<Value> setter; ///< Of a property.
};

/// A function with some of its arguments filled in: a bound method, or functools.partial.
struct BoundFunction : PythonObject {
    static Value make(Value function, Arguments arguments);
    std::string typeName() const override { return "method"; }

    Value function;
    Arguments arguments;
};

/// A callable that is written in C++ and made while tracing.
struct NativeFunction : PythonObject {
    using Body = std::function<Value(Interpreter&, const Arguments&, const CallSite&)>;

    static Value make(Body body, Value wrapped = {});
    std::string typeName() const override { return "builtin_function"; }
    std::optional<Value> call(Interpreter& interpreter, const Arguments& arguments, const CallSite& site) override {
        return body(interpreter, arguments, site);
    }

    Body body;
    /// The function that it decorates; else None.
    Value wrapped;
};

struct UserClass : PythonObject {
    enum class Form { Plain, Dataclass, NamedTuple };

    std::string typeName() const override { return "type"; }
    std::string repr() const override { return "<class '" + name + "'>"; }
    /// In this class and its ancestors; with `after`, only in those that follow it.
    const Value* find(std::string_view member, const UserClass* after = nullptr) const;
    bool derivesFrom(const UserClass& other) const;

    std::string name;
    Span nameSpan;
    Form form = Form::Plain;
    NamespacePtr members = std::make_shared<Namespace>();
    /// In the order in which they are searched.
    std::vector<std::shared_ptr<UserClass>> ancestors;
    /// An ancestor from a library, whose members are not known: "enum.Enum".
    std::string foreignBase;
    std::vector<std::string> fields; ///< The annotated names.
};

struct Instance : PythonObject {
    std::string typeName() const override { return "object"; }
    std::string repr() const override { return "<" + type->name + " object>"; }
    /// As Library::baseOf gave it; null if it has none. It is among the members, which are cleared in the end.
    const Value* base() const {
        const auto found = members->variables.find("__base__");
        return found == members->variables.end() ? nullptr : &found->second;
    }

    std::shared_ptr<UserClass> type;
    NamespacePtr members = std::make_shared<Namespace>();
    /// Stands for any attribute that it lacks, if it was not fully built.
    std::optional<Value> missing;
};

struct Super : PythonObject {
    std::string typeName() const override { return "super"; }

    std::shared_ptr<UserClass> after;
    Value self;
};

/// A module of the user's project, or a folder of them.
struct UserModule : PythonObject {
    std::string typeName() const override { return "module"; }

    std::string path; ///< Without ".py".
    NamespacePtr members = std::make_shared<Namespace>();
};

/// All of its items are computed at once, when the first is wanted.
class Iterator : public PythonObject {
public:
    struct Contents {
        Values items;
        /// Stands for the items after these, if there may be more.
        std::optional<Value> rest;
    };

    /// An item at the moment when it is yielded.
    struct Yielded {
        Value item;
        Span place;
        /// False if an unknown condition decides whether it is yielded. No item follows it then.
        bool isCertain = true;
    };
    /// Takes items in place of the Contents, and stops their generator by giving false.
    using Sink = std::function<bool(const Yielded&)>;
    /// The sink may be null.
    using Producer = std::function<Contents(const Sink*)>;

    static Value make(Contents contents);
    /// `origin` is the call that gives it, as a BoundFunction.
    static Value makeLazy(Producer producer, Value origin = {});
    std::string typeName() const override { return "iterator"; }

    /// Uses up at most `count` items. `rest` is set if more were wanted and may exist.
    Contents take(std::size_t count = SIZE_MAX);
    /// The items that have been computed, and not yet taken.
    Values pending() const;
    /// Hands the items over one by one, and gives what stands for those that the sink has not seen, if there may be
    /// any.
    std::optional<Value> pour(const Sink& sink);
    /// Nothing has been computed yet.
    bool isUnstarted() const { return m_producer != nullptr; }
    /// None unless it is a generator.
    const Value& origin() const { return m_origin; }

private:
    Producer m_producer;
    Value m_origin;
    Contents m_contents;
    std::size_t m_next = 0;
};

/// The reason of the Opaque that stands for the items which a sink has not waited for.
inline constexpr std::string_view notPoured = "Only the first items of this generator are worked out";

struct Set : PythonObject {
    static Value make(const Values& items);
    std::string typeName() const override { return "set"; }
    std::string repr() const override;
    Values items() const;

    /// A dict, whose keys are the members.
    Value table = Value::dict();
    bool isFrozen = false;
};

/// Of an instance, a class or a module of the user's; else null.
NamespacePtr membersOf(const Value& object);
/// The module that the scope lies in.
Value moduleOf(NamespacePtr scope);
/// What a container, an iterator, a bound function or a library's record holds.
Values partsOf(const Value& value);

} // namespace shapescope::python
