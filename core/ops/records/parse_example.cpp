#include "core/base/text.h"
#include "core/ops/records/feature_spec.h"
#include "core/ops/records/records.h"

#include <map>
#include <utility>

namespace shapescope::records {
namespace {

using Kind = FeatureSpec::Kind;

struct Parsed {
    Value features = Value::dict();
    Value lists = Value::dict();
    Value lengths = Value::dict();
};

Symbol serializedRecords(Call& call, bool isSingle) {
    const Symbol records = call.tensor("serialized", DType::String);
    if (isSingle && records.rank() > 0)
        throw Error(code::RankMismatch, "{} needs one record, but gets {}", call.title(), records.type().text())
            .blaming(rankOf("serialized"))
            .helping("Parse before batching, or use the parser without \"single\" in its name");
    call.requireRank("serialized", records, 0, 1);
    if (!isSingle || records.rank() == 0)
        return records;
    return call.emit({records}, {DType::String, {}}, [](Frame& in) {
        requireRank("serialized", in[0], 0);
        return in[0];
    });
}

/// TensorFlow reads each feature of a record once, however many entries name it.
void requireOneReading(const std::vector<FeatureSpec>& specs) {
    const auto reading = [](const FeatureSpec& spec) {
        if (spec.kind == Kind::Ragged)
            return fmt::format("ragged {} with {} row splits", nameOf(spec.dtype), nameOf(spec.splitsDType));
        return fmt::format("{} {}", spec.kind == Kind::Sparse ? "sparse" : "dense", nameOf(spec.dtype));
    };
    std::map<std::pair<ExamplePart, std::string_view>, const FeatureSpec*> firsts;
    for (const FeatureSpec& spec : specs) {
        const FeatureSpec& first = *firsts.try_emplace({spec.part, spec.key}, &spec).first->second;
        if (first.kind != spec.kind || first.dtype != spec.dtype || first.splitsDType != spec.splitsDType)
            throw Error(code::InvalidArgument, "{} is read both as {} and as {}", excerpt(spec.key), reading(first),
                        reading(spec))
                .blaming(spec.suspect)
                .blaming(first.suspect);
    }
}

/// TensorFlow's result lists the sparse, then the dense, then the ragged features that it reads, each by name. Entries
/// whose name is none of those come last.
void sortAsParsed(std::vector<DeclaredFeature>& features) {
    std::map<std::pair<ExamplePart, std::string>, int> groups;
    for (const DeclaredFeature& feature : features) {
        const FeatureSpec& spec = feature.spec;
        const int group = spec.kind == Kind::Sparse ? 0 : spec.kind == Kind::Ragged ? 2 : 1;
        groups[{spec.part, spec.key}] = group;
        for (const FeatureSpec& guide : feature.guides)
            groups[{spec.part, guide.key}] = group;
    }
    std::ranges::sort(features, {}, [&](const DeclaredFeature& feature) {
        const auto found = groups.find({feature.spec.part, feature.name});
        return std::tuple(feature.spec.part, found == groups.end() ? 3 : found->second, std::string_view(feature.name));
    });
}

Parsed parse(Call& call, bool isSingle, bool isSequence) {
    std::vector<Symbol> inputs{serializedRecords(call, isSingle)};
    std::vector<DeclaredFeature> features = isSequence
                                                ? declaredFeatures(call, "context_features", SpecUse::Context, inputs)
                                                : declaredFeatures(call, "features", SpecUse::Example, inputs);
    if (isSequence)
        std::ranges::move(declaredFeatures(call, "sequence_features", SpecUse::FeatureLists, inputs),
                          std::back_inserter(features));
    if (features.empty())
        throw Error(code::InvalidArgument, "{} needs at least one feature", call.title()).blaming(valueOf(1));
    sortAsParsed(features);

    const StaticShape& batch = inputs[0].shape();
    const auto hasLengths = [](const FeatureSpec& spec) {
        return spec.kind == Kind::Fixed && spec.part == ExamplePart::FeatureLists;
    };
    std::vector<FeatureSpec> specs;
    std::vector<TensorType> types;
    for (const DeclaredFeature& feature : features) {
        if (feature.spec.kind == Kind::Ragged && !batch.hasRank())
            throw Error(code::UnknownRank, "A RaggedFeature needs to know whether serialized is one record or a batch")
                .blaming(rankOf("serialized"));
        specs.push_back(feature.spec);
        specs.insert(specs.end(), feature.guides.begin(), feature.guides.end());
    }
    requireOneReading(specs);
    for (const FeatureSpec& spec : specs)
        types.push_back(spec.type(batch));
    types.insert(types.end(), std::ranges::count_if(specs, hasLengths), {DType::Int64, batch});
    // Ragged features are cut on the axis that tracing found, which set_shape may have misstated.
    const bool hasRagged = std::ranges::count(specs, Kind::Ragged, &FeatureSpec::kind) > 0;
    const std::vector<Symbol> results =
        call.emitMany(inputs, std::move(types), [specs, hasRagged, rank = batch.rank()](Frame& in) {
            if (hasRagged)
                requireRank("serialized", in[0], rank);
            parseRecords(specs, in);
        });

    Parsed parsed;
    auto next = results.begin(), lengths = next + std::ssize(specs);
    for (const DeclaredFeature& feature : features) {
        const auto first = std::exchange(next, next + 1 + std::ssize(feature.guides));
        const Value value = assembled(call, feature, {first, next});
        (feature.spec.part == ExamplePart::Features ? parsed.features : parsed.lists).set(feature.name, value);
        if (hasLengths(feature.spec))
            parsed.lengths.set(feature.name, *lengths++);
    }
    return parsed;
}

} // namespace

void defineExampleParsers(const Definer& define) {
    const std::string ofExample = "serialized, features, example_names=None, name=None";
    const std::string ofSequence = "serialized, context_features=None, sequence_features=None, ";
    define.as(OpKind::ParseExample)
        .function("tf.io.parse_single_example tf.compat.v1.parse_single_example", ofExample,
                  "A dict of tensors from one serialized Example.",
                  [](Call& call) { return parse(call, true, false).features; });
    define.as(OpKind::ParseExample)
        .function("tf.io.parse_example tf.compat.v1.parse_example", ofExample,
                  "A dict of tensors from a serialized Example, or a batch of them.",
                  [](Call& call) { return parse(call, false, false).features; });
    define.as(OpKind::ParseExample)
        .function("tf.io.parse_single_sequence_example tf.compat.v1.parse_single_sequence_example",
                  ofSequence + "example_name=None, name=None",
                  "The context and the sequences of one serialized SequenceExample.", [](Call& call) {
                      const Parsed parsed = parse(call, true, true);
                      return Value::tuple({parsed.features, parsed.lists});
                  });
    define.as(OpKind::ParseExample)
        .function("tf.io.parse_sequence_example", ofSequence + "example_names=None, name=None",
                  "The context, the sequences and their lengths from a batch of SequenceExamples.", [](Call& call) {
                      const Parsed parsed = parse(call, false, true);
                      return Value::tuple({parsed.features, parsed.lists, parsed.lengths});
                  });
}

} // namespace shapescope::records
