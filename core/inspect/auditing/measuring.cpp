#include "core/inspect/auditing/measuring.h"

#include "core/audit/digest.h"
#include "core/base/files.h"
#include "core/base/random.h"
#include "core/base/text.h"
#include "core/formats/listing.h"
#include "core/pipeline/from_data/names.h"
#include "core/tensor/composite.h"

#include <algorithm>
#include <cmath>

namespace shapescope::auditing {
namespace {

/// A whole number, the hot place among several, or a text.
std::optional<std::string> classNamedBy(const Tensor& label, const ClassNames& names) {
    if (label.dtype() == DType::String)
        return label.size() == 1 && label.stringAt().size() <= 200 ? std::optional(std::string(label.stringAt()))
                                                                   : std::nullopt;
    if (label.size() == 0 || !(isReal(label.dtype()) || label.dtype() == DType::Bool))
        return {};
    double number = label.realAt(0);
    if (label.size() > 1) {
        double sum = 0, most = 0;
        for (Index i = 0; i < label.size(); ++i) {
            sum += std::abs(label.realAt(i));
            number = label.realAt(i) > most ? static_cast<double>(i) : number;
            most = std::max(most, label.realAt(i));
        }
        if (!(std::abs(sum - 1) < 1e-3) || most < 0.5)
            return {};
    }
    if (number != std::floor(number) || std::abs(number) > 1e15)
        return {};
    const auto whole = static_cast<Index>(number);
    return names && whole >= 0 && whole < std::ssize(*names) ? (*names)[whole] : std::to_string(whole);
}

/// The file or one of the two folders above it.
bool isNamedAsMask(const std::string& path) {
    const std::vector<std::string_view> parts = split(path, '/');
    for (const std::string_view part : std::span(parts).last(std::min<std::size_t>(parts.size(), 3)))
        for (const std::string& word : proposals::wordsOf(part))
            if (isAmong(word, "mask masks labels annotations trimap trimaps gt"))
                return true;
    return false;
}

class ExampleMeter {
public:
    ExampleMeter(Portion& portion, const Reading& reading, const Run& run, bool printsFiles)
        : m_portion(portion), m_reading(reading), m_anatomy(reading.anatomy), m_run(run), m_printsFiles(printsFiles),
          m_tallies(m_anatomy.isCompared.size()) {
        portion.components.resize(m_tallies.size());
    }

    void add(const std::vector<Tensor>& components, RecordId record, bool ownsRecord) {
        if (record.source != std::exchange(m_sourceId, record.source))
            m_place = m_run.placeOf(record);
        m_place.index = record.index;
        ownsRecord &= m_reading.course.keepsWhole(m_place);
        Item& item = m_portion.items.emplace_back(
            Item{.record = record.index, .source = record.source, .ownsRecord = ownsRecord});
        const Tensor* image = m_anatomy.image >= 0 ? &components[m_anatomy.image] : nullptr;
        const std::optional<ImageLayout> layout = image ? m_anatomy.layoutOf(*image) : std::nullopt;
        bool isImageFinite = true;
        for (std::size_t i = 0; i < components.size(); ++i) {
            const bool isImage = layout && &components[i] == image;
            const bool isFinite = tally(i, components[i], isImage ? layout : std::nullopt);
            item.isFinite &= isFinite;
            isImageFinite &= isFinite || !isImage;
            if (layout ? isImage : m_anatomy.isCompared[i])
                item.digest = mixed(item.digest, digestOf(m_anatomy.isPadded[i] && components[i].rank() == 1
                                                              ? withoutPadding(components[i])
                                                              : components[i],
                                                          m_anatomy.isNarrowed[i]));
        }
        if (m_anatomy.label >= 0) {
            const Tensor& label = components[m_anatomy.label];
            const auto& name = m_portion.classes.emplace_back(classNamedBy(label, m_anatomy.classNames));
            item.labelDigest = name ? digestOf(*name) | 1 : digestOf(label, true) << 1;
        }
        const bool isEncoded =
            image && image->dtype() == DType::String && image->rank() == 0 && isEncodedImage(image->stringAt());
        if (layout || isEncoded || (ownsRecord && image && image->dtype() == DType::String))
            addImage(item, *image, isImageFinite ? layout : std::nullopt, isEncoded);
    }

