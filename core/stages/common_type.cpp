#include "core/stages/common_type.h"

namespace shapescope {

ElementType commonType(const ElementType& first, const ElementType& second, const ParameterRef& firstParameter,
                       const ParameterRef& secondParameter) {
    const auto refuse = [&](Code code, std::string_view what, auto suspect, int item) {
        return Error(code, "Both need {}, but one is {} and the other {}", what, first.text(), second.text())
            .blaming(suspect(secondParameter, item))
            .blaming(suspect(firstParameter, item));
    };
    if (first.structure != second.structure)
        throw refuse(code::StructureMismatch, "the same structure", structureOf, -1);
    ElementType common = first;
    for (int i = 0; i < std::ssize(common.components); ++i) {
        TensorType& type = common.components[i];
        const TensorType& other = second.components[i];
        if (type.kind != other.kind || type.raggedRank != other.raggedRank)
            throw refuse(code::KindMismatch, "the same kinds of tensors", structureOf, i);
        if (type.dtype != other.dtype || type.splitsDType != other.splitsDType)
            throw refuse(code::DTypeMismatch, "the same dtypes", dtypeOf, i);
        type.shape = type.shape.generalised(other.shape);
        if (type.dataset)
            type.dataset = std::make_shared<DatasetType>(DatasetType{
                commonType(type.dataset->element, other.dataset->element, firstParameter, secondParameter)});
    }
    return common;
}

} // namespace shapescope
