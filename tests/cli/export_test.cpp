// `shapescope run --output`. That NumPy and TensorFlow read the files is tested by tests/conformance/read_back.py.
#include "core/base/files.h"
#include "tests/support/example_files.h"
#include "tests/support/program.h"

#include <QDir>
#include <QJsonArray>
#include <QProcess>
#include <QTest>

using namespace shapescope;
using namespace shapescope::testing;

namespace {

/// Examples that every format can hold, of noise that does not compress.
const std::string images = "ds = tf.data.Dataset.range(40).map(lambda n: "
                           "(tf.cast(tf.random.uniform([32, 32, 3], 0, 256), tf.uint8), n % 2))\n";

Outcome exported(const Scratch& folder, const std::string& script, const QString& output, QStringList options = {}) {
    folder.write("p.py", script);
    return runProgram(folder, QStringList{"run", "p.py", "--output", output} + options);
}

QStringList namesIn(const Scratch& folder, const char* inner = "") {
    return QDir(QString::fromStdString(folder.path(inner)))
        .entryList(QDir::AllEntries | QDir::Hidden | QDir::NoDotAndDotDot);
}

QJsonValue samplesOf(const Scratch& folder, const QString& file) {
    return runProgram(folder, {"run", file, "--json", "--show", "99"}).json()["samples"];
}

/// A finished export, for a later one to leave alone.
struct Earlier {
    explicit Earlier(const QString& output)
        : output(output), file(output == "out" ? "out/0/example-0000000.png" : output.toStdString()) {
        exported(folder, images, output, {"--limit", "1"});
        bytes = readFile(folder.path(file));
    }
    bool isIntact() const {
        return readFile(folder.path(file)) == bytes && namesIn(folder) == QStringList{output, "p.py"};
    }

