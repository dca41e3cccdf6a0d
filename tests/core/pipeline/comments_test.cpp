// Comments survive edits, fixes and saving, in scripts and in pipeline files.
#include "core/checks/fixes/rewrite.h"
#include "core/inspect/inspect.h"
#include "core/pipeline/edits.h"
#include "core/pipeline/pipeline_file.h"
#include "core/pipeline/python_code.h"

#include <QTest>

using namespace shapescope;
using checks::Rewrite;

namespace {

const QString commentedFile = R"(# About the file

# The version
format = 1 # stays
base = "." # here

definitions = '''
# Python's own
mark = "#"
'''  # shared

# Knobs
[parameters] # for --set
n = 4 # not "5"

# The source
[[stage]] # first
op = "from_tensor_slices"
tensors = [
  # odd ones
  1, 3, # [more
]
note = "no # comment"
# name = "numbers"

# Banner

# Pairs
[[stage]]
op = "batch"
# Fits in memory
batch_size = { expr = "n" }	# tab
enabled = true # for now
[stage.bindings]
k = 1 # unused

# The end
)";

Pipeline parsed(const QString& text) {
    return parsePipeline(text.toStdString(), "p.toml");
}

QString saved(const Pipeline& pipeline) {
    return QString::fromStdString(pipelineText(pipeline, "p.toml"));
}

QString between(const QString& text, const QString& first, const QString& next) {
    return text.mid(text.indexOf(first), text.indexOf(next) - text.indexOf(first));
}

enum class Change { MoveUp, MoveDown, Remove, Insert, AddArgument, DropArgument };

} // namespace

class CommentsTest : public QObject {
    Q_OBJECT

private slots:
    void stayWhereTheyAreInAPipelineFile() {
        QCOMPARE(saved(parsed(commentedFile)), commentedFile);
        QCOMPARE(saved(parsed("\uFEFF" + QString(commentedFile).replace("\n", "\r\n").trimmed())), commentedFile);
    }

    void moveWithTheirStage() {
        const QString source = between(commentedFile, "# The source", "# Banner");
        QCOMPARE(saved(withStageMoved(parsed(commentedFile), 0, 1)),
                 QString(commentedFile).remove(source).replace("# The end", source + "# The end"));
    }

    void outliveTheirValue() {
        const Pipeline changed =
            withArgument(withArgument(parsed(commentedFile), 0, "tensors", "[2]"), 1, "batch_size", "");
        QVERIFY2(saved(changed).contains("# odd ones\n# [more\ntensors = [2]\n") &&
                     saved(changed).contains("[[stage]]\n# Fits in memory\n# tab\nop = \"batch\"\n"),
                 qPrintable(saved(changed)));
        QVERIFY(parsed(saved(changed)) == changed);
    }

    void surviveOtherLayouts_data() {
        QTest::addColumn<QString>("text");
        QTest::newRow("a table of its own") << "[[stage]]\nop = 'from_tensors'\n# 1\n[stage.tensors] # 2\n# 3\n'a=#' = "
                                               "1 # 4\n[stage.tensors.b] # 5\nc = 2";
        QTest::newRow("dotted keys")
            << "parameters.n = 1 # 1\n# 2\n[[stage]] # 3\nop = 'range' # 4\nbindings.k = 2 # 5";
        QTest::newRow("inline stages") << "# 1\nstage = [ # 2\n{op = 'range'}, # 3\n# 4\n] # 5";
        QTest::newRow("quotes")
            << "format = 1 # 1\noutput = '' # 2\ndefinitions = \"\"\"\\\"\"\"\"\"\" # 3\n[answers] # 4\n"
               "[parameters]\n\"a\" = '''\\'''' # 5";
    }
    void surviveOtherLayouts() {
        QFETCH(QString, text);
        const QString again = saved(parsed(text));
        for (int number = 1; number <= 5; ++number)
            QVERIFY2(again.count(QString("# %1\n").arg(number)) == 1, qPrintable(again));
        QVERIFY(parsed(again) == parsed(text));
    }

    void makeTwoPipelinesDiffer() { QVERIFY(parsed(commentedFile) != parsed(commentedFile + "# More\n")); }

    void stayWhenAFixRemovesTheirStage() {
        const Plan plan(
            parsed("[[stage]]\nop = 'range'\nstop = 3\n# Why\n[[stage]]\nop = 'cache' # Fast\nnote = 'Kept'"), {});
        Rewrite rewrite(plan);
        rewrite.remove(2);
        QCOMPARE(saved(std::get<Pipeline>(rewrite.result())),
                 "format = 1\n\n[[stage]]\nop = \"range\"\nstop = 3\n\n# Why\n# Fast\n# Kept\n");
    }

