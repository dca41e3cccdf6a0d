// Corners of the file formats' specifications, on files that NumPy and Python write.
#include "tests/support/program.h"

#include <QProcess>
#include <QTest>

using namespace shapescope::testing;

namespace {

/// Runs Python in the folder. `flip` damages one bit of a file.
bool made(const Scratch& folder, const QString& code) {
    QProcess python;
    python.setWorkingDirectory(QString::fromStdString(folder.folder()));
    python.setProcessChannelMode(QProcess::ForwardedChannels);
    const QString prelude = "import gzip, io, pickle, sys, tarfile, zipfile, zlib\nimport numpy as np\n"
                            "sys.dont_write_bytecode = True\n"
                            "sys.path.append('" SHAPESCOPE_SOURCE_DIR "/tests/conformance')\n"
                            "from sample_files import example, tfrecord\n"
                            "def flip(name, at):\n"
                            "    b = bytearray(open(name, 'rb').read()); b[at] ^= 1; open(name, 'wb').write(b)\n";
    python.start("/usr/bin/python3", {"-Wignore", "-c", prelude + code});
    return python.waitForFinished(120'000) && python.exitCode() == 0;
}

} // namespace

class FormatsTest : public QObject {
    Q_OBJECT

private slots:
    void reads_data() {
        QTest::addColumn<QString>("python");
        QTest::addColumn<QString>("file");
        QTest::addColumn<QString>("said");
        const auto row = [](const char* name, const QString& python, const char* file, const char* said) {
            QTest::newRow(name) << python << file << said;
        };
        const auto script = [](const char* tensor) {
            return QString("\nopen('s.py', 'w').write('''import pickle\nds = tf.data.Dataset.from_tensors(%1)''')")
                .arg(tensor);
        };
        row("a zip member named in UTF-8", "np.savez('a.npz', größe=np.arange(7))", "a.npz", "7 elements");
        row("two members with one name",
            "np.savez('a.npz', x=np.arange(7))\nz = zipfile.ZipFile('a.npz', 'a')\n"
            "z.writestr('x.npy', z.read('x.npy'))\nz.close()",
            "a.npz", "two members called");
        row("a flipped bit in a large npz member",
            "np.savez('a.npz', x=np.arange(50000))\nflip('a.npz', 1000)" + script("np.load(\"a.npz\")[\"x\"]"), "s.py",
            "damaged");
        row("objects beside the array that is used",
            "np.savez('a.npz', x=[41, 42], meta={'a': 1})" + script("np.load(\"a.npz\")[\"x\"]"), "s.py", "[41, 42]");
        row("a flipped bit in a tar.gz",
            "open('test_batch.bin', 'wb').write(bytes(3073 * 3))\n"
            "with tarfile.open('a.tar.gz', 'w:gz', compresslevel=0) as t: t.add('test_batch.bin')\nflip('a.tar.gz', "
            "3000)",
            "a.tar.gz", "damaged");
        row("zlib at a fast level", "open('a.tfrecord', 'wb').write(zlib.compress(tfrecord([example(n=[1])] * 7), 2))",
            "a.tfrecord", "7 elements");
        row("a text that starts as zlib does", "open('a.csv', 'w').write('x^2,y\\n1,2\\n4,5\\n')", "a.csv",
            "2 elements");
        row("raw bytes that start as a BMP does",
            "open('a.tfrecord', 'wb').write(tfrecord([example(raw=[b'BM' + bytes(41)])] * 7))", "a.tfrecord",
            "7 elements");
        const QString batch = "pickle.dump({b'data': np.zeros((2, 3072), np.uint8), b'labels': [1, 2], b'note': b'', "
                              "b'batch_label': b'first'}, open('data_batch_1', 'wb'), 2)";
        row("empty bytes in a pickle", batch, "data_batch_1", "2 elements");
        row("a text in a pickle",
            batch + script("pickle.load(open(\"data_batch_1\", \"rb\"), encoding=\"bytes\")[b\"batch_label\"]"), "s.py",
            "\"first\"");
    }

    void reads() {
        QFETCH(QString, python);
        QFETCH(QString, file);
        QFETCH(QString, said);
        const Scratch folder;
        QVERIFY(made(folder, python));
        const Outcome outcome = runProgram(folder, {"run", file, "--show", "1"});
        QVERIFY2((outcome.out + outcome.errors).contains(said), qPrintable(outcome.out + outcome.errors));
        QCOMPARE(outcome.status == 0, said != "damaged" && said != "two members called");
    }
};

QTEST_GUILESS_MAIN(FormatsTest)
#include "formats_test.moc"
