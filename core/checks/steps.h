#pragma once

#include "core/base/text.h"
#include "core/pipeline/plan.h"

// Reading the record that tracing leaves: calls, their operands, and what lies behind them.

namespace shapescope::checks {

/// The last part of the op's name: "reshape", "__add__", "batch".
std::string_view verbOf(const Step& step);
/// The call that the user wrote has one of these verbs. False for null.
bool calls(const StepPtr& step, std::string_view verbs);
/// The call that the user wrote.
StepPtr writtenStep(const StepPtr& step);
/// The call that the user wrote and that made this; null if there is none.
StepPtr madeBy(const OriginPtr& origin);
/// For messages: "tf.reshape", "`*`", "indexing".
std::string titleOf(const Step& step);

/// The operands that are tensors or arrays, those inside lists and dicts too.
std::vector<const Operand*> tensorOperands(const Step& step);
/// The first of them that is no constant, or else the first; null if there is none.
const Operand* dataOperand(const Step& step);
/// Null unless the user wrote that argument.
const Operand* passed(const Step& step, std::string_view parameter);
/// The value of an operand that is a single known number or bool.
std::optional<double> numberOf(const Operand* operand);
/// The values of an operand that is a known list of integers.
std::vector<Index> integersOf(const Operand* operand);
/// Where it is written. An item that is a variable has its list's span, and this finds its own.
Span spanOf(const Operand& operand);
/// The user's own text if it is short, or else the parameter's name.
std::string labelOf(const Operand& operand);

/// Of a tuple or a list that is written out; empty for anything else.
std::vector<std::string> itemTexts(const Operand& operand);

/// The calls that a value was computed from, across stages, nearest first.
std::vector<StepPtr> historyOf(const TensorType& type);
/// The nearest of them with one of these verbs; null if there is none.
StepPtr findInHistory(const TensorType& type, std::string_view verbs);
/// Both types are of one value, wherever it has been passed since.
bool isSameValue(const TensorType& first, const TensorType& second);
/// The operand as it was before any casts.
const Operand& uncast(const Operand& operand);

/// The stage that this step is; null for a call within or outside stages.
const TracedStage* stageAt(const Plan& plan, const StepPtr& step);
bool isStage(const TracedStage& stage, std::string_view verbs);
/// The stage that it reads first; null for a source.
const TracedStage* inputOf(const Plan& plan, const TracedStage& stage);
/// The stage, the one that it reads first, and so on to a source.
std::vector<const TracedStage*> laneOf(const Plan& plan, const TracedStage& stage);
/// The stages that read this one, directly or not, in order.
std::vector<const TracedStage*> stagesAfter(const Plan& plan, const TracedStage& stage);
/// The parameters of the user's function that is the stage's first argument; empty if there is none.
std::vector<std::string> parameterNames(const Plan& plan, const TracedStage& stage);
/// "Batch"
std::string titleOf(const TracedStage& stage);

inline constexpr std::string_view batchingVerbs =
    "batch padded_batch ragged_batch sparse_batch rebatch bucket_by_sequence_length dense_to_ragged_batch";
inline constexpr std::string_view batchedSourceVerbs =
    "make_csv_dataset image_dataset_from_directory text_dataset_from_directory timeseries_dataset_from_array "
    "make_batched_features_dataset";
inline constexpr std::string_view parsingVerbs =
    "parse_single_example parse_example parse_single_sequence_example parse_sequence_example";
inline constexpr std::string_view decodingVerbs = "decode_image decode_png decode_jpeg decode_gif decode_bmp";
inline constexpr std::string_view castingVerbs = "cast to_float to_double to_int32 to_int64 astype";
inline constexpr std::string_view assertingVerbs = "ensure_shape set_shape";

/// The axis counts the examples of a batch.
bool isBatchAxis(const Dim& dim);
bool isBatched(const TensorType& type);

} // namespace shapescope::checks
