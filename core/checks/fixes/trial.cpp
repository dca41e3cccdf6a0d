#include "core/base/text.h"
#include "core/checks/codes.h"
#include "core/checks/fixes/proposals.h"
#include "core/checks/foresight.h"
#include "core/checks/graph_sizes.h"
#include "core/checks/torch/torch_checks.h"
#include "core/pipeline/dataflow/dataflow_of.h"
#include "core/pipeline/live/answering.h"

#include <algorithm>

// Trying proposals out.

namespace shapescope::checks {
namespace {

/// A repair is tried on this many records beyond the one that failed.
constexpr Index recordsTried = 256;
constexpr Index mostRecords = 20'000;
/// How many subjects are traced and run for one diagnostic.
constexpr int mostTrials = 48;
constexpr std::size_t mostFixes = 3;
/// One repair may uncover the need for the next, as when a size becomes a tensor and then needs a cast.
constexpr int longestChain = 4;

/// They may point into the dataflow.
std::vector<Proposal> proposalsFor(const Dataflow& flow, const Diagnostic& diagnostic) {
    if (!diagnostic.fault)
        return diagnostic.proposals;
    FixContext context(flow, diagnostic);
    proposeForGraphs(context);
    if (isFeedEntry(context.call))
        return std::move(context.proposals);
    for (const auto propose : {proposeForLabels, proposeForModelInputs, proposeForLayers, proposeForFeatures,
                               proposeForData, proposeForPython, proposeForYields, proposeForTypes, proposeForBatches,
                               proposeForStages, proposeForLengths, proposeForShapes})
        propose(context);
    return std::move(context.proposals);
}

bool isBlocking(const Diagnostic& diagnostic) {
    return diagnostic.severity == Severity::Error || diagnostic.severity == Severity::Unsupported ||
           diagnostic.foreseen;
}

/// A subject with one proposal applied, and how it fared.
struct Trial {
    std::shared_ptr<Plan> plan;
    std::vector<Diagnostic> diagnostics;
    bool isEmpty = false;
    Fix fix;
    std::string cost;
    bool removes = false;
};

bool isSameSubject(const Subject& first, const Subject& second) {
    const auto* script = std::get_if<Script>(&first);
    return script ? *script == std::get<Script>(second) : std::get<Pipeline>(first) == std::get<Pipeline>(second);
}

/// The names of the modules that differ between two revisions of a subject.
std::vector<std::string> modulesChangedBy(const Subject& before, const Subject& after) {
    std::vector<std::string> names;
    if (const auto* script = std::get_if<Script>(&after))
        for (const EditedModule& module : script->modules)
            if (std::ranges::count(std::get<Script>(before).modules, module) == 0)
                names.push_back(module.file.substr(module.file.rfind('/') + 1));
    return names;
}

class Search {
public:
    Search(const Plan& plan, const Diagnostic& diagnostic, const Cancel& cancel)
        : m_plan(plan), m_diagnostic(diagnostic), m_cancel(cancel), m_before(diagnose(plan, cancel)) {
        for (const Witness& witness : diagnostic.witnesses)
            for (const RecordPlace& record : witness.records)
                m_records = std::clamp(record.index + recordsTried, m_records, mostRecords);
        if (std::ranges::none_of(m_before, [&](const Diagnostic& other) { return other.code == diagnostic.code; }))
            m_before.push_back(diagnostic);
    }

