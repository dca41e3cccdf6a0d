#include "core/ops/keras/image_changes.h"
#include "core/ops/random/distributions.h"
#include "core/ops/random/seeding.h"

#include <numeric>

// MixUp and CutMix, which mix each example of a batch with another.

namespace shapescope::keras {
namespace {

/// Mixes `other` into `image`, and gives the share of the image that is left.
using Mixer = std::function<double(float* image, const float* other, const image::Layout&, double alpha, Draws&)>;

Tensor randomOrder(Index count, Draws& draws) {
    std::vector<Index> order(count);
    std::iota(order.begin(), order.end(), 0);
    for (Index i = count; i > 1; --i)
        std::swap(order[i - 1], order[draws.below(i)]);
    return Tensor::vector(order);
}

/// The mixed images, the share that each keeps of itself, and the position of its partner.
std::array<Tensor, 3> mixedBatch(const Tensor& given, Draws draws, const Mixer& mixer, Range alphas) {
    requireRank("inputs", given, 3, 4);
    const image::Layout layout(given.shape());
    const Tensor partners = randomOrder(layout.count, draws);
    const double alpha = alphas.draw(draws);
    Tensor images = Tensor::allocate(DType::Float32, given.shape()),
           kept = Tensor::allocate(DType::Float32, {layout.count, 1});
    copyItems(images, 0, given, 0, images.size());
    for (Index i = 0; i < layout.count; ++i)
        kept.mutableData<float>()[i] = static_cast<float>(
            mixer(images.mutableData<float>() + i * layout.imageSize(),
                  given.data<float>() + partners.integerAt(i) * layout.imageSize(), layout, alpha, draws));
    return {images, kept, partners};
}

Behaviour mixing(Call& call, Range alphas, const Mixer& mixer) {
    // Gives what `mixedBatch` gives for the images, and then the masks if there are any.
    const auto mix = [generator = SeedGenerator::ofLayer(call), alphas, mixer](Call& inner, const Value& x,
                                                                               const Value* masks) {
        std::vector<Symbol> inputs{floatImages(inner, {inner, x})};
        const Dim count = inputs[0].rank() == 3 ? Dim(1) : inputs[0].shape()[0];
        std::vector<TensorType> types{
            {DType::Float32, inputs[0].shape()}, {DType::Float32, {count, 1}}, {DType::Int64, {count}}};
        if (masks)
            types.push_back({DType::Float32, inputs.emplace_back(floatImages(inner, {inner, *masks})).shape()});
        return emitSeeded(inner, generator->next(inner), inputs, std::move(types),
                          [alphas, mixer](Frame& in, Draws& draws) {
                              const std::array<Tensor, 3> results = mixedBatch(in[0], draws, mixer, alphas);
                              if (in.size() > 1)
                                  in.set(3, mixedBatch(in[1], draws, mixer, alphas)[0]);
                              for (int i = 0; i < 3; ++i)
                                  in.set(i, results[i]);
                          });
    };
    const auto together = [mix](Call& inner, const Value& example) {
        const std::vector<Symbol> mixed = mix(inner, *example.find("images"), example.find(masksKey));
        example.set("images", mixed[0]);
        if (mixed.size() > 3)
            example.set(masksKey, mixed[3]);
        if (example.find("labels") && mixed[0].rank() != 3) {
            const Term kept(inner, mixed[1]), labels(inner, *example.find("labels"));
            example.set("labels", labels * kept + labels.apply("tf.gather", {mixed[2]}) * (-kept + 1.0));
        }
    };
    return {.apply = [mix](Call& inner, const Term& x) { return mix(inner, x, nullptr)[0]; },
            .infer = floatImages,
            .applyTogether = together,
            .mixesLabels = true};
}

Behaviour mixUp(Call& call) {
    const double concentration = concentrationOf(call);
    return mixing(call, {concentration, concentration},
                  [](float* image, const float* other, const image::Layout& layout, double alpha, Draws& draws) {
                      const auto kept = static_cast<float>(drawBeta(alpha, draws));
                      for (Index i = 0; i < layout.imageSize(); ++i)
                          image[i] = kept * image[i] + (1 - kept) * other[i];
                      return kept;
                  });
}

Behaviour cutMix(Call& call) {
    return mixing(call, Range::within(call, "factor", 0, 1),
                  [](float* image, const float* other, const image::Layout& layout, double alpha, Draws& draws) {
                      const double kept = drawBeta(std::abs(alpha) + 1e-6, draws), side = std::sqrt(1 - kept);
                      const Range columns = randomStretch(layout.width, side, draws);
                      forEachInBox(layout, randomStretch(layout.height, side, draws), columns,
                                   [&](Index at) { image[at] = other[at]; });
                      return kept;
                  });
}

} // namespace

double concentrationOf(const Call& call) {
    const double alpha = call.real("alpha");
    if (!(alpha > 0) || std::isinf(alpha))
        throw unsupported("an alpha that is not a positive number");
    return alpha;
}

double drawBeta(double alpha, Draws& draws) {
    // Gamma numbers of a small shape underflow, so their logarithms are compared.
    const auto logGamma = [&] {
        const double larger = std::log(drawGamma(alpha + 1, draws));
        return larger + std::log(1 - draws.unit(DType::Float64)) / alpha;
    };
    const double first = logGamma();
    return 1 / (1 + std::exp(logGamma() - first));
}

void defineMixing(const Definer& define) {
    const Definer random = define.as(OpKind::Other, Trait::Random);
    defineLayer(random, "MixUp", "alpha=0.2, data_format=None, seed=None",
                "Blends each image of a batch with another, and their `labels` alike.", mixUp);
    defineLayer(random, "CutMix", "factor=1.0, seed=None, data_format=None",
                "Pastes a part of another image into each of a batch, and blends their `labels` by area.", cutMix);
}

} // namespace shapescope::keras
