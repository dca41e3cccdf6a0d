#include "app/python/native/arrays.h"

#include "core/tensor/composite.h"

namespace shapescope::binding {
namespace {

OwnArray ownArrayOf(Tensor tensor) {
    if (tensor.dtype() == DType::String) {
        OwnArray array{Tensor::allocate(DType::Int64, tensor.shape())};
        for (Index i = 0; i < tensor.size(); ++i)
            array.items.mutableData<Index>()[i] = std::ssize(array.text.append(tensor.stringAt(i)));
        return array;
    }
    // NumPy has no bfloat16.
    if (tensor.dtype() == DType::BFloat16)
        return {castTo(tensor, DType::Float32)};
    if (tensor.isUnique() && tensor.size() > 0)
        return {std::move(tensor)};
    // A cache, a source or the next epoch may read the same memory.
    Tensor copy = Tensor::allocate(tensor.dtype(), tensor.shape());
    copyItems(copy, 0, tensor, 0, tensor.size());
    return {std::move(copy)};
}

void appendArray(Tensor tensor, std::vector<std::int64_t>& words) {
    const auto* array = new OwnArray(ownArrayOf(std::move(tensor)));
    const auto addressOf = [](const void* memory) { return reinterpret_cast<std::intptr_t>(memory); };
    words.insert(words.end(), {addressOf(array), addressOf(array->items.data<char>()), addressOf(array->text.data()),
                               array->items.rank()});
    words.insert(words.end(), array->items.shape().begin(), array->items.shape().end());
}

/// The arrays of a component. They have no other owner afterwards, if the component had none.
std::vector<Tensor> partsOf(Tensor component) {
    std::vector<Tensor> parts;
    if (const auto* ragged = component.object<Ragged>()) {
        parts = ragged->splits;
        parts.push_back(ragged->values);
    } else if (const auto* sparse = component.object<Sparse>()) {
        const std::vector<Index> sizes(sparse->denseShape.begin(), sparse->denseShape.end());
        parts = {sparse->indices, sparse->values, Tensor::vector(sizes)};
    } else {
        parts.push_back(std::move(component));
    }
    return parts;
}

} // namespace

void appendArrays(Element element, std::vector<std::int64_t>& words) {
    for (Tensor& component : element.components) {
        std::vector<Tensor> parts = partsOf(std::move(component));
        words.push_back(std::ssize(parts));
        for (Tensor& part : parts)
            appendArray(std::move(part), words);
    }
}

} // namespace shapescope::binding
