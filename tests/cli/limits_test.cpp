// Input past a limit of docs/limits.md is refused by name, under caps on processor time and memory.
#include "core/formats/npy.h"
#include "tests/support/program.h"

#include <QProcess>
#include <QTest>

using namespace shapescope::testing;

namespace {

/// What a shell command prints. The caps stop a program that would never end, or would take 2 GB.
QString capped(const Scratch& folder, const QString& command) {
    QProcess shell;
    shell.setWorkingDirectory(QString::fromStdString(folder.folder()));
    shell.setProcessChannelMode(QProcess::MergedChannels);
    // A sanitizer maps terabytes for itself.
    const QString caps = SHAPESCOPE_SANITIZED ? "ulimit -t 600; " : "ulimit -t 120; ulimit -d 2000000; ";
    shell.start("sh", {"-c", caps + command, SHAPESCOPE_BIN_DIR "/shapescope"});
    shell.waitForFinished(-1);
    return QString::fromUtf8(shell.readAll());
}

QString mapping(const char* expression) {
    return QString("ds = tf.data.Dataset.range(1, 2).map(lambda i: %1)").arg(expression);
}

} // namespace

class LimitsTest : public QObject {
    Q_OBJECT

private slots:
    void refusesScripts_data() {
        QTest::addColumn<QString>("script");
        QTest::addColumn<QString>("refusal");
        const auto row = [](const char* name, const QString& script, const char* refusal) {
            QTest::newRow(name) << script << refusal;
        };
        row("size", QString(5 << 20, '#'), "limit of 4 MiB");
        row("nesting", "x = " + QString(400, '(') + "1" + QString(400, ')'), "more than 300 levels");
        QString chains = "x";
        for (int level = 0; level < 100; ++level)
            chains = "(" + chains + QString(".a").repeated(90) + QString(" + 1").repeated(90) + ")";
        row("chains in chains", "y = " + chains, "more than 300 levels");
        row("recursion", "def f(n):\n    return f(n)\nds = tf.data.Dataset.range(f(1))", "nested");
        row("list", "ds = tf.data.Dataset.from_tensors([0] * 10**12)", "too long");
        row("zeros", mapping("tf.zeros([10**6, 10**6])"), "limit of 4 GiB");
        row("range", mapping("tf.range(i * 10**12)"), "limit of 4 GiB");
        row("tile", mapping("tf.tile([i, i], [2 * 10**9])"), "limit of 4 GiB");
        row("resize", mapping("tf.image.resize(tf.fill([2, 2, 3], i), [10**9, 10**9])"), "limit of 4 GiB");
        row("padded, then cropped",
            mapping("tf.slice(tf.pad(tf.fill([1, 1], i), [[0, 10**6], [0, 10**6]]), [0, 0], [1, 1])"),
            "limit of 4 GiB");
        row("endless while", "n = 0\nwhile True:\n    n += 1\nds = tf.data.Dataset.range(n)", "steps");
        row("traced loop", mapping("tf.while_loop(lambda j: j, lambda j: [j], [i > 0])"), "after 1,000,000 turns");
        row("eager loop",
            "ds = tf.data.Dataset.from_tensors(tf.while_loop(lambda j: j, lambda j: [j], [tf.constant(True)]))",
            "more than 10,000 turns");
        row("loops in loops",
            mapping("tf.while_loop(lambda j: j, lambda j: [tf.while_loop(lambda k: k < 10**5, lambda k: [k + 1], "
                    "[i])[0] > 0], [i > 0])"),
            "more work than a check may do");
        row("growing loop",
            mapping("tf.while_loop(lambda v: i > 0, lambda v: [tf.pad(v, [[0, 10**4]])], [tf.range(i)], "
                    "[tf.TensorShape([None])])"),
            "more work than a check may do");
        const auto counting = [](const char* data) {
            return QString("D = tf.data.Dataset\nds = D.range(tf.cast(%1.reduce(0, lambda n, _: n + 1), tf.int64))")
                .arg(data);
        };
        row("endless reduce", counting("D.range(5).repeat()"), "reduce would never end");
        row("filtered endless reduce", counting("D.counter().filter(lambda i: i > 2)"), "more than 10,000 records");
        row("vast reduce", counting("D.range(10**15)"), "more than 10,000 records");
        row("reduce in a function", mapping("tf.data.Dataset.range(i).repeat().reduce(0, lambda n, _: n + 1)"),
            "more than 10,000 records");
        row("no single element",
            "D = tf.data.Dataset\nds = D.range(D.counter().filter(lambda i: i < 0).get_single_element())",
            "more than 10,000 records");
        row("adapt",
            "layer = tf.keras.layers.Normalization(axis=None)\nds = tf.data.Dataset.from_tensors([1.0])\n"
            "layer.adapt(ds.repeat().filter(lambda x: x[0] > 0))\nds = ds.map(layer)",
            "more than 10,000 records");
        row("shuffle", "ds = tf.data.Dataset.range(10**12).shuffle(10**12)", "more than 100,000,000 elements");
        row("batch", "ds = tf.data.Dataset.range(3).repeat().batch(10**9)", "more than 100,000,000 elements");
        row("rebatch", "ds = tf.data.Dataset.range(3).repeat().batch(2).rebatch(10**9)",
            "more than 100,000,000 elements");
        row("window", "ds = tf.data.Dataset.range(3).repeat().window(10**9)", "more than 100,000,000 elements");
        row("Reshape", "x = tf.keras.layers.Reshape((2**32, 2**32, -1))(tf.zeros([1, 4]))", "than can be counted");
        row("another class's method", "ds = tf.data.Dataset.range(set.add([], 1))", "set.add on");
    }

