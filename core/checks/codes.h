#pragma once

#include "core/base/codes.h"

/// The codes of the checks. Those that tracing and running raise are in core/base/codes.h.
namespace shapescope::code {

// The order of stages
inline constexpr Code ShuffleAfterBatch{"shuffle-after-batch"};
inline constexpr Code WeakShuffle{"weak-shuffle"};
inline constexpr Code CacheFreezesRandomness{"cache-freezes-randomness"};
inline constexpr Code SplitOverlaps{"split-overlaps"};
inline constexpr Code ShuffleAfterRepeat{"shuffle-after-repeat"};
inline constexpr Code ShuffleBeforeWindow{"shuffle-before-window"};
inline constexpr Code ShuffledOnce{"shuffled-once"};
inline constexpr Code NeverShuffled{"never-shuffled"};
inline constexpr Code ShuffledApart{"shuffled-apart"};
inline constexpr Code PredictionsShuffled{"predictions-shuffled"};
inline constexpr Code CutByClass{"cut-by-class"};
inline constexpr Code CountsBatches{"counts-batches"};
inline constexpr Code EndlessInput{"endless-input"};
inline constexpr Code StepsOutrunData{"steps-outrun-data"};
inline constexpr Code BatchedTwice{"batched-twice"};
inline constexpr Code SingleElement{"single-element"};
inline constexpr Code ZipMisaligned{"zip-misaligned"};
inline constexpr Code ZipLengthsDiffer{"zip-lengths-differ"};

// Randomness
inline constexpr Code RandomFrozen{"random-frozen"};
inline constexpr Code RandomPerBatch{"random-per-batch"};
inline constexpr Code RandomPairDiffers{"random-pair-differs"};
inline constexpr Code ValidationAugmented{"validation-augmented"};
inline constexpr Code WorkersRepeat{"workers-repeat"};
inline constexpr Code SamplerTooShort{"sampler-too-short"};

// Axes
inline constexpr Code AccidentalBroadcast{"accidental-broadcast"};
inline constexpr Code ExtraAxis{"extra-axis"};
inline constexpr Code BatchAxisLost{"batch-axis-lost"};

// Images and values
inline constexpr Code PixelsScrambled{"pixels-scrambled"};
inline constexpr Code ChannelsMisread{"channels-misread"};
inline constexpr Code MaskInterpolated{"mask-interpolated"};
inline constexpr Code BoxesUnmoved{"boxes-unmoved"};
inline constexpr Code BoxesInvalid{"boxes-invalid"};
inline constexpr Code ScaledTwice{"scaled-twice"};
inline constexpr Code RangeMismatch{"range-mismatch"};
inline constexpr Code PreparedDifferently{"prepared-differently"};
inline constexpr Code ValuesLost{"values-lost"};
inline constexpr Code NotFinite{"not-finite"};

// Labels
inline constexpr Code LabelOutOfRange{"label-out-of-range"};
inline constexpr Code LookupMisses{"lookup-misses"};
inline constexpr Code LabelConstant{"label-constant"};
inline constexpr Code LabelScaled{"label-scaled"};
inline constexpr Code LabelLeaks{"label-leaks"};
inline constexpr Code ClassesUnused{"classes-unused"};

// Losses and metrics
inline constexpr Code LogitsMismatch{"logits-mismatch"};
inline constexpr Code SingleClass{"single-class"};
inline constexpr Code MetricUnsuited{"metric-unsuited"};
inline constexpr Code NoGradient{"no-gradient"};
inline constexpr Code TrainingMode{"training-mode"};

// Data that is dropped or shifted
inline constexpr Code FilterKeepsNothing{"filter-keeps-nothing"};
inline constexpr Code FilterKeepsAll{"filter-keeps-all"};
inline constexpr Code NothingLeft{"nothing-left"};
inline constexpr Code RemainderDropped{"remainder-dropped"};
inline constexpr Code ErrorsIgnored{"errors-ignored"};
inline constexpr Code ResultUnused{"result-unused"};
inline constexpr Code PythonRunsOnce{"python-runs-once"};
inline constexpr Code FeatureAbsent{"feature-absent"};
inline constexpr Code BytesMisread{"bytes-misread"};
inline constexpr Code HeaderMismatch{"header-mismatch"};
inline constexpr Code FormulaGuarded{"formula-guarded"};

// Lessons
inline constexpr Code LessonMistake{"lesson-mistake"};

} // namespace shapescope::code
