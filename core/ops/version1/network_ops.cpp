#include "core/ops/array/support.h"
#include "core/ops/version1/support.h"

// The functions of tf.nn that are parts of networks, in both versions. Plain convolutions and pools are in ops/math.

namespace shapescope::version1 {
namespace {

bool hasChannelsFirst(const Call& call) {
    return call.has("data_format") && call.text("data_format").starts_with("NC");
}

Value biasAdd(Call& call) {
    const auto [value, bias] = call.matchedTensors("value", "bias");
    call.requireRank("value", value, 2, -1);
    call.requireRank("bias", bias, 1);
    const int axis = hasChannelsFirst(call) ? 1 : -1;
    const Dim channels =
        commonSize(call, "{} channels meet {} biases", axisOf("value", axis), value, axisOf("bias", 0), bias);
    if (axis == -1 && value.shape().hasRank())
        return call.use("tf.add", {value, bias});
    return shaped(call, {value, bias}, value.dtype(), value.shape().replaced(1, channels));
}

Value affine(Call& call) {
    const auto [x, weights] = call.matchedTensors("x", "weights");
    const Symbol biases = call.tensor("biases", x.dtype());
    call.requireRank("x", x, 2, -1);
    call.requireRank("weights", weights, 2);
    call.requireRank("biases", biases, 1);
    commonSize(call, "{} columns meet {} rows", axisOf("x", -1), x, axisOf("weights", 0), weights);
    const Dim units =
        commonSize(call, "{} units meet {} biases", axisOf("weights", 1), weights, axisOf("biases", 0), biases);
    return shaped(call, {x, weights, biases}, x.dtype(), x.shape().replaced(x.rank() - 1, units));
}

Value embeddingLookup(Call& call) {
    const Value& given = call["params"];
    if (given.isSequence() && given.items().size() != 1)
        throw unsupported("embedding_lookup in several tables");
    const Symbol table = call.convert(given.isSequence() ? given.items()[0] : given, "params");
    const Symbol ids = call.anyTensor("ids");
    if (!table.isConstant() && table.rank() > 0)
        requireIdsBelow("ids", ids, axisOf("params", 0), table.shape()[0]);
    const Symbol rows = call.apply("tf.gather", {table, ids});
    return call.has("max_norm") ? shaped(call, {rows}, rows.dtype(), rows.shape()) : rows;
}

Value transposedConvolution(Call& call, int axes) {
    if (hasChannelsFirst(call))
        throw unsupported("a data_format with the channels first");
    const auto [input, filters] = call.matchedTensors("input", "filters");
    const Symbol sizes = call.indexTensor("output_shape");
    call.requireRank("input", input, axes + 2);
    call.requireRank("filters", filters, axes + 2);
    commonSize(call, "{} channels meet filters for {}", axisOf("input", -1), input, axisOf("filters", -1), filters);
    StaticShape shape = sizes.asShape();
    shape = shape.hasRank() ? shape : StaticShape::ofRank(axes + 2);
    // TensorFlow 2 also takes the spatial sizes alone.
    if (axes == 2 && shape.rank() == 2)
        shape = StaticShape{input.shape()[0]} + shape + StaticShape{filters.shape()[-2]};
    if (shape.rank() != axes + 2)
        throw Error(code::RankMismatch, "output_shape needs {} sizes, but has {}", axes + 2, shape.rank())
            .blaming(valueOf("output_shape"));
    const auto require = [&](int axis, const Dim& size, const Suspect& source) {
        if (!shape[axis].compatibleWith(size))
            throw Error(code::ShapeMismatch, "output_shape is {}, but its axis {} must be {}", shape.text(), axis,
                        size.size)
                .blaming(valueOf("output_shape", axis))
                .blaming(source);
    };
    require(axes + 1, filters.shape()[-2], axisOf("filters", axes));
    require(0, input.shape()[0], axisOf("input", 0));
    std::vector<Index> strides = call.integers("strides");
    if (std::ssize(strides) == axes + 2)
        strides = {strides.begin() + 1, strides.end() - 1};
    const bool isPlain = !call.has("dilations") && call["padding"].isText();
    for (int axis = 0; isPlain && axis < axes && (strides.size() == 1 || std::ssize(strides) == axes); ++axis) {
        const Index stride = std::clamp<Index>(strides[strides.size() == 1 ? 0 : axis], 1, 1 << 30);
        const Dim back = slidSize(shape[axis + 1], filters.shape()[axis].size, stride, call["padding"].equals("SAME"),
                                  valueOf("output_shape", axis + 1));
        if (!back.compatibleWith(input.shape()[axis + 1]))
            throw Error(code::ShapeMismatch, "An output of {} is what a convolution makes {} of, but the input has {}",
                        shape[axis + 1].size, back.size, input.shape()[axis + 1].size)
                .blaming(valueOf("output_shape", axis + 1))
                .blaming(axisOf("input", axis + 1));
    }
    return shaped(call, {input, filters, sizes}, input.dtype(), shape);
}

Value separableConvolution(Call& call) {
    const Value each = call.use("tf.nn.depthwise_conv2d", {call[0], call[1], call["strides"], call["padding"],
                                                           call["data_format"], call["dilations"]});
    return call.use("tf.nn.conv2d", {each, call[2], 1, "VALID"});
}

Value batchNormalization(Call& call) {
    const Term x(call, call.tensor("x"));
    const Term spread(call, call.tensor("variance", x.dtype()));
    Term result = (x - call["mean"]) * (spread + call["variance_epsilon"]).apply("tf.math.rsqrt");
    result = call.has("scale") ? result * call["scale"] : result;
    return call.has("offset") ? result + call["offset"] : result;
}

Value inTopK(Call& call) {
    const Symbol predictions = dtypes::floats.tensor(call, "predictions"), targets = call.indexTensor("targets");
    call.requireRank("predictions", predictions, 2);
    call.requireRank("targets", targets, 1);
    const Dim rows = commonSize(call, "{} targets meet {} predictions", axisOf("targets", 0), targets,
                                axisOf("predictions", 0), predictions);
    return shaped(call, {targets, predictions}, DType::Bool, {rows});
}

} // namespace

void defineNetworkOps(const Definer& define) {
    define.as(OpKind::Add)
        .function("tf.nn.bias_add", "value, bias, data_format=None, name=None", "Adds one number to each channel.",
                  biasAdd);
    define.as(OpKind::Dense)
        .function(inVersion1("nn.xw_plus_b nn.relu_layer"), "x, weights, biases, name=None",
                  "A matrix product and a bias (shape only).", affine);
    define.function("tf.nn.embedding_lookup", "params, ids, max_norm=None, name=None", "The rows that ids name.",
                    embeddingLookup);
    const Definer convolving = define.as(OpKind::Convolution);
    for (const int axes : {1, 2, 3})
        convolving.function(fmt::format("tf.nn.conv{}d_transpose", axes),
                            "input, filters, output_shape, strides, padding='SAME', data_format=None, dilations=None, "
                            "name=None",
                            "The transpose of a convolution (shape only).",
                            [axes](Call& call) { return transposedConvolution(call, axes); });
    convolving.function("tf.nn.separable_conv2d",
                        "input, depthwise_filter, pointwise_filter, strides, padding, data_format=None, "
                        "dilations=None, name=None",
                        "A convolution of each channel, and then one across them.", separableConvolution);
    convolving.function("tf.nn.atrous_conv2d", "value, filters, rate, padding, name=None", "A dilated convolution.",
                        [](Call& call) {
                            return call.use("tf.nn.conv2d", {call[0], call[1], 1, call[3], {"dilations", call[2]}});
                        });
    define.as(OpKind::Normalisation)
        .function("tf.nn.local_response_normalization tf.nn.lrn",
                  "input, depth_radius=5, bias=1, alpha=1, beta=0.5, name=None",
                  "Normalises across neighbouring channels (shape only).", [](Call& call) {
                      const Symbol input = dtypes::floats.tensor(call, "input");
                      call.requireRank("input", input, 4);
                      return shaped(call, {input}, input.dtype(), input.shape().merged(StaticShape::ofRank(4)));
                  });
    define.function("tf.nn.batch_normalization", "x, mean, variance, offset, scale, variance_epsilon, name=None",
                    "Normalises by a given mean and variance.", batchNormalization);
    define.function(
        "tf.nn.crelu", "features, axis=-1, name=None", "The relu of x and that of -x, joined.", [](Call& call) {
            const Term x(call, call.tensor("features"));
            return call.use("tf.nn.relu", {call.use("tf.concat", {Value::list(Values{x, -x}), call["axis"]})});
        });
    define.as(OpKind::Metric)
        .function("tf.math.in_top_k tf.nn.in_top_k", "targets, predictions, k, name=None",
                  "Whether each target is among the k best (shape only).", inTopK);
}

} // namespace shapescope::version1
