#include "core/base/text.h"
#include "core/base/utf8.h"
#include "core/formats/example_schema.h"
#include "core/formats/image.h"
#include "core/formats/tensor_proto.h"
#include "core/formats/tfrecord.h"
#include "core/pipeline/from_data/proposals.h"

#include <cmath>

// The feature spec that the records of TFRecord files fit.

namespace shapescope::proposals {
namespace {

/// A BMP's mark is only two bytes long, so raw bytes may well start with it.
bool isImage(std::string_view bytes) try {
    const std::optional<ImageFormat> format = imageFormatOf(bytes);
    return format == ImageFormat::Bmp ? decodeImage(bytes, {}).size() > 0 : format.has_value();
} catch (const Error&) {
    return false;
}

bool hasInteger(const ExampleSchema& schema, const std::string& name) {
    const auto found = schema.context.find(name);
    return found != schema.context.end() && schema.isFixed(found->second) && found->second.first &&
           found->second.dtypes.size() == 1 && found->second.dtypes.contains(DType::Int64);
}

/// TensorFlow parses a feature as one dtype, and fails on a record that has another.
void remarkOnLeftOut(const std::string& name, const FeatureSchema& feature, Stage& source) {
    std::vector<std::string> places;
    for (const auto& [dtype, record] : feature.dtypes)
        places.push_back(fmt::format("{} in {}", nameOf(dtype), record));
    if (places.empty())
        addNote(source, Error(code::SkippedInput, "The feature {} is left out: it has no values", excerpt(name)));
    else
        addWarning(source, Error(code::FeatureType, "The feature {} is left out: it is {}", excerpt(name),
                                 joined(places, " but "))
                               .helping("Write the records again with one type for it"));
}

std::string specCode(const ExampleSchema& schema, const char* variable, bool isSequence, Stage& source) {
    std::string code = fmt::format("{} = {{\n", variable);
    for (const auto& [name, feature] : isSequence ? schema.sequences : schema.context) {
        if (feature.dtypes.size() != 1) {
            remarkOnLeftOut(name, feature, source);
            continue;
        }
        const std::string_view dtype = nameOf(feature.dtypes.begin()->first);
        const std::string shape = *feature.sizes.begin() == 1 ? "[]" : fmt::format("[{}]", *feature.sizes.begin());
        const char* missing = feature.records < schema.records ? ", allow_missing=True" : "";
        code += fmt::format("    {}: tf.io.{},\n", pythonQuoted(name),
                            isSequence && feature.hasOneSize()
                                ? fmt::format("FixedLenSequenceFeature({}, tf.{}{})", shape, dtype, missing)
                            : schema.isFixed(feature) ? fmt::format("FixedLenFeature({}, tf.{})", shape, dtype)
                                                      : fmt::format("RaggedFeature(tf.{})", dtype));
    }
    return code + "}\n\n";
}

/// The shape of the image that has `count` values: by the features that state its size, else a square one.
std::optional<std::string> imageShape(const ExampleSchema& schema, const std::string& name, Index count) {
    for (const std::string prefix : {"", "image/"}) {
        if (!hasInteger(schema, prefix + "height") || !hasInteger(schema, prefix + "width"))
            continue;
        const double area =
            schema.context.at(prefix + "height").first->realAt() * schema.context.at(prefix + "width").first->realAt();
        for (const int channels : {1, 3, 4})
            if (area > 1 && area * channels == static_cast<double>(count))
                return fmt::format("[example['{0}height'], example['{0}width'], {1}]", prefix, channels);
    }
    if (lowered(name).find("image") == std::string::npos && !lowered(name).starts_with("img"))
        return std::nullopt;
    for (const Index channels : {3, 1})
        if (const Index side = std::llround(std::sqrt(count / channels)); side >= 8 && side * side * channels == count)
            return fmt::format("[{0}, {0}, {1}]", side, channels);
    return std::nullopt;
}

/// Python for the tensor that a feature stands for; nothing if that is the feature itself.
std::optional<std::string> decoding(const ExampleSchema& schema, const std::string& name, const std::string& code) {
    const FeatureSchema& feature = schema.context.at(name);
    if (feature.dtypes.size() != 1 || !schema.isFixed(feature))
        return std::nullopt;
    if (!feature.dtypes.contains(DType::String)) {
        const auto shape = imageShape(schema, name, *feature.sizes.begin());
        return shape ? std::optional(fmt::format("tf.reshape({}, {})", code, *shape)) : std::nullopt;
    }
    if (!feature.first ||
        (isUtf8(feature.first->stringAt()) && feature.first->stringAt().find('\0') == std::string_view::npos))
        return std::nullopt;
    const Bytes& bytes = *feature.first->data<Bytes>();
    if (isImage(bytes.view()))
        return decodingCode(code);
    if (const auto shape = imageShape(schema, name, std::ssize(bytes)))
        return fmt::format("tf.reshape(tf.io.decode_raw({}, tf.uint8), {})", code, *shape);
    if (const std::optional<Tensor> tensor = decodeTensor(bytes))
        return fmt::format("tf.io.parse_tensor({}, tf.{})", code, nameOf(tensor->dtype()));
    return std::nullopt;
}

} // namespace

Pipeline forRecords(const std::vector<Path>& files, Inference extent) {
    // A record's length may start as compressed data does.
    const Compression compression =
        isTfRecord(ByteReader(files[0]).ahead(64)) ? Compression::None : compressionOf(files[0]);
    const ExampleSchema schema = inferExampleSchema({files.begin(), files.end()}, compression, extent);
    std::vector<std::string> names;
    for (const Path& file : files)
        names.push_back(file.filename());
    Stage source{.op = "TFRecordDataset",
                 .arguments = {{"filenames", files.size() == 1 ? nameCode(files[0]) : listCode(names)}}};
    if (compression != Compression::None)
        source.arguments.set("compression_type", pythonQuoted(nameOf(compression)));
    Pipeline pipeline{.base = files[0].parent_path(), .stages = {source}};

    const bool hasSequences = !schema.sequences.empty();
    std::string code = specCode(schema, "FEATURES", false, pipeline.stages[0]);
    if (hasSequences)
        code += specCode(schema, "SEQUENCES", true, pipeline.stages[0]);
    const auto hasOneType = [](const auto& entry) { return entry.second.dtypes.size() == 1; };
    if (std::ranges::none_of(schema.context, hasOneType) && std::ranges::none_of(schema.sequences, hasOneType)) {
        pipeline.stages[0].note = "No features were found that all these records can be parsed by, so they stay bytes";
        return pipeline;
    }
    code += hasSequences ? "def parse(record):\n    example, sequences = tf.io.parse_single_sequence_example(record, "
                           "FEATURES, SEQUENCES)\n"
                         : "def parse(record):\n    example = tf.io.parse_single_example(record, FEATURES)\n";
    for (const auto& entry : schema.context) {
        const std::string item = fmt::format("example[{}]", pythonQuoted(entry.first));
        if (const std::optional<std::string> decoded = decoding(schema, entry.first, item))
            code += fmt::format("    {} = {}\n", item, *decoded);
    }
    pipeline.definitions = code + (hasSequences ? "    return example, sequences\n" : "    return example\n");
    pipeline.stages.push_back(mapStage("parse"));
    // The first records may lack a feature that later ones are known to have.
    if (std::ranges::any_of(schema.context, [&](const auto& entry) { return entry.second.records < schema.records; }))
        pipeline.stages.back().silence = {"feature-absent"};
    if (!schema.isWhole)
        addNote(pipeline.stages[0],
                Error(code::SkippedInput,
                      "The features are those of a sample of {}; any that none of them has is left out",
                      counted(schema.records, "record"))
                    .helping("The commands run and convert go by all records. Or add the feature to FEATURES"));
    return pipeline;
}

} // namespace shapescope::proposals
