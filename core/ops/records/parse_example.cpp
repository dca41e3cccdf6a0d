#include "core/ops/records/feature_spec.h"
#include "core/ops/records/records.h"

#include <map>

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

/// Cuts the values of a RaggedFeature into rows, by other features of the same record.
Value partitioned(Call& call, const Symbol& records, const DeclaredFeature& feature, Value values) {
    static const std::map<std::string, std::string> makers = {{"RowSplits", "from_row_splits"},
                                                              {"RowLengths", "from_row_lengths"},
                                                              {"RowStarts", "from_row_starts"},
                                                              {"RowLimits", "from_row_limits"},
                                                              {"ValueRowIds", "from_value_rowids"}};
    if (records.rank() != 0 || feature.spec.part == ExamplePart::FeatureLists)
        throw unsupported("partitions of a RaggedFeature in a batch or a sequence");
    for (auto partition = feature.partitions.rbegin(); partition != feature.partitions.rend(); ++partition) {
        const auto fields = partition->as<Fields>();
        const auto maker = makers.find(partition->typeName());
        if (partition->typeName() == "UniformRowLength" && values.symbol().type().isDense()) {
            Values sizes{-1, (*fields)["length"]};
            for (const Dim& dim : std::span(values.symbol().shape().dims()).subspan(1))
                sizes.emplace_back(dim.size);
            values = call.use("tf.reshape", {values, Value::list(sizes)});
        } else if (fields && maker != makers.end() && (*fields)["key"].isText()) {
            const FeatureSpec spec{.kind = Kind::Ragged,
                                   .key = (*fields)["key"].text(),
                                   .dtype = DType::Int64,
                                   .suspect = feature.spec.suspect};
            const Symbol cuts = call.emitMany({records}, {spec.type({})}, [spec](Frame& in) {
                parseRecords({&spec, 1}, in);
            })[0];
            values = call.use("tf.RaggedTensor." + maker->second,
                              {values, call.use("tf.cast", {cuts, feature.spec.splitsDType})});
        } else {
            throw unsupported("the partition " + partition->repr() + " here");
        }
    }
    return values;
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
    // TensorFlow's result lists sparse, then dense, then ragged features, each by name.
    const auto order = [](const DeclaredFeature& feature) {
        const int group = feature.spec.kind == Kind::Sparse ? 0 : feature.spec.kind == Kind::Ragged ? 2 : 1;
        return std::tuple(feature.spec.part, group, std::string_view(feature.name));
    };
    std::ranges::sort(features, {}, order);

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
        types.push_back(feature.spec.type(batch));
    }
    types.insert(types.end(), std::ranges::count_if(specs, hasLengths), {DType::Int64, batch});
    const std::vector<Symbol> results =
        call.emitMany(inputs, std::move(types), [specs](Frame& in) { parseRecords(specs, in); });

    Parsed parsed;
    for (std::size_t i = 0, extra = features.size(); i < features.size(); ++i) {
        const DeclaredFeature& feature = features[i];
        const Value value = feature.partitions.empty() ? results[i] : partitioned(call, inputs[0], feature, results[i]);
        (feature.spec.part == ExamplePart::Features ? parsed.features : parsed.lists).set(feature.name, value);
        if (hasLengths(feature.spec))
            parsed.lengths.set(feature.name, results[extra++]);
    }
    return parsed;
}

} // namespace

void defineExampleParsers(const Definer& define) {
    const std::string ofExample = "serialized, features, example_names=None, name=None";
    const std::string ofSequence = "serialized, context_features=None, sequence_features=None, ";
    define.function("tf.io.parse_single_example tf.compat.v1.parse_single_example", ofExample,
                    "A dict of tensors from one serialized Example.",
                    [](Call& call) { return parse(call, true, false).features; });
    define.function("tf.io.parse_example tf.compat.v1.parse_example", ofExample,
                    "A dict of tensors from a serialized Example, or a batch of them.",
                    [](Call& call) { return parse(call, false, false).features; });
    define.function("tf.io.parse_single_sequence_example tf.compat.v1.parse_single_sequence_example",
                    ofSequence + "example_name=None, name=None",
                    "The context and the sequences of one serialized SequenceExample.", [](Call& call) {
                        const Parsed parsed = parse(call, true, true);
                        return Value::tuple({parsed.features, parsed.lists});
                    });
    define.function("tf.io.parse_sequence_example", ofSequence + "example_names=None, name=None",
                    "The context, the sequences and their lengths from a batch of SequenceExamples.", [](Call& call) {
                        const Parsed parsed = parse(call, false, true);
                        return Value::tuple({parsed.features, parsed.lists, parsed.lengths});
                    });
}

} // namespace shapescope::records
