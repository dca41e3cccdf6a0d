#include "core/trace/arrays/storage.h"

#include "core/graph/derivation.h"
#include "core/graph/strided_read.h"
#include "core/trace/arrays/array.h"
#include "core/trace/tracer.h"

namespace shapescope {
namespace {

/// Up to this many edits wait for the values that they change, each with a copy of its own.
constexpr Index fewEdits = 8;
/// The record of the calls keeps the copies that snapshots force.
constexpr std::size_t mostCopiedBytes = std::size_t{1} << 29;
/// A view with more items is gathered only once its values are read.
constexpr Index mostGatheredItems = Index{1} << 16;

Tensor ownCopyOf(const Tensor& tensor) {
    Tensor copy = Tensor::allocate(tensor.dtype(), tensor.shape());
    copyItems(copy, 0, tensor, 0, copy.size());
    return copy;
}

} // namespace

bool Storage::isFilledPiecewise() const {
    return m_edits > fewEdits;
}

Symbol Storage::read(const StridedLayout& layout, TensorType type) const {
    if (layout.isContiguous() && m_contents.shape().isFull() && layout.shape == m_contents.shape().sizes())
        return m_contents.withType(std::move(type));
    const Tensor* block = m_contents.computed();
    if (block && (layout.isContiguous() || layout.shape.count() <= mostGatheredItems)) {
        const Tensor items = layout.read(*block);
        const bool wouldPinBlock = m_edits > 0 && layout.isContiguous() && items.size() < block->size();
        return Symbol::of(wouldPinBlock ? ownCopyOf(items) : items).withType(std::move(type));
    }
    Node node{.kernel = StridedRead{layout},
              .kind = OpKind::Subscript,
              .step = type.maker ? type.maker : std::make_shared<Step>()};
    if (m_contents.isConstant())
        return lazyOutputs(std::make_shared<Derivation>(std::move(node), std::vector{m_contents},
                                                        std::vector{std::move(type)}, Environment()))[0];
    return m_contents.data().graph->add(std::move(node), std::span(&m_contents, 1), {std::move(type)})[0];
}

void Storage::replace(Call& call, Symbol contents) {
    if (isLocalToFunction(contents) && !isLocalToFunction(m_contents))
        return invalidate(call.tracer(), {call.site().span, "In a traced function, an array is given unknown values"});
    dropSnapshots();
    m_contents = std::move(contents);
    finishWrite(call);
}

void Storage::edit(Call& call, const std::vector<Symbol>& operands, const Edit& change) {
    std::vector<Symbol> inputs = operands;
    inputs.insert(inputs.begin(), m_contents);
    ++m_edits;
    if (!std::ranges::all_of(inputs, &Symbol::computed) &&
        !(isFilledPiecewise() && std::ranges::all_of(inputs, &Symbol::isConstant))) {
        const auto kernel = [change](Frame& in) {
            Tensor block = in.take(0);
            if (!block.isUnique())
                block = ownCopyOf(block);
            change(block, in.rest(1));
            return block;
        };
        return replace(call, call.emit(inputs, m_contents.type(), kernel, {.keepsHalves = true}));
    }
    inputs.clear();
    if (m_copiedBytes > mostCopiedBytes + (fewEdits + 1) * m_contents.constant()->byteSize())
        return invalidate(call.tracer(), {call.site().span, "A large array is changed and read whole too many times"});
    editInPlace(operands, change);
    finishWrite(call);
}

void Storage::editInPlace(const std::vector<Symbol>& operands, const Edit& change) {
    std::vector<Tensor> values;
    for (const Symbol& operand : operands)
        values.push_back(*operand.constant());
    Tensor block = *m_contents.constant();
    const TensorType type = m_contents.type();
    dropSnapshots();
    m_contents = {};
    const auto keep = [&] { m_contents = Symbol::of(block).withType(type); };
    try {
        if (!block.isUnique()) {
            m_copiedBytes += block.byteSize();
            block = ownCopyOf(block);
        }
        change(block, values);
    } catch (...) { // Memory was refused.
        keep();
        throw;
    }
    keep();
}

void Storage::finishWrite(Call& call) {
    const StepPtr& step = call.step();
    m_lastWrite = step->outer ? step->outer : step;
    m_isInvalid = false;
    if (!m_overlapping)
        return;
    const Opaque cause{call.site().span, "This changes an array that may or may not share its memory with another"};
    for (const auto& member : *m_overlapping)
        if (const auto other = member.lock(); other && other.get() != this)
            other->invalidateAlone(call.tracer(), cause);
}

void Storage::invalidate(Tracer& tracer, const Opaque& cause) {
    invalidateAlone(tracer, cause);
    if (m_overlapping)
        for (const auto& member : *m_overlapping)
            if (const auto other = member.lock())
                other->invalidateAlone(tracer, cause);
}

void Storage::invalidateAlone(Tracer& tracer, const Opaque& cause) {
    if (std::exchange(m_isInvalid, true))
        return;
    dropSnapshots();
    m_contents = unknownTensor(tracer, m_contents.type(), cause);
}

void Storage::mayOverlap(Storage& other) {
    if (!m_overlapping)
        m_overlapping = std::make_shared<std::vector<std::weak_ptr<Storage>>>(1, weak_from_this());
    std::erase_if(*m_overlapping, [](const auto& member) { return member.expired(); });
    if (other.m_overlapping == m_overlapping)
        return;
    for (const auto& member : other.m_overlapping ? *other.m_overlapping : std::vector(1, other.weak_from_this())) {
        if (const auto joining = member.lock()) {
            m_overlapping->push_back(member);
            joining->m_overlapping = m_overlapping;
        }
    }
}

void Storage::dropSnapshots() {
    for (const auto& reader : std::exchange(m_readers, {}))
        if (const auto array = reader.lock())
            array->dropSnapshot();
}

} // namespace shapescope
