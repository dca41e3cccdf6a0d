#include "core/tensor/tensor.h"

#include "core/base/copying.h"
#include "core/tensor/visit.h"

#include <cstring>

namespace shapescope {
namespace {

template <typename T>
void destroyItems(void* data, std::size_t size) {
    std::destroy_n(static_cast<T*>(data), size / sizeof(T));
}

template <typename T>
Buffer bufferOf(std::size_t size) {
    Buffer buffer(size, destroyItems<T>);
    std::uninitialized_default_construct_n(reinterpret_cast<T*>(buffer.data()), size / sizeof(T));
    return buffer;
}

template <typename Result>
Result numberAt(const Tensor& tensor, Index i) {
    if (isHalf(tensor.dtype()))
        return numberAt<Result>(castTo(tensor.view(i, {}), DType::Float32), 0);
    return visitNumberOrBool(tensor.dtype(), [&]<typename T>(T) { return static_cast<Result>(tensor.data<T>()[i]); });
}

} // namespace

std::size_t checkedByteSize(DType dtype, const Shape& shape) {
    auto bytes = static_cast<Index>(itemSize(dtype));
    bool overflows = false;
    for (const Index size : shape) {
        if (size < 0)
            throw Error(code::NegativeSize, "A size cannot be negative, but the shape would be {}", shape.text());
        overflows |= __builtin_mul_overflow(bytes, size, &bytes);
    }
    if (overflows || static_cast<std::size_t>(bytes) > Buffer::maxSize)
        throw Error(code::LimitExceeded, "A {} tensor of shape {} is larger than the limit of {} GiB", nameOf(dtype),
                    shape.text(), Buffer::maxSize >> 30);
    return static_cast<std::size_t>(bytes);
}

Tensor Tensor::allocate(DType dtype, const Shape& shape) {
    const std::size_t size = checkedByteSize(dtype, shape);
    Buffer buffer = isPlain(dtype)           ? Buffer(size)
                    : dtype == DType::String ? bufferOf<Bytes>(size)
                                             : bufferOf<ObjectPtr>(size);
    char* data = buffer.data();
    return {dtype, shape, std::move(buffer), data};
}

Tensor Tensor::zeros(DType dtype, const Shape& shape) {
    Tensor result = allocate(dtype, shape);
    if (isPlain(dtype))
        std::memset(result.m_data, 0, result.byteSize());
    return result;
}

Tensor Tensor::over(DType dtype, const Shape& shape, const Bytes& bytes) {
    if (bytes.empty())
        return allocate(dtype, shape);
    if (reinterpret_cast<std::uintptr_t>(bytes.data()) % itemSize(dtype) != 0)
        return over(dtype, shape, Bytes(bytes.view()));
    return {dtype, shape, bytes.owner(), const_cast<char*>(bytes.data())};
}

Index Tensor::integerAt(Index i) const {
    // Sizes and positions are read for every element, and nearly all of them are int32.
    return m_dtype == DType::Int32 ? data<std::int32_t>()[i] : numberAt<Index>(*this, i);
}

double Tensor::realAt(Index i) const {
    return numberAt<double>(*this, i);
}

std::vector<Index> Tensor::integers() const {
    const Tensor wide = castTo(*this, DType::Int64);
    return {wide.data<Index>(), wide.data<Index>() + wide.size()};
}

Tensor Tensor::rows(Index from, Index to) const {
    Shape shape = m_shape;
    shape[0] = to - from;
    return view(from * m_shape.count(1, rank()), shape);
}

void copyItems(Tensor& target, Index at, const Tensor& source, Index from, Index count) {
    if (count == 0)
        return;
    if (source.dtype() == DType::String) {
        std::copy_n(source.data<Bytes>() + from, count, target.mutableData<Bytes>() + at);
    } else if (source.dtype() == DType::Variant) {
        std::copy_n(source.data<ObjectPtr>() + from, count, target.mutableData<ObjectPtr>() + at);
    } else {
        const auto size = static_cast<Index>(itemSize(source.dtype()));
        copyBytes(target.mutableData<char>() + at * size, source.data<char>() + from * size, count * size);
    }
}

Tensor filled(const Shape& shape, const Tensor& value) {
    Tensor result = Tensor::allocate(value.dtype(), shape);
    if (isPlain(value.dtype()) && result.size() > 0 && value.keyAt(0).find_first_not_of('\0') == std::string_view::npos)
        std::fill_n(result.mutableData<char>(), result.byteSize(), 0);
    else
        visitStorage(value.dtype(),
                     [&]<typename T>(T) { std::fill_n(result.mutableData<T>(), result.size(), *value.data<T>()); });
    return result;
}

Tensor spread(const Tensor& items, const Shape& shape) {
    if (items.size() >= shape.count())
        return items.reshaped(shape);
    if (items.size() == 0)
        return Tensor::zeros(items.dtype(), shape);
    Tensor result = filled(shape, items.view(items.size() - 1, {}));
    copyItems(result, 0, items, 0, items.size());
    return result;
}

Tensor stacked(std::span<const Tensor> parts) {
    const Index each = parts[0].size();
    Tensor result = Tensor::allocate(parts[0].dtype(), parts[0].shape().inserted(0, std::ssize(parts)));
    for (Index i = 0; i < std::ssize(parts); ++i)
        copyItems(result, i * each, parts[i], 0, each);
    return result;
}

Tensor concatenated(std::span<const Tensor> parts) {
    Shape shape = parts[0].shape();
    for (const Tensor& part : parts.subspan(1))
        shape[0] += part.dim(0);
    Tensor result = Tensor::allocate(parts[0].dtype(), shape);
    Index at = 0;
    for (const Tensor& part : parts) {
        copyItems(result, at, part, 0, part.size());
        at += part.size();
    }
    return result;
}

Tensor integerVector(std::span<const Index> values, DType dtype) {
    Tensor result = Tensor::allocate(dtype, {std::ssize(values)});
    visitInteger(dtype, [&]<typename T>(T) { std::copy(values.begin(), values.end(), result.mutableData<T>()); });
    return result;
}

} // namespace shapescope
