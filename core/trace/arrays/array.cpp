#include "core/trace/arrays/array.h"

#include "core/trace/tracer.h"

namespace shapescope {

std::shared_ptr<Array> Array::make(Symbol contents) {
    const StaticShape& shape = contents.shape();
    const bool hasLayout = shape.isFull() && shape.rank() <= Shape::maxRank;
    auto array = std::make_shared<Array>(std::make_shared<Storage>(contents),
                                         hasLayout ? std::optional(StridedLayout::of(shape.sizes())) : std::nullopt,
                                         contents.type());
    array->isScalar = shape.rank() == 0;
    array->keepSnapshot(std::move(contents));
    return array;
}

const Symbol& Array::snapshot() {
    const std::lock_guard lock(m_storage->m_reading);
    if (!m_snapshot)
        keepSnapshot(m_layout ? m_storage->read(*m_layout, type()) : m_storage->contents().withType(type()));
    return m_snapshot;
}

void Array::keepSnapshot(Symbol items) {
    m_snapshot = std::move(items);
    m_storage->m_readers.push_back(weak_from_this());
}

void Array::dropSnapshot() {
    m_type = type();
    m_seenWrite = m_storage->lastWrite();
    m_snapshot = {};
}

TensorType Array::type() const {
    if (m_snapshot)
        return m_snapshot.type();
    TensorType type = m_type;
    const bool isRewritten = m_seenWrite != m_storage->lastWrite() && type.maker != m_storage->lastWrite();
    if (isRewritten)
        type.maker = m_storage->lastWrite();
    if (isRewritten || (m_storage->m_isInvalid && !isScalar)) {
        type.definition = 0;
        if (type.meaning && type.meaning->classNames)
            type.meaning = std::make_shared<Meaning>(Meaning{type.meaning->role, type.meaning->name});
    }
    return type;
}

const Tensor* Array::cheapValues() {
    constexpr Index fewItems = 256;
    const bool isCostly = m_storage->isFilledPiecewise() && m_layout && m_layout->shape.count() > fewItems;
    return isCostly ? nullptr : snapshot().computed();
}

void Array::invalidate(Tracer& tracer, const Opaque& cause) {
    if (!isScalar)
        m_storage->invalidate(tracer, cause);
}

Value Array::view(const StridedLayout& layout, TensorType type) const {
    const auto view = std::make_shared<Array>(m_storage, layout, std::move(type));
    view->isWritable = isWritable;
    return Value::ofMutable(Value::Kind::Array, view);
}

Value Array::view(const StridedLayout& layout, const Symbol& items) const {
    Value result = view(layout, items.type());
    result.array().keepSnapshot(items);
    return result;
}

Value Array::row(Index i) const {
    const StridedLayout layout = m_layout->row(i);
    if (layout.shape.rank() > 0)
        return view(layout, TensorType{m_type.dtype, layout.shape});
    const Tensor& block = *m_storage->contents().constant();
    if (m_type.dtype == DType::String)
        return std::string(block.stringAt(layout.offset));
    Tensor item = Tensor::allocate(m_type.dtype, {});
    copyItems(item, 0, block, layout.offset, 1);
    return Value::array(Symbol::of(std::move(item)));
}

Value Array::possibleView(const Symbol& items) const {
    Value result = Value::array(items);
    Array& view = result.array();
    view.isScalar = false;
    view.m_storage->isOrderKnown = false;
    m_storage->mayOverlap(*view.m_storage);
    return result;
}

void Array::become(const Array& view) {
    m_snapshot = {};
    m_layout = view.m_layout;
    m_type = view.type();
    m_seenWrite = m_storage->lastWrite();
}

void Array::startWrite(Call& call) {
    if (isScalar)
        throw Error(code::PythonError, "This is a NumPy number, which cannot be changed in place");
    if (!isWritable)
        throw Error(code::PythonError, "This array is read-only").helping("Change a copy of it, made with copy()");
    call.tracer().beforeMutation(Value::ofMutable(Value::Kind::Array, shared_from_this()));
}

void Array::assign(Call& call, const Symbol& values) {
    startWrite(call);
    if (!m_layout)
        return m_storage->replace(call, call.apply("tf.broadcast_to", {values, call.use("tf.shape", {snapshot()})}));
    const StridedLayout layout = *m_layout;
    const bool fillsAll = values.shape() == StaticShape(layout.shape);
    if (layout.isContiguous() && layout.shape.count() == m_storage->contents().shape().count())
        m_storage->replace(call,
                           fillsAll ? values : call.apply("tf.broadcast_to", {values, StaticShape(layout.shape)}));
    else
        m_storage->edit(call, {values}, [layout](Tensor& block, std::span<const Tensor> operands) {
            layout.write(block, operands[0]);
        });
    // What this call has worked out is the array's value, whatever else the storage holds.
    if (fillsAll && !m_storage->m_isInvalid && values.type().maker == m_storage->lastWrite())
        keepSnapshot(values);
}

void Array::scatter(Call& call, const Symbol& positions, const Symbol& values) {
    startWrite(call);
    m_storage->edit(call, {positions, values}, [](Tensor& block, std::span<const Tensor> operands) {
        for (Index i = 0; i < operands[0].size(); ++i)
            copyItems(block, operands[0].data<Index>()[i], operands[1], i, 1);
    });
}

} // namespace shapescope
