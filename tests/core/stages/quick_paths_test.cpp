// Each quick way to a result gives what the plain way gives: fused arithmetic, vectors of any width, columns, and
// Shapescope's own part in decoding JPEGs and PNGs.
#include "core/formats/jpeg_part.h"
#include "core/formats/number_text.h"
#include "core/formats/png_rows.h"
#include "core/ops/random/draws.h"
#include "core/simd/kernels.h"
#include "tests/support/running.h"

#include <QTemporaryFile>
#include <QTest>
#include <jpeglib.h>

#include <charconv>
#include <cstdio>

using namespace shapescope;
using namespace shapescope::testing;

namespace {

std::string randomArithmetic(Random& random, int depth) {
    static constexpr std::array leaves{"x", "x", "y", "tf.cast(b, tf.float32)", "row", "column", "tf.constant(0.5)"};
    static constexpr std::array forms{"({0} + {1})",
                                      "({0} - {1})",
                                      "({0} * {1})",
                                      "({0} / {1})",
                                      "tf.maximum({0}, {1})",
                                      "tf.minimum({0}, {1})",
                                      "(lambda v: v * v - tf.floor(v))({0})",
                                      "tf.sqrt(tf.abs(-{0}))",
                                      "tf.round({0})",
                                      "tf.where({0} < {1}, x, {1})",
                                      "tf.cast(~({0} >= y) | tf.not_equal({1}, x) & (y > 0), tf.float32)"};
    if (depth == 0)
        return leaves[random.below(leaves.size())];
    const std::string first = randomArithmetic(random, depth - 1);
    const std::string second = randomArithmetic(random, static_cast<int>(random.below(depth)));
    return fmt::format(fmt::runtime(forms[random.below(forms.size())]), first, second);
}

bool isClose(float value, double exact, double tolerance) {
    const auto rounded = static_cast<float>(exact);
    return value == rounded || (std::isnan(value) && std::isnan(rounded)) || std::abs(value - exact) <= tolerance;
}

std::vector<std::string> accountOf(const Result& result) {
    std::vector<std::string> lines = result.texts;
    for (const FaultPtr& fault : result.failures)
        lines.push_back(fault->message + fault->witnesses.at(0).records.at(0).text());
    const StageObservation& source = result.observations.begin()->second;
    for (const ComponentObservation& seen : source.components)
        lines.push_back(fmt::format("{} {} {} {} {} {}", source.elements, seen.shapes.begin()->second, seen.least,
                                    seen.most, seen.sum, seen.valueCounts.size()));
    return lines;
}

/// Noise, which needs long codes too. `halving` is how many pixels share their colours, across and down.
std::string noisyJpeg(Random& random, int channels, std::array<int, 2> halving, int restartInterval) {
    jpeg_compress_struct encoder{};
    jpeg_error_mgr errors{};
    encoder.err = jpeg_std_error(&errors);
    jpeg_create_compress(&encoder);
    unsigned char* bytes = nullptr;
    unsigned long size = 0;
    jpeg_mem_dest(&encoder, &bytes, &size);
    encoder.image_height = 90 + random.below(20);
    encoder.image_width = 90 + random.below(20);
    encoder.input_components = channels;
    encoder.in_color_space = channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
    jpeg_set_defaults(&encoder);
    jpeg_set_quality(&encoder, 60 + static_cast<int>(random.below(41)), TRUE);
    encoder.optimize_coding = static_cast<boolean>(random.below(2));
    encoder.restart_interval = restartInterval;
    encoder.comp_info[0].h_samp_factor = halving[0];
    encoder.comp_info[0].v_samp_factor = halving[1];
    jpeg_start_compress(&encoder, TRUE);
    for (std::vector<JSAMPLE> row(std::size_t{encoder.image_width} * channels);
         encoder.next_scanline < encoder.image_height;) {
        std::ranges::generate(row, [&] { return random.bits(); });
        JSAMPROW start = row.data();
        jpeg_write_scanlines(&encoder, &start, 1);
    }
    jpeg_finish_compress(&encoder);
    jpeg_destroy_compress(&encoder);
    std::string file(reinterpret_cast<const char*>(bytes), size);
    std::free(bytes);
    return file;
}

/// The pixels, or else the error.
std::string outcomeOfDecoding(std::string_view file) {
    try {
        return std::string(decodeImage(file).bytes().view());
    } catch (const Error& error) {
        return error.message;
    }
}

} // namespace

