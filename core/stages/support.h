#pragma once

#include "core/engine/cursor.h"
#include "core/engine/run.h"
#include "core/stages/emit_dataset.h"

// What the stages' files share.

namespace shapescope {

struct TracedStage;

/// A dataset whose passes `iterate` makes.
DatasetPtr datasetOf(std::function<IteratorPtr(Run&)> iterate);
/// The dataset that a variant scalar holds.
DatasetPtr datasetIn(const Tensor& value);
std::vector<DatasetPtr> datasetsIn(const std::vector<Tensor>& values);
std::vector<Cursor> cursorsOver(Run& run, const std::vector<DatasetPtr>& datasets);

/// Elements that are at hand, such as those of a window.
class StoredDataset : public Dataset {
public:
    explicit StoredDataset(std::shared_ptr<const Chunk> elements) : m_elements(std::move(elements)) {}
    /// The rows of one dense component, each with a lineage.
    StoredDataset(Tensor rows, std::shared_ptr<const std::vector<Lineage>> lineages)
        : m_rows(std::move(rows)), m_lineages(std::move(lineages)) {}
    static DatasetPtr make(Chunk elements);

    Index size() const { return m_elements ? std::ssize(*m_elements) : m_rows.dim(0); }
    IteratorPtr iterate(Run& run) const override;

private:
    std::shared_ptr<const Chunk> m_elements;
    Tensor m_rows;
    std::shared_ptr<const std::vector<Lineage>> m_lineages;
};

/// An ElementIterator from `bool produce(Element&, std::size_t wanted)`, which may change what it has captured.
template <typename Produce>
IteratorPtr iteratorOf(Run& run, StepPtr step, Produce produce) {
    struct Producer : ElementIterator {
        Producer(Run& run, StepPtr step, Produce body) : ElementIterator(run, std::move(step)), body(std::move(body)) {}
        bool next(Element& element) override { return body(element, wanted()); }

        Produce body;
    };
    return std::make_unique<Producer>(run, std::move(step), std::move(produce));
}

/// An Iterator from `void pull(Chunk& out, std::size_t wanted)`, for stages that move whole chunks.
template <typename Pull>
IteratorPtr chunkIteratorOf(Pull pull) {
    struct Puller : Iterator {
        explicit Puller(Pull body) : body(std::move(body)) {}
        void pull(Chunk& out, std::size_t wanted) override { body(out, wanted); }

        Pull body;
    };
    return std::make_unique<Puller>(std::move(pull));
}

/// The dataset that a transformation is called on.
struct StageInput {
    explicit StageInput(Call& call) : symbol(datasetArgument(call, "self")), type(*symbol.type().dataset) {}

    Symbol symbol;
    /// A copy, for the stage to turn into its own type.
    DatasetType type;
};

/// The record of the stage that this call is; null within a function or another op.
TracedStage* ownStage(Call& call);

/// A scalar int64, as tf.data takes its sizes and counts. None gives `fallback`, if there is one.
Symbol countArgument(Call& call, const ParameterRef& parameter, std::optional<Index> fallback = {});
Symbol flagArgument(Call& call, const ParameterRef& parameter);
/// The value of such an argument, if it is known while tracing.
std::optional<Index> knownValue(const Symbol& scalar);
/// The same while running. Throws if it is less than `least`.
Index checkedCount(const Tensor& scalar, std::string_view parameter, Index least);

/// Refuses what is neither None, tf.data.AUTOTUNE nor positive. The number itself changes nothing here.
void requireParallelism(Call& call, const ParameterRef& parameter);

/// Applies a rule to both counts, which may be Cardinality::infinite. What is unknown stays so.
Cardinality recounted(const Cardinality& input, const std::function<Index(Index)>& rule);

/// Sets TracedStage::mayDraw of the stage that the call is or lies in.
void noteDrawing(Call& call);
/// The seed of a stage that draws: from its own and the global one, or else its place among all that draw.
Symbol seedArgument(Call& call, const ParameterRef& parameter);
/// The call lies in a stage's function. Its dataset is then made anew for each element, if it has a `seedArgument`.
bool isBuiltPerElement(const Call& call);
Random streamOf(const Run& run, Index seed, std::uint64_t pass);

struct StageRecord {
    /// StageInfo::op, which is the method's name too.
    std::string_view op;
    std::string_view title;
    StageInfo::Group group;
    std::string_view parameters;
    std::string_view help;
    std::vector<Field> fields;
    /// Further full names, with spaces between.
    std::string_view aliases;
};
/// A method of Dataset if its parameters start with `self`, and else a function under tf.data.Dataset.
void addStage(Registry& registry, Semantics semantics, StageRecord record, TraceFunction trace);

void registerMemorySources(Registry& registry);
void registerMapping(Registry& registry);
void registerSelecting(Registry& registry);
void registerOrdering(Registry& registry);
void registerBatching(Registry& registry);
void registerPadding(Registry& registry);
void registerUnbatching(Registry& registry);
void registerNesting(Registry& registry);
void registerWindows(Registry& registry);
void registerGrouping(Registry& registry);
void registerSampling(Registry& registry);
void registerCombining(Registry& registry);
void registerPassing(Registry& registry);
void registerApply(Registry& registry);
void registerDatasetMethods(Registry& registry);

} // namespace shapescope
