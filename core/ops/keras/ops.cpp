#include "core/base/text.h"
#include "core/ops/array/support.h"
#include "core/ops/keras/layer.h"
#include "core/ops/numpy/array_terms.h"
#include "core/ops/random/seeding.h"
#include "core/trace/convert.h"

#include <numeric>

// keras.ops and keras.random, as TensorFlow's ops under other names.

namespace shapescope::keras {
namespace {

constexpr auto help = "As the TensorFlow op of that meaning, with the dtype rules of Keras.";

/// What happens to the operands' dtypes first.
enum class Promotion { None, ToFloats, ToBools, Shared, SharedFloats };

struct Spelling {
    /// "keras=tf" pairs, or one name for both, under keras.ops and tf.
    std::string_view names;
    /// They are passed on in this order.
    std::string_view parameters;
    Promotion promotion = Promotion::None;
};

constexpr Spelling spellings[] = {
    {"add subtract multiply maximum minimum equal not_equal less less_equal greater greater_equal power=pow "
     "mod=math.floormod floor_divide=math.floordiv matmul",
     "x1, x2", Promotion::Shared},
    {"divide true_divide=divide arctan2=atan2", "x1, x2", Promotion::SharedFloats},
    {"logical_and logical_or logical_xor=math.logical_xor", "x1, x2", Promotion::ToBools},
    {"divide_no_nan=math.divide_no_nan", "x1, x2", Promotion::SharedFloats},
    {"bitwise_and=bitwise.bitwise_and bitwise_or=bitwise.bitwise_or bitwise_xor=bitwise.bitwise_xor "
     "left_shift=bitwise.left_shift right_shift=bitwise.right_shift",
     "x, y", Promotion::Shared},
    {"sinh cosh arcsin=asin arccos=acos arctan=atan arcsinh=asinh arccosh=acosh arctanh=atanh expm1=math.expm1 "
     "erf=math.erf "
     "reciprocal=math.reciprocal softplus=math.softplus softsign=nn.softsign silu=nn.silu swish=nn.silu selu=nn.selu "
     "relu6=nn.relu6 log_sigmoid=math.log_sigmoid inv=linalg.inv det=linalg.det",
     "x", Promotion::ToFloats},
    {"logsumexp=reduce_logsumexp", "x, axis=None, keepdims=False"},
    {"cumprod=math.cumprod", "x, axis"},
    {"saturate_cast", "x, dtype"},
    {"is_tensor", "x"},
    {"tensordot", "x1, x2, axes=2"},
    {"scatter=scatter_nd", "indices, values, shape"},
    {"scatter_update=tensor_scatter_nd_update", "inputs, indices, updates"},
    {"vectorized_map", "function, elements"},
    {"eye", "N, M=None"},
    {"logical_not", "x", Promotion::ToBools},
    {"abs absolute=abs negative sign square round relu=nn.relu size ndim=rank stop_gradient copy=identity", "x"},
    {"sqrt exp sin cos tan tanh sigmoid floor ceil=math.ceil log=math.log log1p=math.log1p rsqrt=math.rsqrt "
     "isnan=math.is_nan isinf=math.is_inf isfinite=math.is_finite",
     "x", Promotion::ToFloats},
    {"sum=reduce_sum prod=reduce_prod max=reduce_max amax=reduce_max min=reduce_min amin=reduce_min",
     "x, axis=None, keepdims=False"},
    {"mean=reduce_mean std=math.reduce_std var=math.reduce_variance", "x, axis=None, keepdims=False",
     Promotion::ToFloats},
    {"all=reduce_all any=reduce_any", "x, axis=None, keepdims=False", Promotion::ToBools},
    {"softmax=nn.softmax log_softmax=nn.log_softmax sort argsort", "x, axis=-1"},
    {"cast", "x, dtype"},
    {"reshape", "x, newshape"},
    {"broadcast_to", "x, shape"},
    {"expand_dims", "x, axis"},
    {"squeeze", "x, axis=None"},
    {"transpose", "x, axes=None"},
    {"stack", "x, axis=0"},
    {"concatenate=concat", "xs, axis=0"},
    {"unstack", "x, num=None, axis=0"},
    {"repeat", "x, repeats, axis=None"},
    {"tile", "x, repeats"},
    {"roll", "x, shift, axis"},
    {"slice", "inputs, start_indices, shape"},
    {"top_k=math.top_k", "x, k, sorted=True"},
    {"zeros ones", "shape, dtype='float32'"},
    {"zeros_like ones_like convert_to_tensor array=convert_to_tensor", "x, dtype=None"},
    {"cond", "pred, true_fn, false_fn"},
    {"map=map_fn", "f, xs"},
    {"image.rgb_to_grayscale image.rgb_to_hsv image.hsv_to_rgb", "images"}};

Term tensorOf(Call& call, const Value& value) {
    return {call, call.use("tf.convert_to_tensor", {value})};
}

DType floating(DType dtype) {
    return isFloating(dtype) ? dtype : DType::Float32;
}

/// Unlike NumPy's rule, floats keep their width against any integer, and a Python float is float32.
DType sharedDType(Call& call, const Value& a, const Value& b) {
    const DType first = tensorOf(call, a).dtype(), second = tensorOf(call, b).dtype();
    if (isFloating(first) != isFloating(second))
        return isFloating(first) ? first : second;
    if (a.isNumber() != b.isNumber() && first != DType::Bool && second != DType::Bool)
        return a.isNumber() ? second : first;
    return numpy::promoted(first, second);
}

Value respelt(Call& call, const std::string& op, Promotion promotion) {
    Arguments arguments;
    for (const Argument& argument : call.arguments())
        arguments.emplace_back(argument.value, argument.span);
    if (promotion == Promotion::None)
        return call.use(op, arguments);
    const bool isBinary = arguments.size() == 2;
    DType dtype = promotion == Promotion::ToBools ? DType::Bool : sharedDType(call, call[0], call[isBinary]);
    if (promotion == Promotion::ToFloats || promotion == Promotion::SharedFloats)
        dtype = floating(dtype);
    for (int i = 0; i <= int{isBinary}; ++i)
        arguments[i].value = tensorOf(call, call[i]).cast(dtype);
    return call.use(op, arguments);
}

Value shapeOf(Call& call) {
    const Term x(call, call.anyTensor(0));
    if (!x.symbol().shape().hasRank())
        return x.apply("tf.shape");
    Values sizes;
    for (const Dim& dim : x.symbol().shape().dims())
        sizes.push_back(dim.known() ? Value::size(dim)
                                    : x.apply("tf.shape").apply("Tensor.__getitem__", {std::ssize(sizes)}));
    return Value::tuple(std::move(sizes));
}

Term alongOrFlat(Call& call) {
    return call.has("axis") ? tensorOf(call, call[0]) : numpy::flattened(tensorOf(call, call[0]));
}

Value axisOrFirst(const Call& call) {
    return call.has("axis") ? call["axis"] : 0;
}

Value splitAt(Call& call) {
    if (!call[1].isSequence())
        return call.use("tf.split", {call[0], call[1], call[2]});
    std::vector<Index> sizes = call.integers(1);
    std::adjacent_difference(sizes.begin(), sizes.end(), sizes.begin());
    sizes.push_back(-1);
    return call.use("tf.split", {call[0], Value::list(sizes), call[2]});
}

void defineOwnRules(const Definer& define) {
    const auto add = [&](std::string_view name, std::string parameters, TraceFunction trace) {
        define.function(namesUnder("tf.keras.", name), std::move(parameters), help, std::move(trace));
    };
    const auto addAs = [&](OpKind kind, std::string_view name, std::string parameters, TraceFunction trace) {
        define.as(kind).function(namesUnder("tf.keras.", name), std::move(parameters), help, std::move(trace));
    };
    add("ops.shape", "x", shapeOf);
    for (const std::string name : {"argmax", "argmin"})
        addAs(OpKind::ArgMax, "ops." + name, "x, axis=None", [name](Call& call) {
            return alongOrFlat(call).apply("tf." + name, {axisOrFirst(call), DType::Int32});
        });
    add("ops.cumsum", "x, axis=None",
        [](Call& call) { return alongOrFlat(call).apply("tf.cumsum", {axisOrFirst(call)}); });
    addAs(OpKind::Gather, "ops.take", "x, indices, axis=None", [](Call& call) {
        return alongOrFlat(call).apply("tf.gather", {call["indices"], {"axis", axisOrFirst(call)}});
    });
    add("ops.flip", "x, axis", [](Call& call) {
        return call.use("tf.reverse", {call[0], Value::list(call.integers("axis"))});
    });
    add("ops.clip", "x, x_min, x_max", [](Call& call) {
        return tensorOf(call, call[0]).apply("tf.clip_by_value", {call[1], call[2]});
    });
    add("ops.where", "condition, x1, x2", [](Call& call) {
        const DType dtype = sharedDType(call, call[1], call[2]);
        return tensorOf(call, call[0])
            .cast(DType::Bool)
            .apply("tf.where", {tensorOf(call, call[1]).cast(dtype), tensorOf(call, call[2]).cast(dtype)});
    });
    addAs(OpKind::OneHot, "ops.one_hot", "x, num_classes, axis=-1, dtype='float32'", [](Call& call) {
        return tensorOf(call, call[0])
            .cast(DType::Int64)
            .apply("tf.one_hot", {call[1], {"axis", call["axis"]}, {"dtype", call["dtype"]}});
    });
    add("ops.arange", "start, stop=None, step=1, dtype=None", [](Call& call) {
        return call.use("tf.range", {call[0], call[1], call[2], call[3]});
    });
    add("ops.full", "shape, fill_value, dtype='float32'", [](Call& call) {
        return call.use("tf.fill", {call[0], call.use("tf.cast", {call[1], call[2]})});
    });
    add("ops.pad", "x, pad_width, mode='constant', constant_values=0", [](Call& call) {
        return call.use("tf.pad", {call[0], call[1], call[2], call[3]});
    });
    add("ops.normalize", "x, axis=-1", [](Call& call) { return call.use("tf.math.l2_normalize", {call[0], call[1]}); });
    add("ops.norm", "x, *, axis=None, keepdims=False", [](Call& call) {
        return call.use("tf.norm", {call[0], {"axis", call["axis"]}, {"keepdims", call["keepdims"]}});
    });
    add("ops.tril", "x", [](Call& call) { return call.use("tf.linalg.band_part", {call[0], -1, 0}); });
    add("ops.triu", "x", [](Call& call) { return call.use("tf.linalg.band_part", {call[0], 0, -1}); });
    add("ops.image.extract_patches", "images, size, strides=None, *, padding='valid'", [](Call& call) {
        const auto padded = [&](const char* parameter) {
            const std::vector<Index> sides = call.integers(parameter);
            return sides.size() == 1 || sides.size() == 2
                       ? Value::list(std::vector<Index>{1, sides.front(), sides.back(), 1})
                       : throw unsupported("Patches of other than two axes");
        };
        if (call.tensor(0).rank() != 4)
            throw unsupported("Patches of other than a batch of images");
        return call.use("tf.image.extract_patches",
                        {call[0], padded("size"), padded(call.has("strides") ? "strides" : "size"),
                         Value::list(std::vector<Index>(4, 1)), call["padding"].equals("same") ? "SAME" : "VALID"});
    });
    add("ops.split", "x, indices_or_sections, axis=0", splitAt);
    add("ops.swapaxes", "x, axis1, axis2",
        [](Call& call) { return array::withAxesReordered(call, call.tensor(0), true); });
    add("ops.moveaxis", "x, source, destination",
        [](Call& call) { return array::withAxesReordered(call, call.tensor(0), false); });
    addAs(OpKind::Reshape, "ops.ravel", "x", [](Call& call) { return numpy::flattened(tensorOf(call, call[0])); });
    add("ops.full_like", "x, fill_value, dtype=None", [](Call& call) {
        const Term ones = tensorOf(call, call[0]).apply("tf.ones_like", {call["dtype"]});
        return ones * tensorOf(call, call[1]).cast(ones.dtype());
    });
    add("ops.linspace", "start, stop, num=50", [](Call& call) {
        return tensorOf(call, call[0])
            .cast(DType::Float32)
            .apply("tf.linspace", {tensorOf(call, call[1]).cast(DType::Float32), call[2]});
    });
    add("ops.count_nonzero", "x, axis=None", [](Call& call) {
        return call.use("tf.math.count_nonzero", {call[0], call[1], false, DType::Int32});
    });
    add("ops.while_loop", "cond, body, loop_vars, maximum_iterations=None", [](Call& call) {
        return call.use("tf.while_loop", {call[0], call[1], call[2], {"maximum_iterations", call[3]}});
    });
    for (const std::string name : {"einsum", "meshgrid"})
        add("ops." + name, "*operands, **options", [name](Call& call) {
            Arguments arguments(call[0].items().begin(), call[0].items().end());
            for (const auto& [keyword, value] : call[1].entries())
                arguments.emplace_back(keyword.text(), value);
            return call.use("tf." + name, arguments);
        });
    add("ops.image.crop_images", "images, top_cropping, left_cropping, *, target_height, target_width", [](Call& call) {
        return call.use("tf.image.crop_to_bounding_box", {call[0], call[1], call[2], call[3], call[4]});
    });
    add("ops.image.pad_images", "images, top_padding, left_padding, *, target_height, target_width", [](Call& call) {
        return call.use("tf.image.pad_to_bounding_box", {call[0], call[1], call[2], call[3], call[4]});
    });
    add("random.shuffle", "x, *, seed=None", [](Call& call) {
        return call.use("tf.random.shuffle", {call[0], SeedGenerator::ofKerasCall(call)});
    });
    add("random.categorical", "logits, num_samples, dtype='int32', seed=None", [](Call& call) {
        return call.use("tf.random.categorical", {call[0], call[1], call[2], SeedGenerator::ofKerasCall(call)});
    });
    add("random.dropout", "inputs, rate, noise_shape=None, seed=None", [](Call& call) {
        return call.use("tf.nn.dropout", {call[0], call[1], call[2], SeedGenerator::ofKerasCall(call)});
    });
    add("random.beta", "shape, alpha, beta, dtype='float32', seed=None", [](Call& call) {
        const Value seed = SeedGenerator::ofKerasCall(call);
        const Term x(call, call.use("tf.random.gamma", {call[0], call["alpha"], Value(), call["dtype"], seed}));
        return x / (x + call.use("tf.random.gamma", {call[0], call["beta"], Value(), call["dtype"], seed}));
    });
    add("ops.convert_to_numpy", "x", [](Call& call) { return call.use("np.asarray", {call[0]}); });
    addAs(OpKind::Resize, "ops.image.resize", "images, size, interpolation='bilinear', antialias=False",
          [](Call& call) {
              return call.use("tf.image.resize", {call[0], call[1], call[2], false, call[3]});
          });
    for (const std::string name : {"uniform", "normal", "truncated_normal"})
        add("random." + name,
            name == "uniform" ? "shape, minval=0.0, maxval=1.0, dtype='float32', seed=None"
                              : "shape, mean=0.0, stddev=1.0, dtype='float32', seed=None",
            [name](Call& call) {
                return call.use("tf.random." + name,
                                {call[0], call[1], call[2], call[3], SeedGenerator::ofKerasCall(call)});
            });
    add("random.randint", "shape, minval, maxval, dtype='int32', seed=None", [](Call& call) {
        return call.use("tf.random.uniform", {call[0], call[1], call[2], call[3], SeedGenerator::ofKerasCall(call)});
    });
    add("random.gamma", "shape, alpha, dtype='float32', seed=None", [](Call& call) {
        return call.use("tf.random.gamma", {call[0], call[1], Value(), call[2], SeedGenerator::ofKerasCall(call)});
    });
}

} // namespace

void defineOps(const Definer& define) {
    for (const Spelling& spelling : spellings) {
        for (const std::string_view entry : split(spelling.names, ' ')) {
            const std::vector<std::string_view> names = split(entry, '=');
            const std::string op = fmt::format("tf.{}", names.back());
            define.like(op).function(fmt::format("tf.keras.ops.{}", names.front()), std::string(spelling.parameters),
                                     help,
                                     [op, &spelling](Call& call) { return respelt(call, op, spelling.promotion); });
        }
    }
    defineOwnRules(define);
}

} // namespace shapescope::keras
