#pragma once

#include "core/graph/work_meter.h"
#include "core/stages/support.h"

// Ops that read a dataset and give tensors. They end in every check, whether or not the dataset does.

namespace shapescope {

/// While tracing, no more of a source is read than this.
inline constexpr Index recordsWhileTracing = 128;

/// Reads a dataset within a kernel, on that kernel's thread.
class DatasetReader {
public:
    /// `budget` is for the records of each source.
    DatasetReader(const Environment& environment, std::optional<Index> budget)
        : m_run(environment, {.threads = 1, .observes = false, .recordBudget = budget}), m_meter(m_run) {}

    Run& run() { return m_run; }
    /// Throws the first failure, and code::Unsupported if the budget does not suffice.
    void read(const Tensor& dataset, std::optional<Index> limit, const std::function<void(Element&)>& consume);

private:
    Run m_run;
    WorkMeter m_meter;
};

/// How often the script has read the dataset's random stages before. Each reading draws anew, as each epoch does.
std::uint64_t nextReading(Call& call, const DatasetType& type);

enum class Reading { FirstElements, AllElements };

/// Emits an op that reads the dataset `inputs[0]`. If that takes more than tracing may read, it is left for the run.
Value emitReading(Call& call, Reading reading, const std::vector<Symbol>& inputs, const ElementType& result,
                  std::function<std::vector<Tensor>(DatasetReader&, Frame&)> compute);

} // namespace shapescope
