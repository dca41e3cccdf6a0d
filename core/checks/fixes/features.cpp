#include "core/checks/features.h"

#include "core/base/text.h"
#include "core/checks/fixes/proposals.h"

#include <algorithm>

// Repairs of a schema, from what the records really hold.

namespace shapescope::checks {
namespace {

/// The record that the parser failed on, or else the first that it gets.
Bytes recordOf(const FixContext& context, const StepPtr& parsing) {
    for (const auto& [name, value] : context.fault.seen)
        if (parsing == context.call && value.dtype() == DType::String && value.size() > 0)
            return value.data<Bytes>()[0];
    return firstRecordOf(context.flow, *parsing);
}

void respecify(FixContext& context, const DeclaredFeature& feature, const std::string& spec, std::string cost = {}) {
    context.proposeText(fmt::format("Declare {} as {}", excerpt(feature.key), spec), feature.spec->made,
                        "tf.io." + spec, std::move(cost));
}

/// Calls that decode the feature's bytes have nothing left to do once it is parsed as numbers.
void parseAsNumbers(FixContext& context, const DeclaredFeature& feature, const std::string& spec) {
    for (const FlowValue& call : context.flow.values()) {
        const Operand* given =
            calls(call.step, {OpKind::ParseTensor, OpKind::DecodeRaw}) ? dataOperand(*call.step) : nullptr;
        const std::optional<DeclaredFeature> source =
            given ? featureOf(context.flow, context.call, *given->type) : std::nullopt;
        if (source && source->key == feature.key)
            context.propose(fmt::format("Declare {} as {}, and use it as it is", excerpt(feature.key), spec),
                            [=, step = call.step](Rewrite& edit) {
                                edit.replace(feature.spec->made, "tf.io." + spec);
                                edit.replace(step->span, std::string(given->span.text()));
                            });
    }
}

void failedFeature(FixContext& context, const DeclaredFeature& feature) {
    const Bytes record = recordOf(context, context.call);
    const auto held = heldFeatures(record.view(), feature.part);
    const auto own = std::ranges::find(held, feature.key, &std::pair<std::string, Feature>::first);
    if (own == held.end()) {
        if (std::optional<Proposal> proposal = respelling(*context.call, feature, record.view()))
            context.proposals.push_back(std::move(*proposal));
        return;
    }
    const Operand* declared = feature.field("dtype");
    const std::string dtype = own->second.dtype() ? codeOf(*own->second.dtype()) : declared ? declared->text : "";
    if (!feature.field("shape")) {
        respecify(context, feature,
                  fmt::format("{}({})", feature.isSparse() ? "VarLenFeature" : "RaggedFeature", dtype));
        return;
    }
    const std::string_view kind = feature.part == ExamplePart::Features ? "FixedLenFeature" : "FixedLenSequenceFeature";
    const std::string asHeld =
        fmt::format("{}([{}], {})", kind, own->second.size() == 1 ? "" : std::to_string(own->second.size()), dtype);
    if (own->second.dtype() != DType::String)
        parseAsNumbers(context, feature, asHeld);
    if (!context.is({code::FeatureLength}))
        respecify(context, feature, fmt::format("{}({}, {})", kind, feature.field("shape")->text, dtype));
    respecify(context, feature, asHeld);
    if (feature.part == ExamplePart::Features)
        respecify(context, feature, fmt::format("FixedLenSequenceFeature([], {}, allow_missing=True)", dtype));
}

} // namespace

void proposeForFeatures(FixContext& context) {
    if (calls(context.call, OpKind::ParseExample)) {
        for (const DeclaredFeature& feature : declaredFeatures(*context.call))
            if (!context.suspects.empty() && feature.spec == context.suspects[0].operand)
                failedFeature(context, feature);
        const std::string_view name = context.call->name.text();
        if (context.is({code::RankMismatch}) && name == "parse_single_example")
            context.proposeText("Parse whole batches, with parse_example", context.call->name, "parse_example");
        return;
    }
    if (!calls(context.culprit, OpKind::ParseExample))
        return;
    for (const DeclaredFeature& feature : declaredFeatures(*context.culprit)) {
        if (feature.spec->made != context.diagnostic.cause->place.span)
            continue;
        const Bytes record = recordOf(context, context.culprit);
        if (!holds(record.view(), feature))
            if (std::optional<Proposal> proposal = respelling(*context.culprit, feature, record.view()))
                context.proposals.push_back(std::move(*proposal));
        const bool wantsOne =
            feature.isSparse() && context.is({code::KindMismatch}) && !context.flow.stageAt(context.call);
        if (wantsOne || integersOf(feature.field("shape")) == std::vector<Index>{1})
            respecify(context, feature, fmt::format("FixedLenFeature([], {})", feature.field("dtype")->text));
    }
}

} // namespace shapescope::checks
