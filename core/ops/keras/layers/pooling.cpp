#include "core/ops/keras/layers/layer_call.h"

namespace shapescope::keras {
namespace {

ShapeRule pooling(Call& call, int rank) {
    const Window window{{rank, hasChannelsFirst(call)},
                        sizesOf(call, "pool_size", rank),
                        sizesOf(call, call.has("strides") ? "strides" : "pool_size", rank),
                        std::vector<Index>(rank, 1),
                        choiceOf(call, "padding", "valid same") == "same"};
    return [window](const LayerCall& use) {
        const Symbol x = window.layout.inputOf(use);
        return use.moved({x}, window.slidOver(use, x));
    };
}

ShapeRule globalPooling(Call& call, int rank) {
    return [layout = Layout{rank, hasChannelsFirst(call)}, keepsAxes = call.flag("keepdims")](const LayerCall& use) {
        const Symbol x = layout.inputOf(use);
        StaticShape shape = x.shape();
        for (int i = layout.rank - 1; i >= 0; --i) {
            const int axis = use.axis(x, layout.spatialAxis(i));
            shape = keepsAxes ? shape.replaced(axis, 1) : shape.removed(axis);
        }
        return use.result({x}, shape);
    };
}

ShapeRule adaptivePooling(Call& call, int rank) {
    return [layout = Layout{rank, hasChannelsFirst(call)},
            sizes = sizesOf(call, "output_size", rank)](const LayerCall& use) {
        const Symbol x = layout.inputOf(use);
        StaticShape shape = x.shape();
        for (int i = 0; i < layout.rank; ++i)
            shape.dims()[use.axis(x, layout.spatialAxis(i))] = sizes[i];
        return use.result({x}, shape);
    };
}

} // namespace

void definePooling(const Definer& define) {
    for (const int rank : {1, 2, 3}) {
        for (const auto& [name, brief] : {std::pair("Max", "Max"), std::pair("Average", "Avg")}) {
            defineRule(define.as(OpKind::Pooling), fmt::format("{0}Pooling{2}D {1}Pool{2}D", name, brief, rank),
                       "pool_size=2, strides=None, padding='valid', data_format=None",
                       "One number for each window of each channel.",
                       [rank](Call& call) { return pooling(call, rank); });
            defineRule(define.as(OpKind::GlobalPooling),
                       fmt::format("Global{0}Pooling{2}D Global{1}Pool{2}D", name, brief, rank),
                       "data_format=None, keepdims=False", "One number for each channel.",
                       [rank](Call& call) { return globalPooling(call, rank); });
            defineRule(define.as(OpKind::Pooling), fmt::format("Adaptive{}Pooling{}D", name, rank),
                       "output_size, data_format=None", "Pools to a given size.",
                       [rank](Call& call) { return adaptivePooling(call, rank); });
        }
    }
}

} // namespace shapescope::keras
