// A script stays a script: its edits are patches, and saving it changes nothing else.
#include "core/base/cells.h"
#include "core/base/files.h"
#include "core/base/line_diff.h"
#include "core/base/text.h"
#include "core/inspect/changes.h"
#include "core/inspect/open_file.h"
#include "core/inspect/save.h"
#include "tests/support/program.h"
#include "tests/support/random_edits.h"

#include <QDirIterator>
#include <QJsonArray>
#include <QRegularExpression>
#include <QTest>

#include <filesystem>
#include <random>

using namespace shapescope;
using namespace shapescope::testing;
namespace fs = std::filesystem;

namespace {

const std::string header = "import tensorflow as tf\nD = tf.data.Dataset\n";

QString text(const std::string& bytes) {
    return QString::fromStdString(bytes);
}

SourcePlace argument(int stage, std::string name) {
    return {.kind = SourcePlace::Kind::Argument, .stage = stage - 1, .key = std::move(name)};
}

/// "move 3 2", as script_edits.txt writes it.
Edit editFrom(const OpenFile& file, const QString& command) {
    const QString verb = command.section(' ', 0, 0);
    const int stage = command.section(' ', 1, 1).toInt();
    const std::string word = command.section(' ', 2, 2).toStdString();
    const QString rest = command.section(' ', 3).replace("\\n", "\n");
    if (verb == "insert") {
        Stage added{.op = word};
        if (!rest.isEmpty())
            added.arguments.set(rest.section('=', 0, 0).toStdString(), rest.section('=', 1).toStdString());
        return edit::InsertStages{stage, {added}};
    }
    if (verb == "set" || verb == "define")
        return edit::SetCode{verb == "set" ? argument(stage, word)
                                           : file.definitionAt(argument(stage, word)).value().place,
                             rest.toStdString()};
    if (verb == "inputs")
        return edit::SetInputs{stage, {std::stoi(word), rest.toInt()}};
    if (verb == "move")
        return edit::MoveStage{stage, std::stoi(word)};
    if (verb == "note")
        return edit::SetNote{stage, word};
    if (verb == "silence")
        return edit::SilenceWarning{stage, word};
    return verb == "remove" ? Edit(edit::RemoveStage{stage}) : edit::EnableStage{stage, verb == "enable"};
}

std::string refusalOf(const std::function<void()>& deed) {
    try {
        deed();
    } catch (const Error& error) {
        return error.message;
    }
    return "It was not refused";
}

const std::string notebook = readFile(SHAPESCOPE_SOURCE_DIR "/tests/core/inspect/notebook.json");

std::string replaced(std::string whole, const std::string& old, const std::string& now) {
    return whole.replace(whole.find(old), old.size(), now);
}

} // namespace

class ScriptEditsTest : public QObject {
    Q_OBJECT

private slots:
    void arePatches_data() {
        QTest::addColumn<QString>("body");
        QTest::addColumn<bool>("isOdd");
        const QString table = text(readFile(SHAPESCOPE_SOURCE_DIR "/tests/core/inspect/script_edits.txt"));
        for (const QString& one : table.split("\n## ").mid(1))
            for (const bool isOdd : {false, true})
                QTest::newRow(qPrintable(one.section('\n', 0, 0) + (isOdd ? ", saved oddly" : "")))
                    << one.section('\n', 1).trimmed() << isOdd;
    }

    void arePatches() {
        QFETCH(QString, body);
        QFETCH(bool, isOdd);
        const Scratch scratch;
        const auto filesIn = [&](const QString& state) {
            std::map<std::string, QString> files;
            for (const QString& part : ("main.py\n" + text(header) + state).split("\n--- ")) {
                QString code = part.section('\n', 1);
                files[part.section('\n', 0, 0).toStdString()] =
                    isOdd ? QChar(0xFEFF) + code.replace("\n", "\r\n") : code + "\n";
            }
            return files;
        };
        const QStringList steps = body.split("\n=> ");
        for (const auto& [name, code] : filesIn(steps[0]))
            scratch.write(name, code.toStdString());
        OpenFile file = OpenFile::read(scratch.path("main.py"));
        for (const QString& step : steps.mid(1)) {
            const QString commands = step.section('\n', 0, 0), expected = step.section('\n', 1);
            if (expected.startsWith("! ")) {
                const QString reason = text(refusalOf([&] { file.edited(editFrom(file, commands)); }));
                QVERIFY2(reason.contains(expected.mid(2)), qPrintable(commands + ": " + reason));
                continue;
            }
            for (const QString& command : commands.split("; "))
                QCOMPARE(text(refusalOf([&] { file = file.edited(editFrom(file, command)); })), "It was not refused");
            file.save(scratch.path("main.py"));
            for (const auto& [name, code] : filesIn(expected == "(as at first)" ? steps[0] : expected))
                QVERIFY2(readFile(scratch.path(name)) == code.toStdString(),
                         qPrintable(commands + "\n" + text(readFile(scratch.path(name)))));
        }
    }

