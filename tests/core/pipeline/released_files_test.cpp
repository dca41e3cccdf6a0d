// Pipeline files that an earlier release saved: see released/README.md.
#include "core/base/files.h"
#include "core/pipeline/pipeline_file.h"
#include "tests/support/program.h"

#include <QDir>
#include <QJsonArray>
#include <QJsonDocument>
#include <QTest>

using namespace shapescope;
using namespace shapescope::testing;

class ReleasedFilesTest : public QObject {
    Q_OBJECT

    static void addFiles() {
        QTest::addColumn<QString>("file");
        const QFileInfoList files =
            QDir(SHAPESCOPE_SOURCE_DIR "/tests/core/pipeline/released").entryInfoList({"*.toml"});
        QVERIFY(!files.isEmpty());
        for (const QFileInfo& file : files)
            QTest::newRow(qPrintable(file.baseName())) << file.filePath();
    }

private slots:
    void areSavedAsTheyWere_data() { addFiles(); }
    void areSavedAsTheyWere() {
        QFETCH(QString, file);
        const std::string path = file.toStdString(), text = readFile(path);
        QCOMPARE(QString::fromStdString(pipelineText(parsePipeline(text, path), path)), QString::fromStdString(text));
    }

    void giveTheSameElements_data() { addFiles(); }
    void giveTheSameElements() {
        QFETCH(QString, file);
        const QJsonDocument recorded =
            QJsonDocument::fromJson(QByteArray::fromStdString(readFile(file.chopped(4).toStdString() + "json")));
        QVERIFY(!recorded["samples"].toArray().isEmpty());
        const Outcome outcome = runProgram(Scratch(), {"run", file, "--json", "--show", "50"});
        QVERIFY2(outcome.status == 0, qPrintable(outcome.errors + outcome.out));
        const QJsonValue report = outcome.json();
        QJsonArray types;
        for (const QJsonValue component : report["stages"][report["output"].toInt() - 1]["components"].toArray())
            types.append(QJsonArray{component["dtype"], component["shape"]});
        QCOMPARE(types, recorded["types"].toArray());
        QCOMPARE(report["samples"], recorded["samples"]);
    }
};

QTEST_GUILESS_MAIN(ReleasedFilesTest)
#include "released_files_test.moc"
