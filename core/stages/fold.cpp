#include "core/stages/fold.h"

#include "core/stages/common_type.h"

#include <algorithm>

namespace shapescope {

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
