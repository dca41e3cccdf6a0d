#include "core/ops/keras/applications/builder.h"

// InceptionV3, InceptionResNetV2 and Xception.

namespace shapescope::keras {
namespace {

struct Kernels {
    Index filters;
    Footprint window = {};
};

constexpr Footprint halving{3, 2, false};

Footprint across(Index length) {
    return {1, 1, true, length};
}

Footprint down(Index length) {
    return {length, 1, true, 1};
}

/// Layers without a name are numbered as they are made, so branches are listed in braces, which keep their order.
class Branches {
public:
    Branches(ApplicationBuilder& net, Symbol from) : m_net(net), m_from(std::move(from)) {}

    Symbol operator()(std::initializer_list<Kernels> convolutions) const {
        Symbol x = m_from;
        for (const Kernels& one : convolutions)
            x = m_net.activation(m_net.norm(m_net.conv(x, "", one.filters, one.window), "", false), "");
        return x;
    }
    Symbol averaged(Index filters) const { return Branches(m_net, m_net.pool(m_from, "", {3}, true))({{filters}}); }
    Symbol halved() const { return m_net.pool(m_from, "", halving); }

private:
    ApplicationBuilder& m_net;
    Symbol m_from;
};

Symbol inceptionStem(ApplicationBuilder& net) {
    const Symbol x = Branches(net, net.input())({{32, halving}, {32, {3, 1, false}}, {64, {3}}});
    return net.pool(Branches(net, net.pool(x, "", halving))({{80}, {192, {3, 1, false}}}), "", halving);
}

Symbol firstMixture(ApplicationBuilder& net, const Symbol& x, const std::string& name, Index direct, Index pooled) {
    const Branches of(net, x);
    return net.merge("Concatenate", name,
                     {of({{direct}}), of({{48}, {64, {5}}}), of({{64}, {96, {3}}, {96, {3}}}), of.averaged(pooled)});
}

Value inceptionV3(Call& call) {
    ApplicationBuilder net(call, {"inception_v3", Pixels::Tf, 299, 75});
    Symbol x = inceptionStem(net);
    int number = 0;
    const auto next = [&] { return fmt::format("mixed{}", number++); };
    for (const Index pooled : {32, 64, 64})
        x = firstMixture(net, x, next(), 64, pooled);
    const Branches early(net, x);
    x = net.merge("Concatenate", next(),
                  {early({{384, halving}}), early({{64}, {96, {3}}, {96, halving}}), early.halved()});
    for (const Index n : {128, 160, 160, 192}) {
        const Branches of(net, x);
        x = net.merge("Concatenate", next(),
                      {of({{192}}), of({{n}, {n, across(7)}, {192, down(7)}}),
                       of({{n}, {n, down(7)}, {n, across(7)}, {n, down(7)}, {192, across(7)}}), of.averaged(192)});
    }
    const Branches late(net, x);
    x = net.merge("Concatenate", next(),
                  {late({{192}, {320, halving}}), late({{192}, {192, across(7)}, {192, down(7)}, {192, halving}}),
                   late.halved()});
    const auto forked = [&](const Symbol& from, const std::string& name) {
        const Branches of(net, from);
        return net.merge("Concatenate", name, {of({{384, across(3)}}), of({{384, down(3)}})});
    };
    for (const char* inner : {"mixed9_0", "mixed9_1"}) {
        const Branches of(net, x);
        x = net.merge("Concatenate", next(),
                      {of({{320}}), forked(of({{384}}), inner), forked(of({{448}, {384, {3}}}), ""), of.averaged(192)});
    }
    return net.finish(net.predictions(net.pooled(x, net.hasTop())), "inception_v3");
}

Value inceptionResNetV2(Call& call) {
    ApplicationBuilder net(call, {"inception_resnet_v2", Pixels::Tf, 299, 75});
    Symbol x = firstMixture(net, inceptionStem(net), "mixed_5b", 96, 64);
    const auto residuals = [&](int side, int count) {
        for (int block = 1; block <= count; ++block) {
            const Branches of(net, x);
            const std::string name = fmt::format("block{}_{}_", side, block);
            const Symbol mixed =
                net.merge("Concatenate", name + "mixed",
                          side == 35 ? std::vector{of({{32}}), of({{32}, {32, {3}}}), of({{32}, {48, {3}}, {64, {3}}})}
                          : side == 17 ? std::vector{of({{192}}), of({{128}, {160, across(7)}, {192, down(7)}})}
                                       : std::vector{of({{192}}), of({{192}, {224, across(3)}, {256, down(3)}})});
            const Symbol added = net.conv(mixed, name + "conv", net.channelsOf(x), {}, true);
            x = net.ownLayer("CustomScaleLayer", "", Value::list(std::vector{x, added}));
            x = side == 8 && block == count ? x : net.activation(x, name + "ac");
        }
    };
    residuals(35, 10);
    const Branches early(net, x);
    x = net.merge("Concatenate", "mixed_6a",
                  {early({{384, halving}}), early({{256}, {256, {3}}, {384, halving}}), early.halved()});
    residuals(17, 20);
    const Branches late(net, x);
    x = net.merge("Concatenate", "mixed_7a",
                  {late({{256}, {384, halving}}), late({{256}, {288, halving}}),
                   late({{256}, {288, {3}}, {320, halving}}), late.halved()});
    residuals(8, 10);
    x = net.activation(net.norm(net.conv(x, "conv_7b", 1536), "conv_7b_bn", false), "conv_7b_ac");
    return net.finish(net.predictions(net.pooled(x, net.hasTop())), "inception_resnet_v2");
}

Value xception(Call& call) {
    ApplicationBuilder net(call, {"xception", Pixels::Tf, 299, 71});
    Symbol x = net.input();
    for (const Index i : {1, 2}) {
        const std::string name = fmt::format("block1_conv{}", i);
        x = net.activation(net.norm(net.conv(x, name, 32 * i, {3, 3 - i, false}), name + "_bn"), name + "_act");
    }
    for (int block = 2; block <= 13; ++block) {
        const Index filters = block <= 3 ? 64 * (2 * block - 2) : block == 13 ? 1024 : 728;
        const bool halves = block <= 4 || block == 13;
        const Symbol shortcut = halves ? net.norm(net.conv(x, "", filters, {1, 2}), "") : x;
        for (int i = 1; i <= (halves ? 2 : 3); ++i) {
            const std::string name = fmt::format("block{}_sepconv{}", block, i);
            x = block == 2 && i == 1 ? x : net.activation(x, name + "_act");
            x = net.norm(net.separable(x, name, block == 13 && i == 1 ? 728 : filters, {3}), name + "_bn");
        }
        x = net.merge("Add", "", {halves ? net.pool(x, fmt::format("block{}_pool", block), {3, 2}) : x, shortcut});
    }
    for (const Index i : {1, 2}) {
        const std::string name = fmt::format("block14_sepconv{}", i);
        x = net.activation(net.norm(net.separable(x, name, 1024 + 512 * i, {3}), name + "_bn"), name + "_act");
    }
    return net.finish(net.predictions(net.pooled(x, net.hasTop())), "xception");
}

} // namespace

void defineInceptions(const Definer& define) {
    defineApplication(define, "InceptionV3", "inception_v3", usualParameters, inceptionV3);
    defineApplication(define, "InceptionResNetV2", "inception_resnet_v2", usualParameters, inceptionResNetV2);
    defineApplication(define, "Xception", "xception", usualParameters, xception);
}

} // namespace shapescope::keras
