#pragma once

#include "core/checks/fixes/rewrite.h"
#include "core/facts/dataflow.h"

// Edits to a model's layers, and to all the data that it is given.

namespace shapescope::checks {

using Edit = std::function<void(Rewrite&)>;
Edit inTurn(std::vector<Edit> edits);

/// The call that made the layer which this step applies; null if it applies none.
StepPtr constructionOf(const StepPtr& step);
/// The same of a recurrent layer, which may lie in a Bidirectional; null for any other.
StepPtr recurrentLayerOf(const StepPtr& step);
/// "(28, None)"
std::string tupleOf(const StaticShape& shape);
/// Puts a new layer, such as "Flatten()", before or after the one that `call` applies, spelled as that one is.
Edit layerBefore(const StepPtr& call, std::string layer);
Edit layerAfter(const StepPtr& call, std::string layer);
Edit layerInPlaceOf(const StepPtr& call, const std::string& layer);

/// A component of the elements that a model is given.
struct FedComponent {
    const FlowFeed* feed = nullptr;
    int position = 0;

    const TensorType& type() const { return feed->stage->type->element.components[position]; }
};
/// The one that a value in a model or a loss is a form of; nothing if there is none.
std::optional<FedComponent> fedComponentOf(const Dataflow& flow, const TensorType& value);
/// It, and those of the same type in the model's other feeds.
std::vector<FedComponent> withItsLikes(const Dataflow& flow, const FedComponent& component);
/// Puts a pattern, with `$` for the batch, around all of those. Arrays get `arrayPattern`, if there is one.
Edit changeOfFeeds(const Dataflow& flow, const FedComponent& component, const std::string& pattern,
                   const std::string& arrayPattern = {});
/// The same for that component alone.
Edit changeOfFeed(const FedComponent& component, const std::string& pattern, const std::string& arrayPattern = {});

} // namespace shapescope::checks
