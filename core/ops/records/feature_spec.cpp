#include "core/ops/records/feature_spec.h"

#include "core/base/text.h"
#include "core/ops/records/records.h"
#include "core/trace/convert.h"

namespace shapescope::records {
namespace {

using Kind = FeatureSpec::Kind;

bool isStorable(DType dtype) {
    return dtype == DType::Int64 || dtype == DType::Float32 || dtype == DType::String;
}

Error unstorable(DType dtype) {
    return Error(code::DTypeNotAllowed, "An Example holds only int64, float32 and string, not {}", nameOf(dtype))
        .helping(fmt::format("Parse it as tf.{}, and cast afterwards", isFloating(dtype) ? "float32" : "int64"));
}

/// An object with the call's arguments as its fields.
Value asFields(Call& call) {
    Fields::Entries entries;
    for (const Argument& argument : call.arguments())
        entries.emplace_back(argument.keyword, argument.value);
    return Fields::make(call.op().name.substr(call.op().name.rfind('.') + 1), std::move(entries));
}

Value raggedFeature(Call& call) {
    if (!isStorable(call.dtype("dtype")))
        throw unstorable(call.dtype("dtype")).blaming(valueOf("dtype"));
    if (const DType splits = call.dtype("row_splits_dtype"); splits != DType::Int32 && splits != DType::Int64)
        throw Error(code::DTypeNotAllowed, "row_splits_dtype must be int32 or int64, but is {}", nameOf(splits))
            .blaming(valueOf("row_splits_dtype"));
    if (!call["partitions"].isSequence())
        throw Error(code::InvalidArgument, "partitions must be a list, but is {}", call["partitions"].description())
            .blaming(valueOf("partitions"));
    for (const Value& partition : call["partitions"].items()) {
        const auto fields = partition.as<Fields>();
        if (!fields || !((*fields)["key"].isText() || partition.typeName() == "UniformRowLength"))
            throw Error(code::InvalidArgument,
                        "A partition is written as RaggedFeature.RowLengths('key') or the like, "
                        "but one is {}",
                        partition.description())
                .blaming(valueOf("partitions"));
    }
    return asFields(call);
}

Kind kindOf(const std::string& name, const Value& feature, SpecUse use) {
    const std::string type = feature.as<Fields>() ? feature.typeName() : "";
    if (type == "VarLenFeature" || (type == "SparseFeature" && use == SpecUse::Example))
        return Kind::Sparse;
    if (type == "RaggedFeature")
        return Kind::Ragged;
    if (type == (use == SpecUse::FeatureLists ? "FixedLenSequenceFeature" : "FixedLenFeature"))
        return Kind::Fixed;
    if (type == "FixedLenSequenceFeature" && use == SpecUse::Example)
        return Kind::Padded;
    throw Error(code::InvalidArgument, "{} needs a {}, a VarLenFeature or a RaggedFeature here, but has {}",
                excerpt(name), use == SpecUse::FeatureLists ? "FixedLenSequenceFeature" : "FixedLenFeature",
                type.empty() ? feature.description() : "a " + type);
}

Shape fullShape(const std::string& name, const Value& written) {
    const StaticShape shape = toStaticShape(written);
    if (!shape.isFull())
        throw Error(code::InvalidArgument, "The shape of {} must give every size, but is {}", excerpt(name),
                    written.repr())
            .helping("For lists of any length, use VarLenFeature, RaggedFeature, or FixedLenSequenceFeature with "
                     "allow_missing=True");
    return shape.sizes();
}

Symbol fallbackOf(Call& call, const FeatureSpec& spec, const Value& written) {
    if (spec.part == ExamplePart::FeatureLists)
        throw Error(code::InvalidArgument, "The sequence feature {} cannot have a default_value", excerpt(spec.key));
    const Symbol fallback = toSymbol(call, written, {spec.dtype});
    const Shape shape = spec.kind == Kind::Padded ? Shape() : spec.shape;
    // A tensor is taken as it is, and checked while running.
    if (written.is(Value::Kind::Tensor) && spec.kind == Kind::Fixed)
        return fallback;
    if (fallback.shape().count().value_or(shape.count()) != shape.count())
        throw Error(code::ShapeMismatch, "The default of {} needs {}, but has the shape {}", excerpt(spec.key),
                    counted(shape.count(), "value"), fallback.shape().text());
    return call.apply("tf.reshape",
                      {fallback, call.constant(integerVector({shape.begin(), shape.end()}, DType::Int64))});
}

void addGuide(DeclaredFeature& feature, const Value& key) {
    if (!key.isText() || key.text().empty())
        throw Error(code::InvalidArgument, "{} needs the name of a feature, but has {}", excerpt(feature.name),
                    key.repr());
    FeatureSpec& guide = feature.guides.emplace_back(feature.spec);
    guide.key = key.text();
    guide.dtype = DType::Int64;
}

void declareIndices(Call& call, const Fields& fields, DeclaredFeature& feature) {
    const Value keys = fields["index_key"], sizes = fields["size"];
    const auto listed = [](const Value& value) { return value.isSequence() ? value.items() : Values{value}; };
    if (!fields["value_key"].isText())
        throw Error(code::InvalidArgument, "{} needs the name of a feature as its value_key", excerpt(feature.name));
    if (keys.isSequence() != sizes.isSequence() || listed(keys).size() != listed(sizes).size() || listed(keys).empty())
        throw Error(code::InvalidArgument,
                    "{} needs one index_key and one size, or two lists of one length, but has {} and {}",
                    excerpt(feature.name), keys.repr(), sizes.repr());
    for (const Value& key : listed(keys))
        addGuide(feature, key);
    for (const Value& written : listed(sizes)) {
        const Symbol size = toSymbol(call, written);
        if (size.rank() > 0 || !isInteger(size.dtype()))
            throw Error(code::InvalidArgument, "A size of {} must be a whole number, but is {}", excerpt(feature.name),
                        written.description());
        feature.sizes.push_back(call.apply("tf.cast", {size, DType::Int64}));
    }
    feature.isSorted = fields["already_sorted"].isNumber() && fields["already_sorted"].real() != 0;
}

void declare(Call& call, const Value& written, SpecUse use, DeclaredFeature& feature, std::vector<Symbol>& inputs) {
    FeatureSpec& spec = feature.spec;
    spec.kind = kindOf(feature.name, written, use);
    const Fields& fields = *written.as<Fields>();
    spec.part = use == SpecUse::FeatureLists ? ExamplePart::FeatureLists : ExamplePart::Features;
    spec.key = fields["value_key"].isText() ? fields["value_key"].text() : feature.name;
    const std::optional<DType> dtype = toDType(fields["dtype"]);
    if (!dtype)
        throw Error(code::InvalidArgument, "{} needs a dtype, but has {}", excerpt(feature.name),
                    fields["dtype"].description());
    if (!isStorable(*dtype))
        throw unstorable(*dtype);
    spec.dtype = *dtype;
    if (spec.kind == Kind::Ragged) {
        spec.splitsDType = toDType(fields["row_splits_dtype"]).value();
        feature.partitions = fields["partitions"].items();
    }
    for (const Value& partition : feature.partitions)
        if (partition.typeName() != "UniformRowLength")
            addGuide(feature, (*partition.as<Fields>())["key"]);
    if (written.typeName() == "SparseFeature")
        declareIndices(call, fields, feature);
    if (spec.kind == Kind::Ragged || spec.kind == Kind::Sparse)
        return;
    spec.shape = fullShape(feature.name, fields["shape"]);
    // TensorFlow takes the dtype from a default that is a tensor, whatever was declared.
    if (const Value fallback = fields["default_value"];
        spec.kind == Kind::Fixed && fallback.is(Value::Kind::Tensor) && isStorable(fallback.symbol().dtype()))
        spec.dtype = fallback.symbol().dtype();
    spec.mayBeMissing = fields["allow_missing"].isNumber() && fields["allow_missing"].real() != 0;
    if (spec.kind == Kind::Padded && !spec.mayBeMissing)
        throw Error(code::InvalidArgument,
                    "{} is a FixedLenSequenceFeature in an Example, which needs allow_missing=True",
                    excerpt(feature.name));
    if (!fields["default_value"].isNone()) {
        spec.fallback = static_cast<int>(inputs.size());
        inputs.push_back(fallbackOf(call, spec, fields["default_value"]));
    }
}

} // namespace

TensorType FeatureSpec::type(const StaticShape& batch) const {
    const bool isList = part == ExamplePart::FeatureLists;
    const Dim length = Dim::unknown(fmt::format("Each record has its own number of values for {}", excerpt(key)));
    const StaticShape steps =
        isList ? StaticShape{Dim::unknown(fmt::format("Each record has its own number of steps for {}", excerpt(key)))}
               : StaticShape();
    if (kind == Kind::Fixed)
        return {dtype, batch + steps + shape};
    if (kind == Kind::Padded)
        return {dtype, batch + StaticShape{length} + shape};
    StaticShape all = batch + steps + StaticShape{length};
    if (kind == Kind::Sparse) {
        if (batch.rank() == 1 && batch[0].known())
            all.dims()[0] =
                Dim::unknown("A sparse tensor's shape is computed while running", batch[0].size, batch[0].size);
        return TensorType::sparse(dtype, all);
    }
    if (all.rank() == 1)
        return {dtype, all};
    TensorType ragged = TensorType::ragged(dtype, all, all.rank() - 1);
    ragged.splitsDType = splitsDType;
    return ragged;
}

std::vector<DeclaredFeature> declaredFeatures(Call& call, const std::string& parameter, SpecUse use,
                                              std::vector<Symbol>& inputs) {
    if (!call.has(parameter))
        return {};
    if (!call[parameter].is(Value::Kind::Dict))
        throw Error(code::InvalidArgument, "{} needs a dict for {}, but gets {}", call.title(), parameter,
                    call[parameter].description())
            .blaming(structureOf(parameter));
    std::vector<DeclaredFeature> features;
    for (const auto& [key, written] : call[parameter].entries()) {
        const Suspect suspect = valueOf(parameter, static_cast<int>(features.size()));
        try {
            if (!key.isText())
                throw Error(code::InvalidArgument, "A feature's name must be text, but is {}", key.repr());
            features.push_back({.name = key.text(), .spec = {.suspect = suspect}});
            declare(call, written, use, features.back(), inputs);
        } catch (Error& error) {
            error.suspects.insert(error.suspects.begin(), suspect);
            throw;
        }
    }
    return features;
}

void defineFeatureSpecs(const Definer& define) {
    const auto names = [](std::string_view name) { return namesUnder("tf.io. tf.compat.v1.", name); };
    define.function(names("FixedLenFeature"), "shape, dtype, default_value=None",
                    "A feature that has the same number of values in every record.", asFields);
    define.function(names("FixedLenSequenceFeature"), "shape, dtype, allow_missing=False, default_value=None",
                    "A feature with any number of steps of one shape.", asFields);
    define.function(names("VarLenFeature"), "dtype", "A feature of any length, as a sparse tensor.", asFields);
    define.function(names("SparseFeature"), "index_key, value_key, dtype, size, already_sorted=False",
                    "A sparse tensor whose indices and values are features of their own.", asFields);
    define.function("tf.io.RaggedFeature",
                    "dtype, value_key=None, partitions=(), row_splits_dtype=tf.int32, validate=False",
                    "A feature of any length, as a vector or a ragged tensor.", raggedFeature);
    for (const std::string_view name : split("RowSplits RowLengths RowStarts RowLimits ValueRowIds", ' '))
        define.function(namesUnder("tf.io.RaggedFeature.", name), "key",
                        "Names the feature that cuts a RaggedFeature into rows.", asFields);
    define.function("tf.io.RaggedFeature.UniformRowLength", "length", "Cuts a RaggedFeature into rows of one length.",
                    asFields);
}

} // namespace shapescope::records
