#pragma once

#include "core/tensor/strided_layout.h"
#include "core/trace/mutable.h"

#include <mutex>

namespace shapescope {

class Array;
class Call;

/// The memory that an array shares with its views. Its items are those of one Symbol, in row-major order, so they may
/// be at hand, wait to be computed, or be unknown. Known items are changed in place, after a copy if a snapshot shares
/// them.
class Storage : public std::enable_shared_from_this<Storage> {
public:
    /// Changes the items of `block`, given the values of some operands. It must not fail.
    using Edit = std::function<void(Tensor& block, std::span<const Tensor> operands)>;

    explicit Storage(Symbol contents) : m_contents(std::move(contents)) {}

    const Symbol& contents() const { return m_contents; }
    /// The user's call that last changed it; null if none has.
    const StepPtr& lastWrite() const { return m_lastWrite; }
    /// It is being filled piece by piece, so whoever keeps a snapshot of it all costs the next piece a copy.
    bool isFilledPiecewise() const;

    /// The items that `layout` picks, as a snapshot of that type.
    Symbol read(const StridedLayout& layout, TensorType type) const;
    /// Sets all items.
    void replace(Call& call, Symbol contents);
    void edit(Call& call, const std::vector<Symbol>& operands, const Edit& change);
    void invalidate(Tracer& tracer, const Opaque& cause);
    /// For a result of which it is not known whether NumPy makes it a view: a change to either leaves the other
    /// unknown.
    void mayOverlap(Storage& other);

    /// NumPy's memory holds the items in this order too. It lays some results out like their operands instead.
    bool isOrderKnown = true;

private:
    friend class Array;

    void editInPlace(const std::vector<Symbol>& operands, const Edit& change);
    void dropSnapshots();
    void invalidateAlone(Tracer& tracer, const Opaque& cause);
    void finishWrite(Call& call);

    Symbol m_contents;
    StepPtr m_lastWrite;
    bool m_isInvalid = false;
    Index m_edits = 0;
    std::size_t m_copiedBytes = 0;
    /// All storages that may be the same memory, with this one.
    std::shared_ptr<std::vector<std::weak_ptr<Storage>>> m_overlapping;
    /// The arrays that hold a snapshot. A finished trace is read from several threads, so they take one under the lock.
    std::vector<std::weak_ptr<Array>> m_readers;
    std::mutex m_reading;
};

} // namespace shapescope
