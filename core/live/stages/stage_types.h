#pragma once

#include "core/live/recorded_stages.h"

namespace shapescope::live {

/// What is known of a stage beside its elements.
struct StageCounts {
    /// How many elements a pass has; negative if that is not known.
    Index length = Cardinality::unknown;
    /// Set if all that the loader read has left this stage: its longest pass.
    const RecordedPass* pass = nullptr;
    /// What `ElementType::names` is to call each component; may be short.
    std::vector<std::string> names;
    /// The component that holds the label, or -1, and the names of its classes.
    int label = -1;
    ClassNames classNames;
    /// The type of the examples, if some could not be stacked. The batches that were made then stand for no others.
    const DatasetType* unstackable = nullptr;
};

/// Gives the stages of one loader their types and observations, in their order. Sizes that agree in all elements get
/// one origin.
class StageTyper {
public:
    StageTyper(const Recording& recording, const LoaderExtent& extent) : m_recording(recording), m_extent(extent) {}

    void describe(RecordedStage& stage, const StageCounts& counts);

private:
    /// By RecordedElement::order.
    using Sizes = std::map<Index, Index>;
    struct Variation {
        OriginPtr origin;
        Sizes sizes;
        bool isOfBatches = false;
    };

    StaticShape shapeOf(const RecordedStage& stage, const Structure& structure, int component, bool isBatched);
    OriginPtr originOf(const RecordedStage& stage, Sizes sizes, Origin proposed);

    const Recording& m_recording;
    const LoaderExtent& m_extent;
    std::vector<Variation> m_variations;
};

/// The leaf that most likely is a label: a whole number beside something larger; -1 if there is none.
int labelIn(const Nest& item);

} // namespace shapescope::live
