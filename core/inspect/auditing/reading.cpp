#include "core/base/text.h"
#include "core/engine/run_state.h"
#include "core/inspect/auditing/measuring.h"
#include "core/inspect/detail/analysis.h"

#include <climits>
#include <filesystem>

namespace shapescope::auditing {
namespace {

// A portion's size depends on the data alone, so that sums come out the same on any number of threads.
constexpr std::size_t portionWeight = std::size_t{2} << 20;
constexpr Index portionFiles = 64;
/// More different labels are measures, and no classes.
constexpr std::size_t mostClasses = 25'000;
/// A pass ends after that many failures in a row, if it has given nothing else.
constexpr std::size_t mostFailuresAtFirst = 100'000;

constexpr Index mostReplayedItems = 60'000;

struct Abandoned {};

/// Reads a source that gives paths on its own, which opens none of them.
void addNamedFiles(Reading& reading, int source, const AuditOptions& options) {
    const Report& report = reading.target.report();
    const DatasetSpec& type = *report.typeOf(source);
    const std::vector<TensorSpec>& components = type.element.components;
    if (type.batchAxes > 0 || std::ranges::count(components, DType::String, &TensorSpec::dtype) == 0)
        return;
    const bool isWhole = components.size() <= 3 && std::ranges::all_of(components, [](const TensorSpec& component) {
                             return component.rank() == 0 || component.classNames;
                         });
    const auto namesFile = [&](const Tensor& value) {
        std::error_code missing;
        return value.dtype() == DType::String && value.rank() == 0 && value.stringAt().size() < PATH_MAX &&
               std::filesystem::is_regular_file(reading.located(std::string(value.stringAt())), missing);
    };
    Pass pass(report, source, Course::of(report, source), options);
    std::size_t position = components.size();
    std::vector<Element> unplaced;
    pass.read([&](Element& element) {
        if (position == components.size())
            position = std::ranges::find_if(element.components, namesFile) - element.components.begin();
        unplaced.push_back(std::move(element));
        if (position == components.size())
            return unplaced.size() < 20;
        for (const Element& held : std::exchange(unplaced, {})) {
            const RecordPlace place = pass.run().placeOf(held.lineage.record);
            if (place.unit == RecordPlace::Unit::File)
                return false;
            reading.namedFiles[keyOf(place)] = {std::string(held.components[position].stringAt()), isWhole};
        }
        return true;
    });
}

class SplitReader {
public:
    SplitReader(Reading& reading, bool printsFiles, const AuditOptions& options)
        : m_reading(reading), m_options(options), m_printsFiles(printsFiles), m_type(reading.target.type()),
          m_pass(reading.target.report(), reading.target.stage, reading.course, options),
          m_progress{"Reading " + reading.target.name, 0, m_type.cardinality.expected} {}
    ~SplitReader() {
        for (const auto& [portion, task] : m_flying)
            task->abandon();
    }

    void read() {
        m_reading.components.resize(m_type.element.components.size());
        try {
            const bool hasEnded = m_pass.read([this](Element& element) { return take(element); },
                                              [this](const Element& failed) { addFailure(failed); });
            if (!hasEnded && m_reading.interruption.empty())
                m_reading.interruption = m_reading.course.isEndless ? "it has no end" : "not all of it could be had";
        } catch (const Abandoned&) {
            // The reason has been noted.
        }
        launch();
        while (!m_flying.empty())
            land();
        m_reading.filesOpened = m_pass.filesOpened();
        if (!m_hasClasses)
            m_reading.classes.clear();
    }

private:
    bool take(Element& element) {
        if (m_options.limit && m_count >= *m_options.limit) {
            m_reading.interruption = "that is the limit";
            return false;
        }
        const Index start = std::exchange(m_count, m_count + ExampleSplitter(m_type, element).count());
        if (const Course& course = m_reading.course; course.isReplayed && m_count <= mostReplayedItems &&
                                                     (m_reading.failingStage == 0 || course.isReplayedPastFailures)) {
            m_reading.elementStarts.resize(m_pass.position() + 1, start);
            m_reading.elementStarts.push_back(m_count);
        }
        // A path weighs little, and stands for a whole file.
        m_weight += weightOf(element.components) + (m_reading.course.readsFiles ? portionWeight / portionFiles : 0);
        m_next->elements.push_back(std::move(element));
        ++m_progress.done;
        if (m_weight >= portionWeight)
            launch();
        if (m_options.progress)
            m_options.progress(m_progress);
        return true;
    }

