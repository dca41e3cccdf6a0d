#include "core/base/text.h"
#include "core/base/utf8.h"
#include "core/formats/example.h"
#include "core/formats/image.h"
#include "core/formats/tensor_proto.h"
#include "core/formats/tfrecord.h"
#include "core/pipeline/from_data/proposals.h"

#include <cmath>
#include <map>
#include <set>

// The feature spec that the first records of TFRecord files fit.

namespace shapescope::proposals {
namespace {

/// A BMP's mark is only two bytes long, so raw bytes may well start with it.
bool isImage(std::string_view bytes) try {
    const std::optional<ImageFormat> format = imageFormatOf(bytes);
    return format == ImageFormat::Bmp ? decodeImage(bytes, {}).size() > 0 : format.has_value();
} catch (const Error&) {
    return false;
}

constexpr Index surveyedRecords = 2'000;
constexpr std::size_t surveyedBytes = 16 << 20;
constexpr std::size_t mostFeatures = 2'000;

struct FeatureSurvey {
    std::set<DType> dtypes;
    /// The numbers of values in a record, or in a step.
    std::set<Index> sizes;
    Index records = 0;
    /// Of the first record that has one value.
    std::optional<Tensor> first;

    void add(const Feature& feature, const Bytes& record) {
        sizes.insert(feature.size());
        if (!feature.dtype())
            return;
        dtypes.insert(*feature.dtype());
        if (!first && feature.size() == 1)
            feature.copyTo(first.emplace(Tensor::allocate(*feature.dtype(), {})), 0, record);
    }
    bool hasOneSize() const { return sizes.size() == 1 && *sizes.begin() > 0; }
};
using Features = std::map<std::string, FeatureSurvey>;

struct RecordSurvey {
    Features context;
    Features sequences;
    Index records = 0;

    /// False if the record is no Example.
    bool add(const Bytes& record) try {
        std::vector<NamedMessage> entries;
        for (const ExamplePart part : {ExamplePart::Features, ExamplePart::FeatureLists}) {
            readEntries(record.view(), part, entries);
            for (const NamedMessage& entry : entries) {
                if (!isUtf8(entry.name))
                    return false;
                FeatureSurvey& survey = (part == ExamplePart::Features ? context : sequences)[std::string(entry.name)];
                std::vector<Feature> steps;
                part == ExamplePart::Features ? steps.push_back(Feature(entry.message))
                                              : appendSteps(entry.message, steps);
                for (const Feature& step : steps)
                    survey.add(step, record);
                ++survey.records;
            }
        }
        ++records;
        return context.size() + sequences.size() <= mostFeatures;
    } catch (const Error&) {
        return false;
    }

