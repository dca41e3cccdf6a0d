#pragma once

#include "core/syntax/names.h"
#include "core/syntax/tree.h"

#include <map>
#include <set>
#include <string>
#include <vector>

// What can be told of code without running it.

namespace shapescope::python {

using NameSet = std::set<std::string, std::less<>>;

struct FunctionFacts {
    explicit FunctionFacts(const syntax::Function& function);

    NameSet locals;
    NameSet declared; ///< Global or nonlocal.
};

/// Which variables of a function may still be read, which decides what a branch or loop on tensors must carry.
class Liveness {
public:
    explicit Liveness(const syntax::Function& function);

    const NameSet& after(const syntax::Statement& statement) const { return m_after.at(&statement); }
    /// At the start of each turn, whether or not the loop goes on.
    const NameSet& atTurnOf(const syntax::Statement& loop) const { return m_atTurn.at(&loop); }

private:
    NameSet before(const syntax::Block& block, NameSet live, const NameSet& always);
    NameSet before(const syntax::Statement& statement, NameSet live, const NameSet& always);

    std::map<const syntax::Statement*, NameSet> m_after;
    std::map<const syntax::Statement*, NameSet> m_atTurn;
};

/// A variable, an attribute or an item that a branch or loop sets.
struct Place {
    std::string name; ///< As written.
    const syntax::Expression* member = nullptr;
};

/// What running some statements may change.
struct Changes {
    syntax::Names names;
    /// Attributes and items that are assigned, and can be named before the statements run: `self.x`, `row["a"]`.
    std::vector<const syntax::Expression*> members;
    /// Containers that are changed in other ways, as by `append`.
    std::vector<const syntax::Expression*> containers;
    bool mayReturn = false;
    bool mayYield = false;

    /// The names, then the members.
    std::vector<Place> places() const;
};

using Statements = std::vector<const syntax::Statement*>;
Statements statementsOf(const syntax::Block& block, std::size_t from = 0);
Changes changesIn(const Statements& statements);

} // namespace shapescope::python
