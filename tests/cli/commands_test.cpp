// The `shapescope` program as a person at a shell uses it.
#include "core/base/files.h"
#include "tests/support/program.h"

#include <QJsonArray>
#include <QProcess>
#include <QTest>

#include <filesystem>

using namespace shapescope;
using namespace shapescope::testing;

namespace {

constexpr const char* header = "import numpy as np\nimport tensorflow as tf\n";

/// CIFAR-100 records whose fine labels count up from 0 and whose pixels are the record's number.
std::string cifarRecords(int count) {
    std::string bytes;
    for (int record = 0; record < count; ++record)
        bytes += std::string{'\0', static_cast<char>(record % 100)} + std::string(3072, static_cast<char>(record));
    return bytes;
}

std::string pipelineOf(std::string_view stages) {
    return "format = 1\n[[stage]]\nop = 'cifar'\npath = 'test.bin'\n" + std::string(stages);
}

/// Runs a line of the shell, in which "$0" is the program.
Outcome runInShell(const Scratch& folder, const QString& line) {
    QProcess shell;
    shell.setWorkingDirectory(QString::fromStdString(folder.folder()));
    shell.start("sh", {"-c", line, SHAPESCOPE_BIN_DIR "/shapescope"});
    const bool hasEnded = shell.waitForFinished(120'000) && shell.exitStatus() == QProcess::NormalExit;
    return {hasEnded ? shell.exitCode() : -1, shell.readAllStandardOutput(), shell.readAllStandardError()};
}

} // namespace

class CommandsTest : public QObject {
    Q_OBJECT

private slots:
    void annotatesForGitHub() {
        const Scratch folder;
        folder.write("a,b/train.py", "import tensorflow as tf\nds = tf.data.Dataset.range(9).batch(2)\n"
                                     "ds = ds.filter(lambda x: x % 2 > 0)\n");
        const Outcome outcome = runProgram(folder, {"check", "a,b/train.py", "--format", "github"});
        const QStringList lines = outcome.out.trimmed().split('\n');
        QCOMPARE(outcome.status, 1);
        QCOMPARE(lines.size(), 2);
        QVERIFY(lines[0].startsWith("::error file=a%2Cb/train.py,line=3,title=predicate-not-scalar::"));
        QVERIFY(lines[0].contains("x %25 2 > 0)%0A"));
        QVERIFY(lines[1].startsWith("::notice file=a%2Cb/train.py,line=2,"));
        QVERIFY(
            runProgram(folder, {"check", "absent.py", "--format", "github"}).out.startsWith("::error file=absent.py,"));
    }

    void checksALesson_data() {
        QTest::addColumn<QString>("condition");
        QTest::addColumn<QString>("says");
        QTest::newRow("op") << "keeps = ['bacth']"
                            << "Did you mean batch?";
        QTest::newRow("dtype") << "yields = ['unit8 [?, 32]']"
                               << "Did you mean uint8?";
        QTest::newRow("shape") << "yields = ['int64 [?, 3x2]']"
                               << "is no type";
        QTest::newRow("bracket") << "yields = ['int64 [?, 32']"
                                 << "is no type";
        QTest::newRow("count") << "elements = -2"
                               << "asks for -2";
        QTest::newRow("as typed") << "keeps = ['Batch']\nyields = ['tf.Int64(None,)']"
                                  << "";
    }
    void checksALesson() {
        QFETCH(const QString, condition);
        QFETCH(const QString, says);
        const Scratch folder;
        folder.write("lesson.toml", "format = 1\n[lesson]\n" + condition.toStdString() +
                                        "\n[[stage]]\nop = 'sample'\n[[stage]]\nop = 'batch'\nbatch_size = 2\n");
        const Outcome checked = runProgram(folder, {"check", "lesson.toml"});
        QCOMPARE(checked.status, says.isEmpty() ? 0 : 1);
        QVERIFY2(checked.out.contains(says), qUtf8Printable(checked.out));
        QCOMPARE(checked.out.contains("lesson.toml:3"), !says.isEmpty());
    }

