#pragma once

#include "core/tensor/element.h"
#include "core/types/static_shape.h"

namespace shapescope {

struct DatasetType;
struct Numbering;

/// What a tensor stands for, as far as its source knows. It follows the tensor through ops and stages.
struct Meaning {
    enum class Role { Other, Image, Label, Audio, Spectrogram };

    Role role = Role::Other;
    std::string name;
    /// Of a label: the name of each number. Dropped by any op that may change the numbers.
    ClassNames classNames;
    /// Of numbers that stand for words. Dropped likewise.
    std::shared_ptr<const Numbering> numbering;
};

/// All that is known of a tensor before running, and where each part of it came from.
struct TensorType {
    DType dtype = DType::Float32;
    /// Of a dataset: a scalar, unless datasets were batched.
    StaticShape shape;
    TensorKind kind = TensorKind::Dense;
    /// 0 is possible in an element's type, where TensorFlow slices a ragged tensor: the values are dense.
    int raggedRank = 0;
    DType splitsDType = DType::Int64;
    std::shared_ptr<const DatasetType> dataset;

    OriginPtr dtypeOrigin;
    /// The user's call that gave this value; its operands lead further back, across stages too.
    StepPtr maker;
    std::shared_ptr<const Meaning> meaning;
    /// Which value of the program it is: its number among the trace's definitions, from 1. 0 if it has none.
    int definition = 0;

    static TensorType ragged(DType dtype, StaticShape shape, int raggedRank);
    static TensorType sparse(DType dtype, StaticShape shape);
    static TensorType of(DatasetType dataset);
    /// The exact type of a dense, ragged or sparse value.
    static TensorType of(const Tensor& value);

    int rank() const { return shape.rank(); }
    bool isDense() const { return kind == TensorKind::Dense; }
    TensorType withShape(StaticShape other) const;
    TensorType withDType(DType other) const;
    /// A value could have this type.
    bool admits(const Tensor& value) const;
    /// "uint8 [?, 32, 32, 3]", "ragged int32 [4, ?]", "dataset of float32 [2]"
    std::string text() const;
};

} // namespace shapescope
