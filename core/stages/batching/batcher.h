#pragma once

#include "core/stages/support.h"

namespace shapescope {

/// Makes one component of a batch from that component of its examples. Throws Clash.
using Joiner = std::function<Tensor(std::span<const Tensor> parts)>;

/// How a stage makes batches.
struct Batching {
    StepPtr step;
    /// One for each component. Null for one that is stacked as it is, which needs no copy in between.
    std::vector<Joiner> joiners;
    Index size = 1;
    bool dropsRemainder = false;
    /// TensorFlow fuses `batch` with a map above it, and a failure then costs the whole batch that it lies in.
    bool isFused = false;
};
/// As `batch` joins components of these types.
std::vector<Joiner> joinersFor(const ElementType& element);
DatasetPtr batched(DatasetPtr source, Batching batching);

/// Of the stage that yields the dataset; empty inside a traced function.
std::string_view opAbove(const Call& call, const Symbol& dataset);

/// What the stages that take `batch_size` and `drop_remainder` have in common.
class BatchCall {
public:
    explicit BatchCall(Call& call);

    StageInput input;
    /// `examples` is the type of one example as it goes into a batch. `makeJoiners` gets the values of `extras`.
    using MakeJoiners = std::function<std::vector<Joiner>(std::span<const Tensor> extras)>;
    Value emit(ElementType examples, const std::vector<Symbol>& extras, MakeJoiners makeJoiners);

private:
    Dim batchAxis() const;

    Call& m_call;
    Symbol m_size;
    Symbol m_dropsRemainder;
};

Field batchSizeField();
Field dropRemainderField();

} // namespace shapescope
