#pragma once

#include "core/tensor/dtype.h"
#include "core/tensor/shape.h"

#include <vector>

namespace shapescope {

/// A dense row-major array. Copies and views share memory, so only the code that allocated one writes to it.
class Tensor {
public:
    /// A float32 tensor of no items, for slots that are filled later.
    Tensor() : m_shape{0} {}

    /// Numbers are left uninitialised. Throws code::NegativeSize or code::LimitExceeded for an impossible shape.
    static Tensor allocate(DType dtype, const Shape& shape);
    static Tensor zeros(DType dtype, const Shape& shape);
    /// Plain items that lie in `bytes`; copied only if they are not aligned.
    static Tensor over(DType dtype, const Shape& shape, const Bytes& bytes);
    /// T is a number type, bool, Bytes or ObjectPtr.
    template <typename T>
    static Tensor scalar(T value) {
        Tensor result = allocate(dtypeFor<T>(), {});
        *result.mutableData<T>() = std::move(value);
        return result;
    }
    template <typename T>
    static Tensor vector(const std::vector<T>& values) {
        Tensor result = allocate(dtypeFor<T>(), {static_cast<Index>(values.size())});
        std::copy(values.begin(), values.end(), result.mutableData<T>());
        return result;
    }
    static Tensor string(std::string_view text) { return scalar(Bytes(text)); }
    static Tensor holding(ObjectPtr object) { return scalar(std::move(object)); }

    DType dtype() const { return m_dtype; }
    const Shape& shape() const { return m_shape; }
    int rank() const { return m_shape.rank(); }
    Index dim(int axis) const { return m_shape[axis]; }
    Index size() const { return m_shape.count(); }
    std::size_t byteSize() const { return static_cast<std::size_t>(size()) * itemSize(m_dtype); }

    template <typename T>
    const T* data() const {
        return reinterpret_cast<const T*>(m_data);
    }
    template <typename T>
    T* mutableData() {
        return reinterpret_cast<T*>(m_data);
    }
    template <typename T>
    std::span<const T> values() const {
        return {data<T>(), static_cast<std::size_t>(size())};
    }
    /// The memory of plain items, shared.
    Bytes bytes() const { return {m_buffer, {m_data, byteSize()}}; }
    /// Nobody else sees this memory, so it may be overwritten.
    bool isUnique() const { return m_buffer.isUnique(); }

    /// Item `i` in row-major order, of any bool, integer or floating dtype.
    Index integerAt(Index i = 0) const;
    double realAt(Index i = 0) const;
    std::vector<Index> integers() const;
    std::string_view stringAt(Index i = 0) const { return data<Bytes>()[i].view(); }
    /// The bytes that tell item `i` from others of its dtype, which is plain or string.
    std::string_view keyAt(Index i) const {
        const std::size_t size = itemSize(m_dtype);
        return m_dtype == DType::String ? stringAt(i) : std::string_view(m_data + i * size, size);
    }
    /// What a variant scalar holds; null if this is none, or holds something else.
    template <typename T>
    const T* object() const {
        return m_dtype == DType::Variant && size() == 1 ? dynamic_cast<const T*>(data<ObjectPtr>()->get()) : nullptr;
    }
    template <typename T>
    std::shared_ptr<const T> sharedObject() const {
        return object<T>() ? std::static_pointer_cast<const T>(*data<ObjectPtr>()) : nullptr;
    }

    /// The items from `offset` on, seen as `shape`. The caller has checked that they are there.
    Tensor view(Index offset, const Shape& shape) const {
        return {m_dtype, shape, m_buffer, m_data + static_cast<std::size_t>(offset) * itemSize(m_dtype)};
    }
    Tensor reshaped(const Shape& shape) const { return view(0, shape); }
    /// As `reshaped`, in place.
    void reshape(const Shape& shape) { m_shape = shape; }
    /// Lets go of the memory, as moving from the tensor does.
    void release() { m_buffer = {}; }
    /// x[i]
    Tensor row(Index i) const { return view(i * m_shape.count(1, rank()), m_shape.slice(1)); }
    /// x[from:to]
    Tensor rows(Index from, Index to) const;

private:
    Tensor(DType dtype, const Shape& shape, Buffer buffer, char* data)
        : m_shape(shape), m_buffer(std::move(buffer)), m_data(data), m_dtype(dtype) {}

    Shape m_shape;
    Buffer m_buffer;
    char* m_data = nullptr;
    DType m_dtype = DType::Float32;
};

/// Throws as Tensor::allocate does.
std::size_t checkedByteSize(DType dtype, const Shape& shape);
/// A destination is memory for a result, such as an example's place in its batch. Null fits nothing.
inline bool fits(const Tensor* destination, DType dtype, const Shape& shape) {
    return destination && destination->dtype() == dtype && destination->shape() == shape;
}
/// `destination` if it fits, or else new memory.
inline Tensor placed(const Tensor* destination, DType dtype, const Shape& shape) {
    return fits(destination, dtype, shape) ? *destination : Tensor::allocate(dtype, shape);
}
/// For a result that is computed item by item: `destination` if it fits, or else `operand` if that fits and nobody else
/// sees it, or else new memory.
inline Tensor placedOver(const Tensor& operand, const Tensor* destination, DType dtype, const Shape& shape) {
    return placed(!fits(destination, dtype, shape) && operand.isUnique() ? &operand : destination, dtype, shape);
}

/// Copies `count` items of any dtype, by row-major position.
void copyItems(Tensor& target, Index at, const Tensor& source, Index from, Index count);
/// A tensor of `shape` in which every item is the first of `value`.
Tensor filled(const Shape& shape, const Tensor& value);
/// As many of the items as `shape` holds. The last repeats to fill it, and no item means zeros.
Tensor spread(const Tensor& items, const Shape& shape);
/// Along a new first axis. There is at least one part, and all have one dtype and shape.
Tensor stacked(std::span<const Tensor> parts);
/// Along the first axis. There is at least one part, and they agree in dtype and in the other axes.
Tensor concatenated(std::span<const Tensor> parts);

/// As tf.cast, between bools and real numbers; the tensor itself if it has that dtype.
Tensor castTo(const Tensor& tensor, DType dtype, const Tensor* destination = nullptr);
/// A vector of an integer dtype.
Tensor integerVector(std::span<const Index> values, DType dtype);

/// One item as Python prints it: "0.5", "True", "'text'".
std::string itemText(const Tensor& tensor, Index i);
/// "[[1, 2], [3, ...]]", with at most `limit` items.
std::string valuesText(const Tensor& tensor, Index limit = 12);

} // namespace shapescope
