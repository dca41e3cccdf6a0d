// The fuzz targets on seeded mutations of good files: whatever the bytes, the answer is a result or an Error.
#include "core/base/files.h"
#include "core/base/random.h"
#include "core/formats/image.h"
#include "core/formats/npy.h"
#include "tests/support/example_files.h"
#include "tests/support/fuzz_targets.h"
#include "tests/support/live_fixtures.h"

#include <QTest>

using namespace shapescope;
using namespace shapescope::testing;
using namespace std::string_literals;

namespace {

std::string mutated(std::string bytes, Random& random) {
    for (auto edits = 1 + random.below(3); edits > 0 && !bytes.empty(); --edits) {
        // Headers decide the most, and come first.
        const std::size_t at = random.below(1 + random.below(bytes.size()));
        const std::size_t length = 1 + random.below(8);
        switch (random.below(5)) {
        case 0: bytes[at] = static_cast<char>(random.bits()); break;
        case 1: bytes[at] = "\x00\xff\x7f-9"[random.below(5)]; break;
        case 2: bytes.erase(at, length); break;
        case 3: bytes.insert(at, bytes.substr(random.below(bytes.size()), length)); break;
        default: bytes.resize(bytes.size() - random.below(bytes.size() - at));
        }
    }
    return bytes;
}

/// What escaped from the target, if anything did.
QString escapeFrom(const QByteArray& target, const std::string& bytes, const Scratch& folder) try {
    feed(target.toStdString(), bytes, folder.folder());
    return {};
} catch (const std::exception& escaped) {
    return QString("%1, on the bytes %2").arg(escaped.what(), QByteArray::fromStdString(bytes).toPercentEncoding());
}

} // namespace

class MutationTest : public QObject {
    Q_OBJECT

private slots:
    void damagedInputGetsAnAnswer_data() {
        QTest::addColumn<QByteArray>("good");
        const auto row = [](const char* target, const std::string& bytes) {
            QTest::newRow(target) << QByteArray::fromStdString(bytes);
        };
        const Scratch examples;
        writeExampleFiles(examples);
        row("python", readFile(SHAPESCOPE_SOURCE_DIR "/tests/core/syntax/every_construct.txt"));
        row("script", "import tensorflow as tf\nds = tf.data.Dataset.range(1, 9).map(lambda i: tf.fill([i, 4, 3], i))\n"
                      "ds = ds.map(lambda x: tf.image.random_crop(tf.pad(x, [[1, 2], [0, 3], [0, 0]]), [2, 5, 3]))\n"
                      "ds = ds.shuffle(4).batch(2).filter(lambda x: x[0, 1, 2, 0] > 1)\n");
        row("pipeline", readFile(SHAPESCOPE_SOURCE_DIR "/tests/core/pipeline/format_1.toml"));
        row("pickle", "\x80\x02}(U\x06labels](K\x03K\x04"
                      "eU\x04"
                      "datacnumpy.core.multiarray\n_reconstruct\ncnumpy\nndarray\nK\x00\x85U\x01"
                      "b\x87R(K\x01K\x02M\x00\x0c\x86"
                      "cnumpy\ndtype\nU\x02u1K\x00K\x01\x87R\x89T\x00\x18\x00\x00"s +
                          std::string(6144, 'x') + "tbu.");
        row("numpy", npyHeader(DType::Int16, {3, 2, 2}) + std::string(24, '\1'));
        row("idx", "\0\0\x08\x03\0\0\0\x02\0\0\0\x03\0\0\0\x03"s + std::string(18, '\1'));
        row("tfrecord", readFile(examples.path("shop.tfrecord")));
        Tensor pixels = Tensor::allocate(DType::UInt8, {48, 56, 3});
        Random random(0);
        std::generate_n(pixels.mutableData<std::uint8_t>(), pixels.size(), [&] { return random.bits(); });
        row("image", encodeJpeg(pixels));
        row("recording", fixtureBytes("tiny"));
        row("csv", "a,b,label\n1,2.5,\"x \"\"y\"\"\"\n3,,z\n4,1e3,\"two\nlines\"\n");
    }

    void damagedInputGetsAnAnswer() {
        QFETCH(QByteArray, good);
        const Scratch folder;
        Random random(1);
        for (int i = 0; i < 150; ++i)
            QCOMPARE(escapeFrom(QTest::currentDataTag(), mutated(good.toStdString(), random), folder), "");
    }

    /// Damage that leaves each line of JSON whole gets past the reader, to the stages and the checks.
    void recordingWithOtherNumbersGetsAnAnswer() {
        const std::string recordings[] = {fixtureBytes("tiny"), fixtureBytes("broken.scan"), fixtureBytes("odd.scan")};
        const Scratch folder;
        Random random(2);
        for (int i = 0; i < 90; ++i) {
            std::string bytes = recordings[i % std::size(recordings)];
            for (auto edits = 1 + random.below(40); edits > 0; --edits)
                if (const std::size_t at = bytes.find_first_of("123456789", random.below(bytes.size()));
                    at != bytes.npos)
                    bytes[at] = static_cast<char>('1' + random.below(9));
            QCOMPARE(escapeFrom("recording", bytes, folder), "");
        }
    }
};

QTEST_GUILESS_MAIN(MutationTest)
#include "mutation_test.moc"
#include "tests/support/live_fixtures.h"
