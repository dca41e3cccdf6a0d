// Data files as FILE: the pipeline that is proposed for each, and what is said of damaged ones.
#include "core/base/error.h"
#include "core/formats/example.h"
#include "core/formats/npy.h"
#include "core/formats/tfrecord.h"
#include "tests/support/data_files.h"

#include <QJsonArray>

#include <filesystem>

using namespace shapescope;
using namespace shapescope::testing;
using namespace std::string_literals;

namespace {

std::string npy(const Tensor& array) {
    return npyHeader(array.dtype(), array.shape()) + std::string(array.bytes().view());
}

std::string cifarPlanes(int record) {
    std::string planes;
    for (int i = 0; i < 3072; ++i)
        planes += static_cast<char>(record * 50 + i / 7);
    return planes;
}

/// As Python 2 pickled {'data': array, 'labels': [...]} for two records.
std::string cifarPickle(int first) {
    return "\x80\x02}(U\x04"
           "datacnumpy.core.multiarray\n_reconstruct\ncnumpy\nndarray\nK\0\x85U\1b\x87R(K\1K\2M\0\x0c\x86"
           "cnumpy\ndtype\nU\2u1K\0K\1\x87R(K\3U\1|NNNK\0K\0K\0tb\x89T\0\x18\0\0"s +
           cifarPlanes(first) + cifarPlanes(first + 1) + "tbU\6labels](K" + static_cast<char>(first) + "K" +
           static_cast<char>(first + 1) + "eu.";
}

std::string example(std::initializer_list<std::pair<std::string, Tensor>> features) {
    std::vector<std::pair<std::string, std::string>> encoded;
    for (const auto& [name, values] : features)
        encoded.emplace_back(name, encodeFeature(values));
    return framedRecord(encodeField(1, encodeEntries(encoded)));
}

} // namespace

class DataFilesTest : public QObject {
    Q_OBJECT

private slots:
    void everyFormOfCifarGivesTheSameElements();
    void aPickleThatCallsCodeIsRefused();
    void idxFindsItsLabels();
    void arraysFindTheirLabels();
    void arraysThatAreLeftOutAreNamed();
    void recordsGetTheirSpec();
    void featuresThatStartLateAreRead();
    void aFeatureThatChangesTypeIsNamed();
    void compressedDataThatIsCutOffFails();
    void gzipFilesMayFollowEachOther();
    void textsAsPeopleSaveThem();
    void whatIsNoDataIsNamed();
    void aScriptThatWritesItsRecordsIsNotBlamed();
};

void DataFilesTest::everyFormOfCifarGivesTheSameElements() {
    const Scratch folder;
    std::string all;
    for (const int batch : {0, 1}) {
        const int first = batch * 2;
        const std::string records =
            static_cast<char>(first) + cifarPlanes(first) + static_cast<char>(first + 1) + cifarPlanes(first + 1);
        folder.write(fmt::format("bin/data_batch_{}.bin", batch + 1), records);
        folder.write(fmt::format("py/data_batch_{}", batch + 1), cifarPickle(first));
        all += records;
    }
    folder.write("bin/test_batch.bin", '\7' + cifarPlanes(7));
    folder.write("all at once.BIN", all);
    shell(folder, "tar czf bin.tar.gz bin && tar czf py.tgz py && gzip -c all*.BIN >all.bin.gz");
    const auto samplesOf = [&](const QString& file) {
        return runProgram(folder, {"run", file, "--json", "--show", "9"}).json()["samples"].toArray();
    };
    QCOMPARE(elementsOf(folder, "bin"), "4 of 0 uint8 [32,32,3] = [0,50,100,150]; 1 int64 [] = [0,1,2,3]");
    const QJsonArray expected = samplesOf("bin/");
    for (const char* form : {"py", "bin.tar.gz", "py.tgz", "all at once.BIN", "all.bin.gz"})
        QVERIFY2(samplesOf(form) == expected, form);
    QVERIFY(classNamesOf(folder.path("py.tgz")).starts_with("airplane automobile "));
    folder.write("camels.bin", '\17' + cifarPlanes(0) + '\17' + cifarPlanes(1));
    QCOMPARE(elementsOf(folder, "camels.bin"), "2 of 0 uint8 [32,32,3] = [0,50]; 1 int64 [] = [15,15]");
    QCOMPARE(classNamesOf(folder.path("camels.bin")), "");
    folder.write("cut.bin", all.substr(0, 7000));
    VERIFY_HOLDS(elementsOf(folder, "cut.bin"), "cut.bin is cut off: record 2 ");
}

