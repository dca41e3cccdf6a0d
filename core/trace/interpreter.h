#pragma once

#include "core/trace/value.h"

#include <map>

namespace shapescope {

class Tracer;

namespace python {
class Bodies;
class JournalKeeper;
class KerasDialect;
class Operations;
class Questions;
class Stages;
class UnknownDatasets;
class Version1;
class WrittenFiles;
struct Namespace;
} // namespace python

using Bindings = std::vector<std::pair<std::string, Value>>;

/// A name that the top level of a module assigned.
struct Assignment {
    std::string name;
    Value value;
    Span span; ///< The statement.
};

/// An import of a module that is not the project's own.
struct LibraryImport {
    std::string path;
    /// In the main module.
    Span span;
};

/// What lifting a script into a pipeline needs to know of a function or lambda of the user's.
struct FunctionInfo {
    Span definition;  ///< The whole `def`, with its decorators, or the lambda.
    std::string name; ///< Empty for a lambda.
    std::vector<std::string> parameters;
    /// The variables of enclosing functions that it reads, with their values now.
    Bindings closure;
    /// The module's variables that it reads, with their values now.
    Bindings globals;
    /// For each item that its last statement returns: the variable that it is or is made of, if there is one such.
    std::vector<std::string> results;
};

/// Evaluates Python as TensorFlow's tracing does: Python values at once, tensors through the Tracer. It is the
/// evaluator of core/trace/python with the plugins of core/trace/plugins. Everything but `run` throws Fault.
class Interpreter {
public:
    using Variables = std::map<std::string, Value, std::less<>>;

    explicit Interpreter(Tracer& tracer);
    ~Interpreter();
    Interpreter(const Interpreter&) = delete;
    Interpreter& operator=(const Interpreter&) = delete;

    Tracer& tracer() const;

    // Running code

    /// Runs a module's statements in the global scope. Syntax errors and faults are reported, and it goes on past them.
    void run(const SourcePtr& module);
    /// One expression, in the global scope with `bindings` over it.
    Value evaluate(const SourcePtr& expression, const Bindings& bindings = {});
    Value call(const Value& callee, const Arguments& arguments, const CallSite& site);
    bool isCallable(const Value& value) const;
    Value attribute(const Value& object, std::string_view name, const CallSite& site);
    /// The items of anything that Python can iterate while tracing.
    Values iterate(const Value& iterable, const Span& span);
    /// The rest of what Python does with values.
    python::Operations& operations() const;
    /// AutoGraph gives Python's builtins another meaning for this value.
    bool isConverted(const Value& value) const;
    /// Of a function, a lambda or a bound method of the user's.
    std::optional<FunctionInfo> describeFunction(const Value& function) const;

    // Variables and modules

    const python::Namespace& globals() const;
    std::optional<Value> global(std::string_view name) const;
    /// Nothing removes the variable.
    void setGlobal(const std::string& name, std::optional<Value> value);
    /// Makes every top-level assignment to `name` give `value`, for `--set`.
    void pinGlobal(const std::string& name, const Value& value);
    const Variables& pinned() const;
    /// In the order in which they happened.
    const std::vector<Assignment>& assignments() const;
    /// Puts another value in place of that assignment's, and changes no variable.
    void amendAssignment(std::size_t position, Value value);
    /// As sys.path: where modules are looked for, besides the folders above the importing file.
    std::vector<std::string>& moduleFolders() const;
    /// Modules get their text from `read`, which throws Error, and not from their files.
    void setModuleReader(std::function<std::string(const std::string& file)> read);
    /// The texts that have been run as modules, in that order.
    std::vector<SourcePtr> sources() const;
    const std::vector<LibraryImport>& libraryImports() const;
    /// What libraries keep between calls, such as the flags that have been defined.
    Variables& libraryState() const;

    // What was not followed

    /// Where values became unknown, in the order met, with their places in the main module.
    const std::vector<Opaque>& unknowns() const;
    /// Nothing has been passed over, so a fault in plain Python is the user's.
    bool isCertain() const;
    void loseCertainty();
    /// The places of errors outside any stage that were met after something unknown.
    const std::vector<Span>& lateErrors() const;
    const std::shared_ptr<python::WrittenFiles>& writtenFiles() const;

    // The plugins

    python::Questions& questions() const;
    python::Stages& stages() const;
    python::Bodies& bodies() const;
    const python::UnknownDatasets& unknownDatasets() const;
    python::JournalKeeper& journalKeeper() const;
    python::Version1& version1() const;
    const python::KerasDialect& kerasDialect() const;

private:
    struct Parts;
    std::unique_ptr<Parts> m_parts;
};

} // namespace shapescope
