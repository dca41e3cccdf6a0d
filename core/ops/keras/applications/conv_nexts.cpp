#include "core/base/text.h"
#include "core/ops/keras/applications/builder.h"

// ConvNeXt.

namespace shapescope::keras {
namespace {

Symbol convNeXtBlock(ApplicationBuilder& net, const Symbol& given, const std::string& name) {
    const Index channels = net.channelsOf(given);
    Symbol x = net.layer("Conv2D", name + "depthwise_conv", given,
                         {channels, 7, {"padding", Value("same")}, {"groups", channels}});
    x = net.layer("LayerNormalization", name + "layernorm", x);
    x = net.activation(net.layer("Dense", name + "pointwise_conv_1", x, {4 * channels}), name + "gelu", "gelu");
    x = net.layer("Dense", name + "pointwise_conv_2", x, {channels});
    x = net.activation(net.ownLayer("LayerScale", name + "layer_scale", x, channels), name + "identity", "linear");
    return net.function("Tensor.__add__", {given, x});
}

Value convNeXt(Call& call, const std::string& usualName, Index width, int thirdDepth) {
    const bool scales = !call["include_preprocessing"].equals(false);
    ApplicationBuilder net(call, scales ? Intake{"convnext", Pixels::Levels} : Intake{"", Pixels::Torch});
    const std::string name = (call["name"].isText() ? call["name"].text() : usualName) + "_";
    Symbol x = net.input();
    if (scales && net.channelsOf(x) == 3)
        x = net.layer("Normalization", name + "prestem_normalization", x,
                      {{"mean", Value::list(Values{123.675, 116.28, 103.53})},
                       {"variance", Value::list(Values{3409.98, 3262.69, 3291.89})}});
    for (int stage = 0; stage < 4; ++stage) {
        const auto part = [&](const char* role) {
            return stage == 0 ? fmt::format("{}stem_{}", name, role)
                              : fmt::format("{}downsampling_{}_{}", name, role, stage - 1);
        };
        const int side = stage == 0 ? 4 : 2;
        const Value conv = net.make("Conv2D", part("conv"), {width << stage, side, side});
        const Value norm = net.make("LayerNormalization", part("layernorm"));
        x = net.apply(net.sequence(stage == 0 ? name + "stem" : part("block"),
                                   stage == 0 ? Values{conv, norm} : Values{norm, conv}),
                      x);
        for (int block = 0; block < (stage == 2 ? thirdDepth : 3); ++block)
            x = convNeXtBlock(net, x, fmt::format("{}stage_{}_block_{}_", name, stage, block));
    }
    x = net.hasTop() ? net.layer("GlobalAveragePooling2D", name + "head_gap", x) : net.pooled(x, false);
    x = net.layer("LayerNormalization", net.hasTop() ? name + "head_layernorm" : "", x);
    return net.finish(net.predictions(x, name + "head_dense"), usualName);
}

} // namespace

void defineConvNeXts(const Definer& define) {
    using Sizes = std::initializer_list<std::pair<std::string_view, Index>>;
    for (const auto& size : Sizes{{"Tiny", 96}, {"Small", 96}, {"Base", 128}, {"Large", 192}, {"XLarge", 256}})
        defineApplication(define, fmt::format("ConvNeXt{}", size.first), "convnext",
                          "include_top=True, include_preprocessing=True, weights='imagenet', input_tensor=None, "
                          "input_shape=None, pooling=None, classes=1000, classifier_activation='softmax'",
                          [size](Call& call) {
                              return convNeXt(call, "convnext_" + lowered(size.first), size.second,
                                              size.first == "Tiny" ? 9 : 27);
                          });
}

} // namespace shapescope::keras
