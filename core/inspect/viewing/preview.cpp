#include "core/inspect/detail/analysis.h"
#include "core/inspect/detail/running.h"
#include "core/inspect/open_file.h"
#include "core/inspect/viewing/stage_walk.h"

#include <chrono>
#include <cstring>
#include <mutex>

namespace shapescope {
namespace {

using namespace std::chrono_literals;

/// Holds the 50,000 training images of CIFAR.
constexpr std::size_t imageBytes = std::size_t{150} << 20;
constexpr int thumbnailSide = 160;
/// What the last example may add: two images with four channels.
constexpr std::size_t spareBytes = std::size_t{2} * 4 * thumbnailSide * thumbnailSide;
constexpr std::size_t mostLabels = 2'000;
constexpr std::size_t firstScreenful = 96;
/// A stage that fails on so many more records than it can read is broken itself.
constexpr Index toleratedRecords = 64;

Index recordCountOf(const Element& element) {
    return element.lineage.parts ? std::ssize(*element.lineage.parts) : 1;
}

/// Images that have entered a stage and not left it yet.
class PendingImages {
public:
    void add(const DatasetSpec& type, const Element& element) {
        const std::scoped_lock lock(m_mutex);
        const Examples examples(type, element);
        for (Index i = 0; i < examples.count() && m_bytes < imageBytes / 2; ++i) {
            const RecordId record = examples.record(i);
            const DisplayImage image = displayImage(examples.image(i), thumbnailSide);
            if (record.source < 0 || !image)
                continue;
            // A view would keep its whole batch or file in memory.
            Tensor pixels = Tensor::allocate(DType::UInt8, image.pixels.shape());
            copyItems(pixels, 0, image.pixels, 0, pixels.size());
            m_bytes += pixels.byteSize();
            m_images.emplace(Key{record.source, record.index}, std::move(pixels));
        }
    }

    /// The oldest of that record.
    DisplayImage take(RecordId record) {
        const std::scoped_lock lock(m_mutex);
        const Key key{record.source, record.index};
        const auto found = m_images.lower_bound(key);
        if (found == m_images.end() || found->first != key)
            return {};
        m_bytes -= found->second.byteSize();
        return {m_images.extract(found).mapped()};
    }

private:
    using Key = std::pair<int, Index>;

    std::mutex m_mutex;
    std::multimap<Key, Tensor> m_images;
    std::size_t m_bytes = 0;
};

int labelSourceOf(const Report& report, int stage) {
    const StageReport& source = *report.stage(planOf(report).ancestry(stage).front());
    const ClassNames names = source.type ? source.type->classNames() : nullptr;
    // CIFAR-10 has one kind of label only.
    return (source.op == "cifar" || source.op == "sample") && names && names->size() != 10 ? source.number : 0;
}

class PreviewCollector {
public:
    PreviewCollector(Preview start, const std::function<void(Preview)>& publish)
        : m_preview(std::move(start)), m_publish(publish) {}

    Preview collect(const Report& report, int stage, const PreviewOptions& asked) && {
        m_preview.stage = stage;
        m_preview.type = *report.typeOf(stage);
        m_preview.labelSource = labelSourceOf(report, stage);
        m_preview.store.reset(new std::uint8_t[imageBytes + spareBytes]);
        RunOptions options = sampleOptions(stage, asked.cancel);
        options.consume = [this](const Element& element, const Run&) { add(element); };
        options.scansAll = true;
        options.goesOnPast = [this, isLate = options.isEnough](const Element& failed) {
            ++m_failureCount;
            m_failedRecords += recordCountOf(failed);
            return m_failedRecords <= toleratedRecords + 4 * m_goodRecords && !isLate();
        };
        options.isEnough = [this, isLate = options.isEnough] { return m_bytes > imageBytes || isLate(); };
        decltype(RunSettings::tap) tap;
        const int input = asked.withBefore ? report.inputOf(stage) : 0;
        if (const DatasetSpec* type = report.typeOf(input)) {
            m_preview.hasBefore = true;
            tap = [this, input, type](int left, std::span<const Element> elements) {
                if (left == input)
                    for (const Element& element : elements)
                        m_before.add(*type, element);
            };
        }
        m_preview.evidence = gatherEvidence(planOf(report), options, std::move(tap));
        m_preview.isFinished = true;
        return std::move(m_preview);
    }

private:
    Bitmap keep(const DisplayImage& image) {
        Bitmap bitmap = image.bitmap();
        if (!image)
            return bitmap;
        std::uint8_t* place = m_preview.store.get() + m_bytes;
        std::memcpy(place, bitmap.pixels, bitmap.byteSize());
        bitmap.pixels = place;
        // Toolkits read a pixel of four channels as one aligned word.
        m_bytes += (bitmap.byteSize() + 3) / 4 * 4;
        return bitmap;
    }

    void add(const Element& element) {
        const Examples examples(m_preview.type, element);
        for (Index i = 0; i < examples.count(); ++i) {
            const std::optional<Index> label = examples.label(i);
            if (label && (m_preview.labelCounts.size() < mostLabels || m_preview.labelCounts.contains(*label)))
                ++m_preview.labelCounts[*label];
            const DisplayImage image =
                m_bytes > imageBytes ? DisplayImage() : displayImage(examples.image(i), thumbnailSide);
            if (!image)
                continue;
            if (m_preview.thumbnails.empty() || image.scaling > m_scaling) {
                m_scaling = image.scaling;
                m_preview.remark = image.remark();
            }
            Thumbnail thumbnail{
                .after = keep(image), .label = label, .index = {m_preview.elementCount + m_failureCount, i}};
            if (m_preview.hasBefore)
                thumbnail.before = keep(m_before.take(examples.record(i)));
            m_preview.thumbnails.push_back(thumbnail);
        }
        ++m_preview.elementCount;
        m_goodRecords += recordCountOf(element);
        if (!m_publish)
            return;
        const auto waited = std::chrono::steady_clock::now() - m_published;
        if (m_preview.isFirst ? m_preview.thumbnails.size() >= firstScreenful || waited > 40ms : waited > 250ms) {
            m_publish(m_preview);
            m_preview.isFirst = false;
            m_published = std::chrono::steady_clock::now();
        }
    }

    Preview m_preview;
    const std::function<void(Preview)>& m_publish;
    PendingImages m_before;
    DisplayScaling m_scaling = DisplayScaling::None;
    std::size_t m_bytes = 0;
    Index m_failureCount = 0;
    Index m_failedRecords = 0;
    Index m_goodRecords = 0;
    std::chrono::steady_clock::time_point m_published = std::chrono::steady_clock::now();
};

} // namespace

Preview OpenFile::preview(const PreviewOptions& options, const std::function<void(Preview)>& progress) const {
    const Report& report = outline();
    Preview nothing{.revision = revision(), .requestedStage = options.stage};
    for (int stage = runnableAt(report, options.stage); stage > 0; stage = runnableAt(report, report.inputOf(stage))) {
        Preview preview = PreviewCollector(nothing, progress).collect(report, stage, options);
        if (preview.elementCount > 0 || preview.evidence.failureCount == 0)
            return preview;
    }
    nothing.isFinished = true;
    return nothing;
}

void OpenFile::head(int stage, Index count, const std::function<void(const Element&)>& consume,
                    const Cancel& cancel) const {
    RunOptions options = sampleOptions(stage, cancel);
    options.limit = count;
    options.settings.observes = false;
    options.consume = [&](const Element& element, const Run&) { consume(element); };
    if (outline().canRun(stage))
        gatherEvidence(planOf(outline()), options);
}

} // namespace shapescope
