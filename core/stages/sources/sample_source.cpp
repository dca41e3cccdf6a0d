#include "core/stages/sources/file_source.h"
#include "core/stages/sources/sample_subjects.h"
#include "core/stages/sources/sources.h"

#include <mutex>
#include <set>

namespace shapescope::sources {
namespace {

constexpr Index imagesPerClass = 100;

/// The images in a mixed order that never changes. Each is painted once, when it is first needed.
class Sample {
public:
    Sample() : m_entries(imagesPerClass * sampleSubjects().size()) {
        Random random(0);
        for (std::size_t i = 0; i < m_entries.size(); ++i) {
            m_entries[i].label = static_cast<Index>(i % sampleSubjects().size());
            std::swap(m_entries[i].label, m_entries[random.below(i + 1)].label);
        }
    }

    Index size() const { return std::ssize(m_entries); }
    Index label(Index i) const { return m_entries[i].label; }
    const Tensor& image(Index i) {
        Entry& entry = m_entries[i];
        std::call_once(entry.painted, [&] {
            Canvas canvas(i);
            sampleSubjects()[entry.label].paint(canvas);
            entry.image = canvas.image();
        });
        return entry.image;
    }

private:
    struct Entry {
        Index label = 0;
        std::once_flag painted;
        Tensor image;
    };

    std::vector<Entry> m_entries;
};

Sample& sample() {
    static Sample shared;
    return shared;
}

class SampleRecords : public RecordReader {
public:
    explicit SampleRecords(std::vector<Tensor> labels) : m_labels(std::move(labels)) {}

    bool next(Element& element) override {
        if (position == sample().size())
            return false;
        element.components = {sample().image(position), m_labels[sample().label(position)]};
        return true;
    }

private:
    std::vector<Tensor> m_labels; ///< By fine label.
};

Value traceSample(Call& call) {
    const auto naming =
        choiceOf(call, "label", {"fine", "coarse"}) == "coarse" ? &SampleSubject::group : &SampleSubject::name;
    std::set<std::string> sorted;
    for (const SampleSubject& subject : sampleSubjects())
        sorted.emplace(subject.*naming);
    const std::vector<std::string> names(sorted.begin(), sorted.end());
    std::vector<Tensor> labels;
    for (const SampleSubject& subject : sampleSubjects())
        labels.push_back(Tensor::scalar<Index>(std::ranges::find(names, subject.*naming) - names.begin()));
    const FileSource source{.step = call.step(),
                            .parameter = "label",
                            .names = {""},
                            .open = [labels](const SourceFile&) { return std::make_unique<SampleRecords>(labels); }};
    return emitSource(call, {cifarElement(names), Cardinality::exactly(sample().size())}, source);
}

} // namespace

void registerSample(Registry& registry) {
    registry.add(
        {.name = "shapescope.sample",
         .parameters = "label='fine'",
         .help = "Sample images that Shapescope draws itself, in CIFAR's layout. They are not real data.",
         .trace = traceSample,
         .stage = StageInfo{
             "sample",
             "Drawn sample",
             StageInfo::Group::Source,
             {{"label", Field::Kind::Choice, "There are 24 fine classes in 6 coarse ones.", "", {"fine", "coarse"}}}}});
}

} // namespace shapescope::sources