    void gradesByTheTeachersCopy() {
        const Scratch folder;
        const std::string source = "[[stage]]\nop = 'TextLineDataset'\nfilenames = 'lines.txt'\n";
        const std::string batch = "[[stage]]\nop = 'batch'\nbatch_size = ";
        folder.write("teacher/lines.txt", "a\nb\nc\nd\n");
        folder.write("teacher/pairs.toml", "[lesson]\nkeeps = ['batch']\nelements = 2\n" + source + batch + "1\n");
        folder.write("right.toml", source + batch + "2\n");
        folder.write("right.py", "import tensorflow as tf\nds = tf.data.TextLineDataset('lines.txt').batch(2)\n");
        folder.write("=eased.toml", "[lesson]\nelements = 4\n" + source + batch + "1\n");
        folder.write("cut.toml", "[[stage");
        const Outcome table = runProgram(folder, {"grade", "teacher/pairs.toml", "right.toml", "right.py"});
        QVERIFY2(table.out.contains("2 of 2 solved"), qUtf8Printable(table.out + table.errors));
        QCOMPARE(table.status, 0);
        const Outcome csv = runProgram(folder, {"grade", "teacher/pairs.toml", "=eased.toml", "cut.toml", "--csv"});
        QCOMPARE(csv.status, 1);
        QCOMPARE(csv.out.section('\n', 1, 1), "\"'=eased.toml\",not solved,\"It gives 4 elements, not 2.\"");
        QVERIFY(csv.out.section('\n', 2, 2).startsWith("\"cut.toml\",unreadable,"));
        QCOMPARE(runProgram(folder, {"grade", "right.toml", "right.toml"}).status, 2);
    }

    void reportsShapesCauseAndFix() {
        const Scratch folder;
        folder.write("test.bin", cifarRecords(300));
        folder.write("p.toml", pipelineOf("[[stage]]\nop = 'batch'\nbatch_size = 128\n[[stage]]\nop = 'filter'\n"
                                          "predicate = 'lambda image, label: tf.equal(label, 15)'\n"));
        const Outcome checked = runProgram(folder, {"check", "p.toml", "--json"});
        QCOMPARE(checked.status, 1);
        const QJsonValue report = checked.json();
        QCOMPARE(report["stages"][1]["components"][0]["shape"].toArray(), QJsonArray({QJsonValue(), 32, 32, 3}));
        const QJsonValue error = report["diagnostics"][0];
        QCOMPARE(error["code"].toString(), "predicate-not-scalar");
        QCOMPARE(error["stage"].toInt(), 3);
        QCOMPARE(error["line"].toInt(), 9);
        QCOMPARE(error["cause"]["stage"].toInt(), 2);
        QCOMPARE(error["fixes"][0]["title"].toString(), "Move Filter before Batch");

        const Outcome text = runProgram(folder, {"run", "p.toml"});
        QCOMPARE(text.status, 1);
        QVERIFY2(text.out.contains("p.toml:10: error: ") && text.out.contains("cause: "), qPrintable(text.out));

        QCOMPARE(runProgram(folder, {"fix", "p.toml", "--output", "fixed.toml"}).status, 0);
        const QJsonValue ran = runProgram(folder, {"run", "fixed.toml", "--json", "--show", "1"}).json();
        QCOMPARE(ran["elements"].toInt(), 1);
        QCOMPARE(ran["samples"][0][1]["values"].toArray(), QJsonArray({15, 15, 15}));
    }

