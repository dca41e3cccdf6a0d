#include "tests/support/example_files.h"

#include "core/formats/example.h"
#include "core/formats/image.h"
#include "core/formats/tfrecord.h"

#include <fmt/core.h>

namespace shapescope::testing {
namespace {

/// Each colour is a smooth slope of its own.
std::uint8_t pixel(int image, int y, int x, int colour) {
    return static_cast<std::uint8_t>(image + colour * 60 + (colour == 1 ? 31 - y : y) * 2 + x);
}

std::string photo(int number) {
    const int height = 12 + number;
    Tensor image = Tensor::allocate(DType::UInt8, {height, 16, 3});
    for (int i = 0; i < image.size(); ++i)
        image.mutableData<std::uint8_t>()[i] = pixel(number, i / 48, i / 3 % 16, i % 3);
    return encodePng(image);
}

} // namespace

void writeExampleFiles(const Scratch& folder) {
    folder.write("rows.csv", "weight,label\n1.5,0\n2.5,1\n3.5,0\n4.5,1\n");

    std::string records;
    std::string images;
    for (int record = 0; record < 20; ++record) {
        const std::vector<std::pair<std::string, std::string>> features{
            {"label", encodeFeature(Tensor::scalar(Index{record % 2}))},
            {"prices", encodeFeature(Tensor::vector<float>({1, 2, static_cast<float>(record)}))}};
        records += framedRecord(encodeField(1, encodeEntries(features)));
        images += static_cast<char>(record % 10);
        for (int i = 0; i < 3072; ++i)
            images += static_cast<char>(pixel(record, i / 32 % 32, i % 32, i / 1024));
    }
    folder.write("shop.tfrecord", records);
    folder.write("images.bin", images);

    for (const char* root : {"photos", "downloads"})
        for (int number = 0; number < 8; ++number)
            folder.write(fmt::format("{}/{}/{}.png", root, number < 4 ? "cat" : "dog", number), photo(number));
    folder.write("downloads/cat/8.webp", "RIFF");
}

} // namespace shapescope::testing
