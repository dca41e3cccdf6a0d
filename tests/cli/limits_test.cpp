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

    void checksAFilterThatNeverMatches() {
        const Scratch folder;
        folder.write("s.py", "import tensorflow as tf\nds = tf.data.Dataset.range(3).repeat().filter(lambda i: i > 5)");
        QCOMPARE(runProgram(folder, {"check", "s.py"}).status, 0);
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