    void refusesBadInput_data() {
        QTest::addColumn<QString>("pipeline");
        QTest::addColumn<int>("records");
        QTest::addColumn<int>("bytesCut");
        QTest::addColumn<int>("status");
        QTest::addColumn<QStringList>("said");
        const QString source = QString::fromStdString(pipelineOf(""));
        QTest::newRow("missing data") << source << -1 << 0 << 1 << QStringList{"p.toml:", "test.bin", "file-missing"};
        QTest::newRow("empty data") << source << 0 << 0 << 1 << QStringList{"p.toml:", "test.bin", "empty"};
        QTest::newRow("cut-off data") << source << 9 << 100 << 1 << QStringList{"p.toml:", "test.bin", "record"};
        QTest::newRow("no TOML") << source + "[[stage]\n" << 9 << 0 << 2 << QStringList{"p.toml:5:"};
        QTest::newRow("misspelt op") << source + "[[stage]]\nop = 'bacth'\n"
                                     << 9 << 0 << 2 << QStringList{"p.toml:6:", "batch"};
        QTest::newRow("misspelt key") << source + "[[stage]]\nop = 'batch'\nbatchsize = 2\n"
                                      << 9 << 0 << 2 << QStringList{"p.toml:7:", "batch_size"};
        QTest::newRow("newer format") << QString(source).replace("format = 1", "format = 2") << 9 << 0 << 2
                                      << QStringList{"p.toml:1:", "newer"};
        QTest::newRow("syntax error") << source + "[[stage]]\nop = 'map'\nmap_func = 'lambda x, y: (x +, y)'\n"
                                      << 9 << 0 << 1 << QStringList{"p.toml:7", "syntax-error", "^"};
        QTest::newRow("no source") << "format = 1\n[[stage]]\nop = 'unbatch'\n"
                                   << 9 << 0 << 1 << QStringList{"p.toml:3", "nothing to read"};
    }
    void refusesBadInput() {
        QFETCH(QString, pipeline);
        QFETCH(int, records);
        QFETCH(int, bytesCut);
        QFETCH(QStringList, said);
        const Scratch folder;
        folder.write("p.toml", pipeline.toStdString());
        if (records >= 0)
            folder.write("test.bin", cifarRecords(records).substr(0, records * 3074 - bytesCut));
        const Outcome outcome = runProgram(folder, {"run", "p.toml"});
        QTEST(outcome.status, "status");
        for (const QString& words : said)
            QVERIFY2((outcome.out + outcome.errors).contains(words), qPrintable(outcome.out + outcome.errors));
    }

    void refusesWrongUsage_data() {
        QTest::addColumn<QString>("line");
        for (const char* line :
             {"", "inspect s.py", "check", "check gone.py", "check s.py --limit 1", "run s.py --limit -1",
              "run s.py --threads 0", "run s.py --shard 2/2", "run s.py --set size", "run s.py --set other=1",
              "convert s.py --output s.txt", "fix s.py", "explain qqqq", "download imagenet"})
            QTest::newRow(line) << line;
    }
    void refusesWrongUsage() {
        QFETCH(QString, line);
        const Scratch folder;
        folder.write("s.py", std::string(header) + "size = 2\nds = tf.data.Dataset.range(size)\n");
        const Outcome outcome = runProgram(folder, line.split(' ', Qt::SkipEmptyParts));
        QCOMPARE(outcome.status, 2);
        QVERIFY(!outcome.errors.isEmpty());
    }

    void countsElements_data() {
        QTest::addColumn<QString>("flags");
        QTest::addColumn<int>("elements");
        QTest::newRow("all") << "" << 5;
        QTest::newRow("limit") << "--limit 2" << 2;
        QTest::newRow("limit 0") << "--limit 0" << 0;
        QTest::newRow("set") << "--set size=7" << 4;
        QTest::newRow("pipeline") << "--pipeline numbers" << 10;
        QTest::newRow("shard") << "--pipeline numbers --shard 1/3" << 3;
    }
    void countsElements() {
        QFETCH(QString, flags);
        const Scratch folder;
        folder.write("s.py", std::string(header) +
                                 "size = 10\nnumbers = tf.data.Dataset.range(size)\npairs = numbers.batch(2)\n");
        const Outcome outcome =
            runProgram(folder, QStringList{"run", "s.py", "--json"} + flags.split(' ', Qt::SkipEmptyParts));
        QCOMPARE(outcome.status, 0);
        QTEST(outcome.json()["elements"].toInt(-1), "elements");
    }

