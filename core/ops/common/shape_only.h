#pragma once

#include "core/trace/call.h"

namespace shapescope {

/// For an op of which only the shape rule is known. It says so when it is run.
inline std::vector<Symbol> emitShapesOnly(Call& call, const std::vector<Symbol>& inputs,
                                          std::vector<TensorType> types) {
    const Error error(code::Unsupported, "Shapescope knows the shape that {} gives, but cannot compute its values",
                      call.title());
    return call.emitMany(inputs, std::move(types), [error](Frame&) { throw Error(error); }, {.keepsHalves = true});
}

inline Symbol emitShapeOnly(Call& call, const std::vector<Symbol>& inputs, TensorType type) {
    return emitShapesOnly(call, inputs, {std::move(type)})[0];
}

} // namespace shapescope
