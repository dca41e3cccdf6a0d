#include "core/base/text.h"
#include "core/stages/sources/sources.h"
#include "core/trace/definer.h"
#include "core/trace/interpreter.h"
#include "core/trace/tracer.h"

// TensorFlow's shorthands for parsing batches of Examples.

namespace shapescope::sources {
namespace {

/// The function from a batch of records to its features, and to the label if there is a key for it.
class ExampleParser : public PythonObject {
public:
    ExampleParser(Argument features, Value labelKey)
        : m_features(std::move(features)), m_labelKey(std::move(labelKey)) {}

    std::string typeName() const override { return "function"; }
    std::optional<Value> call(Interpreter& interpreter, const Arguments& arguments, const CallSite& site) override {
        Tracer& tracer = interpreter.tracer();
        const Value parsed =
            tracer.call(*tracer.registry().find("tf.io.parse_example"), {arguments[0], m_features}, site);
        if (!parsed.is(Value::Kind::Dict))
            return parsed;
        // Unlike parse_example, these know how many rows a sparse feature has.
        for (auto& entry : parsed.entries()) {
            if (TensorType type = entry.second.symbol().type(); type.kind == TensorKind::Sparse && type.rank() >= 2) {
                type.shape.dims()[0] = arguments[0].value.symbol().shape()[0];
                entry.second = entry.second.symbol().withType(std::move(type));
            }
        }
        const Value* found = parsed.find(m_labelKey);
        if (!found)
            return parsed;
        const Value label = *found;
        std::erase_if(parsed.entries(), [&](const auto& entry) { return entry.first.equals(m_labelKey); });
        return Value::tuple({parsed, label});
    }

private:
    Argument m_features;
    Value m_labelKey;
};

Value parserOf(const Call& call, const Value& labelKey = {}) {
    return Value::object(std::make_shared<ExampleParser>(call.argument("features"), labelKey));
}

/// For Dataset.apply.
class ParseTransformation : public PythonObject {
public:
    explicit ParseTransformation(Value parser) : m_parser(std::move(parser)) {}

    std::string typeName() const override { return "function"; }
    std::optional<Value> call(Interpreter& interpreter, const Arguments& arguments, const CallSite& site) override {
        Arguments given = arguments;
        given.emplace_back("map_func", m_parser);
        return interpreter.tracer().call(*interpreter.tracer().registry().findStage("map"), given, site);
    }

private:
    Value m_parser;
};

Value batchedFeatures(Call& call) {
    const Value& reader = call["reader"];
    if (!reader.isNone() && !(reader.is(Value::Kind::Name) && reader.text().ends_with("TFRecordDataset")))
        throw unsupported("a reader other than TFRecordDataset");
    if (call.has("label_key") && call["features"].is(Value::Kind::Dict) && !call["features"].find(call["label_key"]))
        throw Error(code::InvalidArgument, "label_key is {}, which is not among the features", call["label_key"].repr())
            .blaming(valueOf("label_key"));
    const bool shuffles = call.flag("shuffle");
    Arguments reading{call.use("tf.data.Dataset.list_files", {call["file_pattern"], shuffles, call["shuffle_seed"]})};
    if (call["reader_args"].isSequence())
        reading.insert(reading.end(), call["reader_args"].items().begin(), call["reader_args"].items().end());
    reading.emplace_back("num_parallel_reads", call["reader_num_threads"]);
    const Value records =
        shuffledBatches(call, call.use("tf.data.TFRecordDataset", reading), shuffles, call.flag("drop_final_batch"));
    return call.use("Dataset.map", {records, parserOf(call, call["label_key"])});
}

} // namespace

void registerExampleBatches(Registry& registry) {
    using enum Field::Kind;
    Definer(registry).function(
        "tf.data.experimental.parse_example_dataset", "features, num_parallel_calls=1, deterministic=None",
        "A map with parse_example, for Dataset.apply.",
        [](Call& call) { return Value::object(std::make_shared<ParseTransformation>(parserOf(call))); });
    registry.add(
        {.name = "tf.data.experimental.make_batched_features_dataset",
         .parameters = "file_pattern, batch_size, features, reader=None, label_key=None, reader_args=None, "
                       "num_epochs=None, shuffle=True, shuffle_buffer_size=10000, shuffle_seed=None, "
                       "prefetch_buffer_size=None, reader_num_threads=None, parser_num_threads=None, "
                       "sloppy_ordering=False, drop_final_batch=False",
         .help = "Reads TFRecord files as shuffled batches of features, without end unless num_epochs is given.",
         .trace = batchedFeatures,
         .stage = StageInfo{"make_batched_features_dataset",
                            "Example batches",
                            StageInfo::Group::Source,
                            {{"file_pattern", Path, "The file to read, or a pattern.", "''"},
                             {"batch_size", Integer, "The records in each batch.", "32"},
                             {"features", Expression, "How each feature is parsed.",
                              "{'label': tf.io.FixedLenFeature([], tf.int64)}"},
                             {"label_key", Text, "The feature that is set apart as the label."},
                             {"num_epochs", Integer, "How often the files are read.", "1"},
                             {"shuffle", Flag, "Mixes the records."}}},
         .semantics = {OpKind::Other, Trait::LoadsBatches}});
}

} // namespace shapescope::sources
