#include "core/checks/features.h"

#include "core/base/text.h"
#include "core/checks/fixes/rewrite.h"
#include "core/checks/steps.h"

#include <algorithm>

namespace shapescope::checks {

const Operand* DeclaredFeature::field(std::string_view name) const {
    const auto found = std::ranges::find(spec->items, fmt::format("{}[{}]", spec->name, name), &Operand::name);
    return found == spec->items.end() ? nullptr : &*found;
}

std::vector<DeclaredFeature> declaredFeatures(const Step& parsing) {
    std::vector<DeclaredFeature> features;
    for (const Operand& argument : parsing.operands) {
        const ExamplePart part =
            argument.name == "sequence_features" ? ExamplePart::FeatureLists : ExamplePart::Features;
        for (const Operand& spec : argument.items)
            if (argument.name.ends_with("features") && spec.key)
                features.push_back({&spec, *spec.key, part});
    }
    std::ranges::sort(features, {}, [](const DeclaredFeature& feature) {
        return std::tuple(feature.part, !feature.isSparse(), feature.isRagged(), feature.key);
    });
    return features;
}

std::optional<DeclaredFeature> featureOf(const Dataflow& flow, const StepPtr& parsing, const TensorType& type) {
    const TensorType* parsed = type.maker == parsing ? &type : nullptr;
    for (const StepPtr& step : historyOf(type))
        for (const Operand* operand : tensorOperands(*step))
            if (!parsed && operand->type->maker == parsing)
                parsed = &*operand->type;
    if (!parsed)
        return std::nullopt;
    const std::vector<DeclaredFeature> features = declaredFeatures(*parsing);
    const auto isIt = [&](const FlowValue& result) {
        const auto origin = [](const TensorType& of) { return of.rank() > 0 ? of.shape[-1].origin : of.dtypeOrigin; };
        return result.step == parsing && result.type.dtype == parsed->dtype &&
               (origin(result.type) == origin(*parsed) ||
                (result.type.dtype != DType::String && result.type.dtypeOrigin == parsed->dtypeOrigin));
    };
    const auto result = std::ranges::find_if(flow.values(), isIt);
    const bool isFound = result != flow.values().end() && result->output < std::ssize(features);
    return isFound ? std::optional(features[result->output]) : std::nullopt;
}

std::vector<std::pair<std::string, Feature>> heldFeatures(std::string_view record, ExamplePart part) {
    std::vector<std::pair<std::string, Feature>> held;
    try {
        std::vector<NamedMessage> entries;
        readEntries(record, part, entries);
        for (const NamedMessage& entry : entries) {
            std::vector<Feature> steps;
            if (part == ExamplePart::FeatureLists)
                appendSteps(entry.message, steps);
            else
                steps.emplace_back(entry.message);
            held.emplace_back(entry.name, steps.empty() ? Feature() : steps[0]);
        }
    } catch (const Error&) {
        return {};
    }
    return held;
}

bool holds(std::string_view record, const DeclaredFeature& feature) {
    return std::ranges::count(heldFeatures(record, feature.part), feature.key,
                              &std::pair<std::string, Feature>::first) > 0;
}

Bytes firstRecordOf(const Dataflow& flow, const Step& parsing) {
    Bytes record;
    if (flow.read && parsing.stage != 0 && flow.stage(parsing.stage).input())
        flow.read(*flow.stage(parsing.stage).input(), 1, [&](const Element& element) {
            if (const Tensor& first = element.components[0]; first.dtype() == DType::String && first.size() > 0)
                record = first.data<Bytes>()[0];
        });
    return record;
}

std::optional<Proposal> respelling(const Step& parsing, const DeclaredFeature& feature, std::string_view record) {
    const std::vector<DeclaredFeature> declared = declaredFeatures(parsing);
    const Operand* dtype = feature.field("dtype");
    std::vector<std::string> free;
    for (const auto& [key, held] : heldFeatures(record, feature.part))
        if (std::ranges::count(declared, key, &DeclaredFeature::key) == 0 && dtype && held.dtype() &&
            dtype->text.ends_with(nameOf(*held.dtype())))
            free.push_back(key);
    std::optional<std::string> meant = closestSpelling(feature.key, free);
    for (const std::string& key : free)
        if (!meant && (free.size() == 1 || lowered(feature.key).find(lowered(key)) != std::string::npos ||
                       key.find(feature.key) != std::string::npos))
            meant = key;
    if (!meant || !feature.spec->made)
        return std::nullopt;
    // The key is written where it is declared, and again where the result is read.
    std::vector<SourcePtr> sources{feature.spec->made.source, parsing.span.source};
    return Proposal{
        fmt::format("Read the feature {}", excerpt(*meant)), [sources, old = feature.key, key = *meant](Rewrite& edit) {
            for (const SourcePtr& source : sources) {
                const std::string& text = source->text();
                for (std::size_t at = text.find(old, 1); at != std::string::npos; at = text.find(old, at + 1))
                    if ((text[at - 1] == '"' || text[at - 1] == '\'') && text[at + old.size()] == text[at - 1])
                        edit.replace({source, static_cast<std::uint32_t>(at - 1),
                                      static_cast<std::uint32_t>(at + old.size() + 1)},
                                     pythonQuoted(key));
            }
        }};
}

} // namespace shapescope::checks
