#include "core/checks/features.h"

#include "core/base/text.h"
#include "core/checks/fixes/proposals.h"

#include <algorithm>

// Repairs of a schema, from what the records really hold.

namespace shapescope::checks {
namespace {

/// The record that the parser failed on, or else the first that it gets.
Bytes recordOf(const Trouble& trouble, const StepPtr& parsing) {
    for (const auto& [name, value] : trouble.fault.seen)
        if (parsing == trouble.call && value.dtype() == DType::String && value.size() > 0)
            return value.data<Bytes>()[0];
    return firstRecordOf(trouble.plan, *parsing);
}

void respecify(Trouble& trouble, const DeclaredFeature& feature, const std::string& spec, std::string cost = {}) {
    trouble.proposeText(fmt::format("Declare {} as {}", excerpt(feature.key), spec), feature.spec->made,
                        "tf.io." + spec, std::move(cost));
}

/// Calls that decode the feature's bytes have nothing left to do once it is parsed as numbers.
void parseAsNumbers(Trouble& trouble, const DeclaredFeature& feature, const std::string& spec) {
    for (const TracedCall& call : trouble.plan.trace().calls) {
        const Operand* given = calls(call.step, "parse_tensor decode_raw") ? dataOperand(*call.step) : nullptr;
        const std::optional<DeclaredFeature> source =
            given ? featureOf(trouble.plan, trouble.call, *given->type) : std::nullopt;
        if (source && source->key == feature.key)
            trouble.propose(fmt::format("Declare {} as {}, and use it as it is", excerpt(feature.key), spec),
                            [=, step = call.step](Rewrite& edit) {
                                edit.replace(feature.spec->made, "tf.io." + spec);
                                edit.replace(step->span, std::string(given->span.text()));
                            });
    }
}

void failedFeature(Trouble& trouble, const DeclaredFeature& feature) {
    const Bytes record = recordOf(trouble, trouble.call);
    const auto held = heldFeatures(record.view(), feature.part);
    const auto own = std::ranges::find(held, feature.key, &std::pair<std::string, Feature>::first);
    if (own == held.end()) {
        if (std::optional<Proposal> proposal = respelling(*trouble.call, feature, record.view()))
            trouble.proposals.push_back(std::move(*proposal));
        return;
    }
    const Operand* declared = feature.field("dtype");
    const std::string dtype = own->second.dtype() ? codeOf(*own->second.dtype()) : declared ? declared->text : "";
    if (!feature.field("shape")) {
        respecify(trouble, feature,
                  fmt::format("{}({})", feature.isSparse() ? "VarLenFeature" : "RaggedFeature", dtype));
        return;
    }
    const std::string_view kind = feature.part == ExamplePart::Features ? "FixedLenFeature" : "FixedLenSequenceFeature";
    const std::string asHeld =
        fmt::format("{}([{}], {})", kind, own->second.size() == 1 ? "" : std::to_string(own->second.size()), dtype);
    if (own->second.dtype() != DType::String)
        parseAsNumbers(trouble, feature, asHeld);
    if (!trouble.is({code::FeatureLength}))
        respecify(trouble, feature, fmt::format("{}({}, {})", kind, feature.field("shape")->text, dtype));
    respecify(trouble, feature, asHeld);
    if (feature.part == ExamplePart::Features)
        respecify(trouble, feature, fmt::format("FixedLenSequenceFeature([], {}, allow_missing=True)", dtype));
}

} // namespace

void proposeForFeatures(Trouble& trouble) {
    if (calls(trouble.call, parsingVerbs)) {
        for (const DeclaredFeature& feature : declaredFeatures(*trouble.call))
            if (!trouble.accused.empty() && feature.spec == trouble.accused[0].operand)
                failedFeature(trouble, feature);
        const std::string_view name = trouble.call->name.text();
        if (trouble.is({code::RankMismatch}) && name == "parse_single_example")
            trouble.proposeText("Parse whole batches, with parse_example", trouble.call->name, "parse_example");
        return;
    }
    if (!calls(trouble.culprit, parsingVerbs))
        return;
    for (const DeclaredFeature& feature : declaredFeatures(*trouble.culprit)) {
        if (feature.spec->made != trouble.diagnostic.cause->place.span)
            continue;
        const Bytes record = recordOf(trouble, trouble.culprit);
        if (!holds(record.view(), feature))
            if (std::optional<Proposal> proposal = respelling(*trouble.culprit, feature, record.view()))
                trouble.proposals.push_back(std::move(*proposal));
        const bool wantsOne =
            feature.isSparse() && trouble.is({code::KindMismatch}) && !stageAt(trouble.plan, trouble.call);
        if (wantsOne || integersOf(feature.field("shape")) == std::vector<Index>{1})
            respecify(trouble, feature, fmt::format("FixedLenFeature([], {})", feature.field("dtype")->text));
    }
}

} // namespace shapescope::checks
