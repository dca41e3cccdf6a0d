#include "core/base/text.h"
#include "core/ops/keras/layers/layer_call.h"

#include <algorithm>

// Dense, Embedding, and the layers that keep their input's shape.

namespace shapescope::keras {
namespace {

ShapeRule dense(Call& call) {
    requireActivation(call);
    return [units = countOf(call, "units")](const LayerCall& use) {
        const Symbol x = use.inputOfAtLeast(2, "vectors [batch, features]");
        use.layer.addWeight("kernel", {use.builtSize(x, -1), units});
        use.addBias({units});
        return use.activated(use.result({x}, x.shape().replaced(x.rank() - 1, units)));
    };
}

ShapeRule embedding(Call& call) {
    Session::of(call).hasMasks |= call.flag("mask_zero");
    const Dim ids = countOf(call, "input_dim"), size = countOf(call, "output_dim");
    const Value* weights = call["kwargs"].find("weights");
    if (const Value table =
            weights && weights->isSequence() && weights->items().size() == 1 ? weights->items()[0] : Value();
        table.hasSymbol() && !table.symbol().shape().compatibleWith({ids, size}))
        throw Error(code::ModelSetup, "The Embedding has a table of {}, but its weights are {}",
                    StaticShape{ids, size}.text(), table.symbol().shape().text())
            .helping("input_dim is the number of rows of the weights, and output_dim that of their columns");
    return [ids, size](const LayerCall& use) {
        const Symbol x = use.input();
        use.layer.addWeight("embeddings", {ids, size});
        return use.result({x}, x.shape() + StaticShape{size});
    };
}

/// The axes of an einsum's operand, where an ellipsis stands for as many as `rank` leaves over. Those are digits.
std::string spelledOut(std::string_view axes, int rank) {
    std::string letters(axes);
    if (const std::size_t at = letters.find("..."); at != std::string::npos)
        letters.replace(at, 3, std::string("0123456789"), 0, std::max<Index>(rank - std::ssize(letters) + 3, 0));
    return letters;
}

ShapeRule einsumDense(Call& call) {
    requireActivation(call);
    std::string equation = call.text("equation");
    std::erase(equation, ' ');
    const std::size_t comma = equation.find(','), arrow = equation.find("->");
    if (arrow == std::string::npos || comma > arrow)
        throw Error(code::ModelSetup, "EinsumDense needs an equation such as 'ab,bc->ac'").blaming(valueOf("equation"));
    const StaticShape stated =
        call["output_shape"].isInteger() ? StaticShape{call.integer("output_shape")} : call.shape("output_shape");
    return [from = equation.substr(0, comma), kernel = equation.substr(comma + 1, arrow - comma - 1),
            to = equation.substr(arrow + 2), stated,
            biased = call.has("bias_axes") ? call.text("bias_axes") : ""](const LayerCall& use) {
        const Symbol x = use.inputOfAtLeast(1, "vectors");
        const std::string given = spelledOut(from, x.rank());
        use.input(static_cast<int>(given.size()), "tensors with the axes " + from);
        const std::string made = spelledOut(to, x.rank() + static_cast<int>(std::ssize(to) - std::ssize(from)));
        // The stated sizes are those after the batch, or beside an ellipsis.
        const Index first = to.ends_with("...") ? 1 : std::ssize(made) - stated.rank();
        const auto sizeOf = [&](char letter, bool isOfWeight) {
            if (const std::size_t at = given.find(letter); at != std::string::npos)
                return isOfWeight ? use.builtSize(x, static_cast<int>(at)) : x.shape()[static_cast<int>(at)];
            const auto at = static_cast<Index>(made.find(letter)) - first;
            if (made.find(letter) == std::string::npos || at < 0 || at >= stated.rank())
                throw unsupported("An EinsumDense whose output_shape does not follow its equation");
            return Dim(stated[static_cast<int>(at)].size);
        };
        const auto shapeOf = [&](std::string_view letters, bool isOfWeight) {
            std::vector<Dim> dims;
            for (const char letter : letters)
                dims.push_back(sizeOf(letter, isOfWeight));
            return StaticShape(dims);
        };
        use.layer.addWeight("kernel", shapeOf(kernel, true));
        if (!biased.empty())
            use.layer.addWeight("bias", shapeOf(biased, false));
        StaticShape shape = shapeOf(made, false);
        // Keras takes the stated sizes at their word, None too.
        for (int i = 0; i < stated.rank() && first >= 0 && first + i < shape.rank(); ++i)
            if (!stated[i].known() && Session::of(use.call).producerOf(x))
                shape.dims()[first + i] = Dim::unknown("The layer's output_shape leaves it open");
        return use.activated(use.result({x}, shape));
    };
}

Value keepShape(const LayerCall& use) {
    const Symbol x = use.input();
    return use.moved({x}, x.shape());
}

void requireRate(const Call& call) {
    // Keras 1 and 2 let any rate pass.
    const Value& rate = call["rate"];
    if (rate.isNumber() && (rate.real() < 0 || rate.real() > 1) && Session::of(call).version() == KerasVersion::Three)
        throw Error(code::ModelSetup, "{} needs a rate between 0 and 1, but gets {}", call.title(), rate.repr())
            .blaming(valueOf("rate"));
}

} // namespace

void defineCoreLayers(const Definer& define) {
    defineRule(define.as(OpKind::Dense), "Dense TimeDistributedDense",
               "units, activation=None, use_bias=True, *options", "A matrix product along the last axis.", dense);
    defineRule(define.as(OpKind::Dense), "EinsumDense experimental.EinsumDense",
               "equation, output_shape, activation=None, bias_axes=None, *options",
               "A product with a kernel, as the equation says.", einsumDense);
    defineRule(define.as(OpKind::Embedding), "Embedding", "input_dim, output_dim, *options, mask_zero=False",
               "A vector for each id below input_dim.", embedding);

    const auto keeping = [](Call&) { return keepShape; };
    const auto dropping = [](Call& call) {
        requireRate(call);
        return keepShape;
    };
    const Definer dropout = define.as(OpKind::Dropout), identity = define.as(OpKind::Identity);
    defineRule(dropout, "Dropout", "rate, noise_shape=None, seed=None", "Zeroes items while training.", dropping);
    defineRule(dropout, "AlphaDropout", "rate, noise_shape=None, seed=None", "Dropout for selu.", dropping);
    defineRule(dropout, "GaussianDropout", "rate, seed=None", "Multiplies by noise while training.", dropping);
    defineRule(dropout, "GaussianNoise", "stddev, seed=None", "Adds noise while training.", keeping);
    for (const int rank : {1, 2, 3})
        defineRule(dropout, fmt::format("SpatialDropout{}D", rank), "rate, data_format=None, seed=None",
                   "Zeroes whole channels while training.", [rank](Call& call) -> ShapeRule {
                       requireRate(call);
                       return [rank](const LayerCall& use) {
                           const Symbol x = Layout{rank}.inputOf(use);
                           return use.moved({x}, x.shape());
                       };
                   });
    defineRule(identity, "Masking", "mask_value=0.0", "Marks the steps that later layers skip.", [](Call& call) {
        Session::of(call).hasMasks = true;
        return keepShape;
    });
    define.function("Embedding.compute_mask", "self, inputs, mask=None", "Where the ids are not 0.", [](Call& call) {
        return selfOf(call)["mask_zero"].equals(true) ? call.use("tf.not_equal", {call[1], 0}) : Value();
    });
    define.function(
        "Masking.compute_mask", "self, inputs, mask=None", "The steps that are not skipped.", [](Call& call) {
            const Term x(call, call.tensor(1));
            return x.apply("tf.keras.ops.not_equal", {selfOf(call)["mask_value"]}).apply("tf.reduce_any", {-1});
        });
    defineRule(identity, "ActivityRegularization", "l1=0.0, l2=0.0", "Adds its input's size to the loss.", keeping);
    defineRule(define, "Identity", "", "Gives what it gets.",
               [](Call&) { return [](const LayerCall& use) { return use.call[1]; }; });
}

} // namespace shapescope::keras
