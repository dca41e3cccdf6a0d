#pragma once

#include "core/ops/python/bodies/replica.h"
#include "core/trace/call.h"

// Python that runs inside a pipeline. A finished trace is read by many threads and never changes, so such code runs in
// replicas of the interpreter, each of which serves one function.

namespace shapescope::python {

/// How the calls of a function depend on each other.
struct BodyNature {
    /// It may draw from NumPy's or Python's global generator, which the script has not seeded.
    bool draws = false;
    /// A call may change what a later one sees, be that only a seeded generator.
    bool isStateful = false;
};

/// One function of the user's, and its replicas. Any thread may use it.
class Body {
public:
    /// Gets the function and its nature. Faults that it throws have places in the replica.
    using Work = std::function<void(Interpreter&, const Value& function, const BodyNature&)>;

    /// Throws code::Unsupported while the script is being traced, or if too many are in use.
    std::shared_ptr<Replica> lease();
    /// For a replica that is as the script left it.
    void giveBack(std::shared_ptr<Replica> replica);
    /// Does the work within Bodies::follow. Unseeded draws follow from `key`.
    Replica::Task task(std::uint64_t key, Work work) const;
    /// Runs `action`, and throws what a task fails with as a fault of the call that names the function.
    void attempt(const std::function<void()>& action);
    /// Its subject has a py_function or the like, which would not see what a generator changes.
    bool isBesideFunctions() const { return m_isBesideFunctions; }

    /// For those who want one replica to do.
    std::mutex turn;

private:
    friend class BodyHost;
    enum class Outcome { Untried, Followed, Refused };

    Fault faultFor(const Error& error, const Span& place, std::string deed);

    std::size_t m_number = 0;
    StepPtr m_step;
    Span m_definition;
    Span m_question;
    bool m_isBesideFunctions = false;
    std::atomic<Outcome> m_outcome = Outcome::Untried;
    std::mutex m_mutex;
    Replicate m_replicate;
    std::vector<std::shared_ptr<Replica>> m_idle;
    /// Each leased replica holds a copy.
    std::shared_ptr<int> m_leases = std::make_shared<int>();
};
using BodyPtr = std::shared_ptr<Body>;

/// What a function has given does not fit what is declared for it.
struct Misfit : Error {
    Misfit(Error error, Span place) : Error(std::move(error)), place(std::move(place)) {}

    /// Where it is yielded or made.
    Span place;
};

/// The bodies of one trace.
class BodyHost : public PythonObject {
public:
    enum class Use { Called, Iterated };

    /// `question` is the expression that is asked for if the function cannot be followed.
    static BodyPtr add(Call& call, const Value& function, Use use, const Span& question);
    /// Once the script has ended: from now on its bodies can run.
    static void open(Interpreter& interpreter, const Replicate& replicate);
    /// The body that this question is about has given values, and has never been refused.
    static bool hasFollowed(const Interpreter& interpreter, const Span& question);

    std::string typeName() const override { return "BodyHost"; }

private:
    friend class Body;

    struct Entry {
        BodyPtr body;
        Use use;
        Value function;
        /// The variables that it reads, as they were when it was handed over.
        std::vector<std::pair<std::string, Value>> variables;
        std::optional<BodyNature> nature;
    };

    static BodyHost* of(const Interpreter& interpreter);
    /// In a replica. Throws code::Unsupported for a function that cannot run there.
    const Entry& prepared(Interpreter& interpreter, std::size_t number, const Span& site);

    std::vector<Entry> m_entries;
};

} // namespace shapescope::python