    std::vector<Fix> fixes() {
        std::vector<Trial> unfinished;
        std::vector<Trial> done = attempt(m_plan, m_diagnostic, mostFixes, unfinished);
        for (auto first = unfinished.begin();
             done.empty() && m_diagnostic.severity == Severity::Error && first != unfinished.end(); ++first)
            if (std::optional<Trial> whole = completed(*first, 2))
                done.push_back(std::move(*whole));
        // An error further down, which the first one hid, is a matter of its own.
        for (auto first = unfinished.begin(); done.empty() && first != unfinished.end(); ++first)
            if (const Diagnostic* next = newError(*first); next && isHiddenSoFar(*first, *next))
                done.push_back(*first);

        std::stable_partition(done.begin(), done.end(), [&](const Trial& trial) { return !addsWarning(trial); });
        std::vector<Fix> found;
        for (Trial& trial : done) {
            trial.fix.effect = effectOf(trial);
            found.push_back(std::move(trial.fix));
        }
        return found;
    }

private:
    /// The trials that work; those that only get further go to `unfinished`.
    std::vector<Trial> attempt(const Plan& plan, const Diagnostic& diagnostic, std::size_t wanted,
                               std::vector<Trial>& unfinished) {
        std::vector<Trial> done;
        const Dataflow flow = dataflowOf(plan, {}, m_cancel);
        for (const Proposal& proposal : proposalsFor(flow, diagnostic)) {
            // Not every caller may change modules, so the search goes on for a fix that does not.
            const auto isInScript = [&](const Trial& trial) {
                return modulesChangedBy(plan.subject(), trial.fix.result).empty();
            };
            if ((done.size() >= wanted && std::ranges::any_of(done, isInScript)) || m_tried.size() == mostTrials)
                break;
            // Two ways to write the same repair are one choice.
            if (std::ranges::any_of(done, [&](const Trial& other) { return other.fix.title == proposal.title; }))
                continue;
            std::optional<Trial> trial = tried(plan, proposal);
            if (!trial)
                continue;
            const Diagnostic* error = newError(*trial);
            if (!error && !trial->isEmpty &&
                countIn(trial->diagnostics, m_diagnostic) < countIn(m_before, m_diagnostic))
                done.push_back(std::move(*trial));
            else if (error && error->severity == Severity::Error && isFurther(*error, diagnostic))
                unfinished.push_back(std::move(*trial));
        }
        return done;
    }

    std::optional<Trial> completed(const Trial& first, int length) {
        if (first.removes)
            return std::nullopt;
        std::vector<Trial> unfinished;
        std::vector<Trial> rest = attempt(*first.plan, *newError(first), 1, unfinished);
        std::optional<Trial> whole = rest.empty() ? std::nullopt : std::optional(std::move(rest[0]));
        if (!whole && !unfinished.empty() && length < longestChain)
            whole = completed(unfinished[0], length + 1);
        if (whole && !whole->fix.title.starts_with(first.fix.title))
            whole->fix.title = fmt::format("{}, and {}{}", first.fix.title, lowered(whole->fix.title.substr(0, 1)),
                                           whole->fix.title.substr(1));
        if (whole && !first.cost.empty() && first.cost != whole->cost)
            whole->cost = whole->cost.empty() ? first.cost : first.cost + ". " + whole->cost;
        return whole;
    }

    std::optional<Trial> tried(const Plan& plan, const Proposal& proposal) {
        Subject subject;
        try {
            Rewrite rewrite(plan);
            proposal.edit(rewrite);
            subject = rewrite.result();
        } catch (const Error&) {
            return std::nullopt;
        }
        const auto isIt = [&](const Subject& other) { return isSameSubject(other, subject); };
        if (isIt(m_plan.subject()) || std::ranges::any_of(m_tried, isIt))
            return std::nullopt;
        m_tried.push_back(subject);
        PlanOptions options = m_plan.options();
        options.cancel = m_cancel;
        options.keepsExpressions = false;
        Trial trial{.plan = std::make_shared<Plan>(subject, options),
                    .fix = {proposal.title, "", subject},
                    .cost = proposal.cost,
                    .removes = proposal.removes};
        if (options.record && needsAnotherRun(*trial.plan)) {
            options.recording = options.record(std::get<Script>(subject), m_cancel);
            trial.plan = std::make_shared<Plan>(subject, options);
        }
        const Foresight foresight = foresee(*trial.plan, m_records, m_cancel);
        trial.diagnostics = diagnoseFrom(*trial.plan, foresight, m_cancel);
        trial.isEmpty = foresight.output.evidence.complete && foresight.output.elements == 0;
        return trial;
    }

    static Index countIn(const std::vector<Diagnostic>& all, const Diagnostic& like) {
        return std::ranges::count(all, like.code, &Diagnostic::code);
    }

    /// The first error that is not one of the others that the subject had.
    const Diagnostic* newError(const Trial& trial) const {
        for (const Diagnostic& after : trial.diagnostics) {
            const auto isIt = [&](const Diagnostic& before) {
                return before.code == after.code && before.message == after.message;
            };
            const bool isOther = std::ranges::count_if(m_before, isIt) >
                                 (m_diagnostic.code == after.code && m_diagnostic.message == after.message);
            if (isBlocking(after) && !isOther)
                return &after;
        }
        return nullptr;
    }

