#include "core/formats/example_schema.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/base/utf8.h"
#include "core/formats/example.h"
#include "core/formats/tfrecord.h"

#include <filesystem>

namespace shapescope {
namespace {

constexpr double sampledRecords = 20'000;
constexpr double sampledBytes = 32 << 20;
constexpr std::size_t mostFeatures = 2'000;

class ExampleInference {
public:
    ExampleSchema schema;
    bool areExamples = true;

    /// `share` is the file's part of the sample, from 0 to 1; without one, all of it is read.
    void addFile(const std::string& path, Compression compression, std::optional<double> share) {
        m_file = std::filesystem::path(path).filename();
        ByteReader reader(path, compression);
        std::size_t bytes = 0, longest = 0;
        const auto hasItsShare = [&] {
            return share && (static_cast<double>(*m_index) > sampledRecords * *share ||
                             static_cast<double>(bytes) > sampledBytes * *share);
        };
        for (m_index = 0; areExamples && !hasItsShare(); ++*m_index) {
            const std::optional<Bytes> record = readTfRecord(reader, *m_index);
            if (!record)
                return;
            bytes += record->size();
            longest = std::max(longest, record->size());
            add(*record);
        }
        if (!areExamples || reader.peek(1).empty())
            return;
        schema.isWhole = false;
        m_index.reset();
        if (compression == Compression::None)
            if (const std::optional<Bytes> last = lastTfRecord(lastBytes(path, longest * 4 + (64 << 10))))
                add(*last);
    }

private:
    void add(const Bytes& record) try {
        for (const ExamplePart part : {ExamplePart::Features, ExamplePart::FeatureLists}) {
            FeatureSchemas& features = part == ExamplePart::Features ? schema.context : schema.sequences;
            readEntries(record.view(), part, m_entries);
            for (const NamedMessage& entry : m_entries) {
                auto found = features.find(entry.name);
                if (found == features.end()) {
                    found = features.emplace(entry.name, FeatureSchema()).first;
                    areExamples &= isUtf8(entry.name) && features.size() <= mostFeatures;
                }
                m_steps.clear();
                part == ExamplePart::Features ? m_steps.push_back(Feature(entry.message))
                                              : appendSteps(entry.message, m_steps);
                for (const Feature& step : m_steps)
                    addValues(step, record, found->second);
                ++found->second.records;
            }
        }
        ++schema.records;
    } catch (const Error&) {
        areExamples = false;
    }

    void addValues(const Feature& values, const Bytes& record, FeatureSchema& feature) const {
        feature.sizes.insert(values.size());
        const std::optional<DType> dtype = values.dtype();
        if (!dtype)
            return;
        if (!feature.dtypes.contains(*dtype))
            feature.dtypes[*dtype] =
                m_index ? fmt::format("record {} of {}", grouped(*m_index), m_file) : "the last record of " + m_file;
        if (!feature.first && values.size() == 1)
            values.copyTo(feature.first.emplace(Tensor::allocate(*dtype, {})), 0, record);
    }

    std::string m_file;
    /// Nothing for the last record.
    std::optional<Index> m_index;
    std::vector<NamedMessage> m_entries;
    std::vector<Feature> m_steps;
};

} // namespace

ExampleSchema inferExampleSchema(const std::vector<std::string>& paths, Compression compression, Inference extent) {
    double total = 1;
    for (const std::string& path : paths)
        total += static_cast<double>(fileSize(path));
    ExampleInference inference;
    for (const std::string& path : paths) {
        try {
            const double share = static_cast<double>(fileSize(path)) / total;
            inference.addFile(path, compression, extent == Inference::Sample ? std::optional(share) : std::nullopt);
        } catch (const Error&) {
            if (inference.schema.records == 0)
                throw;
        }
        if (!inference.areExamples)
            return {};
    }
    return std::move(inference.schema);
}

} // namespace shapescope