void DataFilesTest::aPickleThatCallsCodeIsRefused() {
    const Scratch folder;
    folder.write("test_batch", "\x80\x02"
                               "cos\nmkdir\nU\4made\x85R.");
    VERIFY_HOLDS(elementsOf(folder, "test_batch"), "os.mkdir");
    QVERIFY(!std::filesystem::exists(folder.path("made")));
}

void DataFilesTest::idxFindsItsLabels() {
    const Scratch folder;
    const std::string images = "\0\0\x08\3\0\0\0\3\0\0\0\1\0\0\0\2\1\2\3\4\5\6"s;
    folder.write("Fashion-MNIST/train-images-idx3-ubyte", images);
    folder.write("Fashion-MNIST/train-labels-idx1-ubyte", "\0\0\x08\1\0\0\0\3\x09\0\4"s);
    folder.write("Fashion-MNIST/t10k-images-idx3-ubyte", images);
    const QString expected = "3 of 0 uint8 [1,2] = [1,3,5]; 1 uint8 [] = [9,0,4]";
    QCOMPARE(elementsOf(folder, "Fashion-MNIST/train-images-idx3-ubyte"), expected);
    shell(folder, "gzip Fashion-MNIST/*");
    QCOMPARE(elementsOf(folder, "Fashion-MNIST"), expected);
    QCOMPARE(elementsAsScript(folder, "Fashion-MNIST"), expected);
    QVERIFY(classNamesOf(folder.path("Fashion-MNIST")).ends_with("Bag Ankle boot "));
    folder.write("wide", "\0\0\x0B\1\0\0\0\2\xFF\xFE\1\0"s);
    QCOMPARE(elementsOf(folder, "wide"), "2 of int16 [] = [-2,256]");
    folder.write("cut.idx", images.substr(0, images.size() - 1));
    VERIFY_HOLDS(elementsOf(folder, "cut.idx"), "cut.idx is cut off or damaged at record 2 of its 3");
}

void DataFilesTest::arraysFindTheirLabels() {
    const Scratch folder;
    folder.write("X_train.npy", npy(Tensor::vector<float>({1, 2, 3, 4}).reshaped({2, 2})));
    folder.write("y_train.NPY", npy(Tensor::vector<Index>({7, 8})));
    const QString expected = "2 of 0 float32 [2] = [1,3]; 1 int64 [] = [7,8]";
    QCOMPARE(elementsOf(folder, "X_train.npy"), expected);
    QCOMPARE(elementsOf(folder, "y_train.NPY"), "2 of int64 [] = [7,8]");

    QCOMPARE(runProgram(folder, {"run", "X_train.npy", "--output", "saved.npz"}).status, 0);
    QCOMPARE(elementsOf(folder, "saved.npz"), expected);
    for (const char* file : {"X_train.npy", "saved.npz"})
        QCOMPARE(elementsAsScript(folder, file), expected);
    folder.write("y_train.NPY", npy(Tensor::vector<Index>({7, 8, 9})));
    VERIFY_HOLDS(elementsOf(folder, "X_train.npy"), "y_train.NPY has 3");
}

