#pragma once

#include "core/inspect/inspect.h"

namespace shapescope {

struct StreamOptions {
    /// 0 for the output.
    int stage = 0;
    /// 0 for as many as there are cores. The elements do not depend on it.
    int threads = 0;
    Shard shard;
    Cancel cancel;
    /// Every shard gives as many elements as the shortest, so that processes which train together end together.
    bool hasEqualSteps = false;
};

/// What a stream throws when the pipeline fails.
struct PipelineError : Error {
    /// With the cause, and the records that failed.
    Diagnostic diagnostic;

    explicit PipelineError(Diagnostic failure);
};

/// Computes elements as they are asked for, a chunk ahead. It outlives its OpenFile, and serves one thread at a time.
class ElementStream {
public:
    /// Throws PipelineError if the pipeline cannot be built or followed, and Error if there is no such stage.
    ElementStream(const Report& checked, const StreamOptions& options);
    ElementStream(ElementStream&& other) noexcept;
    ElementStream& operator=(ElementStream&& other) noexcept;
    ~ElementStream();

    const DatasetSpec& type() const;
    /// The elements in a pass, as Cardinality::expected says it.
    Index length() const;
    /// Nothing at the end of a pass. The tensors stay valid for as long as they are held. A failed element throws
    /// PipelineError, and the next call goes on behind it.
    std::optional<Element> next();
    /// Starts the next epoch, which shuffles and draws anew. The same seed gives the same epochs.
    void nextPass();
    /// Any epoch, from 0, without computing those before it.
    void startEpoch(Index epoch);
    /// The first few records that one of its elements was made from.
    std::vector<RecordPlace> recordsOf(const Element& element) const;

private:
    struct State;
    std::unique_ptr<State> m_state;
};

} // namespace shapescope
