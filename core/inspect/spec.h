#pragma once

#include "core/base/source.h"
#include "core/base/structure.h"
#include "core/tensor/element.h"

#include <optional>

// What is known of tensors and datasets before running.

namespace shapescope {

/// Why a size or a rank is unknown. Axes that share this object have the same size.
struct UnknownOrigin {
    /// The stage that made it; 0 if none did.
    int stage = 0;
    /// The call that made it, if that is known.
    Span call;
    /// "tf.boolean_mask", if a function of tensors made it, and not a stage itself.
    std::string function;
    /// A sentence without a full stop, or empty.
    std::string reason;
    /// What is known of the size all the same.
    Index least = 0;
    std::optional<Index> most;
};
using UnknownOriginPtr = std::shared_ptr<const UnknownOrigin>;

struct AxisSpec {
    /// -1 if it is unknown.
    Index size = -1;
    /// Of an unknown size; may be null.
    UnknownOriginPtr origin;

    bool known() const { return size >= 0; }
    /// "32" or "?"
    std::string text() const;
};

struct ShapeSpec {
    bool hasRank = true;
    /// Empty if the rank is unknown.
    std::vector<AxisSpec> axes;
    /// Of an unknown rank; may be null.
    UnknownOriginPtr rankOrigin;

    /// -1 if it is unknown.
    int rank() const { return hasRank ? static_cast<int>(axes.size()) : -1; }
    /// Every size is known.
    bool isFull() const;
    /// "[?, 32, 32, 3]", or "[...]" for an unknown rank.
    std::string text() const;
};

struct DatasetSpec;

struct TensorSpec {
    TensorKind kind = TensorKind::Dense;
    DType dtype = DType::Float32;
    ShapeSpec shape;
    int raggedRank = 0;
    /// Of a nested dataset.
    std::shared_ptr<const DatasetSpec> dataset;
    /// Of a component, and unlike any other's: its dict key, else what its source calls it, else its path.
    std::string name;
    bool isNamedBySource = false;
    /// Of a component whose name is only its path: what the author's functions call it. May be empty.
    std::string alias;
    /// Of a label, one-hot or not; null if they are not known.
    ClassNames classNames;
    /// Of a live run: how many elements had each shape, commonest first.
    std::vector<std::pair<Shape, Index>> seen;
    /// Of a live run: what holds it, unless that is a tensor: "PIL RGB", "ndarray", "int".
    std::string holder;

    int rank() const { return shape.rank(); }
    bool isDense() const { return kind == TensorKind::Dense; }
    /// "uint8 [?, 32, 32, 3]", "ragged int32 [4, ?]", "dataset of float32 [2]"
    std::string text() const;
};

struct ElementSpec {
    Structure structure;
    /// One for each leaf of the structure.
    std::vector<TensorSpec> components;

    std::vector<std::string> names() const;
    /// For people: with the aliases, where there are any.
    std::vector<std::string> displayNames() const;
    std::string text() const;
};

struct DatasetSpec {
    ElementSpec element;
    Cardinality cardinality;
    /// How many leading axes of every component count examples.
    int batchAxes = 0;
    /// The components that most likely hold the image and the label; -1 where there is none.
    int image = -1;
    int label = -1;
    /// Each example is a window over the elements of an earlier stage.
    bool holdsWindows = false;

    /// Those of the label; null if they are not known.
    ClassNames classNames() const { return label >= 0 ? element.components[label].classNames : nullptr; }
};

/// The exact type of a dense, ragged or sparse value.
TensorSpec specOf(const Tensor& value);

} // namespace shapescope
