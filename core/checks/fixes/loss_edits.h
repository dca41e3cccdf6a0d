#pragma once

#include "core/checks/fixes/model_edits.h"
#include "core/checks/loss_call.h"

// Edits to a loss, to the last layer and to the labels. Each throws Error, as Rewrite does, if it cannot be made.

namespace shapescope::checks {

/// Sets an argument, be it one that the call takes among its `kwargs`.
Edit argumentEdit(const StepPtr& call, std::string parameter, std::string code);

/// Makes it another of Keras's, in the same spelling. The compiled metrics follow a loss to the other sort of labels.
Edit formulaEdit(const LossCall& call, std::string_view formula);
/// The same for the loss that the model of a metric is compiled with.
Edit compiledLossEdit(const LossCall& metric, std::string_view formula);
Edit logitsEdit(const LossCall& call, bool takesLogits);

/// Of the last layer.
Edit unitsEdit(const TensorType& predictions, Index units);
/// Of the last layer, or of the Activation after it.
Edit activationEdit(const TensorType& predictions, std::string_view activation);

/// Puts a pattern around an operand in all the data of the model, or else where the call is given it. Arrays get
/// `arrayPattern`, if the script has NumPy.
Edit dataEdit(const Dataflow& flow, const LossCall& call, const Operand& operand, const std::string& pattern,
              const std::string& arrayPattern = {});
/// The labels in all the data of the model.
std::vector<TensorType> labelsLike(const Dataflow& flow, const LossCall& call);
/// Sets label_mode, or class_mode, of the sources of those. `mode` is one of label_mode's.
Edit labelModeEdit(const Dataflow& flow, const LossCall& call, std::string_view mode);

} // namespace shapescope::checks
