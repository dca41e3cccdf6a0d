#pragma once

#include "core/syntax/names.h"
#include "core/trace/interpreter.h"
#include "core/trace/plugins/journal.h"

#include <map>
#include <string>
#include <vector>

namespace shapescope {

/// A script's journal, by variable: which entries set each one, and what each entry reads.
class ScriptIndex {
public:
    struct Variable {
        const python::Namespace* scope = nullptr;
        std::string name;

        bool operator<(const Variable& other) const {
            return std::tie(scope, name) < std::tie(other.scope, other.name);
        }
        bool operator==(const Variable&) const = default;
    };

    /// Some of the script's own text between two pieces of new text.
    struct Code {
        std::string before;
        Span span;
        const python::Namespace* scope = nullptr;
        std::string after;
    };

    struct Write {
        std::size_t entry = 0;
        /// Nothing is left of the earlier value.
        bool replaces = false;
    };

    struct Reads {
        std::vector<Variable> atOnce;
        /// By the functions that the entry defines, whenever they are called.
        std::vector<Variable> later;
    };

    explicit ScriptIndex(const Interpreter& interpreter);

    const python::Journal& journal() const { return m_interpreter.journalKeeper().journal(); }
    const std::vector<python::JournalEntry>& entries() const { return journal().entries; }
    bool isGlobal(const Variable& variable) const { return variable.scope == &m_interpreter.globals(); }
    /// A parameter that was given a variable, and keeps it, is that variable.
    Variable resolve(const python::Namespace* scope, const std::string& name) const;
    /// In order.
    const std::vector<Write>& writes(const Variable& variable) const;
    std::vector<Variable> bound(std::size_t entry) const;
    Reads reads(std::size_t entry) const;
    /// Of an expression.
    std::vector<Variable> reads(const Code& code) const;
    /// What an entry that is no statement gives to its parameter or its loop's target.
    Code valueOf(std::size_t entry) const;
    /// It is set once, from nothing but constants and libraries.
    bool isConstant(const Variable& variable) const;

private:
    void findAlias(const python::JournalEntry& entry);
    std::vector<Variable> changed(const python::JournalEntry& entry) const;
    std::vector<Variable> resolve(const python::Namespace* scope, const syntax::Names& names) const;

    const Interpreter& m_interpreter;
    std::map<Variable, Variable> m_aliases;
    std::map<Variable, std::vector<Write>> m_writes;
    mutable std::map<Variable, bool> m_isConstant;
};

/// "flags.DEFINE_string" for a statement that is such a call and nothing else; otherwise empty.
std::string calledName(const syntax::Statement& statement);

} // namespace shapescope