void DataFilesTest::arraysThatAreLeftOutAreNamed() {
    const Scratch folder;
    const auto saved = [&](const QString& arrays) {
        shell(folder, "/usr/bin/python3 -c \"import numpy as np; np.savez('a.npz', " + arrays + ")\"");
        return readingOf(folder, "a.npz");
    };
    Reading reading = saved("strain=[1], latest=[2], y=[3], label=[4]");
    QCOMPARE(reading.rows, "{'latest':2,'strain':1,'y':3,'label':4}");
    QCOMPARE(reading.said, "");
    reading = saved("x_val=[1], y_val=[2], x_test=[3], y_test=[4]");
    QCOMPARE(reading.rows, "{'x_test':3,'y_test':4}");
    VERIFY_HOLDS(reading.said, "x_val, y_val");
    reading = saved("Xtest=[1], Xtrain=[2], ytrain=[3], names=['a', 'b'], mean=0.5, tags=np.array([None])");
    QCOMPARE(reading.rows, "{'Xtrain':2,'ytrain':3}");
    for (const char* name : {"Xtest, names", "\"mean\"", "warning: The array \"tags\""})
        VERIFY_HOLDS(reading.said, name);
    folder.write("all.toml", "format = 1\n[[stage]]\nop = 'arrays'\npath = 'a.npz'\n");
    saved("x=[1], y=np.array([None])");
    VERIFY_HOLDS(readingOf(folder, "all.toml").said, "warning: The array \"y\"");
}

void DataFilesTest::recordsGetTheirSpec() {
    const Scratch folder;
    const auto record = [](Index label) {
        return example({{"label", Tensor::scalar(label)},
                        {"it's", Tensor::vector<float>({0.5, 1})},
                        {"photo", Tensor::string(greyImage(label, 9))},
                        {"tokens", Tensor::vector(std::vector<Index>(label, label))}});
    };
    folder.write("shards/train-0", record(1));
    folder.write("shards/train-1", record(2));
    folder.write("shards/test-0", record(3));
    const QString expected = "2 of it's float32 [2] = [0.5,0.5]; label int64 [] = [1,2]; "
                             "photo uint8 [null,null,3] = [9,9]; tokens int64 [null] = [1,2]";
    QCOMPARE(elementsOf(folder, "shards"), expected);
    shell(folder, "cat shards/train-* | gzip >packed");
    QCOMPARE(elementsOf(folder, "packed"), expected);
    folder.write("cut.tfrecord", record(1) + record(2).substr(0, 40));
    VERIFY_HOLDS(elementsOf(folder, "cut.tfrecord"), "cut.tfrecord is cut off");
    folder.write("plain.tfrecord", framedRecord("some words"));
    QCOMPARE(elementsOf(folder, "plain.tfrecord"), "1 of string [] = [some words]");
}

