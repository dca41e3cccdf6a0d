#include "core/base/text.h"
#include "core/checks/warnings/warnings.h"

// The numbers of steps that `fit` and its like are told to take, against the batches that there are.

namespace shapescope::checks {
namespace {

class StepCounts {
public:
    StepCounts(const Facts& facts, Warnings& warnings, const FlowFeed& feed)
        : m_facts(facts), m_warnings(warnings), m_feed(feed), m_stage(*feed.stage), m_call{.step = feed.step},
          m_parameter(feed.purpose == FeedPurpose::Training     ? "steps_per_epoch"
                      : feed.purpose == FeedPurpose::Validation ? "validation_steps"
                                                                : "steps") {}

    void check() {
        const Operand* steps = m_feed.step->operand(m_parameter);
        if (!steps || !m_stage.type || m_feed.keras < 2)
            return;
        const std::optional<Index> batches =
            m_stage.isBuilt || m_stage.is(OpKind::Feed) ? m_facts.countOf(m_stage) : std::nullopt;
        const std::optional<double> count = numberOf(steps);
        if (steps->text == "None" && m_stage.type->cardinality.expected == Cardinality::infinite)
            endless();
        else if (steps->text == "None" && batches > 0 && isUsedUp() && epochs() > 1)
            warn(fmt::format("The generator ends after the first of {}, so the others run out of data",
                             counted(epochs(), "epoch")))
                .helping("Use a PyDataset or a tf.data dataset, which start again for each epoch");
        else if (batches > 0 && count >= 1 && count < 1e12)
            outrun(static_cast<Index>(*count), *batches);
    }

private:
    /// A Python generator cannot start again.
    bool isUsedUp() const {
        return m_stage.is(OpKind::Feed) && m_stage.type->cardinality.declared == Cardinality::unknown;
    }

    Index epochs() const {
        const double all = numberOf(m_feed.step->operand("epochs")).value_or(1);
        return static_cast<Index>(
            std::clamp(all - numberOf(m_feed.step->operand("initial_epoch")).value_or(0), 1.0, 1e6));
    }

    Warning warn(std::string message) { return m_warnings.add(code::StepsOutrunData, m_call, std::move(message)); }

    void endless() {
        const FlowStages repeats = matching(m_stage.lane(), OpKind::Repeat);
        const auto repeat = std::ranges::find_if(
            repeats, [](const FlowStage* one) { return one->number(Attr::Count).value_or(-1) < 0; });
        // A mixture may end with its shortest part.
        if (firstMatching(m_stage.lane(), {OpKind::Sample, OpKind::AssertCount}))
            return;
        Warning warning =
            m_warnings.add(code::EndlessInput, m_call,
                           fmt::format("The data never ends and there is no {}, so {} never ends either", m_parameter,
                                       m_feed.purpose == FeedPurpose::Training     ? "the first epoch"
                                       : m_feed.purpose == FeedPurpose::Validation ? "the first validation"
                                                                                   : "this call"));
        warning.helping(fmt::format("Say with {} how many batches to take", m_parameter));
        if (repeat == repeats.end())
            return;
        warning.causedBy((*repeat)->step, "this repeats without end", "repeats without end")
            .fixedBy("Remove Repeat", [id = (*repeat)->id](Rewrite& edit) { edit.remove(id); });
        const FlowStage* batch = m_facts.orderOf(m_stage).batch;
        const double size = batch && batch->id > (*repeat)->id ? batch->number(Attr::BatchSize).value_or(0) : 1;
        if (const std::optional<Index> count = m_facts.countOf(*(*repeat)->input()); count > 0 && size >= 1)
            setSteps(warning, (*count - 1) / static_cast<Index>(size) + 1);
    }

    void setSteps(Warning& warning, Index count) const {
        warning.setting(fmt::format("Set {} to {}", m_parameter, count), m_call, m_parameter, std::to_string(count));
    }

    void outrun(Index steps, Index batches) {
        const bool isCounted = m_stage.type->cardinality.declared >= 0, isOwn = m_stage.is(OpKind::Feed);
        // Keras 2 goes through arrays and Sequences by rules that changed between its releases.
        if (m_feed.keras < 3 && isOwn && isCounted)
            return;
        // Training goes on where the last epoch stopped. Keras 3 starts again without loss only at the end of an epoch,
        // and only if it knows the length. Keras 2 does so only if each epoch is one pass.
        const bool fitsEpochs = isCounted && (m_feed.keras < 3 ? batches == steps : batches % steps == 0);
        const bool goesOn = isUsedUp() || (m_feed.purpose == FeedPurpose::Training && !fitsEpochs);
        if (steps * (goesOn ? epochs() : 1) <= batches)
            return;
        const std::string all = counted(batches, "batch", "batches");
        Warning warning =
            warn(steps > batches ? fmt::format("{} is {}, but the data has only {}", m_parameter, grouped(steps), all)
                                 : fmt::format("The {} run out in epoch {} of {}, which gets {} of its {}", all,
                                               batches / steps + 1, epochs(), batches % steps, counted(steps, "step")));
        warning.helping(steps > batches ? "A step is one batch, and not one example"
                                        : "With a number of steps, Keras goes on where the last epoch stopped");
        if (const Span& made = m_feed.step->operand(m_parameter)->made; made && made.line() != m_feed.step->span.line())
            warning->cause = Cause{{0, made.line(), made}, "the number of steps is set here", "sets the steps"};
        if (isUsedUp())
            return;
        warning.setting(fmt::format("Remove {}", m_parameter), m_call, m_parameter, "");
        if (steps > batches && isCounted)
            setSteps(warning, batches);
        if (!isOwn)
            warning.fixedBy("Add Repeat", [id = m_stage.id](Rewrite& edit) { edit.insertAfter(id, "repeat", {}); });
    }

    const Facts& m_facts;
    Warnings& m_warnings;
    const FlowFeed& m_feed;
    const FlowStage& m_stage;
    FlowOp m_call;
    std::string m_parameter;
};

} // namespace

void checkStepCounts(const Facts& facts, Warnings& warnings) {
    for (const FlowFeed& feed : facts.flow.feeds)
        if (feed.step && feed.step->is(OpKind::Feed))
            StepCounts(facts, warnings, feed).check();
}

} // namespace shapescope::checks
