#pragma once

#include "core/syntax/comments.h"
#include "core/syntax/parse.h"

#include <map>

namespace shapescope::syntax {

/// A module's tree, seen from its leaves: what stands where, and what holds it.
class CodeIndex {
public:
    explicit CodeIndex(const SourcePtr& source);
    /// The module must outlive it.
    explicit CodeIndex(const Module& module);
    CodeIndex(const CodeIndex&) = delete;

    const Module& module() const { return m_module; }
    const CommentIndex& comments() const { return m_comments; }
    const std::string& text() const { return m_module.source->text(); }
    Span span(std::size_t begin, std::size_t end) const;

    /// Each before those that it holds.
    const std::vector<const Statement*>& statements() const { return m_statements; }
    const std::vector<const Expression*>& expressions() const { return m_expressions; }
    /// The outermost with just those offsets; null if there is none.
    const Expression* expressionAt(std::uint32_t begin, std::uint32_t end) const;
    /// Null for one that stands directly in its statement.
    const Expression* parentOf(const Expression& expression) const { return m_holders.at(&expression).first; }
    const Statement& statementOf(const Expression& expression) const { return *m_holders.at(&expression).second; }
    /// Null at the top level.
    const Statement* parentOf(const Statement& statement) const { return m_blocks.at(&statement).first; }
    const Block& blockOf(const Statement& statement) const { return *m_blocks.at(&statement).second; }
    /// The innermost statement around it that starts a line, or else the outermost.
    const Statement& lineStatementOf(const Expression& expression) const;

    /// `.batch(4)` of `ds.batch(4)`; nowhere for anything but the call of a method.
    Span linkOf(const Expression& call) const;
    /// The call of a method on that value; null if there is none.
    const Call* nextLinkOf(const Expression& receiver) const;
    /// `ds` of a statement `ds = <the value>`; null for any other.
    const Expression* targetOf(const Expression& value) const;
    /// The statement is `ds = ds.method(...)`.
    bool isOwnStatement(const Expression& call) const;

private:
    void add(const Block& block, const Statement* parent);
    void add(const Expression& expression, const Expression* parent, const Statement& statement);

    Module m_own;
    const Module& m_module;
    CommentIndex m_comments;
    std::vector<const Statement*> m_statements;
    std::vector<const Expression*> m_expressions;
    std::map<std::pair<std::uint32_t, std::uint32_t>, const Expression*> m_byPlace;
    std::map<const Expression*, std::pair<const Expression*, const Statement*>> m_holders;
    std::map<const Statement*, std::pair<const Statement*, const Block*>> m_blocks;
};

/// `ds.batch` of `ds.batch(4)`; null for anything but the call of a method.
const Attribute* methodOf(const Expression& call);
/// A name, a call, an attribute or an item, to which a dot can be added without brackets.
bool isPrimary(const Expression& expression);

} // namespace shapescope::syntax