class QuickPathsTest : public QObject {
    Q_OBJECT

private slots:
    void fusedArithmeticGivesWhatEagerArithmeticGives() {
        for (std::uint64_t seed = 0; seed < 60; ++seed) {
            Random random(seed);
            const std::string code = fmt::format(
                "n = {}\nr = tf.reshape(tf.range(n * 7), [n, 7])\n"
                "odd = tf.gather([0.0, -0.0, 2.5, float('nan'), float('inf'), -1.0, 3.0, 1e-3], r % 8)\n"
                "x = tf.cast(r % 23, tf.float32) / 4 - 2\ndata = (x, odd, tf.cast(r, tf.uint8), x[0], x[:, :1])\n"
                "f = lambda x, y, b, row, column: (lambda v: tf.where(tf.math.is_nan(v), 99.0, v))({})\n",
                std::array{3, 16, 301}[seed % 3], randomArithmetic(random, 3));
            const Result fused = ran(planOf(code + "ds = D.from_tensors(data).map(f)"));
            QVERIFY2(fused.failures.empty() && fused.texts == ran(planOf(code + "ds = D.from_tensors(f(*data))")).texts,
                     code.c_str());
        }
    }

    void fusedArithmeticBlamesTheOpThatFails() {
        const Result result = ran(planOf("f = lambda n: (tf.ones([n]) * 2 + tf.ones([n + n % 2])) / 3\n"
                                         "ds = D.range(20, 22).map(f)"));
        QCOMPARE(result.failures.size(), 1);
        QCOMPARE(result.failures[0]->seen.size(), 2);
        QCOMPARE(result.failures[0]->seen[0].second.realAt(20), 2);
        QCOMPARE(result.failures[0]->seen[1].second.size(), 22);
    }

    void everyTargetComputesFunctionsToTheLastBit() {
        using simd::Op;
        using Exact = double (*)(double, double);
        const std::pair<Op, Exact> functions[] = {
            {Op::Exp, [](double x, double) { return std::exp(x); }},
            {Op::Log, [](double x, double) { return std::log(x); }},
            {Op::Log1p, [](double x, double) { return std::log1p(x); }},
            {Op::Sin, [](double x, double) { return std::sin(x); }},
            {Op::Cos, [](double x, double) { return std::cos(x); }},
            {Op::Tanh, [](double x, double) { return std::tanh(x); }},
            {Op::Sigmoid, [](double x, double) { return 1 / (1 + std::exp(-x)); }},
            {Op::Power, [](double x, double y) { return std::pow(x, y); }}};
        Random random(0);
        std::vector<float> x, y, out(8192);
        for (std::size_t i = 0; i < out.size(); ++i) {
            const std::size_t group = i / simd::lanes;
            x.push_back(std::ldexp(static_cast<float>(random.unit()), static_cast<int>(group % 61) - 40));
            x.back() *= group % 3 == 0 ? -1 : 1;
            if (random.below(50) == 0)
                x.back() = std::array{0.0F, -0.0F, -1.0F, NAN, INFINITY, 1e-42F}[random.below(6)];
            y.push_back(std::array{0.45F, 2.0F, 3.0F, -1.5F, 0.0F}[group % 5]);
        }
        for (const simd::Kernels& kernels : simd::supportedKernels()) {
            for (const auto& [op, exact] : functions) {
                kernels.compute(op, out.data(), {{{x.data()}, {y.data()}}}, out.size());
                for (std::size_t i = 0; i < out.size(); ++i)
                    QVERIFY2(isClose(out[i], exact(x[i], y[i]), std::abs(exact(x[i], y[i])) * 0x1p-23),
                             fmt::format("op {} of {} and {} gives {}", int(op), x[i], y[i], out[i]).c_str());
            }
        }
    }

