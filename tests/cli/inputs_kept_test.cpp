// No command writes over what it reads, by whatever path the two are named.
#include "core/base/files.h"
#include "tests/support/program.h"

#include <QTest>

#include <filesystem>
#include <map>

using namespace shapescope;
using namespace shapescope::testing;

namespace {

namespace fs = std::filesystem;

std::map<std::string, std::string> contentsOf(const Scratch& folder) {
    std::map<std::string, std::string> contents;
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder.folder()))
        contents[entry.path()] = entry.is_regular_file() ? readFile(entry.path()) : "";
    return contents;
}

/// Data of each kind, links to it, and files that read it.
void furnish(const Scratch& folder) {
    folder.write("rows.csv", "a,b\n1,2\n3,4\n");
    folder.write("parts/train.csv", "a,b\n1,2\n");
    folder.write("parts/test.csv", "a,b\n5,6\n");
    folder.write("names.txt", "parts/train.csv\nparts/test.csv\n");
    folder.write("sizes.py", "COUNT = 4\n");
    folder.write("train.py", "import sizes\nds = tf.data.Dataset.range(sizes.COUNT)\n");
    folder.write("p.toml", "format = 1\n[[stage]]\nop = 'range'\nstop = 3\n");
    folder.write("draw.py", "ds = tf.data.Dataset.range(4).map(lambda n: (tf.zeros([2, 2, 3], tf.uint8), n % 2))\n");
    fs::create_symlink("rows.csv", folder.path("soft.csv"));
    fs::create_hard_link(folder.path("rows.csv"), folder.path("hard.csv"));
    fs::create_symlink("train.py", folder.path("script.csv"));
    fs::create_symlink("train.py", folder.path("script.toml"));
    fs::create_directory_symlink("parts", folder.path("linked"));
}

} // namespace

class InputsKeptTest : public QObject {
    Q_OBJECT

private slots:
    void refusesAnInput_data() {
        QTest::addColumn<QString>("line");
        QTest::addColumn<QString>("script");
        for (const char* line :
             {"run rows.csv -o rows.csv", "run rows.csv -o ./parts/../rows.csv", "run rows.csv -o absent/../rows.csv",
              "run rows.csv -o soft.csv", "run soft.csv -o rows.csv", "run rows.csv -o hard.csv",
              "run parts -o linked/test.csv", "run train.py -o script.csv", "convert train.py -o train.py",
              "convert train.py -o script.toml", "convert train.py -o sizes.py", "convert p.toml -o p.toml",
              "fix train.py -o sizes.py", "fix train.py -o script.toml"})
            QTest::newRow(line) << line << "";
        const auto reading = [](const char* name, const char* code, const char* flags = "") {
            QTest::newRow(name) << QString("run s.py -o parts/test.csv ") + flags << code;
        };
        reading("while tracing", "ds = D.range(len(open('linked/test.csv').read()))");
        reading("another dataset", "test = tf.data.TextLineDataset('parts/test.csv')\nds = D.range(3)");
        reading("after chdir", "import os\nos.chdir('parts')\nds = tf.data.TextLineDataset('test.csv')");
        reading("named by a file", "ds = tf.data.TextLineDataset('names.txt').map(tf.io.read_file).ignore_errors()");
        reading("filtered out", "ds = tf.data.TextLineDataset('names.txt').flat_map(tf.data.TextLineDataset)"
                                ".filter(lambda line: False)");
        reading("matched, not reached", "ds = D.list_files('parts/*').flat_map(tf.data.TextLineDataset)", "--limit 0");
        reading("listed, not reached",
                "ds = D.from_tensor_slices((np.array(['rows.csv', 'parts/test.csv']), [0, 1])).take(1)"
                ".map(lambda name, label: tf.io.read_file(name))");
    }
    void refusesAnInput() {
        QFETCH(QString, line);
        QFETCH(QString, script);
        const Scratch folder;
        furnish(folder);
        folder.write("s.py", "D = tf.data.Dataset\n" + script.toStdString());
        const auto before = contentsOf(folder);
        const Outcome outcome = runProgram(folder, line.split(' ', Qt::SkipEmptyParts));
        QVERIFY2(outcome.errors.contains("which is an input"), qPrintable(outcome.out + outcome.errors));
        QCOMPARE(outcome.status, 1);
        QVERIFY(contentsOf(folder) == before);
    }

    void refusesAFolderThatHoldsAnInput() {
        const Scratch folder;
        furnish(folder);
        QCOMPARE(runProgram(folder, {"run", "draw.py", "-o", "images"}).status, 0);
        folder.write("one.py", "ds = tf.data.Dataset.list_files('images/1/*').map(lambda name: "
                               "tf.io.decode_png(tf.io.read_file(name)))");
        const auto before = contentsOf(folder);
        for (const auto& [file, output] :
             {std::pair("images", "images/"), {"images", "images/0"}, {"one.py", "images"}})
            QVERIFY(runProgram(folder, {"run", file, "-o", output}).errors.contains("which is an input"));
        QVERIFY(contentsOf(folder) == before);
    }

    void refusesToPutTheSampleOverAnInput() {
        const Scratch folder;
        furnish(folder);
        QCOMPARE(runProgram(folder, {"run", "p.toml", "-o", "drawn_sample.npz"}).status, 0);
        folder.write("both.toml", "[[stage]]\nop = 'arrays'\npath = 'drawn_sample.npz'\n[[stage]]\nop = 'sample'\n");
        const auto before = contentsOf(folder);
        QVERIFY(runProgram(folder, {"convert", "both.toml", "-o", "both.py"}).errors.contains("which is an input"));
        QVERIFY(contentsOf(folder) == before);
    }

    void replacesWhatIsNoInput_data() {
        QTest::addColumn<QString>("line");
        for (const char* line : {"fix train.py -o ./train.py", "fix p.toml -o p.toml", "run rows.csv -o parts/test.csv",
                                 "run s.py -o rows.csv", "convert parts -o parts/p.toml", "run draw.py -o images"})
            QTest::newRow(line) << line;
    }
    void replacesWhatIsNoInput() {
        QFETCH(QString, line);
        const Scratch folder;
        furnish(folder);
        folder.write("s.py", "import os\nnames = [name for name in os.listdir('.') if os.path.isfile(name)]\n"
                             "ds = tf.data.Dataset.from_tensor_slices((['.', 'parts'], [len(names), 0]))");
        for (int turn = 0; turn < 2; ++turn) {
            const Outcome outcome = runProgram(folder, line.split(' '));
            QVERIFY2(outcome.status == 0, qPrintable(outcome.out + outcome.errors));
        }
    }
};

QTEST_GUILESS_MAIN(InputsKeptTest)
#include "inputs_kept_test.moc"
