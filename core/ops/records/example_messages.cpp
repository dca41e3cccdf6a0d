#include "core/base/text.h"
#include "core/formats/example.h"
#include "core/ops/python/support.h"
#include "core/ops/records/records.h"

// Building Examples in Python, as scripts do that make up a few records to parse.

namespace shapescope::records {
namespace {

constexpr std::string_view bytesField = "serialized";

Value message(const Call& call, std::string bytes) {
    return Fields::make(call.op().name.substr(call.op().name.rfind('.') + 1),
                        {{std::string(bytesField), Value::bytes(std::move(bytes))}});
}

std::string bytesOf(const Call& call, const Value& value, std::string_view type, const ParameterRef& parameter) {
    if (value.is(Value::Kind::Dict))
        throw unsupported("a dict in place of a tf.train message");
    if (!value.as<Fields>() || value.typeName() != type)
        throw Error(code::InvalidArgument, "{} needs a tf.train.{}, but gets {}", call.title(), type,
                    value.description())
            .blaming(valueOf(parameter));
    return (*value.as<Fields>())[bytesField].text();
}

/// Its bytes are those of the Feature that holds it.
Value valueList(Call& call, DType dtype) {
    Values items = call.has("value") ? python::itemsOf(call, call["value"]) : Values();
    for (Value& item : items) {
        item = plainValue(item);
        if (item.is(Value::Kind::Array))
            throw unsupported("a tf.train list of arrays");
        if (!(dtype == DType::String  ? item.is(Value::Kind::Bytes)
              : dtype == DType::Int64 ? item.isInteger()
                                      : item.isNumber()))
            throw Error(code::DTypeMismatch, "{} cannot hold {}", call.title(), item.description())
                .blaming(valueOf("value"));
        if (item.isNumber())
            item = dtype == DType::Int64 ? Value(item.integer()) : Value(item.real());
    }
    return message(call, encodeFeature(toTensor(Value::list(std::move(items)), {dtype})));
}

Value feature(Call& call) {
    std::string bytes;
    for (const auto& [parameter, type] :
         {std::pair("bytes_list", "BytesList"), {"float_list", "FloatList"}, {"int64_list", "Int64List"}})
        if (call.has(parameter))
            bytes = bytesOf(call, call[parameter], type, parameter);
    return message(call, std::move(bytes));
}

Value featureList(Call& call) {
    std::string bytes;
    for (const Value& step : call.has(0) ? python::itemsOf(call, call[0]) : Values())
        bytes += encodeField(1, bytesOf(call, step, "Feature", 0));
    return message(call, std::move(bytes));
}

Value namedMessages(Call& call, std::string_view type) {
    if (call.has(0) && !call[0].is(Value::Kind::Dict))
        throw Error(code::InvalidArgument, "{} needs a dict, but gets {}", call.title(), call[0].description())
            .blaming(valueOf(0));
    std::vector<std::pair<std::string, std::string>> entries;
    for (const auto& [name, value] : call.has(0) ? call[0].entries() : DictEntries())
        entries.emplace_back(name.isText() ? name.text() : name.repr(), bytesOf(call, value, type, 0));
    return message(call, encodeEntries(entries));
}

std::string part(const Call& call, int position, std::string_view type) {
    return call.has(position) ? encodeField(position + 1, bytesOf(call, call[position], type, position)) : "";
}

} // namespace

void defineExampleMessages(const Definer& define) {
    constexpr std::string_view help = "A part of a record, for SerializeToString.";
    define.function("tf.train.BytesList", "value=None", help,
                    [](Call& call) { return valueList(call, DType::String); });
    define.function("tf.train.FloatList", "value=None", help,
                    [](Call& call) { return valueList(call, DType::Float32); });
    define.function("tf.train.Int64List", "value=None", help, [](Call& call) { return valueList(call, DType::Int64); });
    define.function("tf.train.Feature", "bytes_list=None, float_list=None, int64_list=None", help, feature);
    define.function("tf.train.FeatureList", "feature=None", help, featureList);
    define.function("tf.train.Features", "feature=None", help,
                    [](Call& call) { return namedMessages(call, "Feature"); });
    define.function("tf.train.FeatureLists", "feature_list=None", help,
                    [](Call& call) { return namedMessages(call, "FeatureList"); });
    define.function("tf.train.Example", "features=None", "A record of named lists.",
                    [](Call& call) { return message(call, part(call, 0, "Features")); });
    define.function("tf.train.SequenceExample", "context=None, feature_lists=None",
                    "A record of named lists and sequences of lists.", [](Call& call) {
                        return message(call, part(call, 0, "Features") + part(call, 1, "FeatureLists"));
                    });
    define.function("Example.SerializeToString SequenceExample.SerializeToString", "self, deterministic=None",
                    "The record as bytes.", [](Call& call) { return (*call[0].as<Fields>())[bytesField]; });
}

} // namespace shapescope::records
