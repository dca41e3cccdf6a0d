// Editing a pipeline, saving it and reading it back.
#include "core/base/error.h"
#include "core/base/files.h"
#include "core/pipeline/edits.h"
#include "core/pipeline/inputs.h"
#include "core/pipeline/library.h"
#include "core/pipeline/pipeline_file.h"
#include "tests/support/scratch.h"

#include <QTest>

using namespace shapescope;
using namespace shapescope::testing;

namespace {

/// Format 1 with every key. Later releases must go on opening this file.
std::string everyKey() {
    return readFile(SHAPESCOPE_SOURCE_DIR "/tests/core/pipeline/format_1.toml");
}

QStringList opsOf(const Pipeline& pipeline) {
    QStringList ops;
    for (const Stage& stage : pipeline.stages)
        ops.append(QString::fromStdString(stage.op));
    return ops;
}

} // namespace

class PipelineTest : public QObject {
    Q_OBJECT

private slots:
    void readsEveryKey() {
        const Scratch folder;
        const Pipeline pipeline = parsePipeline(everyKey(), folder.path("p.toml"));
        QVERIFY(pipeline.base.ends_with("/data"));
        QCOMPARE(pipeline.outputPosition(), 2);
        QCOMPARE(pipeline.parameters.find("size")->code, "4");
        QCOMPARE(pipeline.stages[0].note, "Counts \"up\"");
        QCOMPARE(pipeline.stages[1].bindings.find("offset")->code, "1");
        QCOMPARE(pipeline.stages[1].silence.size(), 1U);
        QCOMPARE(inputsOf(pipeline, 2), std::vector<int>({0, 1}));
        QCOMPARE(pipeline.stages[3].arguments.find("drop_remainder")->code, "True");
        QVERIFY(!pipeline.stages[3].enabled);
    }

    void savesWhatItRead() {
        const Scratch folder;
        const Pipeline pipeline = parsePipeline(everyKey(), folder.path("p.toml"));
        folder.write("other/keep", "");
        for (const char* name : {"p.toml", "other/p.toml"}) {
            savePipeline(pipeline, folder.path(name));
            QVERIFY(parsePipeline(readFile(folder.path(name)), folder.path(name)) == pipeline);
        }
    }

    void changesOneLineForOneArgument() {
        const Pipeline pipeline = parsePipeline(everyKey(), "p.toml");
        QString expected = QString::fromStdString(pipelineText(pipeline, "p.toml"));
        expected.replace("batch_size = 2", "batch_size = 64");
        QCOMPARE(QString::fromStdString(pipelineText(withArgument(pipeline, 3, "batch_size", "64"), "p.toml")),
                 expected);
    }

    void keepsAnyTextWhole_data() {
        QTest::addColumn<QString>("text");
        for (const char* text : {"'''", "\"\"\"", "a\\b\n\tc\n", "é \x01", "\nx'", "a\r\nb", " "})
            QTest::newRow(text) << text;
    }
    void keepsAnyTextWhole() {
        QFETCH(QString, text);
        Pipeline pipeline = parsePipeline(everyKey(), "p.toml");
        pipeline.definitions = pipeline.stages[0].note = text.toStdString();
        pipeline.stages[1].arguments.set("map_func", text.toStdString());
        QVERIFY(parsePipeline(pipelineText(pipeline, "p.toml"), "p.toml") == pipeline);
    }

    void readsFilesAsEditorsSaveThem() {
        const std::string windows =
            "\xEF\xBB\xBF" + QString::fromStdString(everyKey()).replace("\n", "\r\n").toStdString();
        QVERIFY(parsePipeline(windows, "p.toml") == parsePipeline(everyKey(), "p.toml"));
    }

    void leavesTheFileIfSavingFails() {
        const Scratch folder;
        const std::string path = folder.write("p.toml/inner", "kept");
        QVERIFY_THROWS_EXCEPTION(Error, savePipeline(parsePipeline(everyKey(), "p.toml"), folder.path("p.toml")));
        QCOMPARE(readFile(path), "kept");
    }

    void editsAnAnswerWhereItStands() {
        Pipeline pipeline;
        pipeline.answers.set("df.values", "[1, 2]");
        const auto code =
            std::make_shared<Source>("[1, 2]", SourcePlace{SourcePlace::Kind::Binding, "", -1, "df.values"});
        pipeline = withTextReplaced(pipeline, {code, 1, 2}, "5");
        QCOMPARE(pipeline.answers.find("df.values")->code, "[5, 2]");
        QVERIFY(!pipeline.parameters.find("df.values"));
    }

    void keepsTheFlowConnected() {
        const Pipeline pipeline = parsePipeline(everyKey(), "p.toml");
        const Pipeline inserted = withStageInserted(pipeline, 2, newStage(*library().findStage("take")));
        QCOMPARE(opsOf(inserted), QStringList({"range", "map", "take", "zip", "batch"}));
        QCOMPARE(inputsOf(inserted, 3), std::vector<int>({0, 2}));

        const Pipeline moved = withStageMoved(inserted, 2, 1);
        QCOMPARE(opsOf(moved), QStringList({"range", "take", "map", "zip", "batch"}));
        QCOMPARE(inputsOf(moved, 2), std::vector<int>{1});
        QCOMPARE(inputsOf(moved, 3).back(), 2);

        QCOMPARE(inputsOf(withStageRemoved(pipeline, 1), 1), std::vector<int>({0, 0}));
    }
};

QTEST_GUILESS_MAIN(PipelineTest)
#include "pipeline_test.moc"