    void manyDrawsAreTheSingleOnes() {
        Draws together(1, 2), singly(1, 2);
        for (const Index count : {64, 100, 35, 70}) {
            const Tensor units = together.units({count}, DType::Float32);
            for (const float value : units.values<float>())
                QVERIFY(value == singly.unit());
        }
        for (const Index count : {3, 500, 33, 64}) {
            const Tensor units = together.units({count}, DType::Float64);
            for (const double value : units.values<double>())
                QVERIFY(value == singly.unit(DType::Float64));
        }
        for (const double most : {HUGE_VAL, 2.0}) {
            together = singly = Draws(3, 4);
            const Tensor normals = together.normals({1001}, DType::Float32, most);
            for (const float value : normals.values<float>()) {
                double single = singly.normal();
                while (std::abs(single) >= most)
                    single = singly.normal();
                QVERIFY(isClose(value, single, 3e-6));
            }
            QCOMPARE(together.word(), singly.word());
        }
    }

    void everyTargetDrawsAndSamplesAlike() {
        constexpr std::size_t count = 160;
        std::vector<std::vector<float>> results;
        for (const simd::Kernels& kernels : simd::supportedKernels()) {
            std::vector<float> items(count), places(count), pixels(5 * count + simd::Raster::spill);
            kernels.drawUnits(items.data(), {{0xfffffffd, 1, 2, 3}, {4, 5}}, count);
            std::ranges::transform(items, places.begin(), [](float unit) { return 40 * unit - 20; });
            std::vector<float>& all = results.emplace_back(items);
            for (int choice = 0; choice < 10; ++choice) {
                const simd::Raster image{items.data(), 4, 6, 5, static_cast<simd::Fill>(choice / 2), choice % 2 == 1};
                kernels.sample(pixels.data(), image, places.data(), places.data() + 16, count - 19);
                all.insert(all.end(), pixels.begin(), pixels.begin() + 5 * (count - 19));
            }
            QVERIFY(all == results[0]);
        }
    }

    void shortDecimalsAreRoundedCorrectly() {
        Random random(0);
        Tensor read = Tensor::allocate(DType::Float32, {});
        for (int i = 0; i < 20'000; ++i) {
            std::string text = std::to_string(random.below(std::uint64_t{1} << (1 + i % 30)));
            if (i % 7 > 0)
                text.insert(random.below(text.size() + 1), ".");
            float exact = 0;
            std::from_chars(text.data(), text.data() + text.size(), exact);
            QVERIFY2(parseNumber("-" + text, read, 0) && *read.data<float>() == -exact, text.c_str());
        }
        for (const char* text : {"", ".", "-", "-.", "1.2.3", "--1", "1-"})
            QVERIFY2(!parseNumber(text, read, 0), text);
    }

    void batchesOfColumnsAreThoseOfElements() {
        QTemporaryFile file;
        QVERIFY(file.open());
        for (int line = 0; line < 300; ++line)
            file.write(line % 97 == 40 ? "1,x\n" : QByteArray::number(line) + ",0.5\n");
        file.close();
        for (const char* source :
             {"tf.data.experimental.CsvDataset(files, [tf.int32, tf.float32])",
              "tf.data.TextLineDataset(files).skip(3)", "tf.data.TextLineDataset(files).take(1000)",
              "D.from_tensor_slices((tf.range(50), tf.ones([50, 2])))"}) {
            for (const char* batch : {".batch(7)", ".batch(64, drop_remainder=True)", ".batch(1)"}) {
                const std::string code =
                    fmt::format("files = ['{}'] * 2\nds = {}", file.fileName().toStdString(), source);
                QVERIFY2(accountOf(ran(planOf(code + batch))) ==
                             accountOf(ran(planOf(code + ".filter(lambda *parts: True)" + batch))),
                         (code + batch).c_str());
            }
        }
    }

