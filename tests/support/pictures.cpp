#include "tests/support/pictures.h"

#include "core/base/random.h"
#include "core/formats/image.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace shapescope::testing {

Tensor madeUpPhoto(std::uint64_t seed) {
    Random random(seed);
    std::array<double, 1024> shades{};
    for (int wave = 0; wave < 10; ++wave) {
        const double across = random.normal() / 3, down = random.normal() / 3, phase = random.normal() * 9;
        for (int y = 0; y < 32; ++y)
            for (int x = 0; x < 32; ++x)
                shades[y * 32 + x] += 17 * std::sin(across * x + down * y + phase);
    }
    Tensor photo = Tensor::allocate(DType::UInt8, {32, 32, 3});
    auto* pixel = photo.mutableData<std::uint8_t>();
    for (const double shade : shades)
        for (const double level = shade + static_cast<double>(random.below(24)); const int tint : {120, 105, 90})
            *pixel++ = static_cast<std::uint8_t>(std::clamp(level + tint, 0.0, 255.0));
    return photo;
}

void writePets(const Scratch& folder) {
    std::uint64_t seed = 0;
    for (const auto& [name, count] : {std::pair("train/cat", 30),
                                      {"train/dog", 12},
                                      {"train/owl", 4},
                                      {"val/cat", 4},
                                      {"val/dog", 4},
                                      {"val/owl", 4}})
        for (int i = 0; i < count; ++i)
            folder.write(fmt::format("pets/{}/{}.png", name, i), encodePng(madeUpPhoto(seed++)));
    folder.write("pets/train/cat/copy.png", encodePng(madeUpPhoto(0)));
    folder.write("pets/train/dog/mislabelled.png", encodePng(madeUpPhoto(1)));
    folder.write("pets/train/dog/black.png", encodePng(Tensor::zeros(DType::UInt8, {32, 32, 3})));
    folder.write("pets/train/dog/broken.png", "<html>404</html>");
    folder.write("pets/val/cat/leak.jpg", encodeJpeg(madeUpPhoto(2), {.quality = 80}));
}

} // namespace shapescope::testing
