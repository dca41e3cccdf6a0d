#include "core/stages/sources/file_source.h"

#include "core/engine/run.h"

namespace shapescope::sources {
namespace {

class FileIterator : public ElementIterator {
public:
    FileIterator(Run& run, std::shared_ptr<const FileSource> source)
        : ElementIterator(run, source->step), m_source(std::move(source)),
          m_slots(std::clamp<std::size_t>(m_source->names.size(), 1, m_source->cycle)) {}

private:
    struct Slot {
        RecordReaderPtr reader;
        int sourceId = -1;
    };

    bool next(Element& element) override {
        while (m_openCount > 0 || m_nextFile < m_source->names.size()) {
            Slot& slot = m_slots[m_turn];
            m_turn = m_turn + 1 == m_slots.size() ? 0 : m_turn + 1;
            try {
                if (read(slot, element))
                    return true;
            } catch (Error& error) {
                element.components.clear();
                // A file that cannot be opened has no record to point to.
                if (slot.reader)
                    element.lineage.record = {slot.sourceId, slot.reader->position++};
                if (slot.reader && !std::exchange(slot.reader->canGoOn, false))
                    close(slot);
                if (error.code == code::WrongCompression)
                    error.suspects.push_back(valueOf("compression_type"));
                if (error.suspects.empty())
                    error.suspects.push_back(valueOf(m_source->parameter));
                throw;
            }
        }
        return false;
    }

    bool read(Slot& slot, Element& element) {
        if (!slot.reader) {
            if (m_nextFile == m_source->names.size())
                return false;
            const std::size_t file = m_nextFile++;
            slot.reader = m_source->open(file, run());
            slot.sourceId = run().sourceId(step()->stage, m_source->names[file], m_source->unit);
            ++m_openCount;
        }
        if (!slot.reader->next(element)) {
            close(slot);
            return false;
        }
        element.lineage.record = {slot.sourceId, slot.reader->position++};
        return true;
    }

    void close(Slot& slot) {
        slot.reader.reset();
        --m_openCount;
    }

    std::shared_ptr<const FileSource> m_source;
    std::vector<Slot> m_slots;
    std::size_t m_turn = 0;
    std::size_t m_nextFile = 0;
    std::size_t m_openCount = 0;
};

class FileDataset : public Dataset {
public:
    explicit FileDataset(FileSource source) : m_source(std::make_shared<FileSource>(std::move(source))) {}

    IteratorPtr iterate(Run& run) const override { return std::make_unique<FileIterator>(run, m_source); }

private:
    std::shared_ptr<const FileSource> m_source;
};

} // namespace

DatasetPtr datasetOf(FileSource source) {
    return std::make_shared<FileDataset>(std::move(source));
}

} // namespace shapescope::sources