    void setsOnlyWhatHasAnEffect_data() {
        QTest::addColumn<QString>("code");
        QTest::addColumn<QString>("names");
        QTest::addColumn<QString>("refusal");
        const auto row = [](const char* title, const char* code, const char* names, const char* refusal = "") {
            QTest::newRow(title) << code << names << refusal;
        };
        const char* flag = "import argparse\nparser = argparse.ArgumentParser()\n"
                           "parser.add_argument('--max-count', default=2)\nargs = parser.parse_args()\n"
                           "ds = D.range(args.max_count)";
        row("a method", "BATCH = 2\nds = D.range(8).batch(BATCH)", "batch", "Did you mean BATCH?");
        row("a word in a comment", "# count\nds = D.range(2)", "count", "count");
        row("a keyword", "ds = D.range(9).take(count=2)", "count", "count");
        row("a local", "def main():\n    n = 2\n    return D.range(n)\nds = main()", "n", "top level");
        row("an argument that is passed", "def make(n):\n    return D.range(n)\nds = make(2)", "n", "top level");
        row("a known attribute", "class Config:\n    n = 2\nds = D.range(Config.n)", "Config.n", "Config.n");
        row("a flag's attribute", flag, "args.max_count", "Did you mean max_count?");
        row("a misspelt question", "import lib\nds = D.range(lib.count)", "lib.cuont", "Did you mean lib.count?");
        row("a flag", flag, "max_count");
        row("a global left to the caller", "ds = D.range(n)", "n");
        row("a global of a function", "def fill():\n    global n\n    n = 2\nfill()\nds = D.range(n)", "n");
        row("an uncalled function's parameter", "def make(n=2):\n    return tf.data.Dataset.range(n)", "n");
        row("questions", "import lib\nds = D.range(lib.count).take(lib.most)", "lib.most lib.count");
    }
    void setsOnlyWhatHasAnEffect() {
        QFETCH(QString, code);
        QFETCH(QString, names);
        QFETCH(QString, refusal);
        const Scratch folder;
        folder.write("s.py", std::string(header) + "D = tf.data.Dataset\n" + code.toStdString());
        QStringList arguments{"run", "s.py"};
        for (const QString& name : names.split(' '))
            arguments << "--set" << name + "=5";
        const Outcome outcome = runProgram(folder, arguments);
        QVERIFY2(refusal.isEmpty() ? outcome.out.contains("5 elements") : outcome.errors.contains(refusal),
                 qPrintable(outcome.out + outcome.errors));
        QCOMPARE(outcome.status, refusal.isEmpty() ? 0 : 2);
    }

    void refusesToSetWhatAPipelineHides() {
        const Scratch folder;
        folder.write("p.toml", "definitions = '# stop'\n[parameters]\nlength = 3\n[[stage]]\nop = 'range'\n"
                               "stop = { expr = 'n + length' }\nbindings = { n = 2 }\n");
        for (const QString name : {"n", "stop", "lenght"})
            QCOMPARE(runProgram(folder, {"check", "p.toml", "--set", name + "=1"}).status, 2);
        QVERIFY(runProgram(folder, {"check", "p.toml", "--set", "lenght=1"}).errors.contains("Did you mean length?"));
    }

    void failsIfItCannotPrint_data() {
        QTest::addColumn<QString>("line");
        for (const char* line : {"check s.py", "check s.py --json", "run s.py", "fix s.py -o t.py --json", "explain",
                                 "explain write-failed", "reference", "--help", "--version"})
            QTest::newRow(line) << line;
    }
    void failsIfItCannotPrint() {
        QFETCH(QString, line);
        const Scratch folder;
        folder.write("s.py", "ds = tf.data.Dataset.range(3)\n");
        const Outcome outcome = runInShell(folder, "exec \"$0\" " + line + " > /dev/full");
        QVERIFY2(outcome.errors.contains("Cannot write to standard output"), qPrintable(outcome.errors));
        QCOMPARE(outcome.status, 1);
    }

    void namesTheLimitWhenMemoryIsRefused() {
        if (SHAPESCOPE_SANITIZED)
            QSKIP("A sanitizer cannot start with a limit on its addresses");
        const Scratch folder;
        for (const std::string holding : {"cache()", "shuffle(1000).ignore_errors()", "batch(300)"}) {
            folder.write("s.py", "ds = tf.data.Dataset.range(1000).map(lambda n: tf.fill([1 << 20], n))." + holding);
            const Outcome outcome = runInShell(folder, "ulimit -v 900000; exec \"$0\" run s.py --no-observe");
            QVERIFY2((outcome.out + outcome.errors).contains("limit-exceeded"),
                     qPrintable(outcome.out + outcome.errors));
            QCOMPARE(outcome.status, 1);
        }
    }

    void writesWhatWasSet() {
        const Scratch folder;
        folder.write("p.toml", "format = 1\n[parameters]\nn = 3\n[[stage]]\nop = 'range'\nstop = { expr = 'n' }\n");
        for (const char* command : {"convert", "fix"}) {
            for (const char* output : {"out.toml", "out.py"}) {
                QCOMPARE(runProgram(folder, {command, "p.toml", "--set", "n=7", "--output", output}).status, 0);
                QCOMPARE(runProgram(folder, {"run", output, "--json"}).json()["elements"].toInt(), 7);
            }
        }
    }

