#pragma once

#include "core/trace/arrays/storage.h"

namespace shapescope {

/// A NumPy array: a strided view of a Storage. A NumPy scalar is one that nothing changes.
class Array : public MutableTensor, public std::enable_shared_from_this<Array> {
public:
    /// With new storage. Use Value::array.
    static std::shared_ptr<Array> make(Symbol contents);
    Array(std::shared_ptr<Storage> storage, std::optional<StridedLayout> layout, TensorType type)
        : m_storage(std::move(storage)), m_layout(layout), m_type(std::move(type)) {}

    const Symbol& snapshot() override;
    void invalidate(Tracer& tracer, const Opaque& cause) override;
    /// That of the snapshot, without taking one.
    TensorType type() const;
    /// The items, if they have been computed and whoever keeps them does not make later changes costly.
    const Tensor* cheapValues();

    Storage& storage() const { return *m_storage; }
    /// Nothing if some size is not known. Such an array has its storage to itself.
    const std::optional<StridedLayout>& layout() const { return m_layout; }
    /// NumPy is sure to give a row-major result for such an operand.
    bool isRowMajor() const { return m_storage->isOrderKnown && (!m_layout || m_layout->isRowMajor()); }

    /// Another array on this storage.
    Value view(const StridedLayout& layout, TensorType type) const;
    /// The same, with items that have been worked out already.
    Value view(const StridedLayout& layout, const Symbol& items) const;
    /// What going through an array with known items gives: a view, or else a NumPy scalar or text.
    Value row(Index i) const;
    /// For items that NumPy may or may not give as a view, or whose layout is not known.
    Value possibleView(const Symbol& items) const;
    /// As an assignment to `shape`: this array becomes that view of itself.
    void become(const Array& view);

    /// `values` has the array's dtype, and broadcasts to its shape.
    void assign(Call& call, const Symbol& values);
    /// Sets the items of the storage at `positions`, in order. `values` has as many items.
    void scatter(Call& call, const Symbol& positions, const Symbol& values);

    /// It is a number, which `+=` replaces, and no array without axes.
    bool isScalar = false;
    bool isWritable = true;

private:
    friend class Storage;

    void keepSnapshot(Symbol items);
    void dropSnapshot();
    void startWrite(Call& call);

    std::shared_ptr<Storage> m_storage;
    std::optional<StridedLayout> m_layout;
    TensorType m_type;
    /// The storage's last write that `m_type` takes into account.
    StepPtr m_seenWrite = m_storage->lastWrite();
    Symbol m_snapshot;
};

} // namespace shapescope
