#include "core/base/text.h"
#include "core/ops/keras/applications/builder.h"
#include "core/trace/convert.h"

#include <fmt/ranges.h>

#include <cmath>

// The three versions of MobileNet.

namespace shapescope::keras {
namespace {

/// The first two versions have weights for several sizes, from `least` to 224.
Index trainedSide(const Call& call, Index least) {
    const Value shape = plainValue(call["input_shape"]);
    if (shape.isSequence() && shape.items().size() == 3)
        for (Index side = least; side < 224; side += 32)
            if (plainValue(shape.items()[0]).equals(side) && plainValue(shape.items()[1]).equals(side))
                return side;
    return 224;
}

double widthFactor(const Call& call, const ApplicationBuilder& net, const std::vector<double>& trained) {
    const double alpha = call.real("alpha");
    if (!(alpha >= 1.0 / 32 && alpha < 1e3))
        throw unsupported("A network of that width");
    if (net.isPretrained() && std::ranges::count(trained, alpha) == 0)
        throw Error(code::ModelSetup, "{} has ImageNet's weights for an alpha of {}, and not of {}", call.title(),
                    fmt::format("{}", fmt::join(trained, ", ")), alpha)
            .blaming(valueOf("alpha"));
    return alpha;
}

std::string mobileName(const Call& call, const ApplicationBuilder& net, std::string_view family, Index side) {
    const Dim rows = net.input().shape()[1];
    return fmt::format("{}_{:.2f}_{}", family, call.real("alpha"),
                       net.isPretrained() ? std::to_string(side)
                       : rows.known()     ? std::to_string(rows.size)
                                          : "None");
}

Symbol capped(ApplicationBuilder& net, const Symbol& x, const std::string& normName, const std::string& name) {
    return net.layer("ReLU", name, net.norm(x, normName), {6.0});
}

Value mobileNet(Call& call) {
    const Index side = trainedSide(call, 128);
    ApplicationBuilder net(call, {"mobilenet", Pixels::Tf, side});
    const double alpha = widthFactor(call, net, {0.25, 0.5, 0.75, 1});
    const Index multiplier = call.integer("depth_multiplier");
    if (net.isPretrained() && multiplier != 1)
        throw Error(code::ModelSetup, "MobileNet has ImageNet's weights only for a depth_multiplier of 1")
            .blaming(valueOf("depth_multiplier"));
    Symbol x = net.conv(net.input(), "conv1", static_cast<Index>(32 * alpha), {3, 2});
    x = capped(net, x, "conv1_bn", "conv1_relu");
    int block = 0, before = 64;
    for (const int filters : {64, 128, 128, 256, 256, 512, 512, 512, 512, 512, 512, 1024, 1024}) {
        const bool halves = filters > std::exchange(before, filters);
        const std::string deep = fmt::format("conv_dw_{}", ++block), point = fmt::format("conv_pw_{}", block);
        x = halves ? net.pad(x, fmt::format("conv_pad_{}", block), 0, 1) : x;
        x = capped(net, net.depthwise(x, deep, {3, halves ? 2 : 1, !halves}, multiplier), deep + "_bn", deep + "_relu");
        x = capped(net, net.conv(x, point, static_cast<Index>(filters * alpha)), point + "_bn", point + "_relu");
    }
    if (!net.hasTop())
        return net.finish(net.pooled(x, false), mobileName(call, net, "mobilenet", side));
    x = net.layer("GlobalAveragePooling2D", "", x, {{"keepdims", true}});
    x = net.layer("Dropout", "dropout", x, {call["dropout"]});
    x = net.layer("Conv2D", "conv_preds", x, {net.handedOn("classes", "filters"), {"kernel_size", 1}});
    x = net.layer("Reshape", "reshape_2", x, {Value::tuple({call["classes"]})});
    x = net.layer("Activation", "predictions", x, {net.handedOn("classifier_activation", "activation")});
    return net.finish(x, mobileName(call, net, "mobilenet", side));
}

Value mobileNetV2(Call& call) {
    const Index side = trainedSide(call, 96);
    ApplicationBuilder net(call, {"mobilenet_v2", Pixels::Tf, side});
    const double alpha = widthFactor(call, net, {0.35, 0.5, 0.75, 1, 1.3, 1.4});
    Symbol x = net.conv(net.input(), "Conv1", roundedChannels(32 * alpha), {3, 2});
    x = capped(net, x, "bn_Conv1", "Conv1_relu");
    int block = 0;
    for (const int filters : {16, 24, 24, 32, 32, 32, 64, 64, 64, 64, 96, 96, 96, 160, 160, 160, 320}) {
        const Symbol given = x;
        const bool halves = block == 1 || block == 3 || block == 6 || block == 13;
        const std::string name = block == 0 ? "expanded_conv_" : fmt::format("block_{}_", block);
        if (block++ > 0)
            x = capped(net, net.conv(x, name + "expand", 6 * net.channelsOf(x)), name + "expand_BN",
                       name + "expand_relu");
        x = net.depthwise(halves ? net.padToHalve(x, name + "pad", 3) : x, name + "depthwise",
                          {3, halves ? 2 : 1, !halves});
        x = capped(net, x, name + "depthwise_BN", name + "depthwise_relu");
        x = net.norm(net.conv(x, name + "project", roundedChannels(std::floor(filters * alpha))), name + "project_BN");
        if (!halves && net.channelsOf(x) == net.channelsOf(given))
            x = net.merge("Add", name + "add", {given, x});
    }
    x = capped(net, net.conv(x, "Conv_1", roundedChannels(1280 * std::max(alpha, 1.0))), "Conv_1_bn", "out_relu");
    return net.finish(net.predictions(net.pooled(x, false)), mobileName(call, net, "mobilenetv2", side));
}

struct MobileBlock {
    double expansion;
    int filters;
    Index kernel;
    Index stride;
    bool excites;
    bool swishes;
};

constexpr MobileBlock smallBlocks[] = {
    {1, 16, 3, 2, true, false}, {4.5, 24, 3, 2, false, false}, {88.0 / 24, 24, 3, 1, false, false},
    {4, 40, 5, 2, true, true},  {6, 40, 5, 1, true, true},     {6, 40, 5, 1, true, true},
    {3, 48, 5, 1, true, true},  {3, 48, 5, 1, true, true},     {6, 96, 5, 2, true, true},
    {6, 96, 5, 1, true, true},  {6, 96, 5, 1, true, true}};
constexpr MobileBlock largeBlocks[] = {
    {1, 16, 3, 1, false, false},  {4, 24, 3, 2, false, false},  {3, 24, 3, 1, false, false},
    {3, 40, 5, 2, true, false},   {3, 40, 5, 1, true, false},   {3, 40, 5, 1, true, false},
    {6, 80, 3, 2, false, true},   {2.5, 80, 3, 1, false, true}, {2.3, 80, 3, 1, false, true},
    {2.3, 80, 3, 1, false, true}, {6, 112, 3, 1, true, true},   {6, 112, 3, 1, true, true},
    {6, 160, 5, 2, true, true},   {6, 160, 5, 1, true, true},   {6, 160, 5, 1, true, true}};

Symbol hardGated(ApplicationBuilder& net, const Symbol& x, const std::string& name) {
    const Index channels = net.channelsOf(x);
    Symbol gate = net.layer("GlobalAveragePooling2D", name + "avg_pool", x, {{"keepdims", true}});
    gate = net.conv(gate, name + "conv", roundedChannels(static_cast<double>(channels) / 4), {}, true);
    gate = net.conv(net.layer("ReLU", name + "relu", gate), name + "conv_1", channels, {}, true);
    gate = net.layer("ReLU", "", net.function("Tensor.__add__", {gate, 3.0}), {6.0});
    return net.merge("Multiply", name + "mul", {x, net.function("Tensor.__mul__", {gate, 1.0 / 6})});
}

Value mobileNetV3(Call& call, bool isLarge) {
    const bool scales = !call["include_preprocessing"].equals(false);
    ApplicationBuilder net(call, {scales ? "mobilenet_v3" : "", scales ? Pixels::Levels : Pixels::Tf, 0});
    const bool isPlain = call.flag("minimalistic");
    const double alpha = widthFactor(call, net, isPlain ? std::vector{1.0} : std::vector{0.75, 1.0});
    const auto activated = [&](const Symbol& x, bool swishes = true) {
        return swishes && !isPlain ? net.activation(x, "", "hard_swish") : net.layer("ReLU", "", x);
    };
    Symbol x = scales ? net.layer("Rescaling", "", net.input(), {1 / 127.5, -1.0}) : net.input();
    x = activated(net.norm(net.conv(x, "conv", 16, {3, 2}), "conv_bn"));
    int number = 0;
    for (const MobileBlock& block : isLarge ? std::span<const MobileBlock>(largeBlocks) : smallBlocks) {
        const Symbol given = x;
        const std::string name = number == 0 ? "expanded_conv_" : fmt::format("expanded_conv_{}_", number);
        const Index kernel = isPlain ? 3 : block.kernel;
        const Index wide = roundedChannels(static_cast<double>(net.channelsOf(x)) * block.expansion);
        if (number++ > 0)
            x = activated(net.norm(net.conv(x, name + "expand", wide), name + "expand_bn"), block.swishes);
        x = net.depthwise(block.stride == 2 ? net.padToHalve(x, name + "depthwise_pad", kernel) : x, name + "depthwise",
                          {kernel, block.stride, block.stride == 1});
        x = activated(net.norm(x, name + "depthwise_bn"), block.swishes);
        x = block.excites && !isPlain ? hardGated(net, x, name + "squeeze_excite_") : x;
        x = net.norm(net.conv(x, name + "project", roundedChannels(block.filters * alpha)), name + "project_bn");
        if (block.stride == 1 && net.channelsOf(x) == net.channelsOf(given))
            x = net.merge("Add", name + "add", {given, x});
    }
    x = activated(net.norm(net.conv(x, "conv_1", 6 * net.channelsOf(x)), "conv_1_bn"));
    const std::string name = isLarge ? "MobileNetV3Large" : "MobileNetV3Small";
    if (!net.hasTop())
        return net.finish(net.pooled(x, true), name);
    x = net.layer("GlobalAveragePooling2D", "", x, {{"keepdims", true}});
    x = activated(net.conv(x, "conv_2", roundedChannels((isLarge ? 1280 : 1024) * std::max(alpha, 1.0)), {}, true));
    x = call.real("dropout_rate") > 0 ? net.layer("Dropout", "", x, {call["dropout_rate"]}) : x;
    x = net.layer("Conv2D", "logits", x, {net.handedOn("classes", "filters"), {"kernel_size", 1}});
    x = net.layer("Flatten", "", x);
    return net.finish(net.layer("Activation", "predictions", x, {net.handedOn("classifier_activation", "activation")}),
                      name);
}

} // namespace

void defineMobileNets(const Definer& define) {
    const std::string rest = "include_top=True, weights='imagenet', input_tensor=None, pooling=None, classes=1000, "
                             "classifier_activation='softmax'";
    defineApplication(define, "MobileNet", "mobilenet",
                      "input_shape=None, alpha=1.0, depth_multiplier=1, dropout=0.001, " + rest, mobileNet);
    defineApplication(define, "MobileNetV2", "mobilenet_v2 mobilenetv2", "input_shape=None, alpha=1.0, " + rest,
                      mobileNetV2);
    for (const bool isLarge : {false, true})
        defineApplication(define, isLarge ? "MobileNetV3Large" : "MobileNetV3Small", "mobilenet_v3",
                          "input_shape=None, alpha=1.0, minimalistic=False, include_top=True, weights='imagenet', "
                          "input_tensor=None, classes=1000, pooling=None, dropout_rate=0.2, "
                          "classifier_activation='softmax', include_preprocessing=True",
                          [isLarge](Call& call) { return mobileNetV3(call, isLarge); });
}

} // namespace shapescope::keras
