#include "core/inspect/detail/misfits.h"

#include <algorithm>

namespace shapescope {
namespace {

Fault misfit(const Plan& plan, int stage, const StaticShape& stated, const Shape& actual) {
    Error error = Error(code::ShapeMismatch, "The static shape is stated as {}, but a tensor has the shape {}",
                        stated.text(), actual.text())
                      .helping("set_shape only states a shape, and changes no tensor. Reshape, resize or pad it");
    OriginPtr origin = stated.rankOrigin;
    for (int axis = 0; stated.rank() == actual.rank() && axis < actual.rank(); ++axis)
        if (!stated[axis].compatibleWith(actual[axis]))
            origin = stated[axis].origin;
    if (origin && origin->step && origin->step->stage == stage)
        return {std::move(error), origin->step};
    return {std::move(error), plan.stage(stage).site.name, stage};
}

} // namespace

FaultPtr misfitOf(const Plan& plan, int stage, const Element& element, const Run& run) {
    if (plan.recorded())
        return nullptr;
    const std::vector<TensorType>& types = plan.typeOf(stage)->element.components;
    for (std::size_t i = 0; i < types.size(); ++i)
        if (const Tensor& tensor = element.components[i]; types[i].isDense() && !types[i].shape.admits(tensor.shape()))
            return failureOf(misfit(plan, stage, types[i].shape, tensor.shape()), run, element);
    return nullptr;
}

FaultPtr firstMisfitOr(FaultPtr failure, const Plan& plan, const Observations& observations) {
    for (const auto& [stage, seen] : observations) {
        if (stage >= failure->stage || !plan.typeOf(stage))
            break;
        const std::vector<TensorType>& types = plan.typeOf(stage)->element.components;
        for (std::size_t i = 0; i < std::min(types.size(), seen.components.size()); ++i)
            for (const auto& [shape, count] : seen.components[i].shapes)
                if (types[i].isDense() && !types[i].shape.admits(shape))
                    return std::make_shared<Fault>(misfit(plan, stage, types[i].shape, shape));
    }
    return failure;
}

} // namespace shapescope
