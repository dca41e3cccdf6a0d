#include "core/ops/keras/image_changes.h"
#include "core/ops/random/distributions.h"
#include "core/trace/tracer.h"

// The layers that are made of other augmentations.

namespace shapescope::keras {
namespace {

/// How many of `policyChanges` leave brightness, colour, contrast and sharpness alone.
constexpr std::size_t plainChanges = 7;
/// How many of them move pixels.
constexpr std::ptrdiff_t warpCount = 3;
constexpr Index mostPolicySteps = 1'000;

std::vector<ImageChange> policyChanges(const Call& call, bool takesNearest) {
    const Range factor = Range::within(call, "factor", 0, 1), limits(call, "value_range");
    const Sampler sampler(Sampler::Fill::Reflect, takesNearest, 0);
    return {shear(sampler, factor, factor),
            translation(sampler, factor, factor),
            rotation(sampler, factor),
            posterization({1, std::max(1.0, std::floor(8 * factor.high))}, limits),
            solarization(factor, factor, limits),
            [limits](const Tensor& images, Draws&) { return autoContrast(images, limits); },
            [limits](const Tensor& images, Draws&) { return equalized(images, limits, 256); },
            brightness(factor, limits),
            colourDegeneration(factor, limits),
            contrast(factor, limits),
            sharpness(factor, limits)};
}

Index stepCount(const Call& call, const char* parameter) {
    const Index count = call.integer(parameter);
    if (count > mostPolicySteps)
        throw Error(code::LimitExceeded, "{} can be at most {}", parameter, mostPolicySteps)
            .blaming(valueOf(parameter));
    return count;
}

Behaviour randAugment(Call& call) {
    const auto picking = [count = stepCount(call, "num_ops")](std::vector<ImageChange> changes) {
        return [count, changes = std::move(changes)](Tensor images, Draws& draws) {
            // A change that is picked twice does the same twice.
            const std::uint64_t key = draws.longWord();
            for (Index step = 0; step < count; ++step) {
                const std::uint64_t picked = draws.below(changes.size());
                Draws own(key, picked);
                images = changes[picked](images, own);
            }
            return images;
        };
    };
    std::vector<ImageChange> ofMasks = policyChanges(call, true);
    std::fill(ofMasks.begin() + warpCount, ofMasks.end(), [](const Tensor& masks, Draws&) { return masks; });
    return augmenting(call, picking(policyChanges(call, Sampler::takesNearest(call))), picking(std::move(ofMasks)));
}

Behaviour augMix(Call& call) {
    const std::vector<ImageChange> changes = policyChanges(call, Sampler::takesNearest(call));
    const std::size_t choices = call.flag("all_ops") ? changes.size() : plainChanges;
    // Keras picks these in Python, so once for a traced function.
    Draws picks(call.environment().seed, call.tracer().nextRandomIdentity());
    std::vector<std::vector<ImageChange>> chains(std::max<Index>(0, stepCount(call, "num_chains")));
    for (std::vector<ImageChange>& chain : chains)
        for (Index depth = stepCount(call, "chain_depth"); depth > 0; --depth)
            if (const std::uint64_t picked = picks.below(choices + 1); picked < choices)
                chain.push_back(changes[picked]);
    return augmenting(call, [chains, alpha = concentrationOf(call),
                             limits = Range(call, "value_range")](const Tensor& images, Draws& draws) {
        std::vector<double> mixed(images.size());
        double total = 0;
        for (const std::vector<ImageChange>& chain : chains) {
            const double weight = drawGamma(alpha, draws) + 1e-300;
            Tensor changed = images;
            for (const ImageChange& change : chain)
                changed = change(changed, draws);
            for (Index i = 0; i < images.size(); ++i)
                mixed[i] += weight * changed.data<float>()[i];
            total += weight;
        }
        const double kept = drawBeta(alpha, draws), share = total > 0 ? (1 - kept) / total : 0;
        Tensor result = Tensor::allocate(DType::Float32, images.shape());
        for (Index i = 0; i < images.size(); ++i)
            result.mutableData<float>()[i] = limits.clamp(kept * images.data<float>()[i] + share * mixed[i]);
        return result;
    });
}

Behaviour colourJitter(Call& call) {
    const Range limits(call, "value_range");
    std::vector<ImageChange> changes;
    if (call.has("brightness_factor"))
        changes.push_back(brightness({call, "brightness_factor"}, limits));
    if (call.has("contrast_factor"))
        changes.push_back(contrast(Range::within(call, "contrast_factor", 0, 1), limits));
    if (call.has("saturation_factor"))
        changes.push_back(saturation(Range::within(call, "saturation_factor", -1, 1), limits));
    if (call.has("hue_factor"))
        changes.push_back(hueShift(Range::within(call, "hue_factor", 0, 1), limits));
    return augmenting(call, [changes](Tensor images, Draws& draws) {
        for (const ImageChange& change : changes)
            images = change(images, draws);
        return images;
    });
}

} // namespace

void defineAugmentationPolicies(const Definer& define) {
    defineLayer(define.as(OpKind::Warp, Trait::Random), "RandAugment",
                "value_range=(0, 255), num_ops=2, factor=0.5, interpolation='bilinear', seed=None, data_format=None",
                "Makes a few of eleven changes, the same ones for a whole batch.", randAugment);
    defineLayer(define.as(OpKind::Warp, Trait::Random), "AugMix",
                "value_range=(0, 255), num_chains=3, chain_depth=3, factor=0.3, alpha=1.0, all_ops=True, "
                "interpolation='bilinear', seed=None, data_format=None",
                "Blends images with several changed copies of them.", augMix);
    defineLayer(define.as(OpKind::Colour, Trait::Random), "RandomColorJitter",
                "value_range=(0, 255), brightness_factor=None, contrast_factor=None, saturation_factor=None, "
                "hue_factor=None, seed=None, data_format=None",
                "Changes brightness, contrast, saturation and hue in turn.", colourJitter);
}

} // namespace shapescope::keras
