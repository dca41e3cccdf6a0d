// Runs what the manual shows: each pipeline, and each command of a console block.
#include "core/base/files.h"
#include "core/pipeline/library.h"
#include "tests/support/program.h"

#include <QDir>
#include <QProcess>
#include <QRegularExpression>
#include <QTest>

using namespace shapescope;
using namespace shapescope::testing;

namespace {

QString textOf(const QString& path) {
    return QString::fromStdString(readFile(path.toStdString()));
}

} // namespace

class DocsTest : public QObject {
    Q_OBJECT

    static void addPages() {
        QTest::addColumn<QString>("path");
        QTest::newRow("README.md") << SHAPESCOPE_SOURCE_DIR "/README.md";
        for (const QFileInfo& page : QDir(SHAPESCOPE_SOURCE_DIR "/docs").entryInfoList({"*.md"}))
            QTest::newRow(qPrintable(page.fileName())) << page.filePath();
    }

private slots:
    void examplesRun_data() { addPages(); }
    /// A block is saved under the last file name that the text above it mentions. A console block's commands must
    /// succeed, unless the block shows an error, and print the lines that follow them.
    void examplesRun() {
        QFETCH(QString, path);
        const Scratch folder;
        const QRegularExpression block(R"((?s)(.*?)```(\w*)\n(.*?)```)");
        const QRegularExpression fileName(R"((?s).*`(\w+\.(?:py|toml))`)");
        for (const QRegularExpressionMatch& match : block.globalMatch(textOf(path))) {
            const QString language = match.captured(2);
            const QString body = match.captured(3);
            if (const QString name = fileName.match(match.captured(1)).captured(1);
                !name.isEmpty() && (language == "python" || language == "toml"))
                folder.write(name.toStdString(), body.toStdString());
            if (language == "toml" && body.startsWith("format")) {
                folder.write("example.toml", body.toStdString());
                const Outcome outcome = runProgram(folder, {"run", "example.toml"});
                const bool isExercise = body.contains("[lesson]");
                QVERIFY2(outcome.status == 0 || (isExercise && outcome.status == 1),
                         qPrintable(outcome.out + outcome.errors));
            }
            if (language != "console")
                continue;
            for (const QString& turn : body.split("$ shapescope ", Qt::SkipEmptyParts)) {
                QStringList shown = turn.split('\n', Qt::SkipEmptyParts);
                const Outcome outcome = runProgram(folder, QProcess::splitCommand(shown.takeFirst()));
                QVERIFY2(outcome.status == (turn.contains(": error: ") ? 1 : 0),
                         qPrintable(turn + outcome.out + outcome.errors));
                for (const QString& line : shown)
                    QVERIFY2(outcome.out.contains(line), qPrintable(line + "\nis not in\n" + outcome.out));
            }
        }
    }

    void linksLeadSomewhere_data() { addPages(); }
    void linksLeadSomewhere() {
        QFETCH(QString, path);
        const QRegularExpression link(R"(\]\(([\w./-]+\.(?:md|png|cpp))[#)])");
        for (const QRegularExpressionMatch& match : link.globalMatch(textOf(path)))
            QVERIFY2(QFileInfo(path).dir().exists(match.captured(1)), qPrintable(match.captured(1)));
    }

    void noNameHasTwoOps() {
        for (const Op& op : library().ops()) {
            QVERIFY2(library().find(op.name) == &op, op.name.c_str());
            for (const std::string& alias : op.aliases)
                QVERIFY2(library().find(alias) == &op, alias.c_str());
        }
    }

    void referenceIsUpToDate() {
        QVERIFY2(runProgram(Scratch(), {"reference"}).out == textOf(SHAPESCOPE_SOURCE_DIR "/docs/reference.md"),
                 "Run: shapescope reference > docs/reference.md");
    }
};

QTEST_GUILESS_MAIN(DocsTest)
#include "docs_test.moc"
