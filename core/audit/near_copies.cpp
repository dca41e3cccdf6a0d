#include "core/audit/near_copies.h"

#include "core/base/random.h"
#include "core/base/vectorised.h"

#include <algorithm>
#include <bit>
#include <numeric>

// The sketches are sorted by a few of their bits, several times over, and each meets those next to it. That gives each
// image its nearest few, of which the cells then decide.

namespace shapescope::auditing {
namespace {

constexpr int sortings = 20;
constexpr std::size_t neighboursMet = 8;
// In bits of a sketch: what may be a copy, and what only looks alike.
constexpr int copyDistance = 52;
constexpr int lookalikeDistance = 64;
// In levels of 255: what no two different pictures come within, and what a coarse JPEG leaves.
constexpr float sureMismatch = 1.8F;
constexpr float recodedMismatch = 4.8F;

struct Candidate {
    std::uint32_t image = 0;
    std::uint8_t distance = lookalikeDistance + 1;
    bool isMirrored = false;

    bool exists() const { return distance <= lookalikeDistance; }
};
/// Nearest first.
using Shortlist = std::array<Candidate, 8>;

void offerCandidate(Shortlist& list, Candidate candidate) {
    if (candidate.distance >= list.back().distance)
        return;
    auto place = std::find_if(list.begin(), list.end() - 1,
                              [&](const Candidate& known) { return known.exists() && known.image == candidate.image; });
    if (place->distance <= candidate.distance)
        return;
    for (; place != list.begin() && place[-1].distance > candidate.distance; --place)
        *place = place[-1];
    *place = candidate;
}

std::vector<Shortlist> shortlistsOf(const std::vector<LevelledPrint>& images, const Cancel& cancel) {
    // Entry 2i is image i, and the next its mirror image.
    std::vector<Sketch> sketches;
    sketches.reserve(images.size() * 2);
    for (const LevelledPrint& image : images)
        sketches.insert(sketches.end(), image.print->sketches.begin(), image.print->sketches.end());
    std::vector<Shortlist> lists(images.size());
    std::vector<std::uint64_t> keyed(sketches.size());
    std::vector<Sketch> sorted(sketches.size());
    std::array<int, 64> nibbles{};
    std::iota(nibbles.begin(), nibbles.end(), 0);
    Random random(0);
    for (int sorting = 0; sorting < sortings; ++sorting) {
        cancel.check();
        for (std::size_t i = 0; i < 8; ++i)
            std::swap(nibbles[i], nibbles[i + random.below(nibbles.size() - i)]);
        for (std::size_t entry = 0; entry < sketches.size(); ++entry) {
            std::uint64_t key = 0;
            for (const int nibble : std::span(nibbles).first(8))
                key = key << 4 | (sketches[entry][nibble / 16] >> nibble % 16 * 4 & 15);
            keyed[entry] = key << 32 | entry;
        }
        std::ranges::sort(keyed);
        for (std::size_t i = 0; i < keyed.size(); ++i)
            sorted[i] = sketches[static_cast<std::uint32_t>(keyed[i])];
        vectorised([&] {
            for (std::size_t i = 0; i < sorted.size(); ++i) {
                for (std::size_t j = i + 1; j < std::min(sorted.size(), i + 1 + neighboursMet); ++j) {
                    std::uint16_t distance = 0;
                    for (std::size_t word = 0; word < sorted[i].size(); ++word)
                        distance += std::popcount(sorted[i][word] ^ sorted[j][word]);
                    const auto one = static_cast<std::uint32_t>(keyed[i]), other = static_cast<std::uint32_t>(keyed[j]);
                    if (distance > lookalikeDistance || one / 2 == other / 2)
                        continue;
                    const bool isMirrored = one % 2 != other % 2;
                    offerCandidate(lists[one / 2], {other / 2, static_cast<std::uint8_t>(distance), isMirrored});
                    offerCandidate(lists[other / 2], {one / 2, static_cast<std::uint8_t>(distance), isMirrored});
                }
            }
        });
    }
    return lists;
}

bool mayBeCopy(const Mismatch& left) {
    return left.gain > 0.3F && left.gain < 3.3F && left.brightness <= 0.33F * left.slope &&
           left.colour <= 7 + left.brightness;
}

class CopyJudge {
public:
    CopyJudge(const std::vector<LevelledPrint>& images, const Cancel& cancel)
        : m_images(images), m_lists(shortlistsOf(images, cancel)), m_crowding(images.size(), -1) {}

    void addCopiesOf(std::uint32_t image, std::vector<NearPair>& pairs) {
        for (Candidate candidate : m_lists[image]) {
            if (candidate.distance > copyDistance)
                break;
            const auto isBack = [&](const Candidate& back) {
                return back.distance <= copyDistance && back.image == image;
            };
            if (candidate.image < image && std::ranges::any_of(m_lists[candidate.image], isBack))
                continue;
            if (const Mismatch left = measure(image, candidate); mayBeCopy(left) && standsOut(image, candidate, left))
                pairs.push_back({image, candidate.image, candidate.isMirrored});
        }
    }

private:
    Mismatch measure(std::uint32_t image, Candidate& candidate) const {
        const auto turned = [&](bool flip) { return mismatchOf(m_images[image], m_images[candidate.image], flip); };
        const Mismatch left = turned(candidate.isMirrored);
        if (left.brightness > 0.5F * left.slope || left.brightness <= sureMismatch)
            return left;
        // The sketches of a nearly symmetric image cannot tell which way round its copy is.
        const Mismatch other = turned(!candidate.isMirrored);
        candidate.isMirrored ^= other.brightness < left.brightness;
        return other.brightness < left.brightness ? other : left;
    }

    /// Where many images look alike, as centred digits and garments do, a copy must be much closer than they are.
    bool standsOut(std::uint32_t image, const Candidate& candidate, const Mismatch& left) {
        const bool isCrowded = m_lists[image].back().exists() || m_lists[candidate.image].back().exists();
        if (!isCrowded || left.brightness <= sureMismatch)
            return true;
        const float ratio = left.brightness <= recodedMismatch ? 0.5F : 0.3F;
        return left.brightness <= ratio * std::min(crowdingOf(image), crowdingOf(candidate.image));
    }

    /// The mismatch with the farthest image of a full shortlist.
    float crowdingOf(std::uint32_t image) {
        Candidate farthest = m_lists[image].back();
        if (m_crowding[image] < 0)
            m_crowding[image] = farthest.exists() ? measure(image, farthest).brightness : 255;
        return m_crowding[image];
    }

    const std::vector<LevelledPrint>& m_images;
    std::vector<Shortlist> m_lists;
    std::vector<float> m_crowding;
};

} // namespace

std::vector<NearPair> nearCopiesAmong(const std::vector<LevelledPrint>& images, const Cancel& cancel) {
    CopyJudge judge(images, cancel);
    std::vector<NearPair> pairs;
    for (std::uint32_t image = 0; image < images.size(); ++image) {
        cancel.check();
        judge.addCopiesOf(image, pairs);
    }
    return pairs;
}

} // namespace shapescope::auditing
