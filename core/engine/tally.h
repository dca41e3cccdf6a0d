#pragma once

#include "core/engine/columns.h"
#include "core/engine/run.h"

namespace shapescope {

/// Gathers what leaves a stage, on any one thread, until it is added to the stage's observation.
class Tally {
public:
    /// How many of the first elements an observation keeps.
    static constexpr Index keptElements = 4;

    /// `index` counts the stage's elements within the pass, and decides which of the large ones are sampled.
    void see(const Run& run, std::span<const Tensor> components, const Lineage& lineage, Index index);
    /// The same for each of these elements, the first of which has that index.
    void see(const Run& run, const Columns& columns, Index index);
    /// Gives the number of elements that it held, and is empty again.
    Index addTo(StageObservation& observation);

    double seconds = 0;

private:
    struct Component {
        /// Its `lastShape` has come `repeats` times that are not yet among its `shapes`.
        ComponentObservation seen;
        Index repeats = 0;
        /// By value, for small values that are not negative.
        std::vector<Index> counts;
        /// The other values, one by one.
        std::vector<Index> others;
        /// By length, for short vectors, whose shape may well change with every element.
        std::vector<Index> lengths;

        void seeShape(const Shape& shape);
        void closeShape();
        void seeValues(const Tensor& values, Index index, bool samples);
        void seeScalars(const Tensor& column);
        void count(Index value);
        void addTo(ComponentObservation& total);
    };

    Index m_elements = 0;
    std::vector<Component> m_components;
    std::vector<Witness> m_first;
};

} // namespace shapescope
