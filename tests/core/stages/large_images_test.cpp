// Large images take ways of their own, which give what the plain ways give.
#include "core/ops/image/resample.h"
#include "core/simd/kernels.h"
#include "tests/support/running.h"

#include <QTest>

using namespace shapescope;
using namespace shapescope::testing;

namespace {

Tensor noise(const Shape& shape, Random& random) {
    Tensor bytes = Tensor::allocate(DType::UInt8, shape);
    std::generate_n(bytes.mutableData<std::uint8_t>(), bytes.size(), [&] { return random.bits(); });
    return bytes;
}

/// Of an expression that is true.
bool holdsFor(const std::string& definitions, const std::string& mapped) {
    const std::string start = "raw = tf.cast(tf.random.stateless_uniform([90, 75, 3], [1, 2]) * 256, tf.uint8)\n";
    const Result result = ran(planOf(start + definitions + "\nds = D.from_tensors(raw).map(lambda x: " + mapped + ")"));
    return result.texts == ran(planOf("ds = D.from_tensors(True)")).texts;
}

} // namespace

class LargeImagesTest : public QObject {
    Q_OBJECT

private slots:
    void bytesAreResizedAsTheirFloatsAre() {
        Random random(0);
        const auto upTo = [&](Index most) { return 1 + static_cast<Index>(random.below(most)); };
        for (int i = 0; i < 300; ++i) {
            const Tensor images = noise({upTo(2), upTo(6), upTo(120), upTo(5)}, random);
            const Resampling resampling{.grid = static_cast<Resampling::Grid>(i % 3)};
            const Index height = upTo(6), width = upTo(120);
            QVERIFY(resized(images, height, width, resampling).bytes() ==
                    resized(castTo(images, DType::Float32), height, width, resampling).bytes());
        }
    }

    void aScalingMayWaitForTheOpsAfterIt() {
        for (const char* after :
             {"y", "tf.image.resize(y, [31, 40])", "tf.image.resize(y, [90, 75 + tf.shape(y)[0] * 0])",
              "tf.image.resize(y, [31, 140], 'nearest')", "tf.image.resize(y, [31, 40], 'bicubic')",
              "tf.image.resize(tf.image.flip_up_down(y), [100, 40]) + 1", "tf.image.resize_with_crop_or_pad(y, 50, 80)",
              "tf.image.central_crop(y, 0.5)", "tf.reshape(tf.transpose(y), [-1])", "tf.cast(y, tf.int32)",
              "tf.image.rot90(y) * [1.0, 2.0, 3.0]", "tf.image.per_image_standardization(y)"}) {
            for (const char* before : {"x", "tf.image.pad_to_bounding_box(x, 0, 0, 90, 80)[:, 5:]"}) {
                const std::string definitions = fmt::format(
                    "f = lambda x: (lambda y: {})(tf.cast({}, tf.float32) / 12.5 - 1)\neager = f(raw)", after, before);
                QVERIFY2(holdsFor(definitions, "tf.reduce_all(f(x) == eager)"), definitions.c_str());
            }
        }
    }

    void channelsAreMovedAsIfGathered() {
        for (const char* dtype : {"tf.uint8", "tf.float32", "tf.int64"}) {
            for (const int count : {2, 3, 4, 7}) {
                const std::string definitions = fmt::format(
                    "n = {}\nwide = lambda x: tf.cast(tf.reshape(tf.reshape(x, [-1])[:40 * 70 * n], [40, 70, n]), {})\n"
                    "places = tf.reshape(tf.range(40 * 70), [40, 70])\n"
                    "pixels = lambda x, at: tf.gather(tf.reshape(x, [-1, n]), at)",
                    count, dtype);
                for (const char* equation :
                     {"y[..., 1] == tf.gather(y, 1, axis=2)", "y[..., 1:] == tf.gather(y, tf.range(1, n), axis=2)",
                      "tf.concat([y, y[..., :1]], 2) == tf.gather(y, tf.range(n + 1) % n, axis=2)",
                      "tf.image.rot90(y) == pixels(y, tf.transpose(places)[::-1])",
                      "tf.transpose(y, [2, 0, 1])[n - 1] == tf.gather(y, n - 1, axis=2)"})
                    QVERIFY2(holdsFor(definitions, fmt::format("(lambda y: tf.reduce_all({}))(wide(x))", equation)),
                             (definitions + equation).c_str());
            }
        }
    }

