#pragma once

#include "core/base/pipeline.h"
#include "core/pipeline/scripts/script_index.h"

#include <set>

namespace shapescope {

/// The part of a script that its stages need, as one module. The variables of functions become the module's, under
/// other names where two would clash. Say all that is needed, call `settle`, and then ask for the texts.
class ScriptSlice {
public:
    using Variable = ScriptIndex::Variable;
    using Code = ScriptIndex::Code;

    explicit ScriptSlice(const Interpreter& interpreter) : m_interpreter(interpreter), m_index(interpreter) {}

    const ScriptIndex& index() const { return m_index; }
    void needForStage(int stage, const Code& code);
    /// The statement that holds this place, and what it needs.
    void needStatementAt(const Span& span);
    /// The same for a statement that was not followed, so that what it taints stays tainted; unless it made stages.
    void needTaintAt(const Span& span);
    void settle();

    std::string text(const Code& code) const;
    std::string definitions() const;
    /// For variables that had another value at that stage than the definitions leave them with.
    Settings bindings(int stage) const;

private:
    /// When a variable is read, and by which stage; 0 if by a definition.
    struct Use {
        std::size_t time = 0;
        int stage = 0;
    };
    struct Binding {
        Variable variable;
        /// Empty while it is not known whether the variable is set again.
        std::string code;
        bool isLiteral = false;
    };

    void need(const Variable& variable, Use use);
    void include(std::size_t entry);
    void followFunctions(std::size_t entry, Use use);
    std::vector<std::size_t> writers(const Variable& variable, std::size_t time) const;
    void includeSettings();
    void chooseNames();
    void keepEarlierValues();
    std::string freshName(const std::string& stem);
    std::string nameOf(const Variable& variable) const;
    std::string rewritten(const Span& span, const python::Namespace* scope, const syntax::Statement* statement) const;
    std::string entryText(std::size_t entry) const;
    std::string preamble() const;

    const Interpreter& m_interpreter;
    ScriptIndex m_index;
    std::set<std::size_t> m_included;
    std::set<std::tuple<std::size_t, std::size_t, int>> m_followed;
    /// In the order in which they were first needed.
    std::vector<Variable> m_needed;
    /// Read by the definitions, or left by them for a stage.
    std::set<Variable> m_defined;
    std::map<int, std::vector<Binding>> m_bindings;
    std::map<Variable, std::string> m_names;
    std::set<std::string> m_taken;
    /// Assignments that keep a value, by the entry that would replace it.
    std::map<std::size_t, std::map<Variable, std::string>> m_kept;
};

} // namespace shapescope
