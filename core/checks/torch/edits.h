#pragma once

#include "core/checks/torch/inquiry.h"

// Edits to a PyTorch script. Each is empty if it cannot be made. They add the imports that their text needs.

namespace shapescope::checks {

/// `pattern` has `$` for the text that is there.
Edit wrapped(const Span& span, const std::string& pattern);
/// The same for a pattern such as `$ / 255`, which gets brackets where it needs them.
Edit computedFrom(const Inquiry& inquiry, const Span& span, const std::string& pattern);
/// Of a call, or of the one that made the op's transform or module.
Edit withArgument(const StepPtr& call, std::string parameter, std::string code);
Edit withArgument(const FlowValue& op, std::string parameter, std::string code);
/// Empty if any of them is.
Edit allOf(std::vector<Edit> edits);

/// The innermost and the outermost call of the person's within which the op ran; null if there is none.
const live::RecordedStep* writtenCallOf(const RecordedFlow& recorded, const FlowValue& op);
const live::RecordedStep* outermostCallOf(const RecordedFlow& recorded, const FlowValue& op);
/// The person's expression that gives just this value; nowhere if there is none.
Span expressionOf(const RecordedFlow& recorded, const FlowValue& value);
/// Where the person passes that value to the op, or to the model or the Compose that hands it on.
Span argumentOf(const RecordedFlow& recorded, const FlowValue& op, const FlowValue& operand);
/// Puts `pattern`, with `$` for its data, in place of the op's call.
Edit inPlaceOf(const RecordedFlow& recorded, const FlowValue& op, const std::string& pattern = "$");

/// The Compose or the Sequential that calls the op; null if there is none.
const live::RecordedObject* listAround(const RecordedFlow& recorded, const FlowValue& op);
/// Where that lists the object, or else where the object is made.
Span listedAt(const Inquiry& inquiry, const live::RecordedObject* list, const live::RecordedObject* object);
/// Puts a transform or a module such as "ToTensor()" next to that of the op, and spells it as that one is.
Edit listedBefore(const Inquiry& inquiry, const FlowValue& op, const std::string& made);
Edit listedAfter(const Inquiry& inquiry, const FlowValue& op, const std::string& made);
Edit listedInPlaceOf(const FlowValue& op, const std::string& made);
Edit unlisted(const Inquiry& inquiry, const Span& item);
/// Within one list.
Edit movedBefore(const Inquiry& inquiry, const Span& item, const Span& other);
/// Gives the dataset of torchvision's that made the value a first transform, or adds one to its Compose.
Edit transformedAfter(const Inquiry& inquiry, const FlowValue& value, const std::string& made);

} // namespace shapescope::checks
