#include "tests/support/fault_files.h"

#include "core/formats/example.h"
#include "core/formats/image.h"
#include "core/formats/npy.h"
#include "core/formats/tfrecord.h"

#include <fmt/core.h>
#include <zlib.h>

#include <cmath>

namespace shapescope::testing {
namespace {

using Entries = std::vector<std::pair<std::string, std::string>>;

/// Smooth waves over the whole range of a byte, with a phase for each colour.
std::uint8_t wavePixel(int image, Index y, Index x, Index colour) {
    return static_cast<std::uint8_t>(128 + 127 * std::sin(image + 2.0 * colour + y / 7.0 + x / 11.0));
}

Tensor drawnImage(int number, Index height, Index width, Index channels) {
    Tensor image = Tensor::allocate(DType::UInt8, {height, width, channels});
    for (Index i = 0; i < image.size(); ++i)
        image.mutableData<std::uint8_t>()[i] =
            wavePixel(number, i / channels / width, i / channels % width, i % channels);
    return image;
}

std::string bytesOf(const Tensor& pixels) {
    return {reinterpret_cast<const char*>(pixels.data<std::uint8_t>()), static_cast<std::size_t>(pixels.size())};
}

std::string number(Index value) {
    return encodeFeature(Tensor::scalar(value));
}

std::string text(const std::string& value) {
    return encodeFeature(Tensor::scalar(Bytes(value)));
}

std::string reals(std::size_t count, int start) {
    std::vector<float> values(count);
    for (float& value : values)
        value = 1.5F + static_cast<float>(start++ % 7);
    return encodeFeature(Tensor::vector(values));
}

void writeArrays(const Scratch& folder) {
    std::string images = npyHeader(DType::UInt8, {100, 32, 32, 3});
    std::string labels = npyHeader(DType::Int64, {100});
    std::string cifar;
    for (int record = 0; record < 100; ++record) {
        images += bytesOf(drawnImage(record, 32, 32, 3));
        labels += static_cast<char>(record * 37 % 100) + std::string(7, '\0');
        cifar += static_cast<char>(record * 7 % 10);
        for (int i = 0; i < 3072; ++i)
            cifar += static_cast<char>(wavePixel(record, i / 32 % 32, i % 32, i / 1024));
    }
    folder.write("images.npy", images);
    folder.write("labels.npy", labels);
    folder.write("cifar-10-batches-bin/test_batch.bin", cifar);
}

void writePhotos(const Scratch& folder) {
    constexpr const char* classes[] = {"bottle", "camel", "rose"};
    std::string listing;
    std::string records;
    for (int i = 0; i < 24; ++i) {
        const std::string name = fmt::format("{}/{}.png", classes[i / 8], i % 8);
        const Tensor photo = drawnImage(i, 24 + i % 3 * 2, 36 - i % 2 * 4, 3);
        folder.write("photos/" + name, encodePng(photo));
        folder.write("mixed/" + name, encodePng(drawnImage(i, 16, 16, i == 5 ? 1 : 3)));
        listing += fmt::format("photos/{}, {}\n", name, i / 8);
        const Entries features{{"png", text(encodePng(photo))},
                               {"raw", text(bytesOf(photo))},
                               {"height", number(photo.dim(0))},
                               {"width", number(photo.dim(1))},
                               {"label", number(i / 8)}};
        records += framedRecord(encodeField(1, encodeEntries(features)));
    }
    folder.write("labels.csv", listing);
    folder.write("photos.tfrecord", records);
}

void writeTexts(const Scratch& folder) {
    constexpr const char* words[] = {"a", "small", "red", "camel", "sits", "over", "today"};
    std::string numbers;
    std::string table = "id,age,height,weight,city,label\n";
    std::string sentences;
    for (int i = 0; i < 30; ++i) {
        numbers += fmt::format("{:.2f},{:.2f},{:.2f},{:.2f},{}\n", std::sin(i + 1), std::cos(i + 1),
                               std::sin(2 * i + 1), std::cos(3 * i + 1), i * 5 % 3);
        table += fmt::format("{},{},1.{},{}.5,{},{}\n", i, 20 + i, 51 + i, 60 + i, i % 2 ? "Oslo" : "São Paulo",
                             (i + 1) % 3);
        for (int word = 0; word < 3 + i * 5 % 7; ++word)
            sentences += std::string(word > 0 ? " " : "") + words[(i + word) % 7];
        sentences += '\n';
    }
    folder.write("numbers.csv", numbers);
    folder.write("table.csv", table);
    folder.write("sentences.txt", sentences);
}

void writeExamples(const Scratch& folder) {
    std::string purchases;
    std::string sequences;
    for (int i = 0; i < 30; ++i) {
        const Entries features{{"label", number(i % 3)}, {"size", reals(3, i)}, {"prices", reals((i + 3) % 6, i)}};
        purchases += framedRecord(encodeField(1, encodeEntries(features)));
        std::string frames;
        for (int step = 0; step < 2 + i % 4; ++step)
            frames += encodeField(1, reals(7, step));
        sequences += framedRecord(encodeField(1, encodeEntries(Entries{{"label", number(i % 3)}})) +
                                  encodeField(2, encodeEntries(Entries{{"frames", frames}})));
    }
    folder.write("sequences.tfrecord", sequences);
    folder.write("purchases.tfrecord", purchases);
    gzFile packed = gzopen(folder.path("purchases.tfrecord.gz").c_str(), "wb");
    gzfwrite(purchases.data(), 1, purchases.size(), packed);
    gzclose(packed);
}

} // namespace

void writeFaultFiles(const Scratch& folder) {
    writeArrays(folder);
    writePhotos(folder);
    writeTexts(folder);
    writeExamples(folder);
}

} // namespace shapescope::testing
