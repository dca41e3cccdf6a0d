#pragma once

#include "core/trace/value.h"
#include "core/types/step.h"

#include <set>

namespace shapescope::python {

struct Runtime;

/// A fault from `raise`.
struct Raised : Fault {
    Raised(Fault fault, Value raised) : Fault(std::move(fault)), exception(std::move(raised)) {}
    Value exception;
};

/// Decides whether what goes wrong is the user's error or something that Shapescope does not know.
class Faults {
public:
    explicit Faults(Runtime& runtime) : m_runtime(runtime) {}

    [[noreturn]] void fail(const Span& span, Error error, const Arguments& operands = {}) const;
    /// Leaves the running statement, which needs this Opaque.
    [[noreturn]] void giveUp(const Value& opaque) const;
    /// A new Opaque, which is added to `unknowns`.
    Value unknown(const Span& span, std::string reason, std::string origin = {});
    /// For a name or attribute that is missing: an error only if nothing unknown can have defined it.
    Value undefined(const Span& span, Error error);

    /// The running statement goes no further, and the next one runs.
    bool recovers(const Fault& fault) const;
    /// Reports the fault if it is proven, and gives the Opaque that stands for its result.
    Value recover(const Fault& fault);
    /// The errors from that finding on lie in code that may never run, or that expects them.
    void soften(std::size_t firstFinding);
    /// The places of errors outside any stage that were met after something unknown.
    const std::vector<Span>& lateErrors() const { return m_lateErrors; }

    /// From here on, a fault in plain Python may come from what Shapescope does not know, and is not the user's error.
    void loseCertainty() { m_isCertain = false; }
    bool isCertain() const { return m_isCertain; }

    /// Adds to `unknowns`, once for each place.
    void note(Opaque opaque);
    /// Where values became unknown, in the order met. A place in another module is given as its import or call.
    const std::vector<Opaque>& unknowns() const { return m_unknowns; }
    /// The running code has come across this Opaque.
    void meet(const Value& opaque);
    std::int64_t timesMet() const { return m_timesMet; }
    const Value& lastMet() const { return m_lastMet; }

    /// How many unknown conditions the running code stands under.
    int doubts = 0;
    /// How many of those are loops, of which the number of turns is not known.
    int doubtfulLoops = 0;
    /// How many `try` statements with handlers it stands in.
    int handlers = 0;

private:
    Runtime& m_runtime;
    bool m_isCertain = true;
    std::vector<Span> m_lateErrors;
    std::vector<Opaque> m_unknowns;
    std::set<std::tuple<const Source*, std::uint32_t, std::string>> m_noted;
    std::int64_t m_timesMet = 0;
    Value m_lastMet;
};

} // namespace shapescope::python