    /// The call that failed gets through now, or has only another operand left to complain of.
    static bool isFurther(const Diagnostic& after, const Diagnostic& before) {
        const auto callOf = [](const Diagnostic& one) {
            return one.fault && one.fault->step ? spellingOf(one.fault->step->written()) : "";
        };
        // All that goes wrong in a model surfaces at its `fit`.
        const auto lineOf = [](const Diagnostic& one) {
            return one.fault && one.fault->step ? one.fault->step->span.line() : 0;
        };
        const bool isSameCall = callOf(after) == callOf(before) && lineOf(after) == lineOf(before) &&
                                after.place.line == before.place.line &&
                                after.place.span.line() == before.place.span.line();
        return after.code != code::SyntaxError && after.place.stage >= before.place.stage &&
               (!isSameCall || after.code == code::StaticSizeUnknown || after.code == code::DTypeMismatch ||
                before.code == code::StaticSizeUnknown ||
                (after.code == code::LabelOutOfRange && before.code == code::ModelLabels) ||
                (after.code == code::ModelLabels && after.message != before.message) ||
                (after.fault && isFeedEntry(after.fault->step) && after.message != before.message) ||
                (before.code == code::TensorAsPythonValue && after.message != before.message) ||
                (after.fault && calls(after.fault->step, OpKind::ParseExample)));
    }

    bool isHiddenSoFar(const Trial& trial, const Diagnostic& next) const {
        const int last =
            m_diagnostic.place.stage +
            static_cast<int>(std::max<Index>(0, std::ssize(trial.plan->stages()) - std::ssize(m_plan.stages())));
        return m_diagnostic.severity == Severity::Error &&
               (next.place.stage > last || (next.foreseen && !m_diagnostic.foreseen && next.code != m_diagnostic.code &&
                                            next.place.stage < m_diagnostic.place.stage));
    }

    bool addsWarning(const Trial& trial) const {
        return std::ranges::any_of(trial.diagnostics, [&](const Diagnostic& after) {
            return after.severity == Severity::Warning && countIn(m_before, after) == 0;
        });
    }

    /// The last stage of the dataset that has the problem, before and after the fix; else of the output.
    std::pair<int, int> endsConcerned(const Plan& after) const {
        const std::vector<int>& ends = m_plan.ends();
        for (std::size_t i = 0; i < ends.size() && ends.size() == after.ends().size(); ++i)
            if (std::ranges::count(m_plan.ancestry(ends[i]), m_diagnostic.place.stage) > 0)
                return {ends[i], after.ends()[i]};
        return {m_plan.output(), after.output()};
    }

    std::string effectOf(const Trial& trial) const {
        std::vector<std::string> parts;
        const auto [end, mendedEnd] = endsConcerned(*trial.plan);
        const DatasetType* before = m_plan.typeOf(end);
        if (const DatasetType* after = trial.plan->typeOf(mendedEnd)) {
            const std::string text = after->element.text();
            const bool stays = before && before->element.text() == text;
            if (!stays || m_diagnostic.place.stage != 0 || m_plan.trace().models.empty())
                parts.push_back((stays ? "The elements stay " : "The elements become ") + text);
        }
        if (!trial.cost.empty())
            parts.push_back(trial.cost);
        if (const auto modules = modulesChangedBy(m_plan.subject(), trial.fix.result); !modules.empty())
            parts.push_back("It changes " + joined(modules));
        if (const Diagnostic* next = newError(trial))
            parts.push_back("Another error comes to light: " + next->message);
        return joined(parts, ". ");
    }

    const Plan& m_plan;
    const Diagnostic& m_diagnostic;
    const Cancel& m_cancel;
    std::vector<Diagnostic> m_before;
    std::vector<Subject> m_tried;
    Index m_records = recordsTried;
};

} // namespace

std::vector<Fix> findFixes(const Plan& plan, const Diagnostic& diagnostic, const Cancel& cancel) {
    if (plan.recorded())
        return findLiveFixes(plan, diagnostic, cancel);
    if (diagnostic.severity == Severity::Unsupported || proposalsFor(dataflowOf(plan, {}, cancel), diagnostic).empty())
        return {};
    return Search(plan, diagnostic, cancel).fixes();
}

} // namespace shapescope::checks
