#include "core/checks/checks.h"
#include "core/checks/torch/torch_checks.h"

#include <algorithm>

// Trying proposals out, each by a live run.

namespace shapescope::checks {
namespace {

constexpr int mostLiveRuns = 10;
constexpr std::size_t mostLiveFixes = 2;
/// A flatten may uncover a Linear of the wrong size, and that labels of the wrong dtype.
constexpr int longestLiveChain = 4;

/// How far a run got, and what it did.
struct Reach {
    explicit Reach(const live::Recording& recording) {
        for (const live::RecordedPass& pass : recording.passes)
            records += pass.isByProbe ? 0 : pass.recordCount - pass.failedCount;
        for (const live::RecordedLoop& loop : recording.loops) {
            steps += std::ranges::count(loop.steps, false, &live::RecordedStep::hasFailed);
            trains = trains || loop.computesGradients;
        }
    }

    Index records = 0;
    Index steps = 0;
    bool trains = false;
};

struct LiveTrial {
    std::shared_ptr<const Plan> plan;
    std::vector<Diagnostic> diagnostics;
    std::string title;
    std::string cost;

    const live::Recording& recording() const { return *plan->recorded()->recording; }
};

class LiveSearch {
public:
    LiveSearch(const Plan& plan, const Diagnostic& diagnostic, const Cancel& cancel)
        : m_plan(plan), m_diagnostic(diagnostic), m_cancel(cancel), m_before(diagnose(plan, cancel)) {}

    std::vector<Fix> fixes() {
        std::vector<LiveTrial> unfinished;
        std::vector<LiveTrial> done = attempt(m_plan, m_diagnostic, mostLiveFixes, unfinished);
        // What leaves data out or makes some up is the last choice.
        const auto isCostly = [](const LiveTrial& trial) { return !trial.cost.empty(); };
        for (auto first = unfinished.begin(); std::ranges::all_of(done, isCostly) && first != unfinished.end(); ++first)
            if (std::optional<LiveTrial> whole = completed(*first, 2))
                done.insert(done.begin(), std::move(*whole));
        // An error further on, which the first one hid, is a matter of its own.
        for (auto first = unfinished.begin(); done.empty() && first != unfinished.end(); ++first)
            if (isBeyond(*first))
                done.push_back(*first);
        std::stable_partition(done.begin(), done.end(), [&](const LiveTrial& trial) { return !addsWarning(trial); });
        std::vector<Fix> found;
        for (const LiveTrial& trial : done)
            found.push_back({trial.title, effectOf(trial), trial.plan->subject()});
        return found;
    }

private:
    /// The trials that work; those that fail in another way go to `unfinished`.
    std::vector<LiveTrial> attempt(const Plan& plan, const Diagnostic& diagnostic, std::size_t wanted,
                                   std::vector<LiveTrial>& unfinished) {
        std::vector<LiveTrial> done;
        for (const Proposal& proposal : diagnostic.proposals) {
            const auto isAlike = [&](const LiveTrial& other) { return other.title == proposal.title; };
            if (done.size() == wanted || std::ranges::any_of(done, isAlike))
                continue;
            std::optional<LiveTrial> trial = tried(plan, proposal);
            const Diagnostic* error = trial ? newError(*trial) : nullptr;
            if (trial && !error &&
                countOf(trial->diagnostics, m_diagnostic.code) < countOf(m_before, m_diagnostic.code) &&
                keepsAll(*trial))
                done.push_back(std::move(*trial));
            else if (error && error->severity == Severity::Error && m_diagnostic.severity == Severity::Error &&
                     (error->message != diagnostic.message || error->place.line != diagnostic.place.line ||
                      error->place.stage != diagnostic.place.stage))
                unfinished.push_back(std::move(*trial));
        }
        return done;
    }