    void addFailure(const Element& failed) {
        const Fault& fault = *failed.failure;
        if (m_reading.failingStage == 0)
            m_reading.failingStage = fault.stage > 0 ? fault.stage : m_reading.target.stage;
        if (fault.code == code::Unsupported || fault.code == code::NeedsInput ||
            (m_count == 0 && m_reading.failures.size() == mostFailuresAtFirst)) {
            m_reading.interruption = fault.message;
            throw Abandoned{};
        }
        if (failed.lineage.isBatch && failed.lineage.parts->size() > 1) {
            m_reading.batchFailure = m_reading.batchFailure ? m_reading.batchFailure : failed.failure;
            m_reading.lostExamples += std::ssize(*failed.lineage.parts);
            return;
        }
        std::vector<RecordPlace> places = m_pass.run().placesOf(failed.lineage, 1);
        if (!fault.witnesses.empty() && !fault.witnesses.back().records.empty())
            places = fault.witnesses.back().records;
        addFailure(places.empty() ? std::nullopt : std::optional(places[0]), fault.message);
    }

    void addFailure(const std::optional<RecordPlace>& place, const std::string& message) {
        if (m_failed.insert(place ? keyOf(*place) : PlaceKey(0, message, 0)).second)
            m_reading.failures.push_back({place, message});
    }

    void launch() {
        const std::shared_ptr<Portion> portion = std::exchange(m_next, std::make_shared<Portion>());
        const auto task = std::make_shared<Task>(
            [this, &portion = *portion] { portion.measure(m_reading, m_pass.run(), m_printsFiles); });
        Pool& pool = m_pass.run().state().pool;
        m_flying.emplace_back(portion, task);
        pool.offer(task);
        m_weight = 0;
        while (std::ssize(m_flying) > pool.threads() * 3)
            land();
    }

    void land() {
        Task& first = *m_flying.front().second;
        for (auto flight = m_flying.begin(); flight != m_flying.end() && !first.isDone(); ++flight)
            flight->second->tryRun();
        first.finish();
        Portion& portion = *m_flying.front().first;
        for (ImageItem& image : portion.images) {
            image.item += m_reading.items.size();
            m_reading.images.push_back(image);
        }
        for (std::size_t i = 0; i < portion.items.size(); ++i) {
            Item& item = m_reading.items.emplace_back(portion.items[i]);
            while (std::ssize(m_reading.sources) <= item.source)
                m_reading.sources.push_back(m_pass.run().placeOf({static_cast<int>(m_reading.sources.size())}));
            m_hasClasses &= !portion.classes.empty() && portion.classes[i] && m_classNumbers.size() <= mostClasses;
            if (!m_hasClasses)
                continue;
            const auto [entry, isNew] = m_classNumbers.try_emplace(*portion.classes[i], m_classNumbers.size());
            if (isNew)
                m_reading.classes.push_back(entry->first);
            item.classNumber = entry->second;
        }
        for (std::size_t i = 0; i < portion.components.size(); ++i)
            m_reading.components[i].merge(portion.components[i]);
        for (const auto& [place, message] : portion.undecodable)
            addFailure(place, message);
        m_flying.pop_front();
    }

    Reading& m_reading;
    const AuditOptions& m_options;
    bool m_printsFiles;
    const DatasetSpec& m_type;
    Pass m_pass;
    AuditProgress m_progress;
    std::shared_ptr<Portion> m_next = std::make_shared<Portion>();
    std::deque<std::pair<std::shared_ptr<Portion>, std::shared_ptr<Task>>> m_flying;
    std::size_t m_weight = 0;
    Index m_count = 0;
    bool m_hasClasses = true;
    std::unordered_map<std::string, int> m_classNumbers;
    std::set<PlaceKey> m_failed;
};

} // namespace

RecordPlace Reading::placeOf(const Item& item) const {
    RecordPlace place = item.source >= 0 ? sources[item.source] : RecordPlace();
    place.index = item.record;
    return place;
}

NamedFile Reading::fileOf(const RecordPlace& place) const {
    if (place.unit == RecordPlace::Unit::File)
        return {place.file};
    const auto found = namedFiles.find(keyOf(place));
    return found != namedFiles.end() ? found->second : NamedFile();
}

std::string Reading::located(const std::string& file) const {
    return planOf(target.report()).environment().locate(file);
}

Reading readSplit(const Target& target, Anatomy anatomy, bool printsFiles, const AuditOptions& options) {
    Reading reading{target, Course::of(target.report(), target.stage), std::move(anatomy)};
    reading.course.isDealtAgain = target.isDealtAgain;
    reading.course.isReplayed &= !target.isDealtAgain;
    for (const int source : reading.course.readsFiles ? reading.course.sources : std::vector<int>())
        addNamedFiles(reading, source, options);
    SplitReader(reading, printsFiles, options).read();
    return reading;
}

} // namespace shapescope::auditing
