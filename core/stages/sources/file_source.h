#pragma once

#include "core/engine/columns.h"
#include "core/engine/pool.h"
#include "core/trace/tracer.h"

namespace shapescope::sources {

/// One pass over one file.
class RecordReader {
public:
    virtual ~RecordReader() = default;

    /// Fills in the components of the next record; false at the end. Throws Error.
    virtual bool next(Element& element) = 0;
    /// For a source that `hasColumns`: gives each component room for `most` records, and reads up to so many. It throws
    /// as `next` does, after the records that it has counted.
    virtual void nextColumns(Columns& /*columns*/, Index /*most*/) {}

    /// Which record that is, from 0. The caller counts it up; a reader adds what it skips.
    Index position = 0;
    /// Set before throwing, if the records after this one can still be read.
    bool canGoOn = false;
    /// The threads of the run; null while tracing.
    Pool* pool = nullptr;

protected:
    /// A record has been added to the components.
    void countInto(Columns& columns) { columns.lineages.emplace_back().record.index = position++; }
};
using RecordReaderPtr = std::unique_ptr<RecordReader>;

struct SourceFile {
    std::size_t index = 0;
    std::string name; ///< As the user would write it.
    std::string path; ///< To open.
};
using Opener = std::function<RecordReaderPtr(const SourceFile&)>;

/// Files that are read one after the other.
struct FileSource {
    StepPtr step;
    /// To blame for errors that blame nothing else.
    std::string parameter;
    RecordPlace::Unit unit = RecordPlace::Unit::Record;
    /// As the user would write them; an empty name stands for data in memory.
    std::vector<std::string> names;
    /// If it is there, it yields the names in place of `names`.
    DatasetPtr listing;
    Opener open;
    /// That many files are open at once, and give a record each in turn.
    std::size_t cycle = 1;
    /// All records have one shape, and its readers have `nextColumns`.
    bool hasColumns = false;
};

DatasetPtr datasetFrom(FileSource source);
/// For a source that is all known while tracing.
Value emitSource(Call& call, DatasetType type, FileSource source);
/// A source whose files cannot be found still has its type, so that the stages after it can be checked. Reports
/// `error`, and fails with it when it is read.
Value emitUnreadable(Call& call, ElementType element, Finding::Kind kind, const Error& error);
/// Adds the argument that is likeliest to be at fault: `parameter`, which names the files, or the compression.
void blameSource(Error& error, const std::string& parameter);

/// Gives one record and ends.
class SingleRecord : public RecordReader {
public:
    explicit SingleRecord(std::vector<Tensor> components) : m_components(std::move(components)) {}

    bool next(Element& element) override {
        element.components = std::move(m_components);
        return position == 0;
    }

private:
    std::vector<Tensor> m_components;
};

/// Hands out single items from larger blocks, so that no record needs memory of its own.
class ScalarSupply {
public:
    template <typename T>
    Tensor make(T value) {
        if (m_used == m_block.dim(0)) {
            m_block = Tensor::allocate(dtypeFor<T>(), {blockLength});
            m_used = 0;
        }
        m_block.mutableData<T>()[m_used] = std::move(value);
        return m_block.view(m_used++, {});
    }

private:
    static constexpr Index blockLength = 32;

    Tensor m_block;
    Index m_used = 0;
};

} // namespace shapescope::sources