    void marginsAreFilledAsIfPadded() {
        const std::string definitions =
            "wide = lambda x: tf.tile(tf.cast(x, tf.float32) + 1, [2, 2, 1])\n"
            "first = lambda y, *how: D.from_tensors(y).repeat(2).padded_batch(2, *how).get_single_element()[1]";
        for (const char* equation :
             {"tf.image.pad_to_bounding_box(y, 3, 5, 190, 170) == tf.pad(y - 7, [[3, 7], [5, 15], [0, 0]], "
              "constant_values=-7) + 7",
              "tf.image.pad_to_bounding_box(y, 0, 0, 181, 150) == tf.concat([y, 0 * y[:1]], 0)",
              "tf.image.resize_with_crop_or_pad(y, 182, 152)[::-1, 2:][:1] == 0",
              "first(y, [200, 151, 4], -1.0) == tf.pad(y, [[0, 20], [0, 1], [0, 1]], constant_values=-1)",
              "first(y, [None, None, None], -1.0) == y", "first(y[:, :0], [200, 150, 3], 2.0) == 2",
              "first(tf.as_string(y), [181, 151, 3], '-') == tf.pad(tf.as_string(y), [[0, 1], [0, 1], [0, 0]], "
              "constant_values='-')"})
            QVERIFY2(holdsFor(definitions, fmt::format("(lambda y: tf.reduce_all({}))(wide(x))", equation)), equation);
    }

    void bytesAreStandardisedAsWiderNumbersAre() {
        // The first item is as far from all others as it can be.
        for (const char* image : {"x", "tf.reshape(tf.minimum(tf.range(90_000), 1) * 255, [200, 150, 3])",
                                  "tf.reshape(255 - tf.minimum(tf.range(90_000), 1) * 255, [200, 150, 3])"}) {
            const std::string definitions =
                fmt::format("f = lambda x, dtype: tf.image.per_image_standardization(tf.cast({}, dtype))", image);
            QVERIFY2(holdsFor(definitions, "tf.reduce_all(f(x, tf.uint8) == f(x, tf.int32))"), image);
        }
    }

    void aTensorKeepsItsItemsWhileOthersTakeOverFreedMemory() {
        Random random(0);
        std::array<Tensor, 4> held;
        for (int turn = 0; turn < 60; ++turn) {
            Tensor& tensor = held[random.below(held.size())];
            QVERIFY(std::ranges::count(tensor.values<float>(), tensor.size()) == tensor.size());
            const auto size = static_cast<Index>((4 + random.below(9)) << 18) - Index{16} * (turn % 3);
            tensor = filled({size}, Tensor::scalar(static_cast<float>(size)));
        }
    }

    void everyTargetBlendsBytesAlike() {
        constexpr std::size_t count = 2 * simd::lanes;
        Random random(0);
        const Tensor row = noise({200}, random);
        for (const simd::Kernels& kernels : simd::supportedKernels()) {
            std::vector<std::int32_t> windows(count), lower(count), upper(count);
            std::vector<float> shares(count, 0.25F), out(count);
            std::ranges::generate(windows, [&] { return random.below(100); });
            for (auto* places : {&lower, &upper})
                std::ranges::generate(*places, [&] { return random.below(kernels.width * sizeof(float)); });
            kernels.blendBytes(out.data(), row.data<std::uint8_t>(),
                               {windows.data(), lower.data(), upper.data(), shares.data()}, count);
            for (std::size_t i = 0; i < count; ++i) {
                const Index window = windows[i / kernels.width];
                QCOMPARE(out[i], 0.75 * row.realAt(window + lower[i]) + 0.25 * row.realAt(window + upper[i]));
            }
        }
    }

    void everyTargetMultipliesMatricesExactly() {
        Random random(0);
        for (int i = 0; i < 40; ++i) {
            const std::size_t rows = random.below(15), inner = random.below(9), columns = random.below(40);
            const Tensor numbers = castTo(noise({500}, random), DType::Float32);
            const float *left = numbers.data<float>(), *right = left + rows * inner;
            std::vector<float> exact(rows * columns);
            for (std::size_t at = 0; at < exact.size(); ++at)
                for (std::size_t k = 0; k < inner; ++k)
                    exact[at] += left[at / columns * inner + k] * right[k * columns + at % columns];
            for (const simd::Kernels& kernels : simd::supportedKernels()) {
                std::vector<float> out(exact.size(), -1);
                kernels.multiply(out.data(), {left, right, rows, inner, columns});
                QVERIFY(out == exact);
            }
        }
    }
};

QTEST_GUILESS_MAIN(LargeImagesTest)
#include "large_images_test.moc"
