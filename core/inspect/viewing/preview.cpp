#include "core/inspect/detail/analysis.h"
#include "core/inspect/detail/running.h"
#include "core/inspect/viewing/figures/making.h"
#include "core/inspect/viewing/stage_walk.h"
#include "core/live/recorded_stages.h"

#include <chrono>
#include <cstring>
#include <mutex>

namespace shapescope {
namespace {

using namespace std::chrono_literals;

/// Holds the 50,000 training images of CIFAR.
constexpr std::size_t imageBytes = std::size_t{150} << 20;
/// For examples that have no image.
constexpr std::size_t figureBytes = std::size_t{64} << 20;
/// What the last example may add to the store: an image with four channels.
constexpr std::size_t spareBytes = std::size_t{4} * viewing::thumbnailSide * viewing::thumbnailSide;
constexpr std::size_t mostLabels = 2'000;
constexpr std::size_t firstScreenful = 96;
/// A stage that fails on so many more records than it can read is broken itself.
constexpr Index toleratedRecords = 64;

Index recordCountOf(const Element& element) {
    return element.lineage.parts ? std::ssize(*element.lineage.parts) : 1;
}

using FigurePtr = std::shared_ptr<const Figure>;

/// Examples that have entered a stage and not left it yet.
class PendingFigures {
public:
    void add(const ViewLayout& layout, const Element& element, viewing::WordLog& words) {
        const std::scoped_lock lock(m_mutex);
        const Examples examples(layout.type, element);
        for (Index i = 0; i < examples.count() && !element.failure && m_bytes < imageBytes / 2; ++i) {
            const RecordId record = examples.record(i);
            Figure figure = viewing::figureOf(layout, examples, i, viewing::thumbnailSide, &words);
            if (record.source < 0 || figure.panels.empty())
                continue;
            m_bytes += figure.byteSize();
            m_figures.emplace(Key{record.source, record.index}, std::make_shared<const Figure>(std::move(figure)));
        }
    }

    /// The oldest of that record; null if there is none.
    FigurePtr take(RecordId record) {
        const std::scoped_lock lock(m_mutex);
        const Key key{record.source, record.index};
        const auto found = m_figures.lower_bound(key);
        if (found == m_figures.end() || found->first != key)
            return {};
        m_bytes -= found->second->byteSize();
        return m_figures.extract(found).mapped();
    }

private:
    using Key = std::pair<int, Index>;

    std::mutex m_mutex;
    std::multimap<Key, FigurePtr> m_figures;
    std::size_t m_bytes = 0;
};

const DisplayImage& firstImageOf(const FigurePtr& figure) {
    static const DisplayImage none;
    const figure::Picture* picture = figure ? figure->first<figure::Picture>() : nullptr;
    return picture ? picture->image : none;
}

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
        decltype(RunSettings::tap) tap = layOut(report, stage, asked);
        m_preview.labelSource = labelSourceOf(report, stage);
        RunOptions options = sampleOptions(stage, asked.cancel);
        options.consume = [this](const Element& element, const Run&) { add(element); };
        options.scansAll = true;
        options.goesOnPast = [this, isLate = options.isEnough](const Element& failed) {
            ++m_failureCount;
            m_failedRecords += recordCountOf(failed);
            return m_failedRecords <= toleratedRecords + 4 * m_goodRecords && !isLate();
        };
        options.isEnough = [this, isLate = options.isEnough] { return (isFull() && hasImages()) || isLate(); };
        m_preview.evidence = gatherEvidence(planOf(report), options, std::move(tap));
        m_preview.isFinished = true;
        summarise();
        return std::move(m_preview);
    }

private:
    bool hasImages() const { return m_preview.layout->kind == ViewLayout::Kind::Images; }
    bool isFull() const { return m_bytes > (hasImages() ? imageBytes : figureBytes); }

    /// Gives what must see the elements that leave other stages; nothing if that is not needed.
    decltype(RunSettings::tap) layOut(const Report& report, int stage, const PreviewOptions& asked) {
        ViewLayout layout = viewing::layoutOf(report, stage, asked.views, asked.cancel);
        m_words.emplace(report, stage, layout, asked.cancel);
        const int input = asked.withBefore ? report.inputOf(stage) : 0;
        if (report.canRun(input)) {
            layout.before =
                std::make_shared<const ViewLayout>(viewing::layoutOf(report, input, asked.views, asked.cancel));
            m_wordsBefore.emplace(report, input, *layout.before, asked.cancel);
        }
        m_preview.hasBefore = layout.before != nullptr;
        m_preview.type = layout.type;
        if (layout.isPlainImage())
            m_preview.store.reset(new std::uint8_t[imageBytes + spareBytes]);
        m_preview.layout = std::make_shared<const ViewLayout>(std::move(layout));
        if (m_words->isEmpty() && !m_preview.hasBefore)
            return {};
        return [this, input, before = m_preview.layout->before](int left, std::span<const Element> elements) {
            m_words->note(left, elements);
            if (before)
                m_wordsBefore->note(left, elements);
            for (const Element& element : before&& left == input ? elements : std::span<const Element>())
                m_before.add(*before, element, *m_wordsBefore);
        };
    }

