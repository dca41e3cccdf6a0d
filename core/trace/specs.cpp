#include "core/trace/convert.h"

// Between types and the spec objects of Python.

namespace shapescope {

Value toSpec(const TensorType& type) {
    Fields::Entries entries{{"shape", type.shape}, {"dtype", type.dtype}};
    switch (type.kind) {
    case TensorKind::Dataset: return Fields::make("DatasetSpec", {{"element_spec", toSpec(type.dataset->element)}});
    case TensorKind::Sparse: return Fields::make("SparseTensorSpec", std::move(entries));
    case TensorKind::Ragged:
        entries.emplace_back("ragged_rank", type.raggedRank);
        entries.emplace_back("row_splits_dtype", type.splitsDType);
        return Fields::make("RaggedTensorSpec", std::move(entries));
    case TensorKind::Dense: break;
    }
    entries.emplace_back("name", Value());
    return Fields::make("TensorSpec", std::move(entries));
}

Value toSpec(const ElementType& type) {
    Values specs;
    for (const TensorType& component : type.components)
        specs.push_back(toSpec(component));
    return pack(type.structure, specs);
}

std::optional<TensorType> fromSpec(const Value& spec) {
    if (const std::optional<DType> dtype = toDType(spec))
        return TensorType{*dtype, StaticShape::unknownRank("Only its dtype is stated")};
    const auto fields = spec.as<Fields>();
    if (!fields || !fields->typeName().ends_with("Spec"))
        return std::nullopt;
    if (fields->typeName() == "DatasetSpec") {
        const Flattened flat = flatten((*fields)["element_spec"], Lists::AreTuples);
        DatasetType dataset{{flat.structure}};
        for (const Value& leaf : flat.leaves) {
            const std::optional<TensorType> component = fromSpec(leaf);
            if (!component)
                return std::nullopt;
            dataset.element.components.push_back(*component);
        }
        return TensorType::of(std::move(dataset));
    }
    TensorType type{toDType((*fields)["dtype"]).value_or(DType::Float32), toStaticShape((*fields)["shape"])};
    if (fields->typeName() == "SparseTensorSpec")
        type.kind = TensorKind::Sparse;
    if (fields->typeName() == "RaggedTensorSpec") {
        const Value raggedRank = (*fields)["ragged_rank"];
        type.kind = TensorKind::Ragged;
        type.raggedRank = raggedRank.isInteger() ? static_cast<int>(raggedRank.integer()) : type.rank() - 1;
        type.splitsDType = toDType((*fields)["row_splits_dtype"]).value_or(DType::Int64);
    }
    return type;
}

} // namespace shapescope