void DataFilesTest::featuresThatStartLateAreRead() {
    const Scratch folder;
    const std::string usual = example({{"id", Tensor::scalar(Index{1})}});
    const std::string late = example({{"id", Tensor::scalar(Index{2})}, {"score", Tensor::scalar(0.5F)}});
    const auto repeated = [&](int count) { return QByteArray::fromStdString(usual).repeated(count).toStdString(); };
    folder.write("small.tfrecord", repeated(2'500) + late + usual);
    const Reading reading = readingOf(folder, "small.tfrecord");
    QVERIFY(reading.rows.endsWith("{'id':2,'score':[0.5]} {'id':1,'score':[]}"));
    QCOMPARE(reading.said, "");
    folder.write("large.tfrecord", repeated(21'000) + late);
    const QString checked = runProgram(folder, {"check", "large.tfrecord"}).out;
    VERIFY_HOLDS(checked, "score");
    VERIFY_HOLDS(checked, "a sample of");
    folder.write("middle.tfrecord", repeated(21'000) + late + usual);
    QVERIFY(readingOf(folder, "middle.tfrecord").rows.endsWith("{'id':2,'score':[0.5]} {'id':1,'score':[]}"));
}

void DataFilesTest::aFeatureThatChangesTypeIsNamed() {
    const Scratch folder;
    const Tensor id = Tensor::scalar(Index{1});
    folder.write("set/a.tfrecord", example({{"id", id}, {"age", id}}));
    folder.write("set/b.tfrecord", example({{"id", id}, {"age", Tensor::scalar(0.5F)}}));
    const Reading reading = readingOf(folder, "set");
    QCOMPARE(reading.rows, "{'id':1} {'id':1}");
    VERIFY_HOLDS(reading.said, "warning: The feature \"age\" is left out: it is int64 in record 0 of a.tfrecord but "
                               "float32 in record 0 of b.tfrecord");
}

void DataFilesTest::compressedDataThatIsCutOffFails() {
    const Scratch folder;
    folder.write("a.py", "import tensorflow as tf\nds = tf.data.TextLineDataset('cut.txt.gz', 'GZIP')");
    for (const QString cut : {"9000", "-4"}) {
        shell(folder, "seq 9000 | gzip | head -c " + cut + " >cut.txt.gz");
        for (const char* file : {"cut.txt.gz", "a.py"}) {
            const Reading reading = readingOf(folder, file);
            QCOMPARE(reading.rows, "");
            VERIFY_HOLDS(reading.said, "cut.txt.gz is cut off");
        }
    }
}

void DataFilesTest::gzipFilesMayFollowEachOther() {
    const Scratch folder;
    folder.write("a.py", "import tensorflow as tf\nds = tf.data.TextLineDataset('all.gz', 'GZIP').batch(1_000_000)\n"
                         "ds = ds.map(lambda lines: tf.reduce_sum(tf.strings.to_number(lines, tf.int64)))");
    // Their long names lie across the ends of the blocks that are read.
    shell(folder, "name=$(printf %0200d 7); seq 10 >$name; gzip -c $name >all.gz; : | gzip >>all.gz;"
                  "for i in $(seq 12); do cat all.gz all.gz >two; mv two all.gz; done; seq 99999 | gzip >>all.gz");
    QCOMPARE(readingOf(folder, "a.py").rows, "{'value':5000175280}");
    shell(folder, "printf abcd | dd of=all.gz bs=1 seek=$(($(wc -c <all.gz) - 999)) conv=notrunc");
    VERIFY_HOLDS(readingOf(folder, "a.py").said, "all.gz is damaged");
    shell(folder, "echo 1 >all.gz");
    VERIFY_HOLDS(readingOf(folder, "a.py").said, "is not compressed");
}

void DataFilesTest::textsAsPeopleSaveThem() {
    const Scratch folder;
    for (const char* text : {"one, 1\ntwo\n", "\xEF\xBB\xBFone, 1 \r\n\r\n \r\ntwo"}) {
        folder.write("a.TXT", text);
        QCOMPARE(elementsOf(folder, "a.TXT"), "2 of string [] = [one, 1,two]");
    }
    folder.write("reviews/bad/1.txt", "awful");
    folder.write("reviews/good/1.txt", "fine");
    QCOMPARE(elementsOf(folder, "reviews"), "2 of 0 string [] = [awful,fine]; 1 int32 [] = [0,1]");
}

void DataFilesTest::whatIsNoDataIsNamed() {
    const Scratch folder;
    folder.write("cifar-10-binary.tar.gz", "<!DOCTYPE html><title>404</title>");
    folder.write("empty.csv", "");
    folder.write("a.parquet", "PAR1\1\2\3\4"s);
    std::filesystem::create_directory(folder.path("nothing"));
    for (const auto& [file, cause] : {std::pair("cifar-10-binary.tar.gz", "a web page"),
                                      {"empty.csv", "is empty"},
                                      {"a.parquet", "no format"},
                                      {"nothing", "holds no data"},
                                      {"absent.npy", "No such file"}}) {
        const Outcome outcome = runProgram(folder, {"check", file});
        QCOMPARE(outcome.status, 2);
        VERIFY_HOLDS(outcome.errors, cause);
    }
}

void DataFilesTest::aScriptThatWritesItsRecordsIsNotBlamed() {
    const Scratch folder;
    folder.write("a.py", "import tensorflow as tf\nwith tf.io.TFRecordWriter('a.tfrecord') as writer:\n"
                         "    writer.write(b'x')\nds = tf.data.TFRecordDataset('a.tfrecord').batch(2)\n");
    const Outcome outcome = runProgram(folder, {"check", "a.py"});
    QCOMPARE(outcome.status, 0);
    VERIFY_HOLDS(outcome.out, "a.tfrecord is written by the script");
    QVERIFY(!std::filesystem::exists(folder.path("a.tfrecord")));
}

QTEST_GUILESS_MAIN(DataFilesTest)
#include "data_files_test.moc"
