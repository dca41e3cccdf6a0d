#include "core/base/text.h"
#include "core/ops/keras/applications/builder.h"

// VGG, ResNet and DenseNet: four or five stages, each of one block many times.

namespace shapescope::keras {
namespace {

using BlockCounts = std::array<int, 4>;

Value vgg(Call& call, int depth) {
    ApplicationBuilder net(call, {depth == 16 ? "vgg16" : "vgg19", Pixels::Caffe});
    Symbol x = net.input();
    for (int block = 1; block <= 5; ++block) {
        const int count = block <= 2 ? 2 : depth == 16 ? 3 : 4;
        for (int i = 1; i <= count; ++i)
            x = net.layer("Conv2D", fmt::format("block{}_conv{}", block, i), x,
                          {std::min(32 << block, 512), 3, {"padding", Value("same")}, {"activation", Value("relu")}});
        x = net.pool(x, fmt::format("block{}_pool", block), {2, 2, false});
    }
    x = net.hasTop() ? net.layer("Flatten", "flatten", x) : net.pooled(x, false);
    for (int i = 1; i <= 2 && net.hasTop(); ++i)
        x = net.layer("Dense", fmt::format("fc{}", i), x, {4096, {"activation", Value("relu")}});
    return net.finish(net.predictions(x), fmt::format("vgg{}", depth));
}

Symbol rectified(ApplicationBuilder& net, const Symbol& x, const std::string& name) {
    return net.activation(net.norm(x, name + "bn"), name + "relu");
}

Symbol bottleneck(ApplicationBuilder& net, const Symbol& given, const std::string& name, Index filters, Index stride,
                  bool projects) {
    const Symbol shortcut =
        projects ? net.norm(net.conv(given, name + "0_conv", 4 * filters, {1, stride}, true), name + "0_bn") : given;
    Symbol x = rectified(net, net.conv(given, name + "1_conv", filters, {1, stride}, true), name + "1_");
    x = rectified(net, net.conv(x, name + "2_conv", filters, {3}, true), name + "2_");
    x = net.norm(net.conv(x, name + "3_conv", 4 * filters, {}, true), name + "3_bn");
    return net.activation(net.merge("Add", name + "add", {shortcut, x}), name + "out");
}

Symbol preactivatedBottleneck(ApplicationBuilder& net, const Symbol& given, const std::string& name, Index filters,
                              Index stride, bool projects) {
    Symbol x = rectified(net, given, name + "preact_");
    const Symbol shortcut = projects     ? net.conv(x, name + "0_conv", 4 * filters, {}, true)
                            : stride > 1 ? net.pool(given, "", {1, stride, false})
                                         : given;
    x = net.pad(rectified(net, net.conv(x, name + "1_conv", filters), name + "1_"), name + "2_pad", 1, 1);
    x = rectified(net, net.conv(x, name + "2_conv", filters, {3, stride, false}), name + "2_");
    return net.merge("Add", name + "out", {shortcut, net.conv(x, name + "3_conv", 4 * filters, {}, true)});
}

Value resNet(Call& call, const BlockCounts& counts, bool isV2, const std::string& name) {
    ApplicationBuilder net(call, {isV2 ? "resnet_v2" : "resnet", isV2 ? Pixels::Tf : Pixels::Caffe});
    Symbol x = net.conv(net.pad(net.input(), "conv1_pad", 3, 3), "conv1_conv", 64, {7, 2, false}, true);
    x = net.pool(net.pad(isV2 ? x : rectified(net, x, "conv1_"), "pool1_pad", 1, 1), "pool1_pool", {3, 2, false});
    for (int stage = 0; stage < 4; ++stage) {
        for (int block = 1; block <= counts[stage]; ++block) {
            // The first version halves the sides as a stage begins, and the second as it ends.
            const bool halves = isV2 ? block == counts[stage] && stage < 3 : block == 1 && stage > 0;
            x = (isV2 ? preactivatedBottleneck : bottleneck)(net, x, fmt::format("conv{}_block{}_", stage + 2, block),
                                                             Index{64} << stage, halves ? 2 : 1, block == 1);
        }
    }
    return net.finish(net.predictions(net.pooled(isV2 ? rectified(net, x, "post_") : x, true)), name);
}

Value denseNet(Call& call, const BlockCounts& counts, const std::string& name) {
    ApplicationBuilder net(call, {"densenet", Pixels::Torch});
    Symbol x = rectified(net, net.conv(net.pad(net.input(), "", 3, 3), "conv1_conv", 64, {7, 2, false}), "conv1_");
    x = net.pool(net.pad(x, "", 1, 1), "pool1", {3, 2, false});
    for (int stage = 0; stage < 4; ++stage) {
        for (int block = 1; block <= counts[stage]; ++block) {
            const std::string own = fmt::format("conv{}_block{}_", stage + 2, block);
            const Symbol narrow = net.conv(rectified(net, x, own + "0_"), own + "1_conv", 128);
            const Symbol added = net.conv(rectified(net, narrow, own + "1_"), own + "2_conv", 32, {3});
            x = net.merge("Concatenate", own + "concat", {x, added});
        }
        const std::string own = stage < 3 ? fmt::format("pool{}_", stage + 2) : "";
        x = rectified(net, x, own);
        if (stage < 3)
            x = net.pool(net.conv(x, own + "conv", net.channelsOf(x) / 2), own + "pool", {2, 2, false}, true);
    }
    return net.finish(net.predictions(net.pooled(x, true)), name);
}

} // namespace

void defineStacks(const Definer& define) {
    for (const int depth : {16, 19})
        defineApplication(define, fmt::format("VGG{}", depth), fmt::format("vgg{}", depth), usualParameters,
                          [depth](Call& call) { return vgg(call, depth); });
    using Sizes = std::initializer_list<std::pair<int, BlockCounts>>;
    for (const auto& size : Sizes{{50, {3, 4, 6, 3}}, {101, {3, 4, 23, 3}}, {152, {3, 8, 36, 3}}}) {
        for (const bool isV2 : {false, true}) {
            const std::string name = fmt::format("ResNet{}{}", size.first, isV2 ? "V2" : "");
            const char* modules = isV2 ? "resnet_v2" : size.first == 50 ? "resnet resnet50" : "resnet";
            defineApplication(define, name, modules, usualParameters,
                              [=](Call& call) { return resNet(call, size.second, isV2, lowered(name)); });
        }
    }
    for (const auto& size : Sizes{{121, {6, 12, 24, 16}}, {169, {6, 12, 32, 32}}, {201, {6, 12, 48, 32}}}) {
        const std::string name = fmt::format("DenseNet{}", size.first);
        defineApplication(define, name, "densenet", usualParameters,
                          [=](Call& call) { return denseNet(call, size.second, lowered(name)); });
    }
}

} // namespace shapescope::keras