    void finish() {
        for (std::size_t i = 0; i < m_tallies.size(); ++i)
            m_portion.components[i].columns = std::move(m_tallies[i]).finish();
    }

private:
    bool tally(std::size_t i, const Tensor& value, const std::optional<ImageLayout>& layout) {
        ComponentTally& component = m_portion.components[i];
        const Tensor& stored = storedValues(value);
        component.seeShape(value.dtype() == DType::Variant ? outerShape(value) : value.shape());
        if (value.dtype() == DType::String && value.size() == 1)
            component.seeText(value.stringAt(), 1);
        if (!isReal(stored.dtype()) && stored.dtype() != DType::Bool)
            return true;
        const int axis = layout ? (value.rank() == 2       ? 0
                                   : layout->channelsFirst ? -3
                                                           : -1)
                                : -int{m_anatomy.hasColumns[i] && stored.rank() > (value.dtype() == DType::Variant)};
        component.axis = std::min(component.axis, axis);
        return m_tallies[i].add(stored, axis < 0 ? stored.rank() + axis : -1);
    }

    /// Empty unless the record is one image file, or names one.
    std::string contentsOfFile() const {
        const NamedFile file = m_reading.fileOf(m_place);
        return file.isWhole && hasEnding(file.path, pictureEndings) ? readFile(m_reading.located(file.path)) : "";
    }

    void addImage(Item& item, const Tensor& value, const std::optional<ImageLayout>& layout, bool isEncoded) {
        ImageItem image{.item = m_portion.items.size() - 1};
        if (layout) {
            image.print = printOf(value, layout->channelsFirst);
            image.exposure = image.print.exposure;
            image.header = {.height = layout->height, .width = layout->width, .channels = int(layout->channels)};
        }
        try {
            const std::string contents = isEncoded || !item.ownsRecord ? "" : contentsOfFile();
            if (const std::string_view bytes = isEncoded ? value.stringAt() : contents; !bytes.empty()) {
                image.header = pictureHeaderOf(bytes);
                image.fileDigest = digestOf(bytes);
                image.isMask = image.header.channels == 1 && image.header.format != "JPEG" &&
                               isNamedAsMask(m_reading.fileOf(m_place).path);
                if (!layout || m_printsFiles) {
                    const Tensor pixels = decodedPicture(bytes);
                    image.print = printOf(pixels, false);
                    item.digest = mixed(0, digestOf(pixels));
                }
            } else if (!layout) {
                return;
            }
        } catch (const Error& error) {
            // What the pipeline itself has made an image of is readable.
            if (!layout)
                return void(m_portion.undecodable.emplace_back(m_place, error.message));
        }
        if (!layout)
            image.exposure = image.print.exposure;
        m_portion.images.push_back(image);
    }

    Portion& m_portion;
    const Reading& m_reading;
    const Anatomy& m_anatomy;
    const Run& m_run;
    bool m_printsFiles;
    std::vector<ColumnTally> m_tallies;
    /// Of the example at hand.
    int m_sourceId = -1;
    RecordPlace m_place;
};

} // namespace

Tensor decodedPicture(std::string_view bytes) {
    return decodePicture(bytes, pictureHeaderOf(bytes).channels % 2 == 0);
}

void Portion::measure(const Reading& reading, const Run& run, bool printsFiles) {
    ExampleMeter meter(*this, reading, run, printsFiles);
    const DatasetSpec& type = reading.target.type();
    std::vector<Tensor> example;
    for (const Element& element : elements) {
        const ExampleSplitter examples(type, element);
        for (Index i = 0; i < examples.count(); ++i) {
            run.cancel.check();
            examples.get(i, example);
            meter.add(example, examples.record(i), examples.ownsRecord(i));
        }
    }
    meter.finish();
    elements.clear();
}

} // namespace shapescope::auditing
