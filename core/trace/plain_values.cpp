#include "core/trace/convert.h"
#include "core/trace/interpreter.h"
#include "core/trace/needs_opaque.h"
#include "core/trace/tracer.h"

// The conversions that lead away from tensors: to Python's values, dtypes and static shapes.

namespace shapescope {

using Kind = Value::Kind;

Value toPython(const Tensor& tensor) {
    if (tensor.rank() > 0) {
        Values rows;
        for (Index i = 0; i < tensor.dim(0); ++i)
            rows.push_back(toPython(tensor.row(i)));
        return Value::list(std::move(rows));
    }
    if (tensor.dtype() == DType::String)
        return Value::bytes(std::string(tensor.stringAt()));
    if (tensor.dtype() == DType::Bool)
        return tensor.integerAt() != 0;
    return isInteger(tensor.dtype()) ? Value(tensor.integerAt()) : Value(tensor.realAt());
}

Value plainValue(const Value& value) {
    if (!value.hasSymbol())
        return value;
    const Symbol& symbol = value.symbol();
    const Tensor* constant = symbol.rank() > 1 ? nullptr : symbol.constant();
    if (!constant || (!symbol.isEager() && !value.is(Kind::Array)) || constant->rank() > 1 ||
        constant->dtype() == DType::Variant)
        return value;
    Value plain = toPython(*constant);
    plain.made = value.made;
    return plain;
}

std::optional<DType> toDType(const Value& value) {
    if (value.is(Kind::DType))
        return value.dtype();
    if (!value.is(Kind::Str) && !value.is(Kind::Name))
        return std::nullopt;
    const std::string name = value.text().substr(value.text().rfind('.') + 1);
    if (name == "float")
        return DType::Float32;
    if (name == "int" || name == "int_")
        return DType::Int64;
    if (name == "str" || name == "bytes" || name == "object" || name == "str_" || name == "bytes_")
        return DType::String;
    return name == "bool_" ? DType::Bool : dtypeNamed(name);
}

StaticShape toStaticShape(const Value& given) {
    if (const Value* opaque = given.findOpaque())
        throw NeedsOpaque(*opaque);
    const Value value = plainValue(given);
    if (value.is(Kind::Shape))
        return value.shape();
    if (value.isNone())
        return StaticShape::unknownRank();
    std::vector<Dim> dims;
    for (const Value& item : value.isSequence() ? value.items() : Values{value}) {
        const Value size = plainValue(item);
        if (size.is(Kind::Tensor))
            throw Error(code::TensorAsPythonValue, "A static shape needs Python numbers, but gets the tensor {}",
                        size.description());
        if (!size.isNone() && !size.isInteger())
            throw Error(code::InvalidArgument, "A size is a whole number or None, not {}", size.description());
        if (size.isInteger() && size.integer() < 0)
            throw Error(code::NegativeSize, "A size in a static shape cannot be {}", size.integer())
                .helping("Write None for an unknown size");
        Dim& dim = dims.emplace_back(size.isNone() ? -1 : size.integer());
        dim.origin = size.sizeOrigin;
    }
    return dims;
}

} // namespace shapescope
