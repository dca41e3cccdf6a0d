#pragma once

#include "core/checks/diagnostic.h"
#include "core/facts/dataflow.h"
#include "core/formats/example.h"

// The features that a parser declares, and those that a record holds.

namespace shapescope::checks {

/// One entry of a parser's dict.
struct DeclaredFeature {
    const Operand* spec = nullptr;
    std::string key;
    ExamplePart part = ExamplePart::Features;

    /// Null if the spec has no such field.
    const Operand* field(std::string_view name) const;
    bool isSparse() const { return !field("shape") && !isRagged(); }
    bool isRagged() const { return field("partitions") != nullptr; }
};

/// In the order of the call's results.
std::vector<DeclaredFeature> declaredFeatures(const Step& parsing);
/// The feature that a value stems from; empty if that cannot be told.
std::optional<DeclaredFeature> featureOf(const Dataflow& flow, const StepPtr& parsing, const TensorType& type);

/// By key. Of a feature list, its first step. Empty for bytes that are no Example.
std::vector<std::pair<std::string, Feature>> heldFeatures(std::string_view record, ExamplePart part);

bool holds(std::string_view record, const DeclaredFeature& feature);
/// The first record that reaches the stage in which a parser stands; empty if there is none.
Bytes firstRecordOf(const Dataflow& flow, const Step& parsing);

/// Proposes the key of the record that this one most likely stands for, in place of it.
std::optional<Proposal> respelling(const Step& parsing, const DeclaredFeature& feature, std::string_view record);

} // namespace shapescope::checks