    void giveWhatTheSameEditsGiveToAListOfStages() {
        const Scratch scratch;
        EditTrials trials(qEnvironmentVariableIntValue("SHAPESCOPE_EDIT_SEED"));
        const QString folder = qEnvironmentVariable("SHAPESCOPE_EDIT_SCRIPTS");
        std::vector<Script> scripts = folder.isEmpty() ? scriptsOfTables(scratch) : std::vector<Script>();
        for (const QString& root : folder.isEmpty() ? QStringList{SHAPESCOPE_SOURCE_DIR "/../shared/cases",
                                                                  SHAPESCOPE_SOURCE_DIR "/../shared/programs"}
                                                    : QStringList{folder})
            for (QDirIterator files(root, {"*.py", "*.ipynb"}, QDir::Files, QDirIterator::Subdirectories);
                 files.hasNext();)
                refusalOf([&] { scripts.push_back(std::get<Script>(openSubject(files.next().toStdString()))); });
        std::ranges::stable_sort(scripts, {}, &Script::file);
        const std::size_t most = std::max(qEnvironmentVariableIntValue("SHAPESCOPE_EDIT_COUNT"), 150);
        for (const Script& script : trials.sampleOf(scripts, most))
            trials.tryOn(script, scratch);
        fmt::print("{}\n", trials.summary());
        fmt::print("{}", joined(trials.faults, "\n"));
        QVERIFY(trials.faults.empty());
        QVERIFY(trials.refused * 4 < trials.made);
    }

    void keepABypassedStageAsACard() {
        const OpenFile file =
            OpenFile(Script{.text = header + "ds = D.range(3)\n# bypassed: ds = ds.batch(2)\nds = ds.take(2)\n"
                                             "# bypassed: the old way\n# bypassed: .batch(3)\n"});
        QCOMPARE(file.check().diagnostics.size(), 0U);
        QCOMPARE(file.outline().stages.size(), 3U);
        const StageReport& batch = *file.outline().stage(2);
        QVERIFY(batch.op == "batch" && !batch.enabled && batch.line == 4);
        QCOMPARE(file.outline().typeOf(3)->element.text(), "int64 []");
        QCOMPARE(file.codeAt(argument(2, "batch_size")), "2");
        const OpenFile lifted = OpenFile(file.pipeline()).edited(edit::EnableStage{2, true});
        QCOMPARE(lifted.outline().typeOf(3)->element.text(), "int64 [?]");
    }

    void bringTheHelperOfASource() {
        const Scratch scratch;
        const Stage table{.op = "table", .arguments = {{"path", pythonQuoted(scratch.write("t.csv", "a,b\n1,2\n"))}}};
        for (const char* code : {"", "\"\"\"Mine.\"\"\"\nimport tensorflow\nds = tensorflow.data.Dataset.range(2)\n"}) {
            const OpenFile start(Script{.text = code});
            const OpenFile file = start.edited(edit::InsertStages{int(start.outline().stages.size()), {table}});
            QVERIFY(file.script()->text.find("import tensorflow as tf\n") != std::string::npos);
            QCOMPARE(file.editedStage(), file.outline().output);
            QCOMPARE(file.sample().elements, 1);
        }
    }

    void leaveAnswersOutOfTheText() {
        const OpenFile asking(Script{.text = header + "import config\nds = D.range(4).batch(config.size)\n"});
        const OpenFile answered = asking.edited(edit::Answer{"config.size", "2"});
        QVERIFY(answered.subject() == asking.subject());
        QCOMPARE(answered.edited(edit::InsertStages{2, {{.op = "cache"}}}).sample().elements, 2);
        QCOMPARE(answered.edited(edit::Answer{"config.size", ""}).outline().questions.size(), 1U);
    }

