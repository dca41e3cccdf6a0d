#include "core/live/nest.h"

#include <algorithm>
#include <cstring>
#include <numeric>

namespace shapescope::live {
namespace {

/// No larger array is filled from a sample.
constexpr Index mostRepeatedItems = Index{1} << 26;

std::string holderNameOf(const ValueType& type) {
    switch (type.holder) {
    case ValueType::Holder::Tensor: return {};
    case ValueType::Holder::NdArray: return "ndarray";
    case ValueType::Holder::Image: return type.mode.empty() ? "PIL" : "PIL " + type.mode;
    case ValueType::Holder::Table: return "pandas";
    case ValueType::Holder::Python: break;
    }
    if (type.shape && type.shape->rank() > 0)
        return "list";
    return type.dtype == DType::String ? "str"
           : type.dtype == DType::Bool ? "bool"
           : isInteger(type.dtype)     ? "int"
           : isFloating(type.dtype)    ? "float"
                                       : "object";
}

Leaf opaqueLeaf(std::string holderName, const std::string& text) {
    return {{.shape = Shape()}, std::move(holderName), nullptr, Tensor::string(text)};
}

Leaf leafOf(const Recording& recording, const Item& item) {
    if (const RecordedValue* value = recording.value(item.value))
        return Leaf::of(*value);
    if (item.described)
        return {*item.described, holderNameOf(*item.described)};
    if (item.constant && item.length <= item.constant->size())
        return Leaf::of(*item.constant, item.type);
    if (item.constant)
        return {{.dtype = item.constant->dtype(), .shape = Shape{item.length}}, item.type};
    if (item.kind == Item::Kind::None)
        return opaqueLeaf("None", "None");
    const RecordedObject* object = recording.object(item.object);
    const std::string name(shortNameOf(object ? object->className : item.type));
    return opaqueLeaf(name.empty() ? "object" : name, item.text.empty() ? name : item.text);
}

Structure flatten(const Recording& recording, const Item& item, std::vector<Leaf>& leaves) {
    if (item.kind != Item::Kind::Items) {
        leaves.push_back(leafOf(recording, item));
        return {};
    }
    const bool isDict = item.type == "dict";
    Structure structure{isDict ? Structure::Kind::Dict : Structure::Kind::Tuple};
    std::vector<int> order(item.items.size());
    std::iota(order.begin(), order.end(), 0);
    if (isDict) {
        std::ranges::stable_sort(order, {}, [&](int i) -> const std::string& { return item.keys[i]; });
        structure.writtenOrder.resize(order.size());
    }
    for (const int i : order) {
        if (isDict)
            structure.writtenOrder[i] = static_cast<int>(structure.items.size());
        if (!item.keys.empty())
            structure.keys.push_back(item.keys[i]);
        structure.items.push_back(flatten(recording, item.items[i], leaves));
    }
    return structure;
}

/// Along one axis, each item `stride` times, until there are `size`.
Tensor repeatedAlong(const Tensor& tensor, int axis, Index stride, Index size) {
    Shape shape = tensor.shape();
    shape[axis] = size;
    Tensor result = Tensor::allocate(tensor.dtype(), shape);
    const std::size_t run = shape.count(axis + 1, shape.rank()) * itemSize(tensor.dtype());
    char* next = result.mutableData<char>();
    for (Index outer = 0; outer < shape.count(0, axis); ++outer)
        for (Index i = 0; i < size; ++i, next += run)
            std::memcpy(next, tensor.data<char>() + (outer * tensor.dim(axis) + i / stride) * run, run);
    return result;
}

} // namespace

Leaf Leaf::of(const RecordedValue& value) {
    Leaf leaf{value, {}, &value, value.constant};
    if (value.constant && value.holder == Holder::Python) {
        leaf.dtype = value.constant->dtype();
        leaf.shape = value.constant->shape();
    } else if (value.constant && (value.constant->shape() != value.shape || isComplex(value.dtype) ||
                                  isPlain(value.constant->dtype()) != isPlain(value.dtype))) {
        leaf.constant.reset();
    }
    leaf.holderName = holderNameOf(leaf);
    return leaf;
}

Leaf Leaf::of(Tensor constant, std::string holderName) {
    const ValueType type{Holder::Python, constant.dtype(), constant.shape()};
    return {type, holderName.empty() ? holderNameOf(type) : std::move(holderName), nullptr, std::move(constant)};
}

bool Leaf::isExact() const {
    return constant || (value && value->sample && value->sample->stride.empty()) || (shape && shape->count() == 0);
}

bool Leaf::hasItems() const {
    if (isExact())
        return true;
    if (!value || !value->sample || !shape || shape->count() > mostRepeatedItems)
        return false;
    const Sample& sample = *value->sample;
    for (int axis = 0; axis < shape->rank(); ++axis)
        if (sample.shape[axis] != ((*shape)[axis] - 1) / sample.stride[axis] + 1)
            return false;
    return true;
}

Tensor Leaf::tensor() const {
    const auto inOwnDType = [&](const Tensor& items) {
        const auto isNumber = [](DType type) { return isReal(type) || type == DType::Bool; };
        return isNumber(dtype) && isNumber(items.dtype()) ? castTo(items, dtype) : items;
    };
    if (constant)
        return inOwnDType(*constant);
    if (!hasItems() || !value || !value->sample)
        return Tensor::zeros(dtype == DType::Variant ? DType::String : dtype, isExact() ? *shape : Shape{0});
    Tensor items = inOwnDType(value->sample->read());
    const std::vector<Index>& stride = value->sample->stride;
    for (int axis = static_cast<int>(stride.size()) - 1; axis >= 0; --axis)
        if (stride[axis] > 1)
            items = repeatedAlong(items, axis, stride[axis], (*shape)[axis]);
    return items;
}

TensorType Leaf::type() const {
    return {dtype, shape ? StaticShape(*shape) : StaticShape::unknownRank("Its shape was not recorded")};
}

std::string Nest::shapesText() const {
    std::vector<std::string> texts;
    for (const Leaf& leaf : leaves)
        texts.push_back(leaf.shape && leaf.holderName != "None" ? leaf.shape->text() : leaf.holderName);
    return texts.empty() ? std::string() : structure.text(texts);
}

Nest nestOf(const Recording& recording, const Item& item) {
    Nest nest;
    nest.structure = flatten(recording, item, nest.leaves);
    return nest;
}

} // namespace shapescope::live
