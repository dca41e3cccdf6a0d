#include "core/audit/digest.h"
#include "core/base/random.h"
#include "core/inspect/auditing/reading.h"
#include "core/inspect/detail/analysis.h"
#include "core/live/recorded_stages.h"

#include <nlohmann/json.hpp>

#include <algorithm>

// A copy is known by the image as it was before anything changed it at random.

namespace shapescope::auditing {
namespace {

/// Finds the images of a reading by their records, to give them other prints.
class Reprinter {
public:
    explicit Reprinter(Reading& reading) : m_reading(reading) {
        for (ImageItem& image : reading.images) {
            const Item& item = reading.items[image.item];
            if (image.fileDigest == 0 && item.ownsRecord)
                m_waiting.emplace(keyOf(reading.placeOf(item)), &image);
            m_hasOthers |= image.fileDigest == 0 && !item.ownsRecord;
        }
    }

    bool awaits(const RecordPlace& place) const { return m_waiting.contains(keyOf(place)); }
    void give(const RecordPlace& place, const ImagePrint& print, std::uint64_t digest) {
        const auto [first, last] = m_waiting.equal_range(keyOf(place));
        for (auto entry = first; entry != last; ++entry) {
            entry->second->print = print;
            m_reading.items[entry->second->item].digest = digest;
        }
        m_waiting.erase(first, last);
    }
    bool hasAll() const { return m_waiting.empty() && !m_hasOthers; }

private:
    Reading& m_reading;
    std::multimap<PlaceKey, ImageItem*> m_waiting;
    bool m_hasOthers = false;
};

void reprintFromEarlierStage(Reprinter& images, const Reading& reading, const AuditOptions& options) {
    Target earlier = reading.target;
    const Report& report = earlier.report();
    const int draw = reading.course.firstDraw;
    for (int stage = report.inputOf(draw > 0 ? draw : earlier.stage); stage > 0; stage = report.inputOf(stage)) {
        const DatasetSpec& type = *report.typeOf(stage);
        if (type.image >= 0 && type.element.components[type.image].rank() >= type.batchAxes + 2)
            earlier.stage = stage;
    }
    if (earlier.stage == reading.target.stage)
        return;
    const Reading before = readSplit(earlier, Anatomy::of(earlier.type()), false, options);
    for (const ImageItem& image : before.images)
        if (const Item& item = before.items[image.item]; item.ownsRecord)
            images.give(before.placeOf(item), image.print, item.digest);
}

/// Empty if the event is damaged, or holds no image.
std::optional<Tensor> imageInEvent(const nlohmann::json& fields, const live::Blob& bytes) {
    const std::optional<DType> dtype = dtypeNamed(fields.at("dtype").get<std::string>());
    const auto sizes = fields.at("shape").get<std::vector<Index>>();
    if (!dtype || !(isReal(*dtype) || dtype == DType::Bool) || sizes.size() > 3)
        return {};
    const Shape shape(sizes);
    if (!ImageLayout::of(shape) || shape.count() * Index(itemSize(*dtype)) != bytes.size)
        return {};
    const Tensor image = Tensor::over(*dtype, shape, bytes.read());
    for (Index i = 0; isFloating(*dtype) && i < image.size(); ++i)
        if (!std::isfinite(image.realAt(i)))
            return {};
    return image;
}

void reprintFromRecording(Reprinter& images, const live::RecordedStages& recorded, const Cancel& cancel) {
    struct Original {
        const RecordPlace* place;
        ImagePrint print;
        std::uint64_t digest;
    };
    std::deque<Original> originals;
    std::set<std::uint64_t> digests;
    for (const live::OtherEvent& event : recorded.recording->others) {
        cancel.check();
        try {
            const nlohmann::json fields = event.kind == "original" ? nlohmann::json::parse(event.json) : nullptr;
            const auto place =
                fields.is_null() ? recorded.places.end() : recorded.places.find(fields.at("record").get<live::Id>());
            if (place == recorded.places.end() || !images.awaits(place->second))
                continue;
            if (const std::optional<Tensor> image = imageInEvent(fields, event.bytes)) {
                originals.push_back({&place->second, printOf(*image, ImageLayout::of(image->shape())->channelsFirst),
                                     mixed(0, digestOf(*image))});
                digests.insert(originals.back().digest);
            }
        } catch (const nlohmann::json::exception&) {
            // That record stays without its original, which the audit then says.
        }
    }
    // What most records start from is a canvas or a background, and not their image.
    if (digests.size() * 4 > originals.size())
        for (const Original& original : originals)
            images.give(*original.place, original.print, original.digest);
}

} // namespace

bool takeEarlierPrints(Reading& reading, const AuditOptions& options) {
    Reprinter images(reading);
    if (images.hasAll())
        return true;
    if (const live::RecordedStages* recorded = planOf(reading.target.report()).recorded())
        reprintFromRecording(images, *recorded, options.cancel);
    else
        reprintFromEarlierStage(images, reading, options);
    return images.hasAll() || reading.course.firstDraw == 0;
}

} // namespace shapescope::auditing