    Bitmap keep(const DisplayImage& image) {
        Bitmap bitmap = image.bitmap();
        std::uint8_t* place = m_preview.store.get() + m_bytes;
        std::memcpy(place, bitmap.pixels, bitmap.byteSize());
        bitmap.pixels = place;
        // Toolkits read a pixel of four channels as one aligned word.
        m_bytes += (bitmap.byteSize() + 3) / 4 * 4;
        return bitmap;
    }

    /// Texts are numbered as they come.
    std::optional<Index> labelOf(const Examples& examples, Index i) {
        if (!m_preview.layout->hasTextLabels)
            return examples.label(i);
        const Tensor label = examples.part(m_preview.type.label, i);
        if (label.size() != 1)
            return {};
        const std::string text = viewing::printable(label.stringAt(), 60);
        if (m_textLabels.size() == mostLabels && !m_textLabels.contains(text))
            return {};
        return m_textLabels.try_emplace(text, std::ssize(m_textLabels)).first->second;
    }

    void noteScaling(const DisplayImage& image) {
        if (image && (m_preview.thumbnails.empty() || image.scaling > m_scaling)) {
            m_scaling = image.scaling;
            m_preview.remark = image.remark();
        }
    }

    /// False if there is nothing to see.
    bool draw(Thumbnail& thumbnail, const Examples& examples, Index i) {
        if (m_preview.store) {
            const DisplayImage image = displayImage(examples.image(i), viewing::thumbnailSide);
            noteScaling(image);
            thumbnail.after = image ? keep(image) : Bitmap();
            return static_cast<bool>(image);
        }
        thumbnail.figure = std::make_shared<const Figure>(
            viewing::figureOf(*m_preview.layout, examples, i, viewing::thumbnailSide, &*m_words));
        noteScaling(firstImageOf(thumbnail.figure));
        thumbnail.after = firstImageOf(thumbnail.figure).bitmap();
        m_bytes += thumbnail.figure->byteSize();
        return !thumbnail.figure->panels.empty();
    }

    void summarise() {
        ViewSummary summary = viewing::summaryOf(m_preview);
        summary.leftOutCount = m_leftOutCount;
        m_preview.summary = std::make_shared<const ViewSummary>(std::move(summary));
        if (!m_preview.layout->hasTextLabels)
            return;
        std::vector<std::string> names(m_textLabels.size());
        for (const auto& [text, number] : m_textLabels)
            names[number] = text;
        m_preview.type.element.components[m_preview.type.label].classNames =
            std::make_shared<const std::vector<std::string>>(std::move(names));
    }

    void add(const Element& element) {
        const Examples examples(m_preview.type, element);
        for (Index i = 0; i < examples.count(); ++i) {
            const std::optional<Index> label = labelOf(examples, i);
            if (label && (m_preview.labelCounts.size() < mostLabels || m_preview.labelCounts.contains(*label)))
                ++m_preview.labelCounts[*label];
            m_leftOutCount += isFull();
            Thumbnail thumbnail{.label = label, .index = {m_preview.elementCount + m_failureCount, i}};
            if (isFull() || m_preview.layout->kind == ViewLayout::Kind::Nothing || !draw(thumbnail, examples, i))
                continue;
            if (m_preview.hasBefore)
                thumbnail.figureBefore = m_before.take(examples.record(i));
            thumbnail.before = firstImageOf(thumbnail.figureBefore).bitmap();
            m_bytes += thumbnail.figureBefore ? thumbnail.figureBefore->byteSize() / 4 * 4 : 0;
            m_preview.thumbnails.push_back(std::move(thumbnail));
        }
        ++m_preview.elementCount;
        m_goodRecords += recordCountOf(element);
        if (!m_publish)
            return;
        const auto waited = std::chrono::steady_clock::now() - m_published;
        if (m_preview.isFirst ? m_preview.thumbnails.size() >= firstScreenful || waited > 40ms : waited > 250ms) {
            summarise();
            m_publish(m_preview);
            m_preview.isFirst = false;
            m_published = std::chrono::steady_clock::now();
        }
    }

    Preview m_preview;
    const std::function<void(Preview)>& m_publish;
    PendingFigures m_before;
    std::optional<viewing::WordLog> m_words;
    std::optional<viewing::WordLog> m_wordsBefore;
    std::map<std::string, Index> m_textLabels;
    Index m_leftOutCount = 0;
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
    PreviewOptions chosen = options;
    chosen.views = viewing::chosenViews(*this, options.views);
    Preview nothing{.revision = revision(), .requestedStage = options.stage};
    int first = options.stage;
    // Such a batch has no axis of examples, so they are shown as they enter it.
    for (const live::RecordedStages* recorded = planOf(report).recorded();
         recorded && report.stage(first) && recorded->stage(first).listsRecords;)
        first = report.inputOf(first);
    for (int stage = runnableAt(report, first); stage > 0; stage = runnableAt(report, report.inputOf(stage))) {
        Preview preview = PreviewCollector(nothing, progress).collect(report, stage, chosen);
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
