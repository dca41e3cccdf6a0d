#include "core/trace/convert.h"

#include "core/trace/interpreter.h"
#include "core/trace/needs_opaque.h"
#include "core/trace/tracer.h"

#include <algorithm>

namespace shapescope {
namespace {

using Kind = Value::Kind;

/// The leaves of nested lists, and the shape that they fill.
class Literal {
public:
    explicit Literal(const Value& value) { walk(value, 0); }

    DType naturalDType() const {
        if (m_hasText)
            return DType::String;
        if (m_arrayDType && (isFloating(*m_arrayDType) || !m_hasFloat))
            return *m_arrayDType;
        if (m_hasFloat || m_leaves.empty())
            return DType::Float32;
        return !m_hasInteger ? DType::Bool : m_isWide ? DType::Int64 : DType::Int32;
    }

    /// A leaf that cannot take the dtype; null if all can.
    const Value* misfit(DType dtype) const {
        const auto found = std::ranges::find_if(m_leaves, [&](const Value& leaf) {
            if (leaf.hasSymbol())
                return (leaf.symbol().dtype() == DType::String) != (dtype == DType::String);
            if (dtype == DType::Variant)
                return true;
            if (leaf.isText() || dtype == DType::String)
                return !leaf.isText() || dtype != DType::String;
            if (leaf.is(Kind::Bool))
                return dtype != DType::Bool && !m_hasInteger && !m_hasFloat;
            return dtype == DType::Bool || (leaf.is(Kind::Float) && isInteger(dtype)) ||
                   (dtype == DType::Int32 && !fitsInt32(leaf.integer()));
        });
        return found == m_leaves.end() ? nullptr : &*found;
    }

    Tensor tensor(DType dtype) const {
        if (m_leaves.size() == 1 && m_leaves[0].hasSymbol())
            return castTo(*m_leaves[0].symbol().constant(), dtype).reshaped(m_shape);
        const DType wide = dtype == DType::String                  ? dtype
                           : isFloating(dtype) || isComplex(dtype) ? DType::Float64
                                                                   : DType::Int64;
        Tensor result = Tensor::allocate(wide, m_shape);
        Index at = 0;
        for (const Value& leaf : m_leaves) {
            if (leaf.hasSymbol()) {
                const Tensor part = castTo(*leaf.symbol().constant(), wide);
                copyItems(result, at, part, 0, part.size());
                at += part.size();
            } else if (wide == DType::String) {
                result.mutableData<Bytes>()[at++] = Bytes(leaf.text());
            } else if (wide == DType::Float64) {
                result.mutableData<double>()[at++] = leaf.real();
            } else {
                result.mutableData<Index>()[at++] = leaf.integer();
            }
        }
        return castTo(result, dtype);
    }

private:
    static bool fitsInt32(Index number) { return number == static_cast<std::int32_t>(number); }

    void expectAxis(int axis, Index size) {
        if (axis == m_shape.rank() && !m_isClosed)
            m_shape.append(size);
        else if (axis >= m_shape.rank())
            throw Error(code::ShapeMismatch, "A tensor cannot hold both lists and single values in one list");
        else if (m_shape[axis] != size)
            throw Error(code::ShapeMismatch, "The rows of a tensor need one length, but these have {} and {} items",
                        m_shape[axis], size)
                .helping("Pad the rows, or use tf.ragged.constant");
    }

    void addLeaf(const Value& leaf, int depth) {
        if (depth != m_shape.rank())
            throw Error(code::ShapeMismatch, "A tensor cannot hold both lists and single values in one list");
        m_isClosed = true;
        m_leaves.push_back(leaf);
    }