    void giveShapesAndPlacesToTheCodeView() {
        const std::string code =
            header +
            "x = tf.zeros([2, 3])\ndef f(n):\n    y = tf.fill([4], n)\n    return y, n\n"
            "ds = (D.range(3).map(f)\n  .batch(2))\n"
            "model = tf.keras.Sequential([\n  tf.keras.Input([4]),\n  tf.keras.layers.Dense(5),\n])\n"
            "short = tf.keras.Sequential([tf.keras.Input([4]), tf.keras.layers.Dense(6), tf.keras.layers.Dense(7)])\n";
        const OpenFile file(Script{.text = code}, {.keepsExpressions = true});
        std::map<int, std::string> shapes;
        for (const LineShape& shape : file.lineShapes({}))
            shapes[shape.line] = shape.text;
        QCOMPARE(shapes[3], "float32 [2, 3]");
        QCOMPARE(shapes[5], "int64 [4]");
        QCOMPARE(shapes[6], "(int64 [4], int64 [])");
        QCOMPARE(shapes[8], "(int64 [?, 4], int64 [?])");
        QCOMPARE(shapes[11], "float32 [?, 5]");
        QCOMPARE(shapes[13], "float32 [?, 7]");
        QCOMPARE(file.outline().stage(3)->span.text(), "batch(2)");
        QCOMPARE(file.spanAt(argument(3, "batch_size")).line(), 8);
        const SourcePlace function = file.definitionAt(argument(2, "map_func")).value().place;
        QCOMPARE(file.expressionAt(function, file.codeAt(function).find("y, n")).value().type->text(), "int64 [4]");
    }

    void mergeWhatAnEditorGives() {
        const std::string bytes = "\xEF\xBB\xBF"
                                  "a = 1\r\nb = '\xE9'  # x\n\tc\r\nd";
        QCOMPARE(editorText(bytes), "a = 1\nb = '\uFFFD'  # x\n\tc\nd");
        QCOMPARE(typedOver(bytes, editorText(bytes)), bytes);
        QCOMPARE(typedOver(bytes, "a = 2\nnew\nb = '\uFFFD'  # x\n\tc\nd"), replaced(bytes, "1\r\n", "2\r\nnew\r\n"));
        QCOMPARE(typedOver(bytes, "a = 1\nb = '\uFFFD'  # y\n\tc\nd\ne"), replaced(bytes, "# x", "# y") + "\r\ne");
        QCOMPARE(sourceOffset(bytes, editorOffset(bytes, bytes.find('#'))), bytes.find('#'));
        std::mt19937 random(1);
        const auto drawn = [&](std::initializer_list<const char*> pieces) {
            std::string all;
            for (auto count = random() % 12; count > 0; --count)
                all += pieces.begin()[random() % pieces.size()];
            return all;
        };
        for (int i = 0; i < 2000; ++i) {
            const std::string old = drawn({"a", "b\n", "\r\n", "\n", "\xE9", "é"}),
                              typed = drawn({"a", "b", "\n", "é"});
            QCOMPARE(editorText(typedOver(old, typed)), typed);
        }
    }

    void areSavedInTheFilesEncodingThroughItsLinks() {
        const Scratch scratch;
        const std::string bytes =
            "#!/usr/bin/env python\n# coding: latin-1\n" + header + "ds = D.from_tensors('\xE9').batch(2)";
        const std::string path = scratch.write("a.py", bytes), link = scratch.path("link.py");
        fs::permissions(path, fs::perms::owner_all);
        fs::create_symlink(path, link);
        fs::create_hard_link(path, scratch.path("hard.py"));
        const OpenFile file = OpenFile::read(link).edited(edit::SetNote{2, "à"});
        QCOMPARE(file.codeAt(argument(1, "tensors")), "'é'");
        file.save(link);
        QCOMPARE(readFile(scratch.path("hard.py")), bytes + "  # \xE0");
        QVERIFY(fs::is_symlink(link) && fs::status(path).permissions() == fs::perms::owner_all);
        QVERIFY(text(refusalOf([&] { file.edited(edit::SetNote{2, "€"}).save(link); })).contains("line 5"));
        QCOMPARE(readFile(path), bytes + "  # \xE0");
    }

    void keepCarriageReturnsThatEndLinesAlone() {
        const Scratch scratch;
        std::string bytes = header + "ds = D.range(5)  # five\nds = ds.batch(2)\n";
        std::ranges::replace(bytes, '\n', '\r');
        const std::string path = scratch.write("a.py", bytes);
        OpenFile::read(path).edited(edit::SetCode{argument(2, "batch_size"), "3"}).save(path);
        QCOMPARE(readFile(path), replaced(bytes, "batch(2)", "batch(3)"));
    }

    void changeOnlyTheirCellsOfANotebook() {
        const Scratch scratch;
        const std::string path = scratch.write("n.ipynb", notebook);
        const OpenFile file = OpenFile::read(path);
        QCOMPARE(placeWords(file.outline().stage(2)->span), "cell 1, line 4");
        QCOMPARE(placeWords(file.outline().stage(3)->span), "cell 3, line 3");
        file.save(path);
        QCOMPARE(readFile(path), notebook);

        const OpenFile edited =
            file.edited(edit::SetCode{argument(2, "batch_size"), "3"}).edited(edit::SetNote{3, "é"});
        QCOMPARE(text(unifiedText(changesOnSaving(edited.subject(), path, 0))).count("@@ -"), 2);
        // Outputs that Jupyter saves meanwhile are kept.
        const std::string rerun = replaced(notebook, "1.50", "2.50");
        scratch.write("n.ipynb", rerun);
        edited.save(path);
        QCOMPARE(text(readFile(path)),
                 text(replaced(replaced(rerun, "batch(2)", "batch(3)"), "x > 0)", "x > 0)  # \\u00e9")));
        const std::string code = file.script()->text;
        QVERIFY(text(refusalOf([&] {
                    file.edited(edit::SetCode{{}, replaced(code, "# Cell 3\n", "")});
                })).contains("# Cell 3"));
    }

