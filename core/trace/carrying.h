#pragma once

#include "core/graph/function.h"
#include "core/trace/control_flow.h"

// How Python values travel through a traced branch or loop, as tensors.

namespace shapescope {

bool canBeTensor(const Value& leaf);
Symbol carried(Call& call, const Value& leaf);
/// `nest` with the next symbols in the places of the leaves that travelled as tensors.
Value unloaded(const Value& nest, std::vector<Symbol>::const_iterator& next);

/// A function whose captures are inputs [firstCapture, firstCapture + captureCount) of the node that runs it.
struct Callee {
    FunctionPtr function;
    std::size_t firstCapture = 0;
    std::size_t captureCount = 0;

    Callee(Graph& graph, const std::vector<Symbol>& results, std::vector<Symbol>& inputs) {
        const TracedFunction traced = graph.compile(results);
        function = traced.function;
        firstCapture = inputs.size();
        captureCount = traced.captures.size();
        inputs.insert(inputs.end(), traced.captures.begin(), traced.captures.end());
    }
    Runner runner(const std::vector<Tensor>& inputs) const {
        return {function, std::span(inputs).subspan(firstCapture, captureCount)};
    }
};

void setOutputs(Frame& frame, std::vector<Tensor>& values);

} // namespace shapescope