    void jpegsAreDecodedAsLibjpegDecodesThem() {
        for (std::uint64_t seed = 0; seed < 120; ++seed) {
            Random random(seed);
            const std::array halving{1 + static_cast<int>(seed % 2), 1 + static_cast<int>(seed / 2 % 2)};
            std::string file = noisyJpeg(random, seed % 5 ? 3 : 1, halving, std::array{0, 1, 7}[seed % 3]);
            const Tensor whole = decodeImage(file);
            Tensor part = blankJpeg(file, {});
            const auto below = [&](Index limit) { return static_cast<Index>(random.below(limit)); };
            const Index top = below(whole.dim(0)), left = below(whole.dim(1)), depth = whole.dim(2);
            const Index height = 1 + below(whole.dim(0) - top), width = 1 + below(whole.dim(1) - left);
            fillJpeg(file, {}, {top, left, height, width}, part);
            for (Index y = top; y < top + height; ++y)
                QVERIFY(part.row(y).view(left * depth, {width * depth}).bytes() ==
                        whole.row(y).view(left * depth, {width * depth}).bytes());
            for (int damages = 0; damages < 4; ++damages) {
                // A filler before the last marker leaves all of the file to libjpeg.
                QVERIFY(outcomeOfDecoding(file) ==
                        outcomeOfDecoding(std::string(file).insert(file.size() - 2, "\xff")));
                file[file.size() - 9 - random.below(file.size() / 2)] = static_cast<char>(random.bits());
            }
        }
    }

    void pngsKeepTheirPixelsUnderEveryFilter() {
        for (Index channels = 1; channels <= 4; ++channels) {
            // Bands of smooth and of noisy rows make the encoder choose different filters.
            Random random(channels);
            Tensor image = Tensor::allocate(DType::UInt8, {120, 77, channels});
            for (Index i = 0; i < image.size(); ++i) {
                const Index x = i / channels % 77, y = i / channels / 77, noise = static_cast<Index>(random.below(256));
                image.mutableData<std::uint8_t>()[i] =
                    std::array{noise % 2, 3 * x + y * y, x * x, x * y / 8, 2 * x + 2 * y + noise % 9, noise}[y / 20];
            }
            std::string file = encodePng(image);
            const std::optional<Tensor> pixels = plainPngPixels(file, image.shape());
            QVERIFY(pixels && pixels->bytes() == image.bytes());
            // Only libpng gives 16 bits.
            const Tensor colours = decodeImage(file, {.channels = 3}),
                         wide = decodeImage(file, {.channels = 3, .sixteenBits = true});
            QVERIFY(colours.shape() == wide.shape() && colours.bytes() == castTo(wide, DType::UInt8).bytes());
            file[file.size() / 2] ^= 1;
            QVERIFY(!plainPngPixels(file, image.shape()));
            QVERIFY(outcomeOfDecoding(file).starts_with("The PNG cannot be decoded"));
        }
    }

    void aCropOfAJpegIsThatOfAllOfIt() {
        Random random(0);
        const std::string whole = noisyJpeg(random, 3, {2, 2}, 0);
        for (const std::size_t length : {whole.size(), whole.size() - 100}) {
            QTemporaryFile file;
            QVERIFY(file.open());
            file.write(whole.data(), static_cast<qint64>(length));
            file.close();
            for (const char* crop : {"tf.image.central_crop(x, 0.3)", "tf.image.random_crop(x, [9, 20 + 50 * i, 3])",
                                     "tf.image.resize_with_crop_or_pad(x, 10, 120)",
                                     "tf.slice(x, [tf.shape(x)[0] // 3, 35 * i, 1], [8, 9, 2])"}) {
                const auto outcome = [&](const char* glue) {
                    const Result result = ran(planOf(fmt::format(
                        "def f(i):\n    x = {}(tf.io.decode_jpeg(tf.io.read_file('{}'), 3))\n    return {}\n"
                        "ds = D.range(4, output_type=tf.int32).map(f)",
                        glue, file.fileName().toStdString(), crop)));
                    return result.texts;
                };
                QVERIFY2(outcome("") == outcome("(lambda x: x + 0)"), crop);
            }
        }
    }
};

QTEST_GUILESS_MAIN(QuickPathsTest)
#include "quick_paths_test.moc"