    void keepsTextParametersText() {
        const Scratch folder;
        folder.write("p.toml", "format = 1\n[parameters]\nword = 'a'\n[[stage]]\nop = 'from_tensors'\n"
                               "tensors = { expr = 'word' }\n");
        for (const QString word : {"12", "true", "it's [odd]"}) {
            const QJsonValue report =
                runProgram(folder, {"run", "p.toml", "--json", "--show", "1", "--set", "word=" + word}).json();
            QCOMPARE(report["samples"][0][0]["values"][0].toString(), word);
        }
    }

    void writesOddValuesAsJson() {
        const Scratch folder;
        folder.write("s.py",
                     std::string(header) + "ds = tf.data.Dataset.from_tensors((b'\\xff\\x00', [np.nan, -np.inf]))\n");
        const QJsonValue sample = runProgram(folder, {"run", "s.py", "--json", "--show", "1"}).json()["samples"][0];
        QCOMPARE(sample[0]["values"][0]["base64"].toString(), "/wA=");
        QCOMPARE(sample[1]["values"].toArray(), QJsonArray({"NaN", "-Infinity"}));
    }

    void givesTheSameOnAnyThreadCount() {
        const Scratch folder;
        folder.write("s.py", std::string(header) +
                                 "ds = tf.data.Dataset.range(5000).shuffle(999).map(\n"
                                 "    lambda x: x + tf.random.uniform([], 0, 99, tf.int64)).batch(700)\n");
        const auto samples = [&](const char* seed, const char* threads) {
            return runProgram(folder, {"run", "s.py", "--json", "--show", "9", "--seed", seed, "--threads", threads})
                .json()["samples"]
                .toArray();
        };
        QCOMPARE(samples("1", "1").size(), 8);
        QCOMPARE(samples("1", "1"), samples("1", "4"));
        QVERIFY(samples("1", "1") != samples("2", "1"));
    }

    void failsOnWarningsOnlyIfStrict() {
        const Scratch folder;
        folder.write("s.py", std::string(header) + "ds = tf.data.Dataset.range(100).batch(10).shuffle(100)\n");
        QCOMPARE(runProgram(folder, {"check", "s.py"}).status, 0);
        QCOMPARE(runProgram(folder, {"check", "s.py", "--strict"}).status, 1);
    }

    void printsARepeatedFindingOnce() {
        const Scratch folder;
        folder.write("s.py", std::string(header) + "for _ in range(3):\n"
                                                   "    ds = tf.data.Dataset.range(9).take(2, colour='red')\n");
        const QString text = runProgram(folder, {"check", "s.py"}).out;
        QCOMPARE(text.count("has no parameter named colour"), 1);
        QVERIFY2(text.contains("(3 times)") && text.contains("Its parameters are count, name"), qPrintable(text));
    }

    void failsWhereItCannotComputeTheElements() {
        const Scratch folder;
        folder.write("s.py", std::string(header) +
                                 "from loader import rows\nds = tf.data.Dataset.from_generator(rows, tf.float32)\n");
        QCOMPARE(runProgram(folder, {"check", "s.py"}).status, 0);
        QCOMPARE(runProgram(folder, {"run", "s.py", "--output", "rows.npz"}).status, 1);
        QVERIFY(!QFile::exists(QString::fromStdString(folder.path("rows.npz"))));
    }

    void passesDisabledStagesOver() {
        const Scratch folder;
        folder.write("test.bin", cifarRecords(9));
        folder.write("p.toml", pipelineOf("[[stage]]\nop = 'batch'\nbatch_size = 4\nenabled = false\n"));
        const QJsonValue report = runProgram(folder, {"run", "p.toml", "--json"}).json();
        QCOMPARE(report["stages"][1]["op"].toString(), "batch");
        QCOMPARE(report["elements"].toInt(), 9);
    }

    void runsAfterMovingWithItsData() {
        const Scratch folder;
        folder.write("first/données du jour/test.bin", cifarRecords(9));
        QCOMPARE(runProgram(folder, {"convert", "first/données du jour/test.bin", "--output", "first/p.toml"}).status,
                 0);
        std::filesystem::rename(folder.path("first"), folder.path("second"));
        QCOMPARE(runProgram(folder, {"run", "second/p.toml", "--json"}).json()["elements"].toInt(), 9);
    }
};

QTEST_GUILESS_MAIN(CommandsTest)
#include "commands_test.moc"
