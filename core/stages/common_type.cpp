#include "core/stages/common_type.h"

#include "core/trace/tracer.h"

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

Fold tracedFold(Call& call, const std::string& parameter, ElementType state, const ElementType& element,
                bool hasOutput) {
    for (;;) {
        FunctionTrace function(call, parameter, ElementType::tuple({state, element}));
        Components results = function.components();
        ElementType next = results.type();
        if (hasOutput) {
            if (next.structure.kind != Structure::Kind::Tuple || next.structure.items.size() != 2)
                throw function.faultOf(Error(code::StructureMismatch,
                                             "{} must return the next state and a result, but returns {}", parameter,
                                             next.text())
                                           .blaming(structureOf("result")));
            next.structure = Structure(next.structure.items[0]);
            next.components.resize(next.structure.leafCount());
        }
        try {
            next = commonType(state, next, "initial_state", "result");
        } catch (Error& error) {
            error.message =
                fmt::format("The state starts as {}, but {} turns it into {}", state.text(), parameter, next.text());
            throw function.faultOf(std::move(error));
        }
        if (std::ranges::equal(state.components, next.components, {}, &TensorType::shape, &TensorType::shape))
            return {std::move(function), std::move(results), std::move(state)};
        state = std::move(next);
    }
}

} // namespace shapescope
