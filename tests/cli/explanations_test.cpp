// Every code has an explanation whose two examples do what it says, and TensorFlow's messages lead to them.

#include "core/base/files.h"
#include "core/inspect/explain.h"
#include "tests/support/example_files.h"
#include "tests/support/program.h"

#include <QJsonArray>
#include <QRegularExpression>
#include <QTest>

using namespace shapescope;
using namespace shapescope::testing;

namespace {

/// Runs the example, by the command in its comment if it has one.
Outcome runExample(const Scratch& folder, const std::string& text) {
    const std::string name = text.starts_with("format") ? "example.toml" : "example.py";
    folder.write(name, text);
    const QString command = QRegularExpression("# shapescope (.*)").match(QString::fromStdString(text)).captured(1);
    const QStringList arguments =
        command.isEmpty() ? QStringList{"run", QString::fromStdString(name)} : command.split(' ');
    return runProgram(folder, arguments + QStringList{"--json"});
}

} // namespace

class ExplanationsTest : public QObject {
    Q_OBJECT

private slots:
    void initTestCase() { writeExampleFiles(m_folder); }

    void everyCodeHasOne() {
        QStringList declared;
        for (const char* header : {"/core/base/codes.h", "/core/checks/codes.h"}) {
            const QString text = QString::fromStdString(readFile(SHAPESCOPE_SOURCE_DIR + std::string(header)));
            for (const QRegularExpressionMatch& match : QRegularExpression("Code \\w+\\{\"([^\"]+)").globalMatch(text))
                declared << match.captured(1);
        }
        QStringList explained;
        for (const Explanation& explanation : explanations())
            explained << QString::fromStdString(std::string(explanation.code.name));
        declared.sort();
        explained.sort();
        QCOMPARE(explained, declared);
    }

    void examples_data() {
        QTest::addColumn<int>("index");
        // torch_faults_test runs those that need PyTorch.
        for (int i = 0; i < std::ssize(explanations()); ++i)
            if (explanations()[i].failing.find("import torch") == std::string::npos)
                QTest::newRow(std::string(explanations()[i].code.name).c_str()) << i;
    }

    void examples() {
        QFETCH(int, index);
        const Explanation& explanation = explanations()[index];
        const QString code = QTest::currentDataTag();
        const Outcome failing = runExample(m_folder, explanation.failing);
        QVERIFY2(failing.out.contains('"' + code + '"'), qPrintable(failing.out.right(600) + failing.errors));

        const Outcome corrected = runExample(m_folder, explanation.corrected);
        QVERIFY2(corrected.json()["diagnostics"].toArray().isEmpty(), qPrintable(corrected.out.right(600)));
        QCOMPARE(corrected.status, 0);
        QVERIFY(corrected.json()["elements"].toInt() > 0);
        QCOMPARE(findExplanations(explanation.code.name).at(0), &explanation);
    }

    void messages_data() {
        QTest::addColumn<QString>("code");
        QTest::addColumn<QString>("message");
        const QString table =
            QString::fromStdString(readFile(SHAPESCOPE_SOURCE_DIR "/tests/cli/tensorflow_messages.txt") +
                                   readFile(SHAPESCOPE_SOURCE_DIR "/tests/cli/torch_messages.txt"));
        for (const QString& line : table.split('\n', Qt::SkipEmptyParts))
            if (!line.startsWith('#'))
                QTest::newRow(qPrintable(line.left(70))) << line.section(' ', 0, 0) << line.section(' ', 1);
    }

    void messages() {
        QFETCH(QString, code);
        QFETCH(QString, message);
        const std::vector<const Explanation*> found = findExplanations(message.toStdString());
        QVERIFY(!found.empty());
        QCOMPARE(QString::fromStdString(std::string(found[0]->code.name)), code);
    }

    void unrelatedTextFindsNothing() {
        QVERIFY(findExplanations("The kettle is boiling").empty());
        QVERIFY(findExplanations("").empty());
    }

private:
    Scratch m_folder;
};

QTEST_GUILESS_MAIN(ExplanationsTest)
#include "explanations_test.moc"
