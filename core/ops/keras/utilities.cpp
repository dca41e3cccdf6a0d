#include "core/base/text.h"
#include "core/ops/common/shape_only.h"
#include "core/ops/keras/feeding/stage_calls.h"
#include "core/ops/keras/image_layers.h"
#include "core/ops/numpy/array_terms.h"
#include "core/trace/convert.h"
#include "core/trace/interpreter.h"

#include <algorithm>

// keras.utils and keras.applications.

namespace shapescope::keras {
namespace {

/// These functions give an array for anything but a tensor.
TraceFunction ofTensorOrArray(std::function<Term(Call&, const Term&)> function) {
    return [function = std::move(function)](Call& call) -> Value {
        if (call[0].is(Value::Kind::Tensor))
            return function(call, {call, call.tensor(0)});
        return numpy::byNumPy([&](Call&) { return function(call, numpy::arrayOf(call, 0)); })(call);
    };
}

Term toCategorical(Call& call, const Term& given) {
    Term labels = given.cast(DType::Int64);
    if (labels.symbol().rank() > 1 && labels.symbol().shape()[-1].is(1))
        labels = labels.apply("tf.squeeze", {-1});
    const bool isTensor = call[0].is(Value::Kind::Tensor);
    const Term needed = labels.apply("tf.reduce_max") + 1;
    Value depth = call["num_classes"];
    if (const auto& meaning = given.symbol().type().meaning;
        depth.isNone() && !needed.symbol().constant() && meaning && meaning->classNames)
        depth = std::ssize(*meaning->classNames);
    if (const Tensor* most = needed.symbol().constant();
        most && !isTensor && depth.isInteger() && most->integerAt() > depth.integer())
        throw Error(code::IndexOutOfRange, "There is no class {} among {}", most->integerAt() - 1, depth.integer())
            .blaming(valueOf("num_classes"))
            .blaming(valueOf(0));
    const DType dtype = call.has("dtype") ? call.dtype("dtype") : isTensor ? DType::Float32 : DType::Float64;
    return labels.apply("tf.one_hot", {call.use("tf.cast", {depth.isNone() ? needed : depth, DType::Int32})})
        .cast(dtype);
}

Value padSequences(Call& call) {
    const Value* unknown = call[0].findOpaque();
    for (const Argument& argument : call.arguments())
        if (const Value* opaque = argument.value.findOpaque();
            opaque &&
            !(opaque == unknown && call[0].is(Value::Kind::Opaque) && opaque->opaque().origin == tokenListsOrigin))
            return *opaque;
    const DType dtype = call.dtype("dtype");
    const std::optional<Index> wanted = call.optionalInteger("maxlen");
    const bool padsFront = chosen(call, "padding", "pre post") == "pre",
               cutsFront = chosen(call, "truncating", "pre post") == "pre";
    if (unknown || (call[0].hasSymbol() && !call[0].symbol().constant())) {
        const Dim length =
            wanted ? Dim(*wanted) : Dim::unknown("Without maxlen it is the length of the longest sequence");
        if (unknown)
            return arrayUnknownFor(call, {dtype, {Dim::unknown("It is the number of texts"), length}}, *unknown);
        return emitShapeOnly(call, {call[0].symbol()}, {dtype, {call[0].symbol().shape()[0], length}});
    }
    std::vector<Tensor> rows;
    Index longest = 0;
    Shape item;
    for (const Value& sequence : call.tracer().interpreter().iterate(call[0], call.site().span)) {
        const Tensor& row = rows.emplace_back(castTo(toTensor(sequence, {dtype, true}), dtype));
        if (row.rank() == 0 || (row.size() > 0 && longest > 0 && row.shape().slice(1) != item))
            throw Error(code::ShapeMismatch, "pad_sequences needs a list of sequences of like items, but one is {}",
                        sequence.description())
                .blaming(valueOf(0));
        item = row.size() > 0 ? row.shape().slice(1) : item;
        longest = std::max(longest, row.dim(0));
    }
    const Index length = wanted.value_or(longest), size = item.count();
    Tensor result =
        filled(Shape{std::ssize(rows), length} + item, castTo(toTensor(call["value"], {dtype, true}), dtype));
    for (Index i = 0; i < std::ssize(rows); ++i) {
        const Index kept = std::min(rows[i].dim(0), length);
        copyItems(result, (i * length + (padsFront ? length - kept : 0)) * size, rows[i],
                  (cutsFront ? rows[i].dim(0) - kept : 0) * size, kept * size);
    }
    return call.constant(std::move(result));
}

/// The scaling of pixels from 0 to 255 that a network was trained with.
Term preprocessed(Call& call, const Term& given, std::string_view mode) {
    if (call["data_format"].equals("channels_first"))
        throw unsupported("a data_format with the channels first");
    const auto channels = [](double red, double green, double blue) { return Value::list(Values{red, green, blue}); };
    const bool converts = !call[0].is(Value::Kind::Tensor);
    const Term x = converts && !isFloating(given.dtype()) ? given.cast(DType::Float32) : given;
    if (mode == "tf")
        return x / 127.5 - 1.0;
    if (mode == "torch")
        return (x / 255.0 - channels(0.485, 0.456, 0.406)) / channels(0.229, 0.224, 0.225);
    // An integer tensor keeps its dtype, and wraps round.
    const Term shift(call, call.use("tf.constant", {channels(-103.939, -116.779, -123.68), DType::Float64}));
    return x.apply("tf.reverse", {Value::list(Values{-1})}) +
           shift.cast(isInteger(x.dtype()) ? DType::Int64 : x.dtype()).cast(x.dtype());
}

void definePreprocessing(const Definer& define) {
    const auto names = [](std::string_view networks) {
        std::vector<std::string> all;
        for (const std::string_view network : split(networks, ' '))
            all.push_back(fmt::format("tf.keras.applications.{}.preprocess_input", network));
        return joined(all, " ");
    };
    const auto add = [&](std::string_view networks, std::string_view mode, std::string_view help) {
        define.function(names(networks), "x, data_format=None", help,
                        ofTensorOrArray([mode](Call& call, const Term& x) { return preprocessed(call, x, mode); }));
    };
    add("resnet50 resnet vgg16 vgg19", "caffe", "Turns RGB into BGR, and subtracts ImageNet's means.");
    add("mobilenet_v2 mobilenetv2 mobilenet inception_v3 inception_resnet_v2 xception nasnet resnet_v2", "tf",
        "Scales pixels to between -1 and 1.");
    add("densenet", "torch", "Scales pixels to 0 to 1, and standardises them by ImageNet's statistics.");
    define.function(names("efficientnet efficientnet_v2 mobilenet_v3 convnext"), "x, data_format=None",
                    "Changes nothing: these networks scale their own input.", [](Call& call) { return call[0]; });
    define.function(names("imagenet_utils"), "x, data_format=None, mode='caffe'", "Scales pixels in one of three ways.",
                    ofTensorOrArray([](Call& call, const Term& x) {
                        return preprocessed(call, x, chosen(call, "mode", "caffe tf torch"));
                    }));
}

} // namespace

void defineUtilities(const Definer& define) {
    definePreprocessing(define);
    define.as(OpKind::OneHot)
        .function("tf.keras.utils.to_categorical", "x, num_classes=None, dtype=None",
                  "One-hot vectors from class numbers.", ofTensorOrArray(toCategorical));
    define.tolerant("tf.keras.utils.pad_sequences tf.keras.preprocessing.sequence.pad_sequences",
                    "sequences, maxlen=None, dtype='int32', padding='pre', truncating='pre', value=0.0",
                    "Pads and cuts sequences to one length.", numpy::byNumPy(padSequences));
    define.function("tf.keras.utils.normalize", "x, axis=-1, order=2", "Scales vectors to length 1.",
                    ofTensorOrArray([](Call& call, const Term& given) {
                        const Term x = isFloating(given.dtype()) ? given : given.cast(DType::Float64);
                        const Term length = x.apply("tf.norm", {call["order"], call["axis"], true});
                        return x.apply("tf.math.divide_no_nan", {length});
                    }));
    define.as(OpKind::Resize)
        .function("tf.keras.preprocessing.image.smart_resize", "inputs, size, interpolation='bilinear'",
                  "Crops to the new proportions, and resizes.", [](Call& call) {
                      const std::vector<Index> size = call.integers("size");
                      if (size.size() != 2 || std::ranges::min(size) <= 0)
                          throw Error(code::InvalidArgument, "size is a positive height and width, not {}",
                                      call["size"].repr())
                              .blaming(valueOf("size"));
                      return emitFitted(call, {call, call.tensor(0)},
                                        {size[0], size[1], {resizeMethodNamed(call.text("interpolation"))}, true});
                  });
    define.function("tf.keras.backend.floatx tf.keras.config.floatx", "", "The dtype of Keras's floats.",
                    [](Call&) { return "float32"; });
    define.function("tf.keras.backend.epsilon tf.keras.config.epsilon", "", "Keras's small number.",
                    [](Call&) { return 1e-7; });
}

} // namespace shapescope::keras