    bool isFixed(const FeatureSurvey& feature) const { return feature.hasOneSize() && feature.records == records; }
    bool hasInteger(const std::string& name) const {
        const auto found = context.find(name);
        return found != context.end() && isFixed(found->second) && found->second.first &&
               found->second.dtypes == std::set{DType::Int64};
    }
};

/// A file that breaks off after its first record still tells what it holds; the run will say where it breaks.
RecordSurvey surveyRecords(const std::vector<Path>& files, Compression compression) {
    RecordSurvey survey;
    std::size_t bytes = 0;
    try {
        for (auto file = files.begin();
             file != files.end() && survey.records < surveyedRecords && bytes < surveyedBytes; ++file) {
            ByteReader reader(*file, compression);
            std::optional<Bytes> record;
            for (Index i = 0;
                 survey.records < surveyedRecords && bytes < surveyedBytes && (record = readTfRecord(reader, i)); ++i) {
                bytes += record->size();
                if (!survey.add(*record))
                    return {};
            }
        }
    } catch (const Error&) {
        if (survey.records == 0)
            throw;
    }
    return survey;
}

std::string specCode(const RecordSurvey& survey, const char* variable, bool isSequence,
                     std::vector<std::string>& leftOut) {
    std::string code = fmt::format("{} = {{\n", variable);
    for (const auto& [name, feature] : isSequence ? survey.sequences : survey.context) {
        if (feature.dtypes.size() != 1) {
            leftOut.push_back(excerpt(name));
            continue;
        }
        const std::string_view dtype = nameOf(*feature.dtypes.begin());
        const std::string shape = *feature.sizes.begin() == 1 ? "[]" : fmt::format("[{}]", *feature.sizes.begin());
        const char* missing = feature.records < survey.records ? ", allow_missing=True" : "";
        code += fmt::format("    {}: tf.io.{},\n", pythonQuoted(name),
                            isSequence && feature.hasOneSize()
                                ? fmt::format("FixedLenSequenceFeature({}, tf.{}{})", shape, dtype, missing)
                            : survey.isFixed(feature) ? fmt::format("FixedLenFeature({}, tf.{})", shape, dtype)
                                                      : fmt::format("RaggedFeature(tf.{})", dtype));
    }
    return code + "}\n\n";
}

/// The shape of the image that has `count` values: by the features that state its size, else a square one.
std::optional<std::string> imageShape(const RecordSurvey& survey, const std::string& name, Index count) {
    for (const std::string prefix : {"", "image/"}) {
        if (!survey.hasInteger(prefix + "height") || !survey.hasInteger(prefix + "width"))
            continue;
        const double area =
            survey.context.at(prefix + "height").first->realAt() * survey.context.at(prefix + "width").first->realAt();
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
std::optional<std::string> decoding(const RecordSurvey& survey, const std::string& name, const std::string& code) {
    const FeatureSurvey& feature = survey.context.at(name);
    if (feature.dtypes.size() != 1 || !survey.isFixed(feature))
        return std::nullopt;
    if (!feature.dtypes.contains(DType::String)) {
        const auto shape = imageShape(survey, name, *feature.sizes.begin());
        return shape ? std::optional(fmt::format("tf.reshape({}, {})", code, *shape)) : std::nullopt;
    }
    if (!feature.first ||
        (isUtf8(feature.first->stringAt()) && feature.first->stringAt().find('\0') == std::string_view::npos))
        return std::nullopt;
    const Bytes& bytes = *feature.first->data<Bytes>();
    if (isImage(bytes.view()))
        return decodingCode(code);
    if (const auto shape = imageShape(survey, name, std::ssize(bytes)))
        return fmt::format("tf.reshape(tf.io.decode_raw({}, tf.uint8), {})", code, *shape);
    if (const std::optional<Tensor> tensor = decodeTensor(bytes))
        return fmt::format("tf.io.parse_tensor({}, tf.{})", code, nameOf(tensor->dtype()));
    return std::nullopt;
}

} // namespace

Pipeline forRecords(const std::vector<Path>& files) {
    // A record's length may start as compressed data does.
    const Compression compression =
        isTfRecord(ByteReader(files[0]).ahead(64)) ? Compression::None : compressionOf(files[0]);
    const RecordSurvey survey = surveyRecords(files, compression);
    std::vector<std::string> names;
    for (const Path& file : files)
        names.push_back(file.filename());
    Stage source{.op = "TFRecordDataset",
                 .arguments = {{"filenames", files.size() == 1 ? nameCode(files[0]) : listCode(names)}}};
    if (compression != Compression::None)
        source.arguments.set("compression_type", pythonQuoted(nameOf(compression)));
    Pipeline pipeline{.base = files[0].parent_path(), .stages = {source}};

    const bool hasSequences = !survey.sequences.empty();
    std::vector<std::string> leftOut;
    std::string code = specCode(survey, "FEATURES", false, leftOut);
    if (hasSequences)
        code += specCode(survey, "SEQUENCES", true, leftOut);
    if (leftOut.size() == survey.context.size() + survey.sequences.size()) {
        pipeline.stages[0].note = "No features were found in these records, so they stay bytes";
        return pipeline;
    }
    code += hasSequences ? "def parse(record):\n    example, sequences = tf.io.parse_single_sequence_example(record, "
                           "FEATURES, SEQUENCES)\n"
                         : "def parse(record):\n    example = tf.io.parse_single_example(record, FEATURES)\n";
    for (const auto& entry : survey.context) {
        const std::string item = fmt::format("example[{}]", pythonQuoted(entry.first));
        if (const std::optional<std::string> decoded = decoding(survey, entry.first, item))
            code += fmt::format("    {} = {}\n", item, *decoded);
    }
    pipeline.definitions = code + (hasSequences ? "    return example, sequences\n" : "    return example\n");
    pipeline.stages.push_back(mapStage("parse"));
    if (!leftOut.empty())
        pipeline.stages.back().note = "Left out, for having no values or differing types: " + joined(leftOut);
    return pipeline;
}

} // namespace shapescope::proposals
