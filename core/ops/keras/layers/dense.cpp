#include "core/ops/keras/layer.h"

namespace shapescope::keras {
namespace {

Behaviour dense(Call& call, Layer& layer) {
    return {[&layer, units = call.integer("units"), hasBias = call.flag("use_bias")](Call& inner, const Term&) {
        const Symbol x = inner.tensor("inputs");
        if (x.shape().hasRank() && x.rank() < 2)
            throw Error(code::LayerInput, "Dense needs a batch of vectors, but gets {}", x.shape().text())
                .blaming(rankOf("inputs"));
        layer.addWeight("kernel", {layer.builtSize("inputs", x, -1), units});
        if (hasBias)
            layer.addWeight("bias", {units});
        return emitWithoutValues(inner, {x}, {{DType::Float32, x.shape().replaced(x.rank() - 1, units)}})[0];
    }};
}

} // namespace

void defineModelLayers(const Definer& define) {
    defineModelLayer(define.as(OpKind::Dense), "Dense", "units, activation=None, use_bias=True",
                     "A matrix product along the last axis.", dense);
}

} // namespace shapescope::keras
