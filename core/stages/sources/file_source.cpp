#include "core/stages/sources/file_source.h"

#include "core/engine/run_state.h"
#include "core/stages/support.h"

namespace shapescope::sources {
namespace {

class FileIterator : public ElementIterator, public ColumnSource {
public:
    FileIterator(Run& run, std::shared_ptr<const FileSource> source)
        : ElementIterator(run, source->step), m_source(std::move(source)), m_slots(m_source->cycle) {
        if (m_source->listing)
            m_listing.emplace(m_source->listing->iterate(run));
    }

    bool hasColumns() const override { return m_source->hasColumns && m_slots.size() == 1; }

    Columns pullColumns(Index wanted) override {
        Columns columns;
        Slot& slot = m_slots[0];
        if (!slot.reader || slot.error)
            return columns;
        wanted = std::min<Index>(wanted, chunkLength);
        columns.lineages.reserve(wanted);
        try {
            slot.reader->nextColumns(columns, wanted);
        } catch (const Error&) {
            slot.error = std::current_exception();
        }
        for (Tensor& component : columns.components)
            component = component.rows(0, columns.count());
        for (Lineage& lineage : columns.lineages)
            lineage.record.source = slot.sourceId;
        return columns;
    }

private:
    struct Slot {
        RecordReaderPtr reader;
        int sourceId = -1;
        /// Of the next record, which ended some columns.
        std::exception_ptr error;
    };

    bool next(Element& element) override {
        while (m_openCount > 0 || m_hasMoreFiles) {
            Slot& slot = m_slots[m_turn];
            m_turn = m_turn + 1 == m_slots.size() ? 0 : m_turn + 1;
            try {
                if (read(slot, element))
                    return true;
            } catch (const Fault&) {
                throw;
            } catch (Error& error) {
                element.components.clear();
                // A file that cannot be opened has no record to point to.
                if (slot.reader)
                    element.lineage.record = {slot.sourceId, slot.reader->position++};
                if (slot.reader && !std::exchange(slot.reader->canGoOn, false))
                    close(slot);
                blameSource(error, m_source->parameter);
                throw;
            }
        }
        return false;
    }

    bool read(Slot& slot, Element& element) {
        if (!slot.reader && !open(slot))
            return false;
        if (slot.error)
            std::rethrow_exception(std::exchange(slot.error, nullptr));
        if (!slot.reader->next(element)) {
            close(slot);
            return false;
        }
        element.lineage.record = {slot.sourceId, slot.reader->position++};
        return true;
    }

    bool open(Slot& slot) {
        run().cancel.check();
        Element listed;
        m_hasMoreFiles = m_hasMoreFiles && (m_listing ? m_listing->next(listed, 1) : m_opened < m_source->names.size());
        if (!m_hasMoreFiles)
            return false;
        if (listed.failure)
            throw Fault(*listed.failure);
        if (m_listing)
            requireRank(m_source->parameter, listed.components[0], 0);
        const std::string name = m_listing ? std::string(listed.components[0].stringAt()) : m_source->names[m_opened];
        slot.reader = m_source->open({m_opened++, name, run().resolve(name)});
        slot.reader->pool = &run().state().pool;
        slot.sourceId = run().sourceId(step()->stage, name, m_source->unit);
        ++m_openCount;
        return true;
    }

    void close(Slot& slot) {
        slot.reader.reset();
        --m_openCount;
    }

    std::shared_ptr<const FileSource> m_source;
    std::optional<Cursor> m_listing;
    std::vector<Slot> m_slots;
    std::size_t m_turn = 0;
    std::size_t m_opened = 0;
    std::size_t m_openCount = 0;
    bool m_hasMoreFiles = true;
};

} // namespace

DatasetPtr datasetFrom(FileSource source) {
    return datasetOf([shared = std::make_shared<const FileSource>(std::move(source))](Run& run) {
        return std::make_unique<FileIterator>(run, shared);
    });
}

Value emitSource(Call& call, DatasetType type, FileSource source) {
    return emitDataset(call, {}, std::move(type),
                       [dataset = datasetFrom(std::move(source))](Frame&) { return dataset; });
}

Value emitUnreadable(Call& call, ElementType element, Finding::Kind kind, const Error& error) {
    const Fault fault(error, call.step());
    call.tracer().report(kind, fault);
    return emitSource(call, {std::move(element)},
                      {.step = call.step(), .names = {""}, .open = [fault](const SourceFile&) -> RecordReaderPtr {
                           throw Fault(fault);
                       }});
}

void blameSource(Error& error, const std::string& parameter) {
    if (error.code == code::WrongCompression)
        error.suspects.push_back(valueOf("compression_type"));
    error.suspects.push_back(valueOf(parameter));
}

} // namespace shapescope::sources