    void followAScriptIntoAPipelineAndBack() {
        const Pipeline pipeline = toPipeline(Script{"s.py", "# Fits\nSIZE = 2  # caf\xE9\n# Source\n"
                                                            "ds = tf.data.Dataset.range(9).batch(SIZE)  # pairs\n"
                                                            "ds = ds.take(\n    3,  # enough\n)\n"});
        QCOMPARE(saved(pipeline), "format = 1\n\ndefinitions = '''\n# Fits\nSIZE = 2  # caf?\n'''\n\n"
                                  "# Source\n[[stage]]\nop = \"range\"\nstop = 9\n\n"
                                  "[[stage]]  # pairs\nop = \"batch\"\nbatch_size = { expr = \"SIZE\" }\n\n"
                                  "# enough\n[[stage]]\nop = \"take\"\ncount = 3\n");
        QVERIFY(pythonCode(pipeline).ends_with("# pairs\nds = ds.batch(SIZE)\n# enough\nds = ds.take(3)\n"));
    }

    /// Stage 2 is the batch, and stage 3 the take.
    void moveWithTheirLineInAScript_data() {
        QTest::addColumn<int>("change");
        QTest::addColumn<QString>("before");
        QTest::addColumn<QString>("after");
        const auto row = [](const char* name, Change change, const QString& before, const QString& after) {
            QTest::newRow(name) << static_cast<int>(change) << before << after;
        };
        using enum Change;
        const QString source = "ds = D.range(9)\n", batch = "# b\nds = ds.batch(2)  # same\n",
                      take = "# t\n# u\nds = ds.take(3) # same\n";
        row("statement up", MoveUp, source + batch + take, source + take + batch);
        row("statement down", MoveDown, source + batch + take, source + take + batch);
        row("statement removed", Remove, source + batch + take, source + batch + "# t\n# u\n# same\n");
        row("cell", MoveUp, source + batch + "# %%\n" + take, source + take + batch + "# %%\n");
        row("indented", MoveUp, source + "if True:\n    ds = ds.batch(2)\n    # t\n    ds = ds.take(3)  # u",
            source + "if True:\n    # t\n    ds = ds.take(3)  # u\n    ds = ds.batch(2)");
        const QString chain = "ds = (D.range(9)  # r\n  # b\n  .batch(2)  # c\n  # t\n  .take(3))  # u\n";
        const QString swapped = "ds = (D.range(9)  # r\n  # t\n  .take(3)  # u\n  # b\n  .batch(2))  # c\n";
        row("link up", MoveUp, chain, swapped);
        row("link down", MoveDown, chain, swapped);
        row("link removed", Remove, chain, "ds = (D.range(9)  # r\n  # b\n  # t\n  .batch(2))  # c  # u\n");
        row("link added", Insert, chain, QString(chain).replace("# c\n", "# c\n  .cache()\n"));
        row("one line", MoveUp, "ds = D.range(9).batch(2).take(3)  # a\n", "ds = D.range(9).take(3).batch(2)  # a\n");
        row("into joined lines", MoveUp, "ds = D.range(9) \\\n  .batch(2)\n" + take,
            "# t\n# u\nds = D.range(9) \\\n  .take(3) \\\n  .batch(2) # same\n");
        row("inside a call", MoveUp, source + batch + "ds = ds.take(  # t\n  3)\n",
            source + "ds = ds.take(  # t\n  3)\n" + batch);
        row("argument added", AddArgument, "ds = D.range(9).batch(\n  2  # b\n).take(3)\n",
            "ds = D.range(9).batch(\n  2, drop_remainder=True  # b\n).take(3)\n");
        row("argument dropped", DropArgument, "ds = D.range(9).batch(2,  # a, b\n  drop_remainder=True).take(3)\n",
            "ds = D.range(9).batch(2).take(3)  # a, b\n");
    }
    void moveWithTheirLineInAScript() {
        QFETCH(int, change);
        QFETCH(QString, before);
        QFETCH(QString, after);
        const QString header = "D = tf.data.Dataset\n";
        for (const char* lineBreak : {"\n", "\r\n"}) {
            const Plan plan(Script{"s.py", QString(header + before).replace("\n", lineBreak).toStdString()}, {});
            Rewrite rewrite(plan);
            switch (static_cast<Change>(change)) {
            case Change::MoveUp: rewrite.moveBefore(3, 2); break;
            case Change::MoveDown: rewrite.moveAfter(2, 3); break;
            case Change::Remove: rewrite.remove(3); break;
            case Change::Insert: rewrite.insertAfter(2, "cache", {}); break;
            case Change::AddArgument: rewrite.setArgument(*plan.stage(2).step, "drop_remainder", "True"); break;
            case Change::DropArgument: rewrite.setArgument(*plan.stage(2).step, "drop_remainder", ""); break;
            }
            QCOMPARE(QString::fromStdString(std::get<Script>(rewrite.result()).text),
                     QString(header + after).replace("\n", lineBreak));
        }
    }
};

QTEST_GUILESS_MAIN(CommentsTest)
#include "comments_test.moc"
