#include "core/base/text.h"
#include "core/ops/keras/applications/builder.h"

#include <cmath>

// Both versions of EfficientNet.

namespace shapescope::keras {
namespace {

struct EfficientStage {
    int blocks;
    int filters;
    Index expansion;
    Index stride;
    Index kernel = 3;
};

struct EfficientSize {
    const char* name;
    Index side;
    double width;
    double depth;
    int stem;
    std::span<const EfficientStage> stages;
};

constexpr EfficientStage firstStages[] = {{1, 16, 1, 1},     {2, 24, 6, 2},     {2, 40, 6, 2, 5}, {3, 80, 6, 2},
                                          {3, 112, 6, 1, 5}, {4, 192, 6, 2, 5}, {1, 320, 6, 1}};
constexpr EfficientStage baseStages[] = {{1, 16, 1, 1}, {2, 32, 4, 2},  {2, 48, 4, 2},
                                         {3, 96, 4, 2}, {5, 112, 6, 1}, {8, 192, 6, 2}};
constexpr EfficientStage smallStages[] = {{2, 24, 1, 1},  {4, 48, 4, 2},  {4, 64, 4, 2},
                                          {6, 128, 4, 2}, {9, 160, 6, 1}, {15, 256, 6, 2}};
constexpr EfficientStage mediumStages[] = {{3, 24, 1, 1},   {5, 48, 4, 2},   {5, 80, 4, 2}, {7, 160, 4, 2},
                                           {14, 176, 6, 1}, {18, 304, 6, 2}, {5, 512, 6, 1}};
constexpr EfficientStage largeStages[] = {{4, 32, 1, 1},   {7, 64, 4, 2},   {7, 96, 4, 2}, {10, 192, 4, 2},
                                          {19, 224, 6, 1}, {25, 384, 6, 2}, {7, 640, 6, 1}};

constexpr EfficientSize efficientSizes[] = {
    {"B0", 224, 1, 1, 32, firstStages},      {"B1", 240, 1, 1.1, 32, firstStages},
    {"B2", 260, 1.1, 1.2, 32, firstStages},  {"B3", 300, 1.2, 1.4, 32, firstStages},
    {"B4", 380, 1.4, 1.8, 32, firstStages},  {"B5", 456, 1.6, 2.2, 32, firstStages},
    {"B6", 528, 1.8, 2.6, 32, firstStages},  {"B7", 600, 2, 3.1, 32, firstStages},
    {"V2B0", 224, 1, 1, 32, baseStages},     {"V2B1", 240, 1, 1.1, 32, baseStages},
    {"V2B2", 260, 1.1, 1.2, 32, baseStages}, {"V2B3", 300, 1.2, 1.4, 32, baseStages},
    {"V2S", 384, 1, 1, 24, smallStages},     {"V2M", 480, 1, 1, 24, mediumStages},
    {"V2L", 480, 1, 1, 32, largeStages}};

Symbol swished(ApplicationBuilder& net, const Symbol& x, const std::string& name) {
    return net.activation(net.norm(x, name + "bn"), name + "activation", "swish");
}

Symbol squeezedAndExcited(ApplicationBuilder& net, const Symbol& x, const std::string& name, Index narrow) {
    const Index channels = net.channelsOf(x);
    Symbol gate = net.layer("GlobalAveragePooling2D", name + "squeeze", x);
    gate = net.layer("Reshape", name + "reshape", gate, {Value::tuple({1, 1, channels})});
    gate = net.layer("Conv2D", name + "reduce", gate, {narrow, 1, {"activation", Value("swish")}});
    gate = net.layer("Conv2D", name + "expand", gate, {channels, 1, {"activation", Value("sigmoid")}});
    return net.merge("Multiply", name + "excite", {x, gate});
}

Symbol invertedBlock(ApplicationBuilder& net, const Symbol& given, const std::string& name, const EfficientStage& stage,
                     bool isV2) {
    const Index channels = net.channelsOf(given);
    Symbol x = given;
    if (stage.expansion > 1)
        x = swished(net, net.conv(x, name + "expand_conv", channels * stage.expansion), name + "expand_");
    const bool isPadded = !isV2 && stage.stride == 2;
    x = net.depthwise(isPadded ? net.padToHalve(x, name + "dwconv_pad", stage.kernel) : x,
                      name + (isV2 ? "dwconv2" : "dwconv"), {stage.kernel, stage.stride, !isPadded});
    x = squeezedAndExcited(net, swished(net, x, name), name + "se_", channels / 4);
    return net.norm(net.conv(x, name + "project_conv", stage.filters), name + "project_bn");
}

Symbol fusedBlock(ApplicationBuilder& net, const Symbol& x, const std::string& name, const EfficientStage& stage) {
    const Footprint window{stage.kernel, stage.stride};
    if (stage.expansion == 1)
        return swished(net, net.conv(x, name + "project_conv", stage.filters, window), name + "project_");
    const Symbol wide = net.conv(x, name + "expand_conv", net.channelsOf(x) * stage.expansion, window);
    return net.norm(net.conv(swished(net, wide, name + "expand_"), name + "project_conv", stage.filters),
                    name + "project_bn");
}

Symbol scaledInput(ApplicationBuilder& net, bool isV2, bool isBase) {
    const auto channels = [](double red, double green, double blue) { return Value::list(Values{red, green, blue}); };
    if (isV2 && (!isBase || net.channelsOf(net.input()) != 3))
        return net.layer("Rescaling", "", net.input(), {1.0 / 128, -1.0});
    const Symbol unit = net.layer("Rescaling", "", net.input(), {1.0 / 255});
    if (isV2)
        return net.layer("Normalization", "", unit,
                         {{"mean", channels(0.485, 0.456, 0.406)}, {"variance", channels(0.0524, 0.0502, 0.0506)}});
    const Symbol x = net.layer("Normalization", "", unit);
    return net.isPretrained() ? net.layer("Rescaling", "", x, {channels(2.09, 2.113, 2.108)}) : x;
}

Value efficientNet(Call& call, const EfficientSize& size) {
    const std::string_view label = size.name;
    const bool isV2 = label.starts_with("V2"), isBase = label.starts_with("V2B");
    const bool scales = !isV2 || !call["include_preprocessing"].equals(false);
    const char* module = isV2 ? "efficientnet_v2" : "efficientnet";
    ApplicationBuilder net(call, scales ? Intake{module, Pixels::Levels, size.side}
                                        : Intake{"", isBase ? Pixels::Torch : Pixels::Tf, size.side});
    const auto widened = [&](int filters) {
        return isV2 ? static_cast<Index>(filters * size.width + 4) / 8 * 8 : roundedChannels(filters * size.width);
    };
    Symbol x = scales ? scaledInput(net, isV2, isBase) : net.input();
    x = net.conv(isV2 ? x : net.padToHalve(x, "stem_conv_pad", 3), "stem_conv", widened(size.stem), {3, 2, isV2});
    x = swished(net, x, "stem_");
    int number = 0;
    for (EfficientStage stage : size.stages) {
        ++number;
        stage.filters = static_cast<int>(widened(stage.filters));
        for (int block = 0; block < std::ceil(size.depth * stage.blocks); ++block, stage.stride = 1) {
            const Symbol given = x;
            const std::string name = fmt::format("block{}{}_", number, static_cast<char>('a' + block));
            x = isV2 && number <= 3 ? fusedBlock(net, x, name, stage) : invertedBlock(net, x, name, stage, isV2);
            if (stage.stride > 1 || net.channelsOf(given) != stage.filters)
                continue;
            x = number == 1 && block == 0 ? x : net.layer("Dropout", name + "drop", x, {0.1});
            x = net.merge("Add", name + "add", {x, given});
        }
    }
    x = net.pooled(swished(net, net.conv(x, "top_conv", widened(1280)), "top_"), true);
    x = net.hasTop() ? net.layer("Dropout", "top_dropout", x, {0.2}) : x;
    return net.finish(net.predictions(x),
                      isV2 ? "efficientnetv2-" + lowered(label.substr(2)) : "efficientnet" + lowered(label));
}

} // namespace

void defineEfficientNets(const Definer& define) {
    for (const EfficientSize& size : efficientSizes) {
        const bool isV2 = size.name[0] == 'V';
        defineApplication(define, fmt::format("EfficientNet{}", size.name), isV2 ? "efficientnet_v2" : "efficientnet",
                          fmt::format("{}{}", usualParameters, isV2 ? ", include_preprocessing=True" : ""),
                          [&size](Call& call) { return efficientNet(call, size); });
    }
}

} // namespace shapescope::keras
