#include "ui/document/preview.h"

#include "ui/base/job.h"
#include "ui/document/examples.h"
#include "ui/document/plan_queries.h"

#include <QElapsedTimer>
#include <QThreadPool>

#include <cstring>
#include <mutex>

namespace shapescope::ui {
namespace {

constexpr Index sampleRecords = 70'000;
constexpr Index sampleElements = 200'000;
constexpr int sampleMilliseconds = 8'000;
/// Holds the 50,000 training images of CIFAR.
constexpr qsizetype imageBytes = qsizetype{150} << 20;
constexpr int thumbnailSide = 160;
/// What the last example may add: two images with four channels.
constexpr qsizetype spareBytes = qsizetype{2} * 4 * thumbnailSide * thumbnailSide;
constexpr std::size_t mostLabels = 2'000;
constexpr std::size_t firstScreenful = 96;

/// The GUI thread is the last to let go of a store, and giving that much memory back would hold it up.
void releaseElsewhere(const uchar* store) {
    // There is no pool while the program ends and drops the previews that it never showed.
    if (QThreadPool::globalInstance())
        startElsewhere([store] { delete[] store; });
    else
        delete[] store;
}

class Collector {
public:
    Collector(const Report& outline, int stage, int requestedStage, const std::function<void(PreviewPtr)>& publish)
        : m_outline(outline), m_type(*outline.plan->typeOf(stage)), m_roles(Roles::of(m_type)), m_publish(publish) {
        m_preview = {.plan = outline.plan, .stage = stage, .requestedStage = requestedStage};
        m_preview.classNames = classNamesAt(*outline.plan, stage);
        m_preview.store.reset(new uchar[imageBytes + spareBytes], releaseElsewhere);
        m_preview.isBatched = m_type.batchAxes > 0;
    }

    Preview collect(bool withBefore, const Cancel& cancel) && {
        RunOptions options = sampleRun(m_preview.stage, cancel);
        options.consume = [this](const Element& element, const Run&) { add(element); };
        options.isEnough = [this, isLate = options.isEnough] { return m_bytes > imageBytes || isLate(); };
        const int input = withBefore ? inputOf(*m_outline.plan, m_preview.stage) : 0;
        if (const DatasetType* type = input > 0 ? m_outline.plan->typeOf(input) : nullptr) {
            m_preview.hasBefore = true;
            options.settings.tap = [this, input, type](int stage, std::span<const Element> elements) {
                if (stage == input)
                    remember(*type, elements);
            };
        }
        m_clock.start();
        m_preview.evidence = run(m_outline, options).evidence;
        m_preview.isFinished = true;
        return std::move(m_preview);
    }

private:
    using Key = std::pair<int, Index>;

    void remember(const DatasetType& type, std::span<const Element> elements) {
        const Roles roles = Roles::of(type);
        const std::lock_guard lock(m_mutex);
        for (const Element& element : elements) {
            const Examples examples(type, roles, element);
            for (Index i = 0; i < examples.count() && m_waitingBytes < imageBytes / 2; ++i) {
                const RecordId record = examples.record(i);
                const QImage image = imageOf(examples.image(i), thumbnailSide).image;
                m_waitingBytes += image.sizeInBytes();
                if (record.source >= 0 && !image.isNull())
                    m_waiting.emplace(Key{record.source, record.index}, image);
            }
        }
    }

    QImage recall(RecordId record) {
        const std::lock_guard lock(m_mutex);
        const Key key{record.source, record.index};
        const auto found = m_waiting.lower_bound(key);
        if (found == m_waiting.end() || found->first != key)
            return {};
        m_waitingBytes -= found->second.sizeInBytes();
        return m_waiting.extract(found).mapped();
    }

    StoredImage keep(const QImage& image) {
        if (image.isNull())
            return {};
        uchar* pixels = m_preview.store.get() + m_bytes;
        std::memcpy(pixels, image.constBits(), image.sizeInBytes());
        m_bytes += image.sizeInBytes();
        return {pixels, image.size(), image.format()};
    }

    void add(const Element& element) {
        const Examples examples(m_type, m_roles, element);
        for (Index i = 0; i < examples.count(); ++i) {
            GalleryCell cell{.label = examples.label(i), .cursor = {m_preview.elementCount, i}};
            if (cell.label &&
                (m_preview.labelCounts.size() < mostLabels || m_preview.labelCounts.contains(*cell.label)))
                ++m_preview.labelCounts[*cell.label];
            const Image image = m_bytes > imageBytes ? Image() : imageOf(examples.image(i), thumbnailSide);
            if (image.image.isNull())
                continue;
            if (m_preview.cells.empty() || image.scaling > m_scaling) {
                m_scaling = image.scaling;
                m_preview.remark = image.remark();
            }
            cell.image = keep(image.image);
            if (m_preview.hasBefore)
                cell.before = keep(recall(examples.record(i)));
            m_preview.cells.push_back(cell);
        }
        ++m_preview.elementCount;
        if (m_preview.isFirst ? m_preview.cells.size() >= firstScreenful || m_clock.elapsed() > 40
                              : m_clock.elapsed() > 250) {
            m_publish(std::make_shared<Preview>(m_preview));
            m_preview.isFirst = false;
            m_clock.restart();
        }
    }

    const Report& m_outline;
    const DatasetType& m_type;
    Roles m_roles;
    const std::function<void(PreviewPtr)>& m_publish;
    Preview m_preview;
    Scaling m_scaling = Scaling::None;
    qsizetype m_bytes = 0;
    QElapsedTimer m_clock;

    std::mutex m_mutex;
    /// Images that have entered the stage and not left it yet, oldest first for each record.
    std::multimap<Key, QImage> m_waiting;
    qsizetype m_waitingBytes = 0;
};

} // namespace

RunOptions sampleRun(int stage, const Cancel& cancel) {
    RunOptions options{.stage = stage, .limit = sampleElements, .cancel = cancel};
    options.settings.recordBudget = sampleRecords;
    QElapsedTimer clock;
    clock.start();
    options.isEnough = [clock] { return clock.hasExpired(sampleMilliseconds); };
    return options;
}

void computePreview(const Report& outline, int stage, bool withBefore, const Cancel& cancel,
                    const std::function<void(PreviewPtr)>& publish) {
    const Plan& plan = *outline.plan;
    for (int shown = runnableAt(plan, stage); shown > 0; shown = runnableAt(plan, inputOf(plan, shown))) {
        Preview preview = Collector(outline, shown, stage, publish).collect(withBefore, cancel);
        if (preview.elementCount > 0 || preview.evidence.failureCount == 0)
            return publish(std::make_shared<Preview>(std::move(preview)));
    }
    publish(std::make_shared<Preview>(Preview{.plan = outline.plan, .requestedStage = stage, .isFinished = true}));
}

} // namespace shapescope::ui