    void walk(const Value& value, int depth) {
        if (value.isSequence()) {
            expectAxis(depth, std::ssize(value.items()));
            m_isClosed |= value.items().empty();
            for (const Value& item : value.items())
                walk(item, depth + 1);
        } else if (value.is(Kind::Shape)) {
            if (!value.shape().isFull())
                throw Error(code::StaticSizeUnknown,
                            "The static shape {} has unknown sizes, so it cannot become a tensor", value.shape().text())
                    .helping("tf.shape(x) gives the sizes while running");
            const Shape sizes = value.shape().sizes();
            m_hasInteger = true;
            if (sizes.rank() == 0)
                m_arrayDType = DType::Int32;
            walk(Value::list(std::vector<Index>(sizes.begin(), sizes.end())), depth);
        } else if (value.hasSymbol()) {
            walkArray(value, depth);
        } else if (value.isNumber() || value.isText()) {
            m_hasText |= value.isText();
            m_hasFloat |= value.is(Kind::Float);
            m_hasInteger |= value.is(Kind::Int);
            m_isWide |= value.is(Kind::Int) && !fitsInt32(value.integer());
            addLeaf(value, depth);
        } else {
            refuse(value);
        }
    }

    void walkArray(const Value& value, int depth) {
        const Symbol& symbol = value.symbol();
        if (!symbol.type().isDense())
            throw Error(code::KindMismatch, "A dense tensor is needed, not {}", value.description());
        if (!symbol.constant())
            throw Error(code::TensorAsPythonValue,
                        "A constant is needed, but the value of {} is known only while running", value.description());
        // In a list, TensorFlow takes NumPy's int64 for Python's int.
        const bool isPlainInteger = depth > 0 && value.is(Kind::Array) && symbol.dtype() == DType::Int64;
        for (const Index size : symbol.constant()->shape())
            expectAxis(depth++, size);
        if (isPlainInteger) {
            m_hasInteger = true;
            m_isWide |= !std::ranges::all_of(symbol.constant()->values<Index>(), fitsInt32);
        } else if (!m_arrayDType || (isFloating(symbol.dtype()) && !isFloating(*m_arrayDType)))
            m_arrayDType = symbol.dtype();
        addLeaf(value, depth);
    }

    [[noreturn]] static void refuse(const Value& value) {
        if (value.is(Kind::Opaque))
            throw NeedsOpaque(value);
        if (value.typeName() == "DynamicRaggedShape")
            throw unsupported("the whole shape of a ragged tensor as an argument");
        if (value.typeName() == "dict_values")
            throw Error(code::InvalidArgument, "A dict's values() is no list, and cannot become a tensor")
                .helping("Write list(...) around it");
        if (value.isNone() && value.sizeOrigin)
            throw Error(code::StaticSizeUnknown, "A size that is unknown before running reads as None, not as a number")
                .helping("tf.shape(x) gives the sizes while running");
        if (value.isNone())
            throw Error(code::InvalidArgument, "None cannot become a tensor");
        throw Error(value.is(Kind::Dict) ? code::StructureMismatch : code::InvalidArgument,
                    "A tensor is needed, not {}", value.description());
    }