    void areMadeInANotebookByFix() {
        const Scratch scratch;
        const std::string faulty =
            replaced(replaced(notebook, "%time ds", "ds"), ".batch(2)", "\\n\",\n    \"ds = ds.batch(2)");
        scratch.write("n.ipynb", faulty);
        QVERIFY(runProgram(scratch, {"check", "n.ipynb"}).out.contains("n.ipynb:cell 3:3:"));
        const QJsonObject error =
            runProgram(scratch, {"check", "n.ipynb", "--json"}).json()["diagnostics"][0].toObject();
        QVERIFY(error["cell"] == 3 && error["cell_line"] == 3 && error["line"].toInt() > 3);
        QVERIFY(error["cause"]["cell"] == 1 && error["cause"]["cell_line"] == 5);
        QCOMPARE(runProgram(scratch, {"fix", "n.ipynb", "-o", "n.ipynb"}).status, 0);
        const std::string filter = "\"ds = ds.filter(lambda x: x > 0)";
        QCOMPARE(text(readFile(scratch.path("n.ipynb"))),
                 text(replaced(replaced(faulty, "\\n\", " + filter, ""), "\"ds = ds.batch",
                               filter + "\\n\",\n    \"ds = ds.batch")));
    }

    void areShownByFixAsADiff() {
        const Scratch scratch;
        const std::string module =
            header + "def load():\n    ds = D.range(9).batch(2)\n    return ds.filter(lambda x: x > 0)";
        scratch.write("data.py", module);
        scratch.write("train.py", "import data\nds = data.load()\n");
        const Outcome shown = runProgram(scratch, {"fix", "train.py", "--diff"});
        QCOMPARE(shown.out,
                 "--- data.py\n+++ data.py\n@@ -1,5 +1,5 @@\n import tensorflow as tf\n D = tf.data.Dataset\n"
                 " def load():\n-    ds = D.range(9).batch(2)\n-    return ds.filter(lambda x: x > 0)\n"
                 "\\ No newline at end of file\n+    ds = D.range(9).filter(lambda x: x > 0).batch(2)\n"
                 "+    return ds\n\\ No newline at end of file\n");
        const Outcome elsewhere = runProgram(scratch, {"fix", "train.py", "-o", "other.py"});
        QVERIFY(elsewhere.status == 1 && elsewhere.out.contains("Not applied"));
        QCOMPARE(readFile(scratch.path("data.py")), module);
        QCOMPARE(runProgram(scratch, {"fix", "train.py", "-o", "train.py"}).status, 0);
        QCOMPARE(runProgram(scratch, {"check", "train.py"}).status, 0);
        QCOMPARE(runProgram(scratch, {"fix", "train.py"}).status, 2);

        scratch.write("warned.py", header + "ds = D.range(9).batch(2).shuffle(9)\n");
        QCOMPARE(runProgram(scratch, {"fix", "warned.py", "--diff"}).out, "");
        QVERIFY(runProgram(scratch, {"fix", "warned.py", "--diff", "--warnings", "--json"})
                    .json()["diff"]
                    .toString()
                    .contains("+ds = D.range(9).shuffle(9).batch(2)\n"));
    }

    void comeBackInAModuleThatWasSaved() {
        const Scratch scratch;
        const std::string module = scratch.write("data.py", "SIZE = 2\n");
        const std::string path = scratch.write("a.py", header + "from data import SIZE\nds = D.range(9).batch(SIZE)\n");
        const OpenFile first = OpenFile::read(path);
        const OpenFile second = first.edited(edit::SetCode{first.modules().at(0), "SIZE = 3\n"});
        QCOMPARE(second.sample().elements, 3);
        QVERIFY(modulesChangedOnDisk(*second.script(), *first.script()).empty());
        second.save(path);
        const OpenFile undone(revertedTo(*first.script(), *second.script()));
        QCOMPARE(undone.sample().elements, 5);
        scratch.write("data.py", "SIZE = 4\n");
        QCOMPARE(modulesChangedOnDisk(*undone.script(), *second.script()).size(), 1U);
        undone.save(path);
        QCOMPARE(readFile(module), "SIZE = 2\n");
    }
};

QTEST_GUILESS_MAIN(ScriptEditsTest)
#include "script_edits_test.moc"
