// keras.datasets and tfds: assumed shapes without the data, and real values from a copy on the disk.
#include "tests/support/program.h"

#include <QJsonArray>
#include <QTest>

using namespace shapescope::testing;

namespace {

constexpr const char* header = "import numpy as np\nimport tensorflow as tf\nimport tensorflow_datasets as tfds\n";

QString typesOf(const QJsonObject& report) {
    QStringList types;
    for (const QJsonValue component : report["stages"].toArray().last().toObject().value("components").toArray()) {
        QStringList sizes;
        for (const QJsonValue size : component["shape"].toArray())
            sizes.append(size.isNull() ? "?" : QString::number(size.toInt()));
        types.append(component["dtype"].toString() + "[" + sizes.join(",") + "]");
    }
    return types.join(" ");
}

} // namespace

class PublicDatasetsTest : public QObject {
    Q_OBJECT

private slots:
    void init() {
        m_home = std::make_unique<Scratch>();
        qputenv("HOME", m_home->folder().c_str());
        qunsetenv("XDG_CACHE_HOME");
        qunsetenv("KERAS_HOME");
    }

    void assumesShapes_data() {
        QTest::addColumn<QString>("script");
        QTest::addColumn<QString>("types");
        const QString slices = "\nds = tf.data.Dataset.from_tensor_slices((x, y))";
        QTest::newRow("mnist")
            << "(x, y), _ = tf.keras.datasets.mnist.load_data()\nx = (x / 255.0)[..., None].astype('float32')" + slices
            << "float32[28,28,1] uint8[]";
        QTest::newRow("cifar10")
            << "(x, y), _ = tf.keras.datasets.cifar10.load_data()\ny = tf.keras.utils.to_categorical(y)" + slices
            << "uint8[32,32,3] float64[10]";
        QTest::newRow("cifar100") << "_, (x, y) = tf.keras.datasets.cifar100.load_data()" + slices
                                  << "uint8[32,32,3] int64[1]";
        QTest::newRow("imdb")
            << "(x, y), _ = tf.keras.datasets.imdb.load_data(num_words=99)\nx = tf.keras.utils.pad_sequences(x, 80)" +
                   slices
            << "int32[80] int64[]";
        QTest::newRow("housing") << "(x, y), _ = tf.keras.datasets.boston_housing.load_data()" + slices
                                 << "float64[13] float64[]";
        QTest::newRow("flowers") << "(ds, _), info = tfds.load('tf_flowers', split=['train[:80%]', 'train[80%:]'], "
                                    "as_supervised=True, with_info=True)\n"
                                    "ds = ds.map(lambda x, y: (x, tf.one_hot(y, info.features['label'].num_classes)))"
                                 << "uint8[?,?,3] float32[5]";
        QTest::newRow("builder") << "ds = tfds.builder('imdb_reviews').as_dataset(split='test', batch_size=4)"
                                 << "int64[?] string[?]";
    }

    void assumesShapes() {
        QFETCH(QString, script);
        QFETCH(QString, types);
        m_home->write("s.py", header + script.toStdString());
        const Outcome checked = runProgram(*m_home, {"check", "s.py", "--json"});
        QCOMPARE(checked.status, 0);
        QCOMPARE(typesOf(checked.json()), types);
        QVERIFY(checked.out.contains("assumed-spec"));
    }

    void offersTheDownloadAndThenReadsACopy() {
        m_home->write("arrays.py", std::string(header) +
                                       "_, (x, y) = tf.keras.datasets.cifar100.load_data('coarse')\n"
                                       "ds = tf.data.Dataset.from_tensor_slices((x[7:9, 0, 0], y[7:9]))");
        m_home->write("sliced.py", std::string(header) +
                                       "ds = tfds.load('cifar100', split='test[1%:2%]').map(lambda e: e['label'] + 1)");
        const Outcome missing = runProgram(*m_home, {"run", "arrays.py"});
        QCOMPARE(missing.status, 1);
        QVERIFY(missing.out.contains("shapescope download cifar-100"));

        std::string records;
        for (int i = 0; i < 10'000; ++i) {
            records += {static_cast<char>(i % 20), static_cast<char>(i % 97)};
            for (int plane = 0; plane < 3; ++plane)
                records.append(1024, static_cast<char>(i + plane));
        }
        m_home->write(".keras/datasets/cifar-100-binary/test.bin", records);
        const QJsonValue keras = runProgram(*m_home, {"run", "arrays.py", "--json", "--show", "1"}).json();
        QCOMPARE(keras["samples"][0][0]["values"].toArray(), QJsonArray({7, 8, 9}));
        QCOMPARE(keras["samples"][0][1]["values"].toArray(), QJsonArray({7}));
        const QJsonValue sliced = runProgram(*m_home, {"run", "sliced.py", "--json", "--show", "1"}).json();
        QCOMPARE(sliced["elements"].toInt(), 100);
        QCOMPARE(sliced["samples"][0][0]["values"].toArray(), QJsonArray({100 % 97 + 1}));
    }

private:
    std::unique_ptr<Scratch> m_home;
};

QTEST_GUILESS_MAIN(PublicDatasetsTest)
#include "public_datasets_test.moc"
