#pragma once

#include "core/syntax/bypass.h"
#include "core/trace/python/plugins.h"
#include "core/trace/registry.h"

#include <deque>

namespace shapescope::python {

class Stages;
struct Runtime;

/// What a stage is traced as while it is switched off. In a script, the name at its site is that of its own op.
const Op& bypassOp();

/// Makes a stage of each call that stands in a comment as bypassed, where the call would have been.
class Bypasses : public Observer {
public:
    Bypasses(Runtime& runtime, Stages& stages) : m_runtime(runtime), m_stages(stages) {}

    void loaded(const syntax::Module& module) override;
    /// These go before and after all other observers, so that a stage is no part of a neighbouring statement.
    Observer* first() { return &m_first; }
    Observer* last() { return &m_last; }

private:
    struct Between : Observer {
        explicit Between(Bypasses& owner) : owner(owner) {}
        void starting(const syntax::Statement& statement) override { owner.passStatements(before, statement); }
        void finished(const syntax::Statement& statement) override { owner.passStatements(after, statement); }

        Bypasses& owner;
        std::multimap<const syntax::Statement*, const syntax::Bypass*> before;
        std::multimap<const syntax::Statement*, const syntax::Bypass*> after;
    };

    void passStatements(const std::multimap<const syntax::Statement*, const syntax::Bypass*>& bypasses,
                        const syntax::Statement& neighbour);
    Value passed(const syntax::Bypass& bypass, const Argument& dataset);

    Runtime& m_runtime;
    Stages& m_stages;
    std::deque<syntax::Bypass> m_bypasses;
    std::multimap<const syntax::Expression*, const syntax::Bypass*> m_links;
    Between m_first{*this};
    Between m_last{*this};
};

} // namespace shapescope::python
