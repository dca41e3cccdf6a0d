#pragma once

#include "core/syntax/parse.h"
#include "core/trace/tracer.h"

#include <set>

namespace shapescope::python {

/// A call of the user's that added to a TensorFlow 1 graph.
struct GraphCall {
    const Op* op = nullptr;
    Arguments arguments;
    CallSite site;
    /// The leaves of its result.
    Values results;
};

/// It runs a part of a graph in a session.
bool runsGraph(const Op& op);

/// How a script builds and runs its graphs.
class GraphRecord {
public:
    explicit GraphRecord(Tracer& tracer) : m_tracer(tracer) {}

    /// Keeps the call if it has added to the graph at the top of the script.
    void add(const Op& op, const Arguments& arguments, const CallSite& site, const Value& result);
    /// Each comes after those whose results it reads.
    const std::deque<GraphCall>& calls() const { return m_calls; }

    /// A run has failed where the interpreter would say nothing: in a `try`, or in code that may not be reached.
    /// `isReached` holds unless a condition stands in the way. A loop is taken to have a turn.
    void keepHiddenFault(const Fault& fault, bool isReached);
    void reportHiddenFaults();

    /// Every statement of the loop that is written there has run.
    bool covers(const Span& loop) const;

    void loaded(const syntax::Module& module);
    void starting(const syntax::Statement& statement) { m_started.insert(&statement); }
    void finished(const syntax::Statement& statement);

private:
    Tracer& m_tracer;
    std::deque<GraphCall> m_calls;
    std::vector<Finding> m_hidden;
    /// The bodies of the `try` statements that would catch a wrong shape.
    std::vector<Span> m_guarded;
    std::set<const syntax::Statement*> m_started;
    std::vector<Span> m_coveredLoops;
};

} // namespace shapescope::python
