#include "core/base/text.h"
#include "core/ops/keras/layer.h"
#include "core/ops/keras/tfds_specs.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <numeric>

// tfds.load, builders and their info.

namespace shapescope::keras {
namespace {

Error unknownSplit(std::string_view text) {
    return unsupported("The split " + pythonQuoted(text));
}

/// One end of a slice: a count or a percentage, from the end if it is negative.
Index boundIn(std::string_view text, Index size, Index otherwise) {
    if (text.empty())
        return otherwise;
    const bool isShare = text.ends_with('%');
    double number = 0;
    if (std::from_chars(text.begin(), text.end(), number).ptr != text.end() - isShare || !std::isfinite(number))
        throw unknownSplit(text);
    const auto all = static_cast<double>(size);
    const double place = isShare ? std::nearbyint(number * all / 100) : number;
    return static_cast<Index>(std::clamp(place < 0 ? place + all : place, 0.0, all));
}

/// From "train[:80%]+test".
std::vector<SplitPart> partsOf(const TfdsSpec& spec, std::string_view text) {
    std::vector<SplitPart> parts;
    for (std::string_view piece : split(text, '+')) {
        piece = trimmed(piece);
        const std::string_view name = piece.substr(0, piece.find('[')), slice = piece.substr(name.size());
        const std::vector<std::string_view> ends =
            split(slice.size() > 2 ? slice.substr(1, slice.size() - 2) : ":", ':');
        const std::size_t before = parts.size();
        for (const auto& [own, size] : spec.splits) {
            if (ends.size() != 2 || (name != own && name != "all"))
                continue;
            const Index from = size < 0 ? 0 : boundIn(trimmed(ends[0]), size, 0);
            parts.push_back({own, from, size < 0 ? -1 : std::max(from, boundIn(trimmed(ends[1]), size, size))});
        }
        if (parts.size() == before)
            throw unknownSplit(piece);
    }
    return parts;
}

Value datasetOf(Call& call, const TfdsSpec& spec, const Value& split) {
    if (split.isSequence()) {
        Values all;
        for (const Value& item : split.items())
            all.push_back(datasetOf(call, spec, item));
        return split.is(Value::Kind::Tuple) ? Value::tuple(std::move(all)) : Value::list(std::move(all));
    }
    if (!split.isText()) {
        DictEntries all = split.is(Value::Kind::Dict) ? split.entries() : DictEntries();
        for (std::size_t i = 0; split.isNone() && i < spec.splits.size(); ++i)
            all.emplace_back(spec.splits[i].first, spec.splits[i].first);
        if (all.empty())
            throw unknownSplit(split.repr());
        for (auto& entry : all)
            entry.second = datasetOf(call, spec, entry.second);
        return Value::dict(std::move(all));
    }
    const std::vector<SplitPart> parts = partsOf(spec, split.text());
    DictEntries features;
    for (const Feature& feature : spec.features)
        features.emplace_back(feature.name, emitFeature(call, spec.name, feature, parts));
    const Value columns =
        call.flag("as_supervised") ? Value::tuple({features[0].second, features[1].second}) : Value::dict(features);
    const std::optional<Index> batchSize = call.optionalInteger("batch_size");
    if (batchSize == -1)
        return columns;
    const Value dataset = call.use("tf.data.Dataset.from_tensor_slices", {columns});
    return batchSize ? call.use("Dataset.padded_batch", {dataset, *batchSize}) : dataset;
}

Value loadedSplits(Call& call, const TfdsSpec& spec) {
    if (call.has("decoders"))
        throw unsupported("tfds with decoders");
    noteAssumed(call, spec.name);
    return datasetOf(call, spec, call["split"]);
}

Value infoOf(const TfdsSpec& spec) {
    DictEntries features;
    for (const Feature& feature : spec.features) {
        Values sizes;
        for (const Dim& dim : feature.shape.dims())
            sizes.push_back(Value::size(dim.size));
        Fields::Entries entries{{"dtype", feature.dtype}, {"shape", Value::tuple(std::move(sizes))}};
        if (feature.classCount > 0)
            entries.emplace_back("num_classes", feature.classCount);
        if (!feature.classNames.empty())
            entries.emplace_back("names", Value::list(Values(feature.classNames.begin(), feature.classNames.end())));
        features.emplace_back(feature.name, Fields::make("FeatureInfo", std::move(entries)));
    }
    return Fields::make("DatasetInfo", {{"name", spec.name},
                                        {"features", Value::dict(std::move(features))},
                                        {"splits", Fields::make("SplitDict", {{"dataset", spec.name}})}});
}

const TfdsSpec& specIn(const Call& call, std::string_view field) {
    return tfdsSpecNamed((*call[0].as<Fields>())[field].text());
}

Value splitInfo(Call& call) {
    Index count = 0;
    for (const SplitPart& part : partsOf(specIn(call, "dataset"), call.text("key"))) {
        if (part.to < 0)
            throw unsupported("The size of this split");
        count += part.to - part.from;
    }
    return Fields::make("SplitInfo", {{"name", call["key"]}, {"num_examples", count}});
}

/// The parts of a split by their weights, as early versions of tfds gave them.
Value subsplit(Call& call) {
    const Value& given = call.has("weighted") ? call["weighted"] : call.has("k") ? call["k"] : call["arg"];
    if (!given.isSequence() && !given.isInteger())
        throw unsupported("subsplit by " + given.description());
    const std::vector<Index> weights = given.isInteger()
                                           ? std::vector<Index>(std::clamp<Index>(given.integer(), 0, 100), 1)
                                           : call.integers(call.has("weighted") ? "weighted" : "arg");
    const Index total = std::reduce(weights.begin(), weights.end());
    if (total <= 0)
        throw unsupported("subsplit without weights");
    Values parts;
    Index before = 0;
    for (const Index weight : weights) {
        parts.emplace_back(
            fmt::format("{}[{}%:{}%]", call.text(0), 100 * before / total, 100 * (before + weight) / total));
        before += weight;
    }
    return Value::tuple(std::move(parts));
}

} // namespace

void defineTfds(const Definer& define) {
    constexpr auto options = "batch_size=None, shuffle_files=False, as_supervised=False, decoders=None";
    define.as(OpKind::Load)
        .tolerant("tfds.load", fmt::format("name, *, split=None, {}, with_info=False, **kwargs", options),
                  "The splits of a dataset of TensorFlow Datasets, with assumed shapes.", [](Call& call) {
                      for (const char* needed : {"name", "split", "batch_size", "as_supervised", "with_info"})
                          if (const Value* opaque = call[needed].findOpaque())
                              return *opaque;
                      const TfdsSpec& spec = tfdsSpecNamed(call.text("name"));
                      return call.flag("with_info") ? Value::tuple({loadedSplits(call, spec), infoOf(spec)})
                                                    : loadedSplits(call, spec);
                  });
    define.tolerant("tfds.builder", "name, **kwargs", "A dataset of TensorFlow Datasets, before a split is chosen.",
                    [](Call& call) {
                        if (call["name"].findOpaque())
                            return call["name"];
                        const TfdsSpec& spec = tfdsSpecNamed(call.text("name"));
                        return Fields::make("DatasetBuilder", {{"name", spec.name}, {"info", infoOf(spec)}});
                    });
    define.function("DatasetBuilder.as_dataset", fmt::format("self, split=None, *, {}, read_config=None", options),
                    "The splits of the dataset, with assumed shapes.",
                    [](Call& call) { return loadedSplits(call, specIn(call, "name")); });
    define.function("str.subsplit", "self, arg=None, k=None, weighted=None",
                    "A split of tfds in parts, by their weights.", subsplit);
    define.function("SplitDict.__getitem__", "self, key", "The size of a split, or of a part of one.", splitInfo);
    define.ignored("DatasetBuilder.download_and_prepare tfds.disable_progress_bar tfds.ReadConfig",
                   "Has no effect: tfds is not run.");
    for (const std::string name : {"TRAIN", "VALIDATION", "TEST", "ALL"})
        define.constant("tfds.Split." + name, "The name of a split.", [name](Call&) { return lowered(name); });
}

} // namespace shapescope::keras
