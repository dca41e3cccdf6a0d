#include "core/ops/keras/applications/builder.h"

// NASNet: cells that each read the two before them.

namespace shapescope::keras {
namespace {

class NasCell {
public:
    /// `kind` is "normal" or "reduction".
    NasCell(ApplicationBuilder& net, std::string kind, std::string id, Index filters)
        : m_net(net), m_kind(std::move(kind)), m_id(std::move(id)), m_filters(filters) {}

    Symbol normal(const Symbol& last, const Symbol& earlier) const {
        const Symbol p = adjusted(earlier, last), h = squeezed(last);
        const auto averaged = [&](const Symbol& x, const char* name) { return m_net.pool(x, own(name), {3}, true); };
        return m_net.merge("Concatenate", own("concat"),
                           {p, sum("add_1", {separable(h, "left1", 5), separable(p, "right1", 3)}),
                            sum("add_2", {separable(p, "left2", 5), separable(p, "right2", 3)}),
                            sum("add_3", {averaged(h, "left3"), p}),
                            sum("add_4", {averaged(p, "left4"), averaged(p, "right4")}),
                            sum("add_5", {separable(h, "left5", 3), h})});
    }

    Symbol reduction(const Symbol& last, const Symbol& earlier) const {
        const Symbol p = earlier ? adjusted(earlier, last) : last, h = squeezed(last);
        const Symbol padded = m_net.padToHalve(h, own("pad_1"), 3);
        const auto halved = [&](const char* name, bool averages) {
            return m_net.pool(padded, own(name), {3, 2, false}, averages);
        };
        const Symbol first = sum("add_1", {separable(h, "left1", 5, 2), separable(p, "right1", 7, 2)});
        const Symbol second = sum("add_2", {halved("left2", false), separable(p, "right2", 7, 2)});
        return m_net.merge("Concatenate", own("concat"),
                           {second, sum("add3", {halved("left3", true), separable(p, "right3", 5, 2)}),
                            m_net.merge("Add", "", {second, m_net.pool(first, own("left4"), {3}, true)}),
                            sum("add4", {separable(first, "left4", 3), halved("right5", false)})});
    }

private:
    std::string own(const char* part) const { return fmt::format("{}_{}_{}", m_kind, part, m_id); }
    Symbol sum(const char* part, const std::vector<Symbol>& terms) const {
        return m_net.merge("Add", own(part), terms);
    }
    Symbol squeezed(const Symbol& x) const {
        return m_net.norm(m_net.conv(m_net.activation(x, ""), own("conv_1"), m_filters), own("bn_1"));
    }

    Symbol separable(Symbol x, const char* part, Index kernel, Index stride = 1) const {
        for (int i = 1; i <= 2; ++i, stride = 1) {
            const auto name = [&](const char* role) {
                return fmt::format("separable_conv_{}_{}{}", i, role, own(part));
            };
            x = m_net.activation(x, "");
            x = stride == 2 ? m_net.padToHalve(x, name("pad_"), kernel) : x;
            x = m_net.norm(m_net.separable(x, name(""), m_filters, {kernel, stride, stride == 1}), name("bn_"));
        }
        return x;
    }

    /// Brings the earlier cell's result to the sides of the last one's, and to this one's channels.
    Symbol adjusted(const Symbol& earlier, const Symbol& last) const {
        const auto name = [&](std::string_view part) { return fmt::format("adjust_{}_{}", part, m_id); };
        // Keras compares the widths, and so overlooks a reduction where they are open.
        if (earlier.shape()[2].size == last.shape()[2].size)
            return m_net.channelsOf(earlier) == m_filters
                       ? earlier
                       : m_net.norm(m_net.conv(m_net.activation(earlier, ""), name("conv_projection"), m_filters),
                                    name("bn"));
        Symbol x = m_net.activation(earlier, name("relu_1"));
        std::vector<Symbol> halves;
        for (const std::string number : {"1", "2"}) {
            const Value front = Value::tuple({1, 0});
            if (!halves.empty())
                x = m_net.layer("Cropping2D", "", m_net.pad(x, "", 0, 1), {Value::tuple({front, front})});
            halves.push_back(m_net.conv(m_net.pool(x, name("avg_pool_" + number), {1, 2, false}, true),
                                        name("conv_" + number), m_filters / 2));
        }
        return m_net.norm(m_net.merge("Concatenate", "", halves), name("bn"));
    }

    ApplicationBuilder& m_net;
    std::string m_kind;
    std::string m_id;
    Index m_filters;
};

Value nasNet(Call& call, bool isLarge) {
    ApplicationBuilder net(call, {"nasnet", Pixels::Tf, isLarge ? 331 : 224, 32, !isLarge});
    const Index filters = isLarge ? 168 : 44;
    const int cells = isLarge ? 6 : 4;
    Symbol last = net.norm(net.conv(net.input(), "stem_conv1", isLarge ? 96 : 32, {3, 2, false}), "stem_bn1"), earlier;
    for (const Index i : {1, 2})
        earlier = std::exchange(
            last, NasCell(net, "reduction", fmt::format("stem_{}", i), filters * i / 4).reduction(last, earlier));
    for (int stage = 0; stage < 3; ++stage) {
        if (stage > 0) {
            const NasCell cell(net, "reduction", fmt::format("reduce_{}", stage * cells), filters << stage);
            const Symbol before = std::exchange(last, cell.reduction(last, earlier));
            earlier = isLarge ? earlier : before;
        }
        for (int i = 0; i < cells; ++i) {
            const NasCell cell(net, "normal", std::to_string(stage * cells + i + (stage > 0)), filters << stage);
            earlier = std::exchange(last, cell.normal(last, earlier));
        }
    }
    return net.finish(net.predictions(net.pooled(net.activation(last, ""), false)),
                      isLarge ? "nasnet_large" : "nasnet_mobile");
}

} // namespace

void defineNasNets(const Definer& define) {
    for (const bool isLarge : {false, true})
        defineApplication(define, isLarge ? "NASNetLarge" : "NASNetMobile", "nasnet",
                          "input_shape=None, include_top=True, weights='imagenet', input_tensor=None, pooling=None, "
                          "classes=1000, classifier_activation='softmax'",
                          [isLarge](Call& call) { return nasNet(call, isLarge); });
}

} // namespace shapescope::keras
