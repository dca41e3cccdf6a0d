#pragma once

#include <string_view>

namespace shapescope {

/// The stable name of a kind of diagnostic. `shapescope explain` has a text for each.
struct Code {
    std::string_view name;

    bool operator==(const Code&) const = default;
};

/// The codes that tracing and running raise. Those of the checks are in core/checks/codes.h.
namespace code {

// Python
inline constexpr Code SyntaxError{"syntax-error"};
inline constexpr Code UnknownName{"unknown-name"};
inline constexpr Code WrongArguments{"wrong-arguments"};
inline constexpr Code PythonError{"python-error"};
inline constexpr Code StaticSizeUnknown{"static-size-unknown"};
inline constexpr Code TensorAsIndex{"tensor-as-index"};
inline constexpr Code TensorAsKey{"tensor-as-key"};
inline constexpr Code TensorAsBool{"tensor-as-bool"};
inline constexpr Code TensorAsPythonValue{"tensor-as-python-value"};

// Tensors
inline constexpr Code InvalidArgument{"invalid-argument"};
inline constexpr Code RankMismatch{"rank-mismatch"};
inline constexpr Code UnknownRank{"unknown-rank"};
inline constexpr Code ShapeMismatch{"shape-mismatch"};
inline constexpr Code BroadcastMismatch{"broadcast-mismatch"};
inline constexpr Code ReshapeMismatch{"reshape-mismatch"};
inline constexpr Code NegativeSize{"negative-size"};
inline constexpr Code AxisOutOfRange{"axis-out-of-range"};
inline constexpr Code IndexOutOfRange{"index-out-of-range"};
inline constexpr Code DTypeMismatch{"dtype-mismatch"};
inline constexpr Code DTypeNotAllowed{"dtype-not-allowed"};
inline constexpr Code KindMismatch{"kind-mismatch"}; ///< Ragged, sparse, dense or dataset where another is needed.
inline constexpr Code StructureMismatch{"structure-mismatch"};
inline constexpr Code BranchMismatch{"branch-mismatch"};
inline constexpr Code LoopShapeChanges{"loop-shape-changes"};
inline constexpr Code CropTooLarge{"crop-too-large"};
inline constexpr Code EmptyInput{"empty-input"};
inline constexpr Code DivisionByZero{"division-by-zero"};
inline constexpr Code AssertionFailed{"assertion-failed"};

// Stages
inline constexpr Code PredicateNotScalar{"predicate-not-scalar"};
inline constexpr Code PredicateNotBool{"predicate-not-bool"};
inline constexpr Code FunctionArguments{"function-arguments"}; ///< The element does not fit the parameters.
inline constexpr Code NotADataset{"not-a-dataset"};
inline constexpr Code BatchShapesDiffer{"batch-shapes-differ"};
inline constexpr Code PaddedShapeMismatch{"padded-shape-mismatch"};
inline constexpr Code SliceSizesDiffer{"slice-sizes-differ"};

// Models
inline constexpr Code ModelInput{"model-input"};
inline constexpr Code ModelLabels{"model-labels"};
inline constexpr Code LayerInput{"layer-input"};
inline constexpr Code ModelSetup{"model-setup"}; ///< How it is put together, compiled or trained.

// Data
inline constexpr Code FileMissing{"file-missing"};
inline constexpr Code FileCorrupt{"file-corrupt"};
inline constexpr Code RecordSize{"record-size"};
inline constexpr Code WrongCompression{"wrong-compression"};
inline constexpr Code CsvFieldCount{"csv-field-count"};
inline constexpr Code CsvBadField{"csv-bad-field"};
inline constexpr Code CsvMissingField{"csv-missing-field"};
inline constexpr Code CsvDefaultRank{"csv-default-rank"};
inline constexpr Code NotANumber{"not-a-number"};
inline constexpr Code FeatureMissing{"feature-missing"};
inline constexpr Code FeatureType{"feature-type"};
inline constexpr Code FeatureLength{"feature-length"};
inline constexpr Code NotAnImage{"not-an-image"};
inline constexpr Code WriteFailed{"write-failed"};

// Shapescope itself
inline constexpr Code PipelineFile{"pipeline-file"};
inline constexpr Code NeedsInput{"needs-input"}; ///< A placeholder that nobody has answered.
inline constexpr Code LimitExceeded{"limit-exceeded"};
inline constexpr Code Unsupported{"unsupported"};

// Notes
inline constexpr Code TensorFlow1Name{"tensorflow-1-name"};
inline constexpr Code CsvScalarDefault{"csv-scalar-default"};
inline constexpr Code AssumedSpec{"assumed-spec"};
inline constexpr Code SkippedInput{"skipped-input"};

} // namespace code
} // namespace shapescope
