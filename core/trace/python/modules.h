#pragma once

#include "core/syntax/parse.h"
#include "core/trace/interpreter.h"
#include "core/trace/python/objects.h"

#include <deque>

namespace shapescope::python {

struct Runtime;

/// Parses and runs code: the main module, the modules of the user's project, and single expressions.
class Modules {
public:
    explicit Modules(Runtime& runtime) : m_runtime(runtime) {}

    /// Reports syntax errors and faults, and goes on past them.
    void runMain(const SourcePtr& source);
    /// In the main module, with `bindings` over its variables. No fault is recovered from.
    Value evaluate(const SourcePtr& expression, const Bindings& bindings);
    void import(const syntax::Import& import);
    /// The module or package at a path without ".py"; nothing if there is none.
    std::optional<Value> load(const std::string& path);

    const std::deque<syntax::Module>& parsed() const { return m_parsed; }
    const std::vector<LibraryImport>& libraryImports() const { return m_libraryImports; }
    /// The place itself, or if it is in another module, the running statement of the main module.
    const Span& placeInMain(const Span& span) const;

    /// As sys.path: where modules are looked for, besides the folders above the importing file.
    std::vector<std::string> folders;
    /// Gives the text of the module in a file. Throws Error.
    std::function<std::string(const std::string& file)> read;

private:
    void run(const SourcePtr& source, const NamespacePtr& names);
    Value find(const std::string& dotted, int level, const Span& span);

    Runtime& m_runtime;
    std::deque<syntax::Module> m_parsed;
    syntax::Expressions m_expressions;
    std::map<std::string, std::optional<Value>> m_imported;
    std::vector<LibraryImport> m_libraryImports;
    Span m_mainStatement;
};

} // namespace shapescope::python
