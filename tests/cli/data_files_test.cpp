// Data files and folders as FILE: the pipeline that is proposed for each, and what is said of damaged ones.
#include "core/formats/example.h"
#include "core/formats/image.h"
#include "core/formats/npy.h"
#include "core/formats/tfrecord.h"
#include "core/pipeline/plan.h"
#include "core/pipeline/propose.h"
#include "tests/support/program.h"

#include <QJsonArray>
#include <QJsonDocument>
#include <QProcess>
#include <QTest>

#include <filesystem>

using namespace shapescope;
using namespace shapescope::testing;
using namespace std::string_literals;

namespace {

/// "3 of x int64 [] = [1]; ...": the count, and each component with the first values of all elements. Else what was
/// said.
QString elementsOf(const Scratch& folder, const QString& file) {
    const Outcome outcome = runProgram(folder, {"run", file, "--json", "--show", "9"});
    if (outcome.status != 0)
        return outcome.out + outcome.errors;
    const QJsonValue report = outcome.json();
    const auto text = [](const QJsonArray& list) {
        return QJsonDocument(list).toJson(QJsonDocument::Compact).replace('"', "");
    };
    QStringList parts;
    for (const QJsonValue component : report["stages"].toArray().last()[u"components"].toArray()) {
        QJsonArray firsts;
        for (const QJsonValue sample : report["samples"].toArray())
            firsts.append(sample[parts.size()]["values"][0]);
        parts.append(QString("%1 %2 %3 = %4")
                         .arg(component["path"].toString(), component["dtype"].toString(),
                              text(component["shape"].toArray()), text(firsts))
                         .trimmed());
    }
    return QString("%1 of %2").arg(report["elements"].toInt()).arg(parts.join("; "));
}

/// The same for the tf.data script that the file converts to.
QString elementsAsScript(const Scratch& folder, const QString& file) {
    const Outcome outcome = runProgram(folder, {"convert", file, "--output", "converted.py"});
    return outcome.status == 0 ? elementsOf(folder, "converted.py") : outcome.errors;
}

#define VERIFY_HOLDS(text, part) QVERIFY2(QString(text).contains(part), qPrintable(text))

std::string classNamesOf(const std::string& path) {
    const Plan plan(proposePipeline(path), {});
    std::string names;
    if (const auto meaning = plan.stages().back().dataset.type().dataset->element.components.back().meaning;
        meaning && meaning->classNames)
        for (const std::string& name : *meaning->classNames)
            names += name + " ";
    return names;
}

void shell(const Scratch& folder, const QString& command) {
    QProcess process;
    process.setWorkingDirectory(QString::fromStdString(folder.folder()));
    process.start("sh", {"-c", command});
    QVERIFY(process.waitForFinished() && process.exitCode() == 0);
}

std::string image(Index side, std::uint8_t shade) {
    return encodePng(filled({side, side, 3}, Tensor::scalar(shade)));
}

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
    void imagesByClass();
    void aListOfImages();
    void tablesAsPeopleSaveThem_data();
    void tablesAsPeopleSaveThem();
    void flawsOfTablesAreNamed();
    void recordsGetTheirSpec();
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

void DataFilesTest::imagesByClass() {
    const Scratch folder;
    folder.write("mes photos [été]/train/cat/1.png", image(2, 10));
    folder.write("mes photos [été]/train/dog/deep/2.PNG", image(3, 20));
    folder.write("mes photos [été]/test/cat/3.png", image(2, 30));
    for (const std::string stray : {"cat/._1.png", "cat/Thumbs.db", "notes/read me.txt", ".cache/4.png"})
        folder.write("mes photos [été]/train/" + stray, "stray");
    QCOMPARE(elementsOf(folder, "mes photos [été]"), "2 of 0 uint8 [null,null,3] = [10,20]; 1 int64 [] = [0,1]");
    QCOMPARE(classNamesOf(folder.path("mes photos [été]")), "cat dog ");
    VERIFY_HOLDS(runProgram(folder, {"check", "mes photos [été]/train"}).out, "Skipped 4 stray files");
    QCOMPARE(elementsAsScript(folder, "mes photos [été]"), elementsOf(folder, "mes photos [été]"));
    for (const char* flat : {"mes photos [été]/test/cat", "mes photos [été]/test/cat/3.png"})
        QCOMPARE(elementsOf(folder, flat), "1 of uint8 [null,null,3] = [30]");
    for (const int label : {2, 10})
        folder.write(fmt::format("digits/{}/a.png", label), image(1, 0));
    QCOMPARE(classNamesOf(folder.path("digits")), "2 10 ");
}

void DataFilesTest::aListOfImages() {
    const Scratch folder;
    folder.write("set/images/a.png", image(2, 10));
    folder.write("set/images/b.png", image(3, 20));
    folder.write("set/list.csv", "file,breed\na.png,pug\nb.png,collie\n");
    const QString expected = "2 of 0 uint8 [null,null,3] = [10,20]; 1 int64 [] = [1,0]";
    QCOMPARE(elementsOf(folder, "set"), expected);
    QCOMPARE(classNamesOf(folder.path("set/list.csv")), "collie pug ");
    folder.write("set/list.csv", "images\\a.png, 1\r\nimages\\b.png, 0\r\n");
    QCOMPARE(elementsOf(folder, "set/list.csv"), expected);
    QCOMPARE(elementsAsScript(folder, "set/list.csv"), expected);
}

void DataFilesTest::tablesAsPeopleSaveThem_data() {
    QTest::addColumn<QByteArray>("text");
    const QByteArray clean = "id,size,town,label\n1,2.5,\"Lyon, F\",0\n2,,Ås,1\n3,4,5\" Rd,0\n";
    const auto changed = [&](const char* from, const char* to) { return QByteArray(clean).replace(from, to); };
    QTest::newRow("clean") << clean;
    QTest::newRow("mark and CRLF") << "\xEF\xBB\xBF" + changed("\n", "\r\n");
    QTest::newRow("carriage returns") << changed("\n", "\r");
    QTest::newRow("semicolons and decimal commas") << changed(",", ";").replace("; ", ", ").replace(".", ",");
    QTest::newRow("tabs") << changed(",", "\t").replace("\t ", ", ");
    QTest::newRow("spaces") << changed(",", ", ").replace("  ", " ");
    QTest::newRow("title") << "Towns\n\n" + clean;
    QTest::newRow("padded title") << "Towns,,,\nRows:,3,,\n,,,\n" + clean;
    QTest::newRow("empty rows") << changed("\n2", "\n\n  \n2") + ",,,\n\n";
    QTest::newRow("empty column") << changed("\n", ",\n");
    QTest::newRow("n/a") << changed(",,", ",n/a,").trimmed();
}

void DataFilesTest::tablesAsPeopleSaveThem() {
    QFETCH(QByteArray, text);
    const Scratch folder;
    folder.write("my [1].CSV", text.toStdString());
    QCOMPARE(elementsOf(folder, "my [1].CSV"), "3 of 0/id int64 [] = [1,2,3]; 0/size float32 [] = [2.5,NaN,4]; "
                                               "0/town string [] = [Lyon, F,Ås,5\\ Rd]; 1 int64 [] = [0,1,0]");
}

void DataFilesTest::flawsOfTablesAreNamed() {
    const Scratch folder;
    const auto said = [&](std::string_view text) {
        folder.write("t.csv", text);
        const Outcome outcome = runProgram(folder, {"run", "t.csv"});
        return outcome.out + outcome.errors;
    };
    folder.write("t.csv", "1,2.5\n3,4\n");
    QCOMPARE(elementsOf(folder, "t.csv"), "2 of column_1 int64 [] = [1,3]; column_2 float32 [] = [2.5,4]");
    folder.write("t.csv", "1,,,\n2,3,4,5\n6,7,8,9\n");
    QVERIFY(elementsOf(folder, "t.csv").startsWith("3 of column_1 int64 [] = [1,2,6]"));
    folder.write("t.csv", "land,2019,2020\nFR,1,2\nDE,3,4\n");
    QCOMPARE(elementsOf(folder, "t.csv"),
             "2 of 2019 int64 [] = [1,3]; 2020 int64 [] = [2,4]; land string [] = [FR,DE]");
    VERIFY_HOLDS(said("a,b\n1,\"x\"\n2,\"y"), "Line 3 of ");
    VERIFY_HOLDS(said("a,b,c\n1,2,3\n4,5,6\n7,8"), "Line 4 of ");
    VERIFY_HOLDS(said("a,b\n1,2\n3,#DIV/0!\n5,6\n7,8\n"), "line 3 has ");
    VERIFY_HOLDS(said("a,b\nx,2\ny,3\nTotal,5\n"), "Line 4 of t.csv looks like a row of totals");
    VERIFY_HOLDS(said("a,b\n1,caf\xE9\n"), "not in UTF-8");
    VERIFY_HOLDS(said("\xFF\xFE"
                      "a\0,\0b\0"s),
                 "UTF-16");
    shell(folder, "seq 9000 | gzip | head -c 9000 >cut.csv.gz");
    VERIFY_HOLDS(elementsOf(folder, "cut.csv.gz"), "cut.csv.gz is cut off");
}

void DataFilesTest::recordsGetTheirSpec() {
    const Scratch folder;
    const auto record = [](Index label) {
        return example({{"label", Tensor::scalar(label)},
                        {"it's", Tensor::vector<float>({0.5, 1})},
                        {"photo", Tensor::string(image(label, 9))},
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