    Values m_leaves;
    Shape m_shape;
    std::optional<DType> m_arrayDType;
    bool m_isClosed = false;
    bool m_hasText = false;
    bool m_hasFloat = false;
    bool m_hasInteger = false;
    bool m_isWide = false;
};

/// Some item is a tensor, or an array whose values are not at hand, or not yet.
bool needsStacking(const Value& value) {
    if (value.isSequence())
        return std::ranges::any_of(value.items(), needsStacking);
    return value.is(Kind::Tensor) || (value.is(Kind::Array) && !value.symbol().computed());
}

Symbol stackedItems(Call& call, const Value& sequence, const Conversion& conversion) {
    const std::optional<DType> own = tensorDTypeIn(sequence);
    std::vector<Symbol> items;
    for (const Value& item : sequence.items()) {
        if (item.is(Kind::Tensor) && item.symbol().dtype() != own)
            throw Error(code::DTypeMismatch, "A list becomes one tensor, so it cannot hold both {} and {}",
                        nameOf(*own), nameOf(item.symbol().dtype()));
        items.push_back(toSymbol(call, item, {own}));
    }
    Symbol result = call.apply("tf.stack", {Value::list(items)});
    // TensorFlow casts a list of tensors where it would refuse a single one.
    if (conversion.dtype && !conversion.isHint && conversion.dtype != result.dtype())
        return call.apply("tf.cast", {result, *conversion.dtype});
    return result;
}

} // namespace

Tensor toTensor(const Value& value, const Conversion& conversion) {
    const Literal literal(value);
    if (conversion.dtype) {
        const Value* misfit = literal.misfit(*conversion.dtype);
        if (!misfit)
            return literal.tensor(*conversion.dtype);
        if (!conversion.isHint)
            throw Error(code::DTypeMismatch, "{} is needed, and {} is none", nameOf(*conversion.dtype),
                        misfit->description());
    }
    const DType dtype = literal.naturalDType();
    if (const Value* misfit = literal.misfit(dtype))
        throw Error(code::DTypeMismatch, "A tensor has one dtype, so it cannot hold {} among {} values",
                    misfit->description(), nameOf(dtype));
    return literal.tensor(dtype);
}

Symbol toSymbol(Call& call, const Value& value, const Conversion& conversion) {
    if (value.is(Kind::Tensor)) {
        const Symbol& symbol = value.symbol();
        if (!symbol.type().isDense() && !(symbol.kind() == TensorKind::Ragged && symbol.type().raggedRank == 0))
            throw Error(code::KindMismatch, "{} needs a dense tensor, but gets {}", call.title(), value.description());
        if (conversion.dtype && !conversion.isHint && symbol.dtype() != conversion.dtype)
            throw Error(code::DTypeMismatch, "{} needs {}, but gets {}", call.title(), nameOf(*conversion.dtype),
                        value.description());
        return symbol;
    }
    if (value.is(Kind::Array)) {
        const Symbol& array = value.symbol();
        const DType dtype = conversion.dtype.value_or(array.dtype());
        if (dtype == array.dtype())
            return array.withType(array.type());
        if (!array.computed())
            return call.apply("tf.cast", {array, dtype});
        Tensor cast = toTensor(value, conversion);
        TensorType type = call.stamped(array.type().withDType(cast.dtype()), {array});
        return call.constant(std::move(cast)).withType(std::move(type));
    }
    if (const Value* opaque = value.findOpaque())
        throw NeedsOpaque(*opaque);
    if (needsStacking(value))
        return stackedItems(call, value, conversion);
    const Tensor tensor = toTensor(value, conversion);
    // In a graph, TensorFlow takes NumPy's float64 in a list for Python's float.
    if (!call.isEager() && tensor.dtype() == DType::Float64 && conversion.dtype != DType::Float64)
        return call.constant(castTo(tensor, DType::Float32));
    // Eager TensorFlow reads a list number by number, and so forgets that its arrays held narrow integers.
    const bool isNarrow =
        isInteger(tensor.dtype()) && (itemSize(tensor.dtype()) < 4 || tensor.dtype() == DType::UInt32);
    if (!isNarrow || !call.isEager() || !value.isSequence() || tensorDTypeIn(value) ||
        conversion.dtype == tensor.dtype())
        return call.constant(tensor);
    const bool isWide = tensor.dtype() == DType::UInt32 &&
                        std::ranges::any_of(tensor.values<std::uint32_t>(), [](auto item) { return item > INT32_MAX; });
    return call.constant(castTo(tensor, isWide ? DType::Int64 : DType::Int32));
}

std::optional<DType> tensorDTypeIn(const Value& value) {
    if (value.is(Kind::Tensor))
        return value.symbol().dtype();
    if (value.isSequence())
        for (const Value& item : value.items())
            if (const std::optional<DType> dtype = tensorDTypeIn(item))
                return dtype;
    return std::nullopt;
}

} // namespace shapescope