    Scratch folder;
    QString output;
    std::string file;
    std::string bytes;
};

/// Starts an export over the earlier one that would go on for hours, and stops it once it writes.
void stopHalfWay(const Earlier& earlier, void (QProcess::*stop)()) {
    earlier.folder.write("p.py", images + "ds = ds.repeat()");
    QProcess program;
    program.setWorkingDirectory(QString::fromStdString(earlier.folder.folder()));
    program.start(SHAPESCOPE_BIN_DIR "/shapescope",
                  {"run", "p.py", "--output", earlier.output, "--limit", "1000000000"});
    QTRY_VERIFY_WITH_TIMEOUT(namesIn(earlier.folder).size() > 2, 60'000);
    (program.*stop)();
    QVERIFY(program.waitForFinished(120'000));
    QVERIFY(program.exitCode() != 0);
}

void addEveryFormat() {
    QTest::addColumn<QString>("output");
    for (const char* output : {"out.npz", "out.tfrecord", "out.csv", "out.jsonl", "out.bin", "out"})
        QTest::newRow(output) << output;
}

} // namespace

class ExportTest : public QObject {
    Q_OBJECT

private slots:
    void writesBatchesExampleByExample() {
        const Scratch folder;
        const std::string script = "ds = tf.data.Dataset.from_tensor_slices({'name': ['a,\"b', '=1+1', '-2'], "
                                   "'size': [[0.1, 2], [3, 4], [5, float('inf')]]}).batch(2)";
        QCOMPARE(exported(folder, script, "out.csv").status, 0);
        QCOMPARE(readFile(folder.path("out.csv")).c_str(),
                 "\"name\",\"size_0\",\"size_1\"\n\"a,\"\"b\",0.1,2.0\n\"'=1+1\",3.0,4.0\n\"-2\",5.0,inf\n");
        QCOMPARE(exported(folder, script, "OUT.JSONL").status, 0);
        QCOMPARE(readFile(folder.path("OUT.JSONL")).c_str(), "{\"name\":\"a,\\\"b\",\"size\":[0.1,2.0]}\n"
                                                             "{\"name\":\"=1+1\",\"size\":[3.0,4.0]}\n"
                                                             "{\"name\":\"-2\",\"size\":[5.0,\"Infinity\"]}\n");
    }

    void countsTheCellsThatItGuards() {
        const Scratch folder;
        const std::string script = R"(ds = tf.data.Dataset.from_tensor_slices(["@a", "'@a", "'tis", "-2", "b"]))";
        const Outcome outcome = exported(folder, script, "out.csv");
        QVERIFY2(outcome.out.contains("Guarded 2 cells"), qPrintable(outcome.out));
        QCOMPARE(readFile(folder.path("out.csv")).c_str(), "\"value\"\n\"'@a\"\n\"''@a\"\n\"'tis\"\n\"-2\"\n\"b\"\n");
    }

    void readsItsOwnImagesBack() {
        const Scratch folder;
        writeExampleFiles(folder);
        const QJsonValue original = samplesOf(folder, "images.bin");
        QCOMPARE(original.toArray().size(), 20);
        QCOMPARE(runProgram(folder, {"run", "images.bin", "--output", "copy.bin"}).status, 0);
        QVERIFY(readFile(folder.path("copy.bin")) == readFile(folder.path("images.bin")));
        QCOMPARE(runProgram(folder, {"run", "images.bin", "--output", "copy.npz"}).status, 0);
        folder.write("back.py", "arrays = np.load('copy.npz')\n"
                                "ds = tf.data.Dataset.from_tensor_slices((arrays['image'], arrays['label']))");
        QCOMPARE(samplesOf(folder, "back.py"), original);
        QCOMPARE(runProgram(folder, {"run", "images.bin", "--output", "by class"}).status, 0);
        QCOMPARE(namesIn(folder, "by class").size(), 10);
        QCOMPARE(namesIn(folder, "by class/ship"), QStringList({"example-0000008.png", "example-0000018.png"}));
    }

    void labelsCannotLeaveTheImageFolder() {
        const Scratch folder;
        const std::string script = "ds = tf.data.Dataset.from_tensors((tf.zeros([2, 2], tf.uint8), '../up'))";
        QCOMPARE(exported(folder, script, "out").status, 0);
        QCOMPARE(namesIn(folder, "out"), QStringList{"%2E.%2Fup"});
    }

    void replacesOnlyItsOwnFolders() {
        const Scratch folder;
        QCOMPARE(exported(folder, images, "out").status, 0);
        QCOMPARE(exported(folder, images, "out", {"--limit", "1"}).status, 0);
        QCOMPARE(namesIn(folder, "out"), QStringList{"0"});
        folder.write("out/0/holiday.png", "mine");
        QVERIFY(exported(folder, images, "out").errors.contains("not the result of an earlier export"));
        QCOMPARE(readFile(folder.path("out/0/holiday.png")).c_str(), "mine");
    }

    void endlessPipelineNeedsALimit() {
        const Scratch folder;
        for (const std::string ending : {"", ".filter(lambda n: n >= 0)"}) {
            const std::string script = "ds = tf.data.Dataset.range(2).repeat()" + ending;
            const Outcome refused = exported(folder, script, "out.csv");
            QVERIFY2(refused.status > 0 && refused.errors.contains("--limit"), qPrintable(refused.errors));
            QCOMPARE(exported(folder, script, "out.csv", {"--limit", "3"}).status, 0);
            QCOMPARE(readFile(folder.path("out.csv")).c_str(), "\"value\"\n0\n1\n0\n");
        }
    }

    void pipelineThatCutsAnEndlessOneNeedsNoLimit() {
        const Scratch folder;
        for (const std::string ending : {"r.take(3).filter(keep)", "r.filter(keep).take(2)",
                                         "D.zip(D.range(3).filter(keep), r).map(lambda n, _: n)"}) {
            const std::string script = "D = tf.data.Dataset\nr = D.range(3).repeat()\nkeep = lambda n: n > 0\nds = ";
            QCOMPARE(exported(folder, script + ending, "out.csv").errors, "");
            QCOMPARE(readFile(folder.path("out.csv")).c_str(), "\"value\"\n1\n2\n");
        }
    }

    void ignoredErrorsDoNotStopTheExport() {
        const Scratch folder;
        const std::string script =
            "ds = tf.data.Dataset.from_tensor_slices(['1', 'x', '3']).map(tf.strings.to_number).ignore_errors()";
        QCOMPARE(exported(folder, script, "out.csv").status, 0);
        QCOMPARE(readFile(folder.path("out.csv")).c_str(), "\"value\"\n1.0\n3.0\n");
    }

    void refusesWhatTheFormatCannotHold_data() {
        QTest::addColumn<QString>("stages");
        QTest::addColumn<QString>("output");
        QTest::addColumn<QString>("cause");
        QTest::newRow("ending") << ""
                                << "out.xlsx"
                                << ".xlsx";
        QTest::newRow("folder") << ""
                                << "absent/out.npz"
                                << "No such file";
        QTest::newRow("windows") << ".window(2)"
                                 << "out.jsonl"
                                 << "flat_map";
        QTest::newRow("lengths") << ".map(tf.range)"
                                 << "out.npz"
                                 << "rows of one shape";
        QTest::newRow("columns") << ".map(tf.range)"
                                 << "out.csv"
                                 << "fixed columns";
        QTest::newRow("ragged") << ".map(tf.range).ragged_batch(2)"
                                << "out.npz"
                                << "dense arrays";
        QTest::newRow("no image") << ""
                                  << "out"
                                  << "needs images";
        QTest::newRow("fractions") << ".map(lambda n: tf.fill([2, 2], 0.5))"
                                   << "out"
                                   << "whole number";
        QTest::newRow("size") << ".map(lambda n: (tf.zeros([2, 2, 3]), n))"
                              << "out.bin"
                              << "[32, 32, 3]";
        const auto giving = [](const char* name, const char* value, const char* output, const char* cause) {
            QTest::newRow(name) << QString(".map(lambda n: %1)").arg(value) << output << cause;
        };
        giving("a late double", "tf.cast(n + 16777214, tf.float64)", "out.tfrecord", "float64 16777217.0 in value");
        giving("a huge double", "np.float64(1e300)", "out.tfrecord", "tf.cast(x, tf.float32)");
        giving("a huge integer", "tf.bitcast(-n, tf.uint64)", "out.tfrecord", "uint64 18446744073709551615");
        giving("two free axes", "tf.zeros([n, 4 - n])", "out.tfrecord", "[1, 3] at first and [2, 2] later");
        giving("trailing zeros", R"(b'a\x00')", "out.npz", "tf.io.decode_raw");
        giving("a signed pixel", "tf.fill([2, 2], np.int8(-1))", "out", "holds -1");
        giving("one heading twice", "{'a': [1, 2], 'a_1': n}", "out.csv", "a_1");
    }
    void refusesWhatTheFormatCannotHold() {
        QFETCH(QString, stages);
        QFETCH(QString, output);
        QFETCH(QString, cause);
        const Scratch folder;
        const Outcome outcome = exported(folder, "ds = tf.data.Dataset.range(1, 4)" + stages.toStdString(), output);
        QVERIFY2(outcome.status > 0 && outcome.errors.contains(cause), qPrintable(outcome.errors));
        QCOMPARE(namesIn(folder), QStringList{"p.py"});
    }

    void refusesALabelThatIsNotQuiteOneHot() {
        const Scratch folder;
        folder.write("p.toml", "[[stage]]\nop = 'sample'\n[[stage]]\nop = 'map'\n"
                               "map_func = 'lambda image, label: (image, tf.one_hot(label, 24, 0.5, 0.0))'");
        const Outcome outcome = runProgram(folder, {"run", "p.toml", "--output", "out.bin"});
        QVERIFY2(outcome.status == 1 && outcome.errors.contains("one-hot row"), qPrintable(outcome.errors));
    }

    void writesWideTypesWhoseValuesFit() {
        const Scratch folder;
        const std::string script = "ds = tf.data.Dataset.range(1, 3).map(lambda n: {'big': tf.cast(n, tf.uint64), "
                                   "'half': tf.fill([n, 1], tf.cast(n, tf.float64) / 2)})";
        QCOMPARE(exported(folder, script, "out.tfrecord").errors, "");
        const QJsonValue last = samplesOf(folder, "out.tfrecord")[1];
        QCOMPARE(last[0]["values"].toArray(), QJsonArray({2}));
        QCOMPARE(last[1]["values"].toArray(), QJsonArray({1, 1}));
        QCOMPARE(
            exported(folder, "ds = tf.data.Dataset.from_tensors(np.array([np.nan, np.inf]))", "out.tfrecord").status,
            0);
        QCOMPARE(exported(folder, R"(ds = tf.data.Dataset.from_tensors(b'\x00a\x00b'))", "out.npz").status, 0);
    }

    void failedRunKeepsTheEarlierOutput_data() { addEveryFormat(); }
    void failedRunKeepsTheEarlierOutput() {
        QFETCH(QString, output);
        const Earlier earlier(output);
        const std::string failing = "ds = ds.enumerate().map(lambda n, pair: (pair[0], tf.gather([0, 1, 0], n)))";
        QCOMPARE(exported(earlier.folder, images + failing, output).status, 1);
        QVERIFY(earlier.isIntact());
    }

    void fullDiskKeepsTheEarlierOutput_data() { addEveryFormat(); }
    void fullDiskKeepsTheEarlierOutput() {
        QFETCH(QString, output);
        const Earlier earlier(output);
        // A limit on the size of files makes a write fail half way, as a full disk does.
        QProcess program;
        program.setWorkingDirectory(QString::fromStdString(earlier.folder.folder()));
        program.start("sh", {"-c", "trap '' XFSZ; ulimit -f 2; exec \"$0\" run p.py --output \"$1\"",
                             SHAPESCOPE_BIN_DIR "/shapescope", output});
        QVERIFY(program.waitForFinished(120'000));
        QVERIFY(program.exitCode() != 0);
        QVERIFY(program.readAllStandardError().contains("Cannot write"));
        QVERIFY(earlier.isIntact());
    }

    void interruptKeepsTheEarlierOutput_data() { addEveryFormat(); }
    void interruptKeepsTheEarlierOutput() {
        QFETCH(QString, output);
        const Earlier earlier(output);
        stopHalfWay(earlier, &QProcess::terminate);
        QVERIFY(earlier.isIntact());
    }

    void killKeepsTheEarlierOutput_data() { addEveryFormat(); }
    void killKeepsTheEarlierOutput() {
        QFETCH(QString, output);
        const Earlier earlier(output);
        stopHalfWay(earlier, &QProcess::kill);
        QCOMPARE(readFile(earlier.folder.path(earlier.file)), earlier.bytes);
        QCOMPARE(exported(earlier.folder, images, output).status, 0);
    }
};

QTEST_GUILESS_MAIN(ExportTest)
#include "export_test.moc"
