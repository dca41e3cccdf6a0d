#include "core/base/text.h"
#include "core/base/vectorised.h"
#include "core/formats/cifar.h"
#include "core/formats/pickle.h"
#include "core/tensor/pixel_rows.h"

// One file of CIFAR records.

namespace shapescope {
namespace {

constexpr Index planeBytes = cifarPixelBytes / 3;
/// How many records tell CIFAR-10 from CIFAR-100.
constexpr Index probedRecords = 32;

/// The share of the records in `head` whose labels are in range, if each has that many label bytes.
double plausibility(std::string_view head, int labelBytes) {
    Index records = 0;
    Index plausible = 0;
    for (std::size_t at = 0; at + labelBytes <= head.size(); at += cifarPixelBytes + labelBytes, ++records) {
        const auto label = [&](int i) { return static_cast<unsigned char>(head[at + i]); };
        plausible += labelBytes == 1 ? label(0) < 10 : label(0) < 20 && label(1) < 100;
    }
    return records == 0 ? 0 : static_cast<double>(plausible) / static_cast<double>(records);
}

Error cutOff(const CifarFile& file, Index record, Index bytes) {
    return Error(code::FileCorrupt, "{} is cut off: record {} has {} of its {} bytes", file.stored.name(),
                 grouped(record), grouped(bytes), grouped(cifarPixelBytes + file.labelBytes))
        .helping("Download or copy the file again");
}

struct PickledBatch {
    Tensor pixels;
    Tensor fine;
    std::optional<Tensor> coarse;
};

PickledBatch readBatch(ByteReader& reader) {
    const std::map<std::string, Tensor> arrays = readPickledArrays(reader);
    const auto pixels = arrays.find("data");
    const bool hasCoarse = arrays.contains("fine_labels");
    if (pixels == arrays.end() || pixels->second.dtype() != DType::UInt8 || pixels->second.rank() != 2 ||
        pixels->second.dim(1) != cifarPixelBytes)
        throw Error(code::FileCorrupt, "{} is a pickle, but has no entry 'data' with rows of {} bytes, as CIFAR has",
                    reader.name(), grouped(cifarPixelBytes));
    const auto labels = [&](const std::string& key) {
        const auto found = arrays.find(key);
        if (found == arrays.end() || !isInteger(found->second.dtype()) || found->second.size() != pixels->second.dim(0))
            throw Error(code::FileCorrupt, "{} has no entry '{}' with a number for each of its {}", reader.name(), key,
                        counted(pixels->second.dim(0), "image"));
        return found->second;
    };
    return {pixels->second, labels(hasCoarse ? "fine_labels" : "labels"),
            hasCoarse ? std::optional(labels("coarse_labels")) : std::nullopt};
}

Tensor interleaved(const char* planes) {
    Tensor image = Tensor::allocate(DType::UInt8, {32, 32, 3});
    vectorised([planes, pixels = image.mutableData<char>()] {
        PixelRows<char>(planeBytes, planeBytes).weave<1>(pixels, planes);
    });
    return image;
}

} // namespace

CifarFile describeCifarFile(StoredFile stored, ByteReader& content, Index size) {
    CifarFile file{.stored = std::move(stored)};
    const std::string_view head = content.peek(probedRecords * cifarPixelBytes);
    if (head.empty())
        throw Error(code::FileCorrupt, "{} is empty", content.name()).helping("Download or copy the file again");
    if (isPickle(head)) {
        const PickledBatch batch = readBatch(content);
        return {file.stored, true, batch.coarse ? 2 : 1, batch.pixels.dim(0)};
    }
    const double asTen = plausibility(head, 1), asHundred = plausibility(head, 2);
    // The size decides, unless enough records have two plausible labels.
    if (size % (cifarPixelBytes + 1) == 0 && size % (cifarPixelBytes + 2) != 0 && asTen < 1 &&
        (asHundred < 1 || size < probedRecords * cifarPixelBytes))
        return {.stored = file.stored, .count = size / (cifarPixelBytes + 1), .hasOtherClasses = true};
    if (std::max(asTen, asHundred) <= 0.75)
        throw Error(code::FileCorrupt,
                    "{} holds no CIFAR records: it starts with {}, and its labels would be out of range",
                    content.name(), excerpt(head, 24));
    if (size < 0)
        size = std::ssize(content.rest());
    const bool fitsTen = size % (cifarPixelBytes + 1) == 0, fitsHundred = size % (cifarPixelBytes + 2) == 0;
    file.labelBytes = asHundred > asTen || (asHundred == asTen && fitsHundred && !fitsTen) ? 2 : 1;
    file.count = size / (cifarPixelBytes + file.labelBytes);
    if (const Index extra = size % (cifarPixelBytes + file.labelBytes))
        file.flaw = cutOff(file, file.count, extra);
    return file;
}

CifarReader::CifarReader(CifarFile file) : m_file(std::move(file)), m_reader(m_file.stored.open()) {
    if (!m_file.isPickled)
        return;
    const PickledBatch batch = readBatch(m_reader);
    m_pixels = batch.pixels;
    m_fine = batch.fine;
    m_coarse = batch.coarse.value_or(batch.fine);
}

std::optional<CifarRecord> CifarReader::next() {
    const Index index = m_index++;
    if (m_file.isPickled) {
        if (index >= m_pixels.dim(0))
            return std::nullopt;
        return CifarRecord{interleaved(m_pixels.data<char>() + index * cifarPixelBytes), m_fine.integerAt(index),
                           m_coarse.integerAt(index)};
    }
    const Bytes record = m_reader.take(cifarPixelBytes + m_file.labelBytes);
    if (record.empty())
        return std::nullopt;
    if (std::ssize(record) < cifarPixelBytes + m_file.labelBytes)
        throw cutOff(m_file, index, std::ssize(record));
    const auto* labels = reinterpret_cast<const unsigned char*>(record.data());
    return CifarRecord{interleaved(record.data() + m_file.labelBytes), labels[m_file.labelBytes - 1], labels[0]};
}

} // namespace shapescope