    void refusesScripts() {
        QFETCH(QString, script);
        QFETCH(QString, refusal);
        const Scratch folder;
        folder.write("s.py", "import tensorflow as tf\n" + script.toStdString());
        const QString output = capped(folder, "\"$0\" check s.py");
        QVERIFY2(output.contains(refusal), qPrintable(output.left(600)));
    }

    void allowsALargeBufferOverFewElements() {
        const Scratch folder;
        folder.write("s.py", "import tensorflow as tf\nds = tf.data.Dataset.range(5).shuffle(10**12).batch(10**9)");
        QCOMPARE(runProgram(folder, {"run", "s.py", "--json"}).json()["elements"].toInt(), 1);
    }

    void forgetsTheCachesOfInnerDatasets() {
        const Scratch folder;
        folder.write("s.py", "import tensorflow as tf\nD = tf.data.Dataset\n"
                             "ds = D.range(1000).flat_map(lambda i: D.from_tensors(tf.fill([10**6], i)).cache())");
        const QString output = capped(folder, "\"$0\" run s.py --threads 1");
        QVERIFY2(output.contains("1,000 elements in") && !output.contains("error"), qPrintable(output));
    }

    void writesMoreColumnsThanFilesMayBeOpen() {
        const Scratch folder;
        folder.write("s.py", "import tensorflow as tf\n"
                             "ds = tf.data.Dataset.range(600).map(lambda i: {f'c{n}': i + n for n in range(300)})");
        const QString output = capped(folder, "ulimit -n 100; \"$0\" run s.py --output wide.npz");
        const auto arrays = shapescope::readNpz(folder.path("wide.npz"));
        QVERIFY2(arrays.size() == 300, qPrintable(output));
        for (const auto& [name, values] : arrays)
            QCOMPARE(values.integerAt(599), 599 + std::stoi(name.substr(1)));
    }

    void checksAFilterThatNeverMatches_data() {
        QTest::addColumn<QString>("data");
        for (const char* data : {"range(3).repeat()", "range(6).window(2).flat_map(lambda w: w.repeat())",
                                 "range(0).repeat(10**15)", "counter().map(lambda i: tf.range(i, 10**6)).unbatch()"})
            QTest::newRow(data) << data;
    }

    void checksAFilterThatNeverMatches() {
        QFETCH(QString, data);
        const Scratch folder;
        folder.write("s.py", "import tensorflow as tf\nds = tf.data.Dataset." + data.toStdString() +
                                 ".filter(lambda i: i < 0)");
        const QString output = capped(folder, "\"$0\" check s.py; echo status $?");
        QVERIFY2(output.endsWith("status 0\n"), qPrintable(output));
    }

    void runsAReductionThatIsTooLongToCheck() {
        const Scratch folder;
        folder.write("s.py", "import tensorflow as tf\nD = tf.data.Dataset\n"
                             "count = D.counter().take_while(lambda i: i < 12345).reduce(0, lambda n, _: n + 1)\n"
                             "ds = D.range(tf.cast(count, tf.int64))");
        QCOMPARE(runProgram(folder, {"run", "s.py", "--json"}).json()["elements"].toInt(), 12345);
    }

    void refusesALineThatUnpacksWithoutEnd() {
        const Scratch folder;
        folder.write("s.py", "import tensorflow as tf\nds = tf.data.TextLineDataset('long.gz', 'GZIP')");
        const QString output = capped(
            folder,
            "head -c 4M /dev/zero | gzip >part; for i in $(seq 80); do cat part; done >long.gz; \"$0\" check s.py");
        QVERIFY2(output.contains("line of more than 256 MiB"), qPrintable(output));
    }
};

QTEST_GUILESS_MAIN(LimitsTest)
#include "limits_test.moc"