    std::optional<LiveTrial> completed(const LiveTrial& first, int length) {
        std::vector<LiveTrial> unfinished;
        std::vector<LiveTrial> rest = attempt(*first.plan, *newError(first), 1, unfinished);
        std::optional<LiveTrial> whole = !rest.empty() ? std::optional(rest[0])
                                         : !unfinished.empty() && length < longestLiveChain
                                             ? completed(unfinished[0], length + 1)
                                             : std::nullopt;
        if (whole && !whole->title.starts_with(first.title))
            whole->title =
                fmt::format("{}, and {}{}", first.title, lowered(whole->title.substr(0, 1)), whole->title.substr(1));
        if (whole && !first.cost.empty() && first.cost != whole->cost)
            whole->cost = whole->cost.empty() ? first.cost : first.cost + ". " + whole->cost;
        return whole;
    }

    std::optional<LiveTrial> tried(const Plan& plan, const Proposal& proposal) {
        try {
            Rewrite rewrite(plan);
            proposal.edit(rewrite);
            const Script script = std::get<Script>(rewrite.result());
            if (std::ssize(m_tried) == mostLiveRuns || std::ranges::count(m_tried, script) > 0 ||
                script == std::get<Script>(m_plan.subject()))
                return std::nullopt;
            m_tried.push_back(script);
            PlanOptions options = m_plan.options();
            options.cancel = m_cancel;
            options.recording = options.record(script, m_cancel);
            m_cancel.check();
            const auto changed = std::make_shared<const Plan>(script, std::move(options));
            return changed->recorded()
                       ? std::optional(LiveTrial{changed, diagnose(*changed, m_cancel), proposal.title, proposal.cost})
                       : std::nullopt;
        } catch (const Error&) {
            return std::nullopt;
        }
    }

    static Index countOf(const std::vector<Diagnostic>& all, Code code) {
        return std::ranges::count(all, code, &Diagnostic::code);
    }

    /// The first that the script did not have, or that was to be repaired.
    const Diagnostic* newError(const LiveTrial& trial) const {
        for (const Diagnostic& after : trial.diagnostics) {
            const auto isOld = [&](const Diagnostic& before) {
                return before.message == after.message && before.message != m_diagnostic.message;
            };
            if ((after.severity == Severity::Error || after.severity == Severity::Unsupported) &&
                std::ranges::none_of(m_before, isOld))
                return &after;
        }
        return nullptr;
    }

    /// It still trains if it did, and it still gives records.
    bool keepsAll(const LiveTrial& trial) const {
        const Reach before(*m_plan.recorded()->recording), after(trial.recording());
        return (after.trains || !before.trains) && (after.records > 0 || before.records == 0);
    }

    /// It fails for another reason, and only after more has gone through.
    bool isBeyond(const LiveTrial& trial) const {
        const Reach before(*m_plan.recorded()->recording), after(trial.recording());
        return newError(trial)->code != m_diagnostic.code && after.records >= before.records &&
               (after.records > before.records || after.steps > before.steps + 1);
    }

    bool addsWarning(const LiveTrial& trial) const {
        return std::ranges::any_of(trial.diagnostics, [&](const Diagnostic& after) {
            return after.severity == Severity::Warning && countOf(m_before, after.code) == 0;
        });
    }

    std::string effectOf(const LiveTrial& trial) const {
        std::vector<std::string> parts;
        const DatasetType *before = m_plan.output() ? m_plan.typeOf(m_plan.output()) : nullptr,
                          *after = trial.plan->output() ? trial.plan->typeOf(trial.plan->output()) : nullptr;
        if (after && (!before || before->element.text() != after->element.text()))
            parts.push_back("The batches become " + after->element.text());
        if (!trial.cost.empty())
            parts.push_back(trial.cost);
        if (const Diagnostic* next = newError(trial))
            parts.push_back("Another error comes to light: " + next->message);
        return joined(parts, ". ");
    }

    const Plan& m_plan;
    const Diagnostic& m_diagnostic;
    const Cancel& m_cancel;
    std::vector<Diagnostic> m_before;
    std::vector<Script> m_tried;
};

} // namespace

std::vector<Fix> findLiveFixes(const Plan& plan, const Diagnostic& diagnostic, const Cancel& cancel) {
    return plan.options().record && !diagnostic.proposals.empty() ? LiveSearch(plan, diagnostic, cancel).fixes()
                                                                  : std::vector<Fix>();
}

} // namespace shapescope::checks
