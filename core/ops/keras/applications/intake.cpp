#include "core/base/text.h"
#include "core/ops/keras/applications/builder.h"
#include "core/trace/control_flow.h"
#include "core/trace/convert.h"
#include "core/trace/needs_opaque.h"

// What an application is given: its arguments and its pixels.

namespace shapescope::keras {
namespace {

Value rangeOfPixels(Pixels pixels) {
    switch (pixels) {
    case Pixels::Levels: return Value::tuple({0.0, 255.0});
    case Pixels::Caffe: return Value::tuple({-123.68, 151.061});
    case Pixels::Tf: return Value::tuple({-1.0, 1.0});
    default: return Value::tuple({-2.12, 2.64});
    }
}

/// A size that the script states, and that is not followed, is neither missing nor wrong.
struct StatedSize {
    Dim dim;
    bool isNone = false;
};

std::vector<StatedSize> sizesOfInput(Call& call) {
    const Value given = plainValue(call["input_shape"]);
    const auto unfollowed = [&] {
        Session::of(call).lacksStatedSizes = true;
        return StatedSize{Dim::unknown("The script states it by code that is not followed")};
    };
    if (given.is(Value::Kind::Opaque) || given.taint() || given.hasSymbol())
        return {unfollowed(), unfollowed(), unfollowed()};
    Values items = given.isSequence() ? given.items() : Values();
    if (given.is(Value::Kind::Shape))
        std::ranges::transform(given.shape().dims(), std::back_inserter(items), Value::size);
    if (items.size() != 3 && !given.isNone() && !(given.isSequence() && items.empty()))
        throw Error(code::ModelSetup, "input_shape is a height, a width and a number of channels, and not {}",
                    given.repr())
            .blaming(valueOf("input_shape"));
    std::vector<StatedSize> sizes;
    for (const Value& item : items) {
        const Value size = plainValue(item);
        sizes.push_back(size.isInteger() && size.integer() >= 0 ? StatedSize{Dim(size.integer())}
                        : size.isNone() ? StatedSize{Dim::unknown("The model's input leaves it open"), true}
                                        : unfollowed());
    }
    return sizes;
}

Value applyOwnLayer(Call& call) {
    return tracking(call, [&]() -> Value {
        std::vector<Symbol> inputs;
        for (const Value& leaf : leavesOf(call["inputs"]))
            inputs.push_back(call.convert(leaf, "inputs"));
        return inputs.empty() ? throw unsupported("A layer without inputs")
                              : emitWithoutValues(call, inputs, {inputs[0].type()})[0];
    });
}

} // namespace

ApplicationBuilder::ApplicationBuilder(Call& call, const Intake& intake)
    : m_call(call), m_intake(intake), m_scope(Tracer::Scope::initialising(call.tracer())) {
    for (const Argument& argument : call.arguments())
        if (const Value* opaque = argument.value.findOpaque();
            opaque && !isAmong(argument.keyword, "weights input_shape name classifier_activation"))
            throw NeedsOpaque(*opaque);
    if (Session::of(call).hasChannelsFirst)
        throw unsupported(call.title() + " with the channels first");
    if (isPretrained() && hasTop() && !call["classes"].equals(1000))
        throw Error(code::ModelSetup, "The top of {} has weights for ImageNet's 1000 classes, and not for {}",
                    call.title(), call["classes"].repr())
            .helping("Pass include_top=False and add a Dense layer of your own, or pass weights=None")
            .blaming(valueOf("classes"));
    if (const Value& last = call["classifier_activation"]; call.has("weights") && !call["weights"].findOpaque() &&
                                                           hasTop() && last.isText() &&
                                                           !isAmong(last.text(), "softmax linear"))
        throw Error(code::ModelSetup, "A top with trained weights ends in softmax or in nothing, and not in {}",
                    last.text())
            .blaming(valueOf("classifier_activation"));
    const StaticShape shape = inputShape();
    const Value& given = call["input_tensor"];
    if (!given.isNone() && (!Session::of(call).producerOf(given) || given.symbol().rank() != 4))
        throw unsupported(call.title() + " on a tensor other than a batch of images from an Input");
    // The call's own name is that of the model.
    m_input = given.isNone()
                  ? makeInput(call, shape.inserted(0, Dim::unknown("It is the size of the batch")), DType::Float32,
                              call.has("name") ? Session::of(call).nameFor("InputLayer") : "")
                  : given.symbol();
    if (const Dim channels = m_input.shape()[3]; isPretrained() && !channels.compatibleWith(3) && !given.isNone())
        throw Error(code::ModelSetup, "ImageNet's weights are for 3 channels, and not for {}", channels.size)
            .helping("Repeat a grey channel with tf.image.grayscale_to_rgb, or pass weights=None")
            .blaming(axisOf("input_tensor", 3));
}

bool ApplicationBuilder::isPretrained() const {
    return m_call["weights"].equals("imagenet");
}

StaticShape ApplicationBuilder::inputShape() const {
    const std::vector<StatedSize> sizes = sizesOfInput(m_call);
    const Index usual = m_intake.usualSide;
    const auto side = [&] {
        return usual > 0 && (hasTop() || m_intake.keepsSide) ? Dim(usual)
                                                             : Dim::unknown("The model's input leaves it open");
    };
    if (sizes.empty())
        return {side(), side(), 3};
    StaticShape shape{sizes[0].dim, sizes[1].dim, sizes[2].dim};
    const auto refusal = [&](const std::string& need, std::string help) {
        return Error(code::ModelSetup, "{} {}, but input_shape is {}", m_call.title(), need, shape.text())
            .helping(std::move(help))
            .blaming(valueOf("input_shape"));
    };
    if (isPretrained() && !shape[2].compatibleWith(3))
        throw refusal("with ImageNet's weights takes 3 channels",
                      "Repeat a grey channel with tf.image.grayscale_to_rgb, or pass weights=None");
    if (isPretrained() && hasTop() && usual > 0 && !shape.compatibleWith({usual, usual, 3}))
        throw refusal(fmt::format("with its top and ImageNet's weights takes images of {0} x {0}", usual),
                      "Pass include_top=False for other sizes");
    for (const int axis : {0, 1})
        if (shape[axis].known() && shape[axis].size < m_intake.leastSide)
            throw refusal(fmt::format("takes images of at least {0} x {0}", m_intake.leastSide),
                          "Resize the images, and state the new size");
    if (hasTop() && usual > 0 && std::ranges::any_of(sizes, &StatedSize::isNone))
        throw refusal("with its top needs all sizes", "State them, or pass include_top=False");
    return shape;
}

/// It goes with the first layer, into whichever model takes that over.
void ApplicationBuilder::stateRange(Layer& first) const {
    static const Op statement{.name = "Application.takes",
                              .parameters = "inputs, value_range, network, preprocess_input, pretrained",
                              .trace = [](Call& call) -> Value {
                                  const Symbol x = call.anyTensor("inputs");
                                  return emitWithoutValues(call, {x}, {x.type()})[0];
                              },
                              .buildsModel = true,
                              .semantics = OpKind::ModelInput};
    const bool lacksFunction = m_intake.module.empty();
    const std::string function =
        fmt::format("tf.keras.applications.{}.preprocess_input($", lacksFunction ? "imagenet_utils" : m_intake.module) +
        (!lacksFunction                     ? ")"
         : m_intake.pixels == Pixels::Torch ? ", mode=\"torch\")"
                                            : ", mode=\"tf\")");
    const Arguments stated{rangeOfPixels(m_intake.pixels), Value(m_call.title()), Value(function), isPretrained()};
    for (auto* way : {&first.behaviour.apply, &first.behaviour.infer}) {
        if (!*way)
            continue;
        *way = [own = *way, stated, site = m_call.site()](Call& call, const Term& x) {
            Arguments arguments = stated;
            arguments.insert(arguments.begin(), Value(x));
            call.tracer().call(statement, arguments, site);
            return own(call, x);
        };
    }
}

void defineApplication(const Definer& define, std::string_view name, std::string_view modules,
                       std::string_view parameters, TraceFunction build) {
    std::string names = fmt::format("tf.keras.applications.{}", name);
    for (const std::string_view module : split(modules, ' '))
        names += fmt::format(" tf.keras.applications.{}.{}", module, name);
    define.as(OpKind::ModelInput)
        .modelling(names, fmt::format("{}, name=None, **kwargs", parameters),
                   "A network for images, as a functional model without values.", std::move(build));
}

void defineBackbones(const Definer& define) {
    define.as(OpKind::Layer)
        .function("ApplicationLayer.__call__", "self, inputs, training=None",
                  "A layer that only one of keras.applications has.", applyOwnLayer);
    for (const auto family :
         {defineStacks, defineMobileNets, defineEfficientNets, defineInceptions, defineNasNets, defineConvNeXts})
        family(define);
}

} // namespace shapescope::keras
